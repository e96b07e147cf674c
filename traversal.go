package ddt

import (
	"iter"
	"math"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/plan"
)

type traversal struct {
	seq          iter.Seq[[]byte]
	size, blocks int
}

// BindSeq returns a View of [Byte] over the slices that blocks yields, for linked
// or ragged structures that no Type describes. It runs blocks once to measure it,
// and every use runs it again from the start, so it must yield the same memory
// each time, and never a scratch buffer that it refills. A [Cursor] keeps its
// place, and streams it in linear time.
//
// If the size changes, a call that reaches the end of the stream fails with
// [ErrChanged], and may have written part of its output. A traversal that was
// measured as empty is never run again.
func BindSeq(blocks iter.Seq[[]byte]) (View, error) {
	if blocks == nil {
		return View{}, errorf(ErrInvalid, "the traversal is nil")
	}
	t := &traversal{seq: blocks}
	for block := range blocks {
		if len(block) > math.MaxInt-t.size {
			return View{}, errorf(ErrOverflow, "the traversal's size overflows an int after %d blocks", t.blocks)
		}
		t.size += len(block)
		t.blocks += min(len(block), 1)
	}
	f := &form{traversal: t, threads: 1, traits: traits{elems: 1 << plan.Byte, traverses: true}}
	return View{window: window{form: f, size: t.size}}, nil
}

// each yields what a range holds of each block.
func (t *traversal) each(off, size int, yield func([]byte) bool) bool {
	for block := range t.seq {
		skip := min(off, len(block))
		block = block[skip:]
		block = block[:min(len(block), size)]
		if off, size = off-skip, size-len(block); len(block) > 0 && !yield(block[:len(block):len(block)]) {
			return false
		}
		if size == 0 {
			break
		}
	}
	return true
}

func (t *traversal) overlaps(off, size int, with addresses) bool {
	return !t.each(off, size, func(block []byte) bool { return !with.meets(addressesOf(bytesWindow(block))) })
}

func (t *traversal) segmentAt(off int) int {
	if off == t.size-1 {
		return t.blocks - 1
	}
	segment := -1
	t.each(0, off+1, func([]byte) bool {
		segment++
		return true
	})
	return segment
}

func (t *traversal) move(dir kernel.Direction, op kernel.Op, p []byte, off int, pull *puller) error {
	if pull == nil {
		pull = new(puller)
		defer pull.stop()
	}
	stream := bytesWindow(p)
	for done := 0; done < len(p); {
		block, err := pull.take(t, off+done, len(p)-done)
		if err != nil {
			return err
		}
		part, w := p[done:done+len(block)], bytesWindow(block)
		switch at := stream.distanceTo(w); {
		case -len(block) < at && at < len(p):
			return errorf(ErrOverlap, "a cursor's buffer shares memory with the traversal that it streams")
		case op != kernel.Replace:
			w.run(w.form.engineFor(op), dir, op, bytesWindow(part))
		case dir == kernel.Pack:
			copy(part, block)
		default:
			copy(block, part)
		}
		done += len(block)
	}
	return nil
}

// A puller is a traversal that has been paused.
type puller struct {
	of      *traversal
	next    func() ([][]byte, bool)
	release func()
	off     int      // of pending
	pending []byte   // the rest of the current block
	queue   [][]byte // the rest of the current batch
	blocks  int      // up to and including the current one
}

// batchBlocks spreads the cost of resuming a traversal, which is that of copying
// a kilobyte or so.
const batchBlocks = 64

// batches yields the blocks that are not empty, several at a time.
func (t *traversal) batches(yield func([][]byte) bool) {
	batch := make([][]byte, 0, min(t.blocks, batchBlocks))
	for block := range t.seq {
		if len(block) == 0 {
			continue
		}
		if batch = append(batch, block); len(batch) == batchBlocks {
			if !yield(batch) {
				return
			}
			batch = batch[:0]
		}
	}
	if len(batch) > 0 {
		yield(batch)
	}
}

func (p *puller) stop() {
	if p.release != nil {
		p.release()
	}
	*p = puller{}
}

// take returns from 1 to limit bytes of t at a stream offset.
func (p *puller) take(t *traversal, off, limit int) ([]byte, error) {
	if err := p.seek(t, off); err != nil {
		return nil, err
	}
	n := min(len(p.pending), limit)
	block := p.pending[:n:n]
	p.pending, p.off = p.pending[n:], off+n
	if p.off == t.size {
		grew := p.fill()
		if p.stop(); grew {
			return nil, errorf(ErrChanged, "the traversal has grown past the %d bytes that it was measured at", t.size)
		}
	}
	return block, nil
}

func (p *puller) seek(t *traversal, off int) error {
	if p.of != t || off < p.off {
		p.stop()
		p.of = t
		p.next, p.release = iter.Pull(t.batches)
	}
	for p.fill() {
		if skip := off - p.off; skip < len(p.pending) {
			p.pending, p.off = p.pending[skip:], off
			return nil
		}
		p.pending, p.off = nil, p.off+len(p.pending)
	}
	err := errorf(ErrChanged, "the traversal has shrunk to %d bytes from the %d that it was measured at", p.off, t.size)
	p.stop()
	return err
}

// fill reports whether there is a pending byte, after pulling if need be.
func (p *puller) fill() bool {
	if len(p.pending) > 0 {
		return true
	}
	if len(p.queue) == 0 {
		if p.queue, _ = p.next(); len(p.queue) == 0 {
			return false
		}
	}
	p.pending, p.queue, p.blocks = p.queue[0], p.queue[1:], p.blocks+1
	return true
}
