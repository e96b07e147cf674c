package move

import (
	"iter"
	"math"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
)

// BindSeq returns the slices that blocks yields, which it runs once to measure them.
func BindSeq(blocks iter.Seq[[]byte]) (Stream, error) {
	if blocks == nil {
		return failed(errs.Errorf(errs.ErrInvalid, "the traversal is nil"))
	}
	t := &traversal{seq: blocks}
	t.pull = func() (func() ([][]byte, bool), func()) { return iter.Pull(t.batches) }
	for block := range blocks {
		if len(block) > math.MaxInt-t.size {
			return failed(errs.Errorf(errs.ErrOverflow, "the traversal's size overflows an int after %d blocks", t.blocks))
		}
		t.size += len(block)
		t.blocks += min(len(block), 1)
	}
	b := newBacking(extras{traversal: t, threads: 1})
	b.traits = traits{elems: 1 << elem.Byte, traverses: true}
	return Stream{backing: b, size: t.size}, nil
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

// pullEach is each for a yield that must not escape, as whatever a user's code is given
// does. It stops quietly where the traversal has shrunk; moving it will say so.
func (t *traversal) pullEach(off, size int, yield func([]byte) bool) bool {
	var it iterator
	defer it.stop()
	for end := off + size; off < end && it.seek(t, off) == nil; {
		block := it.pending[:min(len(it.pending), end-off)]
		if off += len(block); !yield(block) {
			return false
		}
	}
	return true
}

// An iterator is a traversal that has been paused.
type iterator struct {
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

func (p *iterator) stop() {
	if p.release != nil {
		p.release()
	}
	*p = iterator{}
}

// take returns from 1 to limit bytes of t at a stream offset.
func (p *iterator) take(t *traversal, off, limit int) ([]byte, error) {
	if err := p.seek(t, off); err != nil {
		return nil, err
	}
	n := min(len(p.pending), limit)
	block := p.pending[:n:n]
	p.pending, p.off = p.pending[n:], off+n
	if p.off == t.size {
		grew := p.fill()
		if p.stop(); grew {
			return nil, errs.Errorf(errs.ErrChanged, "the traversal has grown past the %d bytes that it was measured at", t.size)
		}
	}
	return block, nil
}

func (p *iterator) seek(t *traversal, off int) error {
	if p.of != t || off < p.off {
		p.stop()
		p.of = t
		p.next, p.release = t.pull()
	}
	for p.fill() {
		if skip := off - p.off; skip < len(p.pending) {
			p.pending, p.off = p.pending[skip:], off
			return nil
		}
		p.pending, p.off = nil, p.off+len(p.pending)
	}
	err := errs.Errorf(errs.ErrChanged, "the traversal has shrunk to %d bytes from the %d that it was measured at", p.off, t.size)
	p.stop()
	return err
}

// fill reports whether there is a pending byte, after pulling if need be.
func (p *iterator) fill() bool {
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
