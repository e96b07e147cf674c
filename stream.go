package ddt

import (
	"errors"
	"io"
	"sync"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/vectored"
)

// longSegment is the average length from which handing segments over as they lie
// beats a copy through a buffer. docs/performance.md has the measurement.
const longSegment = 1024

// A pump is the pooled state of one WriteTo or ReadFull.
type pump struct {
	Cursor
	list   [vectored.MaxSegments][]byte
	listed int // the most entries of list in use
	buffer *buffer
	// everLong is the verdict of isLong for a View that holds a traversal.
	everLong bool
}

var pumps = sync.Pool{New: func() any { return new(pump) }}

func newPump(w window) *pump {
	p := pumps.Get().(*pump)
	p.view = w
	p.everLong = w.form.traverses && w.size/longSegment >= w.numSegments()
	return p
}

func (p *pump) release() {
	p.pull.stop()
	if p.buffer != nil {
		p.buffer.release()
	}
	clear(p.list[:p.listed])
	p.Cursor, p.listed, p.buffer = Cursor{}, 0, nil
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
	return next.numSegments() <= max(next.size/longSegment, 1)
}

// segments lists the next long segments, and moves past them.
func (p *pump) segments() ([][]byte, error) {
	next := p.rest()
	next.size = min(next.size, vectored.MaxBytes)
	n, size, err := next.listSegments(p.list[:], &p.pull)
	p.listed, p.pos = max(p.listed, n), p.pos+int64(size)
	return p.list[:n], err
}

// chunk returns a buffer for the next short segments.
func (p *pump) chunk() []byte {
	if p.buffer == nil {
		p.buffer = newBuffer(bufferSize)
	}
	return p.buffer.bytes[:min(bufferSize, p.rest().size)]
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
	p := newPump(v.window)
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
	chunk := p.chunk()
	_, err := p.Read(chunk)
	p.list[0], p.listed = chunk, max(p.listed, 1)
	return p.list[:1], err
}

// ReadFull unpacks the whole stream from r, and never reads past it. Like
// [io.ReadFull] it fails with [io.EOF] if r was empty and with
// [io.ErrUnexpectedEOF] if r ends early; what did arrive has been unpacked.
func (v View) ReadFull(r io.Reader) (int64, error) {
	switch {
	case v.size == 0:
		return 0, v.Err()
	case r == nil:
		return 0, errorf(ErrInvalid, "the reader is nil")
	}
	p := newPump(v.window)
	defer p.release()
	var read int64
	for read < int64(v.size) {
		n, err := p.receive(r)
		if read += int64(n); err != nil {
			if read > 0 && errors.Is(err, io.EOF) {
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
	chunk := p.chunk()
	n, readErr := io.ReadFull(r, chunk)
	if n, err := p.Write(chunk[:n]); err != nil {
		return n, err
	}
	return n, readErr
}
