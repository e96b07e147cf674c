package move

import (
	"io"
	"sync"

	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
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

// An ioState is the pooled state of one WriteTo or ReadFull.
type ioState struct {
	Cursor
	list   [vectored.MaxSegments][]byte
	listed int // the most entries of list in use
	buffer *buffer
	send   *[sendSize]byte // stands in for buffer
	// maxListed bounds the bytes of a list of long segments.
	maxListed int
	// long is the average length from which segments are moved in place, and batch
	// is how many are before isLong is asked again.
	long, batch int
	// traversalIsLong answers isLong once for a Stream that holds a traversal.
	traversalIsLong bool
}

var ioStates = sync.Pool{New: func() any { return new(ioState) }}

func newIOState(s Stream, isVectored bool) *ioState {
	p := ioStates.Get().(*ioState)
	p.stream, p.long, p.batch, p.maxListed = s, longSegment, bufferSize/longSegment, vectored.MaxBytes
	if isVectored {
		p.long, p.batch = longVectoredSegment, len(p.list)
	}
	p.traversalIsLong = s.backing.traverses && s.size/p.long >= s.NumSegments()
	return p
}

func (p *ioState) release() {
	p.paused.stop()
	if p.buffer != nil {
		p.buffer.release()
	}
	if p.send != nil {
		sendBuffers.Put(p.send)
	}
	clear(p.list[:p.listed])
	p.Cursor, p.listed, p.buffer, p.send = Cursor{}, 0, nil, nil
	ioStates.Put(p)
}

// isLong reports whether the stream goes on in segments that are worth moving
// in place.
func (p *ioState) isLong() bool {
	next := p.rest()
	next.size = min(next.size, bufferSize)
	switch {
	case next.backing.recodes:
		return false
	case next.backing.traverses:
		return p.traversalIsLong
	}
	return next.NumSegments() <= max(next.size/p.long, 1)
}

// segments lists the next long segments, and moves past them.
func (p *ioState) segments() ([][]byte, error) {
	next := p.rest()
	next.size = min(next.size, p.maxListed)
	n, size, err := next.listSegments(p.list[:p.batch], &p.paused)
	p.listed, p.pos = max(p.listed, n), p.pos+int64(size)
	return p.list[:n], err
}

// chunk returns a list of one buffer, for the next short segments.
func (p *ioState) chunk() [][]byte {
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

// WriteTo writes s to out, in bounded memory.
func (s Stream) WriteTo(out io.Writer) (int64, error) {
	switch {
	case s.size == 0:
		return 0, s.Err()
	case out == nil:
		return 0, errs.Errorf(errs.ErrInvalid, "the writer is nil")
	case s.isSmall():
		return s.writeSmall(out)
	}
	if err := s.checkExternal32(engine.Pack, nil); err != nil {
		return 0, err
	}
	p := newIOState(s, vectored.Supports(out))
	defer p.release()
	var written int64
	for written < int64(s.size) {
		list, err := p.outgoing()
		if err != nil {
			return written, err
		}
		n, err := vectored.Write(out, list)
		if written += int64(n); err != nil {
			return written, err
		}
	}
	return written, nil
}

func (p *ioState) outgoing() ([][]byte, error) {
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

// ReadFull unpacks all of s from r, and never reads past it.
func (s Stream) ReadFull(r io.Reader) (int64, error) {
	n, err := s.readUntilEOF(r)
	if n > 0 && err == io.EOF { //nolint:errorlint // As in io.ReadFull, an error that wraps it is a failure.
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// readUntilEOF is ReadFull, but gives io.EOF wherever r ends early.
func (s Stream) readUntilEOF(r io.Reader) (int64, error) {
	switch {
	case s.size == 0:
		return 0, s.Err()
	case r == nil:
		return 0, errs.Errorf(errs.ErrInvalid, "the reader is nil")
	case s.isSmall():
		return s.readSmall(r)
	}
	p := newIOState(s, vectored.Supports(r))
	if p.long == longVectoredSegment {
		// A read returns what has arrived, and each try pays for the whole list.
		p.maxListed = 2 * bufferSize
	}
	defer p.release()
	var read int64
	for read < int64(s.size) {
		n, err := p.receive(r)
		if read += int64(n); err != nil {
			return read, err
		}
	}
	return read, nil
}

func (p *ioState) receive(r io.Reader) (int, error) {
	if _, writable := p.stream.InPlace(); writable && p.isLong() {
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

// WriteTo writes the rest of the stream to w.
func (c *Cursor) WriteTo(w io.Writer) (int64, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	c.paused.stop() // A traversal may not be able to run twice at once.
	n, err := c.rest().WriteTo(w)
	c.pos += n
	return n, err
}

// ReadFrom unpacks what r gives until it ends.
func (c *Cursor) ReadFrom(r io.Reader) (int64, error) {
	if err := c.check(); err != nil && c.numHeld == 0 {
		return 0, err
	}
	if r == nil {
		return 0, errs.Errorf(errs.ErrInvalid, "the reader is nil")
	}
	var read int64
	if rest := c.rest(); rest.size > 0 && rest.backing.plain && vectored.Supports(r) {
		var err error
		read, err = rest.readUntilEOF(r)
		if c.pos += read; err == io.EOF { //nolint:errorlint // An error that wraps it is a failure.
			return read, nil
		} else if err != nil {
			return read, err
		}
	}
	// One byte past the end shows whether r has more than fits.
	b := newBuffer(min(c.rest().size, bufferSize-1) + 1)
	defer b.release()
	// The wrapper hides this method, which CopyBuffer would call.
	n, err := io.CopyBuffer(struct{ io.Writer }{c}, r, b.bytes)
	return read + n, err
}

// A smallBuffer holds a whole stream that is too short to have a long segment. Its
// WriteTo and ReadFull need no cursor and no look at the segments.
type smallBuffer [longVectoredSegment - 1]byte

var smallBuffers = sync.Pool{New: func() any { return new(smallBuffer) }}

// isSmall takes a Stream that is not empty.
func (s Stream) isSmall() bool { return s.size < longVectoredSegment && s.backing.plain }

func (s Stream) writeSmall(w io.Writer) (int64, error) {
	b := smallBuffers.Get().(*smallBuffer)
	n, err := Pack(Handle{s}, b[:])
	if err == nil {
		n, err = vectored.WriteOne(w, b[:n])
	}
	smallBuffers.Put(b)
	return int64(n), err
}

func (s Stream) readSmall(r io.Reader) (int64, error) {
	b := smallBuffers.Get().(*smallBuffer)
	n, readErr := vectored.ReadOne(r, b[:s.size])
	n, err := Unpack(Handle{s.slice(0, n)}, b[:])
	smallBuffers.Put(b)
	if err == nil {
		err = readErr
	}
	return int64(n), err
}
