package move

import (
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// firstLevelPiece leaves room in the first cache level for the other side's piece. It
// holds whole vectors of any element, also of three channels.
const firstLevelPiece = 12 << 10

// pieceSize returns how much of s to pack or unpack at once. That is whole rows where
// they fit, and more than the first cache level holds if a transposition needs it.
func (s Stream) pieceSize() int {
	if s.size <= firstLevelPiece || s.backing.plan == nil {
		return min(s.size, firstLevelPiece)
	}
	batch, n := s.batch(), s.root()
	for n.Kind == plan.Loop && n.Size >= max(batch, firstLevelPiece) {
		n = n.Child
	}
	size, unit := firstLevelPiece, n.Size
	switch {
	case batch > size && 2*unit <= bufferSize:
		size = min(batch, bufferSize)
	case unit < batch && batch <= size:
		unit = batch
	}
	if unit <= size {
		size -= size % unit
	}
	return size
}

// A bufferedSide is one side of a conversion. A dense one is used where it lies, and any
// other goes through a buffer piece by piece.
type bufferedSide struct {
	rest   Stream
	paused iterator
	buffer *buffer // nil for a dense side
	// swapper is set if the elements are 24-bit integers whose bytes are to be reversed.
	// The kernels move those much faster as they are.
	swapper *convert.Converter
}

func (b *bufferedSide) useBuffer(s Stream, c *convert.Converter) {
	const triples = 1<<plan.Int24 | 1<<plan.Uint24
	if s.backing.plan != nil && s.backing.recodes && s.backing.elems&^triples == 0 {
		s, b.swapper = s.As(layout.Native), c
	}
	b.rest, b.buffer = s, newBuffer(s.pieceSize())
}

// next takes the first n bytes off what is left.
func (b *bufferedSide) next(n int) Stream {
	piece := b.rest.slice(0, n)
	b.rest = b.rest.slice(n, b.rest.size-n)
	return piece
}

func (b *bufferedSide) close() {
	b.paused.stop()
	b.buffer.release()
}

// An elementReader gives the stream of a source as dense, native elements.
type elementReader struct {
	bufferedSide
	ready []byte
}

func (r *elementReader) open(s Stream, c *convert.Converter) {
	var dense bool
	if r.ready, dense = s.contiguous(); !dense {
		r.useBuffer(s, c)
	}
}

// read returns from one to limit elements, which are of the kind e.
func (r *elementReader) read(e plan.Elem, limit int) (values []byte, n int, err error) {
	size := e.Size()
	if len(r.ready) < size {
		err = r.fill()
	}
	n = atMost(limit, len(r.ready), size)
	values, r.ready = r.ready[:n*size], r.ready[n*size:]
	return values, n, err
}

// fill keeps the start of an element that the last piece has cut.
func (r *elementReader) fill() error {
	kept := copy(r.buffer.bytes, r.ready)
	piece := r.next(min(len(r.buffer.bytes)-kept, r.rest.size))
	r.ready = r.buffer.bytes[:kept+piece.size]
	err := piece.move(kernel.Pack, kernel.Replace, r.ready[kept:], &r.paused)
	if r.swapper != nil {
		r.swapper.SwapTriples(r.ready)
	}
	return err
}

// An elementWriter takes the stream of a destination as dense, native elements.
type elementWriter struct {
	bufferedSide
	pending []byte // its capacity is the room that there is
}

func (w *elementWriter) open(s Stream, c *convert.Converter) {
	// Only unpacking makes booleans 0 or 1.
	p, dense := s.contiguous()
	if !dense || s.backing.elems.Has(plan.Bool) {
		w.useBuffer(s, c)
		p = w.buffer.bytes
	}
	w.pending = p[:0:len(p)]
}

// room makes room for one to limit elements of the kind e, and says for how many.
func (w *elementWriter) room(e plan.Elem, limit int) (n int, err error) {
	if cap(w.pending)-len(w.pending) < e.Size() {
		err = w.flush()
	}
	return atMost(limit, cap(w.pending)-len(w.pending), e.Size()), err
}

// extend returns the next n bytes, for the caller to fill.
func (w *elementWriter) extend(n int) []byte {
	w.pending = w.pending[:len(w.pending)+n]
	return w.pending[len(w.pending)-n:]
}

func (w *elementWriter) flush() error {
	if w.buffer == nil {
		return nil
	}
	p := w.pending
	if w.pending = p[:0]; w.swapper != nil {
		w.swapper.SwapTriples(p)
	}
	return w.next(len(p)).move(kernel.Unpack, kernel.Replace, p, &w.paused)
}

// atMost is min(limit, bytes/size), which spares the short runs of a record the division.
func atMost(limit, bytes, size int) int {
	if limit*size <= bytes {
		return limit
	}
	return bytes / size
}
