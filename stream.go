package ddt

import (
	"io"
	"sync"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/vectored"
)

// From these average lengths on, handing segments over as they lie beats a copy
// through a buffer.
const (
	// longVectoredSegment holds for files and sockets, which take many segments
	// in one call. docs/performance.md has the measurement.
	longVectoredSegment = 4 << 10
	// longSegment holds for any other end, where each segment is a call, and so
	// perhaps a system call.
	longSegment = 32 << 10
)

// sendSize is what one write to a file or a socket takes. Each wakes the other end,
// so fewer are faster even though they outgrow the second cache level.
const sendSize = 1 << 20

var sendBuffers = sync.Pool{New: func() any { return new([sendSize]byte) }}

// A pump is the pooled state of one WriteTo or ReadFull.
type pump struct {
	Cursor
	list   [vectored.MaxSegments][]byte
	listed int // the most entries of list in use
	buffer *buffer
	send   *[sendSize]byte // stands in for buffer
	// window bounds the bytes of a list of long segments.
	window int
	// long is the threshold for the other end, and batch the segments that it
	// gets on the strength of one verdict of isLong.
	long, batch int
	// everLong is that verdict for a View that holds a traversal.
	everLong bool
}

var pumps = sync.Pool{New: func() any { return new(pump) }}

func newPump(w window, isVectored bool) *pump {
	p := pumps.Get().(*pump)
	p.view, p.long, p.batch, p.window = w, longSegment, bufferSize/longSegment, vectored.MaxBytes
	if isVectored {
		p.long, p.batch = longVectoredSegment, len(p.list)
	}
	p.everLong = w.form.traverses && w.size/p.long >= w.numSegments()
	return p
}

func (p *pump) release() {
	p.pull.stop()
	if p.buffer != nil {
		p.buffer.release()
	}
	if p.send != nil {
		sendBuffers.Put(p.send)
	}
	clear(p.list[:p.listed])
	p.Cursor, p.listed, p.buffer, p.send = Cursor{}, 0, nil, nil
	pumps.Put(p)
}

// isLong reports whether the stream goes on in segments that are worth moving
// in place.
func (p *pump) isLong() bool {
	next := p.rest()
	next.size = min(next.size, bufferSize)
	switch {
	case next.form.recodes:
		return false
	case next.form.traverses:
		return p.everLong
	}
	return next.numSegments() <= max(next.size/p.long, 1)
}

// segments lists the next long segments, and moves past them.
func (p *pump) segments() ([][]byte, error) {
	next := p.rest()
	next.size = min(next.size, p.window)
	n, size, err := next.listSegments(p.list[:p.batch], &p.pull)
	p.listed, p.pos = max(p.listed, n), p.pos+int64(size)
	return p.list[:n], err
}

// chunk returns a list of one buffer, for the next short segments.
func (p *pump) chunk() [][]byte {
	var chunk []byte
	switch {
	case p.send != nil:
		chunk = p.send[:]
	case p.buffer == nil:
		p.buffer = newBuffer(bufferSize)
		fallthrough
	default:
		chunk = p.buffer.bytes
	}
	p.list[0], p.listed = chunk[:min(len(chunk), p.rest().size)], max(p.listed, 1)
	return p.list[:1]
}

// WriteTo writes the stream to w, in bounded memory. Long segments go out without
// a copy, by vectored I/O on files and sockets; short ones are packed into a
// pooled buffer. A checksum is v.WriteTo(hash).
func (v View) WriteTo(w io.Writer) (int64, error) {
	switch {
	case v.size == 0:
		return 0, v.Err()
	case w == nil:
		return 0, errorf(ErrInvalid, "the writer is nil")
	}
	if err := v.checkConversions(kernel.Pack, nil); err != nil {
		return 0, err
	}
	p := newPump(v.window, vectored.Supports(w))
	defer p.release()
	var written int64
	for written < int64(v.size) {
		list, err := p.outgoing()
		if err != nil {
			return written, err
		}
		n, err := vectored.Write(w, list)
		if written += int64(n); err != nil {
			return written, err
		}
	}
	return written, nil
}

func (p *pump) outgoing() ([][]byte, error) {
	if p.isLong() {
		return p.segments()
	}
	if p.send == nil && p.long == longVectoredSegment && p.rest().size > bufferSize {
		p.send = sendBuffers.Get().(*[sendSize]byte)
	}
	chunk := p.chunk()
	_, err := p.Read(chunk[0])
	return chunk, err
}

// ReadFull unpacks the whole stream from r, and never reads past it. Like
// [io.ReadFull] it fails with [io.EOF] if r was empty and with
// [io.ErrUnexpectedEOF] if r ends early. What did arrive has been unpacked, but for
// part of an element that [External32] converts. If such an element cannot be
// stored, the count is of the bytes unpacked, and more may have been read.
func (v View) ReadFull(r io.Reader) (int64, error) {
	switch {
	case v.size == 0:
		return 0, v.Err()
	case r == nil:
		return 0, errorf(ErrInvalid, "the reader is nil")
	}
	p := newPump(v.window, vectored.Supports(r))
	if p.long == longVectoredSegment {
		// A read returns what has arrived, and each try pays for the whole list.
		p.window = 2 * bufferSize
	}
	defer p.release()
	var read int64
	for read < int64(v.size) {
		n, err := p.receive(r)
		if read += int64(n); err != nil {
			if read > 0 && err == io.EOF { //nolint:errorlint // As in io.ReadFull, an error that wraps it is a failure.
				err = io.ErrUnexpectedEOF
			}
			return read, err
		}
	}
	return read, nil
}

func (p *pump) receive(r io.Reader) (int, error) {
	// A bool must become 0 or 1 on its way in.
	if !p.view.form.elems.has(plan.Bool) && p.isLong() {
		list, err := p.segments()
		if err != nil {
			return 0, err
		}
		return vectored.ReadFull(r, list)
	}
	n, readErr := vectored.ReadFull(r, p.chunk())
	if n, err := p.Write(p.buffer.bytes[:n]); err != nil {
		return n, err
	}
	return n, readErr
}
