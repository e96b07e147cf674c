package move

import (
	"github.com/ddt/ddt/internal/elem"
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
	const triples = 1<<elem.Int24 | 1<<elem.Uint24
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

// read returns from one to limit items of a size: elements, or short records.
func (r *elementReader) read(size, limit int) (values []byte, n int, err error) {
	if len(r.ready) < size {
		err = r.fill()
	}
	n = atMost(limit, len(r.ready), size)
	values, r.ready = r.ready[:n*size], r.ready[n*size:]
	return values, n, err
}

// each reads count items of a size, and visits them some at a time.
func (r *elementReader) each(size, count int, visit func(values []byte, done int) error) error {
	for done := 0; done < count; {
		values, n, err := r.read(size, count-done)
		if err == nil {
			err = visit(values, done)
		}
		if err != nil {
			return err
		}
		done += n
	}
	return nil
}

// fill keeps the start of an item that the last piece has cut.
func (r *elementReader) fill() error {
	kept := copy(r.buffer.bytes, r.ready)
	piece := r.next(min(len(r.buffer.bytes)-kept, r.rest.size))
	r.ready = r.buffer.bytes[:kept+piece.size]
	err := piece.move(kernel.Pack, elem.Replace, r.ready[kept:], &r.paused)
	if r.swapper != nil {
		r.swapper.SwapTriples(r.ready[kept:])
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
	if !dense || s.backing.elems.Has(elem.Bool) {
		w.useBuffer(s, c)
		p = w.buffer.bytes
	}
	w.pending = p[:0:len(p)]
}

// room makes room for one to limit items of a size, and says for how many.
func (w *elementWriter) room(size, limit int) (n int, err error) {
	if cap(w.pending)-len(w.pending) < size {
		err = w.flush()
	}
	return atMost(limit, cap(w.pending)-len(w.pending), size), err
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
	return w.next(len(p)).move(kernel.Unpack, elem.Replace, p, &w.paused)
}

// pump passes count items from in to out, through a function that takes some at a time.
func pump(out *elementWriter, dstSize int, in *elementReader, srcSize, count int, convert func(dst, src []byte, done int)) error {
	for done := 0; done < count; {
		room, err := out.room(dstSize, count-done)
		if err != nil {
			return err
		}
		values, n, err := in.read(srcSize, room)
		if err != nil {
			return err
		}
		convert(out.extend(n*dstSize), values, done)
		done += n
	}
	return nil
}

// atMost is min(limit, bytes/size), which spares the short runs of a record the division.
func atMost(limit, bytes, size int) int {
	if limit*size <= bytes {
		return limit
	}
	return bytes / size
}
