package ddt

import (
	"encoding/binary"
	"sync"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/plan"
)

// maxTemporary bounds the copy that a call makes of a source which may overlap
// its destination.
const maxTemporary = 256 << 20

// transfer moves all of w to or from p, which has its size. A cursor passes its
// puller, so that traversals go on from where they were.
func (w window) transfer(dir kernel.Direction, p []byte, pull *puller) (int, error) {
	f := w.form
	if len(p) == 0 {
		return 0, View{window: w}.Err()
	}
	stream := bytesWindow(p)
	if f.plain {
		e, last := f.engine, 0
		if w.off+w.size > e.size {
			last = (w.off + w.size - 1) / e.size
		}
		lo, hi := e.hull(0, last)
		if liesClear(w.distanceTo(stream), len(p), lo, hi) {
			w.run(e, dir, kernel.Replace, stream)
			return len(p), nil
		}
	}
	if err := w.transferWithCare(dir, p, pull); err != nil {
		return 0, err
	}
	return len(p), nil
}

// run calls a program of e, one of the engines of w's Type.
func (w window) run(e *engine, dir kernel.Direction, op kernel.Op, other window) {
	dst, src := w.base, other.base
	if dir == kernel.Pack {
		dst, src = src, dst
	}
	e.program(dir, op, w.scale()).Run(e.root(w.off+w.size), dst, src, w.off, w.size)
}

func (w window) scale() kernel.Scale { return max(w.form.scale, kernel.ScaleOf(w.size)) }

func (w window) transferWithCare(dir kernel.Direction, p []byte, pull *puller) error {
	if err := w.checkConversions(dir, p); err != nil {
		return err
	}
	if !w.mayOverlap(p, pull == nil) {
		return w.moveOnThreads(dir, p, pull)
	}
	temporary, err := newTemporary(len(p))
	if err != nil {
		return err
	}
	defer temporary.release()
	if dir == kernel.Unpack {
		copyInSteps(temporary.bytes, p)
	}
	if err = w.moveOnThreads(dir, temporary.bytes, pull); err == nil && dir == kernel.Pack {
		copyInSteps(p, temporary.bytes)
	}
	return err
}

// copyInSteps is copy without one long memmove, which would hold off the collector.
func copyInSteps(dst, src []byte) {
	from := bytesWindow(src)
	from.run(from.form.engine, kernel.Pack, kernel.Replace, bytesWindow(dst))
}

// move is transfer without its checks, and with any operation.
func (w window) move(dir kernel.Direction, op kernel.Op, p []byte, pull *puller) error {
	switch f := w.form; {
	case f.engine != nil:
		w.run(f.engineFor(op), dir, op, bytesWindow(p))
		return nil
	case f.traversal != nil:
		return f.traversal.move(dir, op, p, w.off, pull)
	default:
		var err error
		f.concat.each(w.off, w.size, 0, func(part window, at int) bool {
			err = part.move(dir, op, p[at:at+part.size], pull)
			return err == nil
		})
		return err
	}
}

// engineFor returns the plan that op runs on. Arithmetic needs the typed one.
func (f *form) engineFor(op kernel.Op) *engine {
	if op == kernel.Replace {
		return f.engine
	}
	return f.typ.typedEngine()
}

// partBefore returns the part of w that holds a stream offset, up to that offset.
func (w window) partBefore(off int) window {
	for w.size = off; w.form.concat != nil; {
		c, end := w.form.concat, w.off+w.size
		i := c.locate(end)
		start := max(w.off, c.starts[i])
		w = c.parts[i].slice(start-c.starts[i], end-start)
	}
	return w
}

// cutAt returns the size of the element that holds a stream offset of w, and the
// bytes of it before that offset. Both are 0 if op can store it in parts, or if
// a Slice has cut off its start.
func (w window) cutAt(off int, op kernel.Op) (size, before int) {
	if off == w.size || op == kernel.Replace && !w.form.converts {
		return 0, 0
	}
	part := w.partBefore(off)
	if part.form.engine == nil {
		return 0, 0
	}
	block, rest := part.form.engineFor(op).many.BlockAt(part.off + part.size)
	size = block.Elem.Size()
	if op == kernel.Replace && !block.Elem.IsConverted() || rest%size > part.size {
		return 0, 0
	}
	return size, rest % size
}

// checkConversions finds, before anything is written, what would stop the
// elements that External32 converts. p is the stream, if it is to be unpacked.
func (w window) checkConversions(dir kernel.Direction, p []byte) error {
	f := w.form
	if w.size == 0 || !f.converts {
		return nil
	}
	var err error
	if f.concat != nil {
		f.concat.each(w.off, w.size, 0, func(part window, at int) bool {
			err = part.checkConversions(dir, p[min(at, len(p)):])
			return err == nil
		})
		return err
	}
	at := 0
	plan.Walk(f.many, 0, w.off, w.size, func(piece plan.Piece) bool {
		return piece.Blocks(func(block plan.Piece) bool {
			switch {
			case !block.Node.Elem.IsConverted():
			case dir == kernel.Pack:
				err = w.checkLongs(block)
			default:
				err = checkReceived(block, p[at:at+block.Count])
			}
			at += block.Count
			return err == nil
		})
	})
	return err
}

func (w window) checkLongs(block plan.Piece) error {
	e := block.Node.Elem
	for at := block.First &^ 3; at < block.First+block.Count && e != plan.Quad; at += 4 {
		x := binary.NativeEndian.Uint64(w.memory(block.Disp+2*at, 8))
		if e == plan.NarrowLong && int64(x) != int64(int32(x)) {
			return errorf(ErrRange, "the long %d does not fit the 4 bytes that it has in external32", int64(x))
		}
		if e == plan.NarrowUnsignedLong && x != uint64(uint32(x)) {
			return errorf(ErrRange, "the unsigned long %d does not fit the 4 bytes that it has in external32", x)
		}
	}
	return nil
}

func checkReceived(block plan.Piece, stream []byte) error {
	size := block.Node.Elem.Size()
	if (block.First|block.Count)%size != 0 {
		return errorf(ErrSplit, "the range holds part of a %d-byte external32 long or long double; write it whole, or through a Cursor", size)
	}
	var scratch [16]byte
	for at := 0; at < len(stream) && block.Node.Elem == plan.Quad; at += size {
		if x := number.Quad.Load(stream[at:]); !number.X87.Store(scratch[:], x) {
			return errorf(ErrRange, "the binary128 %v is too large for a long double", x)
		}
	}
	return nil
}

// bufferSize is that of pooled buffers, which fit the second cache level.
const bufferSize = 256 << 10

type buffer struct {
	bytes  []byte
	pooled bool
}

var buffers = sync.Pool{New: func() any { return &buffer{make([]byte, bufferSize), true} }}

// newBuffer returns size bytes, from the pool if it can.
func newBuffer(size int) *buffer {
	if size > bufferSize {
		return &buffer{bytes: make([]byte, size)}
	}
	b := buffers.Get().(*buffer)
	b.bytes = b.bytes[:size]
	return b
}

func newTemporary(size int) (*buffer, error) {
	if size > maxTemporary {
		return nil, errorf(ErrOverlap, "source and destination may share memory, and their %d bytes pass the limit of %d for a temporary",
			size, maxTemporary)
	}
	return newBuffer(size), nil
}

// release does nothing for a nil buffer.
func (b *buffer) release() {
	if b != nil && b.pooled {
		buffers.Put(b)
	}
}
