package move

import (
	"io"
	"math"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
)

// A Cursor is a position in a Stream.
type Cursor struct {
	stream Stream
	pos    int64
	paused iterator
	closed bool
	// held is the start of an element that can only be stored whole.
	held    [16]byte
	numHeld int
}

// Cursor returns a cursor at the start of s.
func (s Stream) Cursor() Cursor { return Cursor{stream: s} }

// check returns what stops any call but a Write that completes an element.
func (c *Cursor) check() error {
	if c.numHeld > 0 {
		return errs.Errorf(errs.ErrSplit, "the cursor holds %d bytes of an element at offset %d, and needs the rest", c.numHeld, c.pos-int64(c.numHeld))
	}
	if c.closed {
		return errs.Errorf(errs.ErrInvalid, "the cursor is closed")
	}
	return c.stream.Err()
}

// rest returns the stream from the cursor on.
func (c *Cursor) rest() Stream {
	off := int(min(c.pos, int64(c.stream.size)))
	return c.stream.slice(off, c.stream.size-off)
}

// Read packs the next bytes of the stream into p.
func (c *Cursor) Read(p []byte) (int, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	n, err := c.stream.transferAt(engine.Pack, p, c.pos, &c.paused)
	if c.pos += int64(n); err == nil && n == 0 && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

// Write unpacks p into the next bytes of the stream.
func (c *Cursor) Write(p []byte) (int, error) {
	done := 0
	if c.numHeld > 0 {
		var err error
		if done, err = c.complete(p); err != nil || c.numHeld > 0 {
			return done, err
		}
	}
	if err := c.check(); err != nil {
		return done, err
	}
	rest := c.rest()
	end := min(len(p)-done, rest.size)
	_, tail := rest.elementAt(end, elem.Replace)
	if _, err := rest.slice(0, end-tail).transfer(engine.Unpack, p[done:done+end-tail], &c.paused); err != nil {
		return done, err
	}
	c.numHeld = copy(c.held[:], p[done+end-tail:done+end])
	c.pos += int64(end)
	if done += end; done < len(p) {
		return done, io.ErrShortWrite
	}
	return done, nil
}

// complete adds to the held element, and stores it once it is whole.
func (c *Cursor) complete(p []byte) (int, error) {
	start := int(c.pos) - c.numHeld
	size, _ := c.stream.elementAt(start, elem.Replace)
	size = min(size, c.stream.size-start)
	n := copy(c.held[c.numHeld:size], p)
	if c.numHeld+n == size {
		if _, err := c.stream.slice(start, size).transfer(engine.Unpack, c.held[:size], &c.paused); err != nil {
			return 0, err
		}
	}
	c.numHeld, c.pos = (c.numHeld+n)%size, c.pos+int64(n)
	return n, nil
}

// Seek moves the cursor, as an io.Seeker.
func (c *Cursor) Seek(offset int64, whence int) (int64, error) {
	if whence < io.SeekStart || whence > io.SeekEnd {
		return c.pos, errs.Errorf(errs.ErrInvalid, "there is no whence %d", whence)
	}
	from := [...]int64{io.SeekStart: 0, io.SeekCurrent: c.pos, io.SeekEnd: int64(c.stream.size)}[whence]
	if offset < -from || offset > math.MaxInt64-from {
		return c.pos, errs.Errorf(errs.ErrInvalid, "a seek by %d from offset %d leaves the range of offsets", offset, from)
	}
	if c.numHeld > 0 && from+offset == c.pos {
		return c.pos, nil
	}
	if err := c.check(); err != nil {
		return c.pos, err
	}
	c.pos = from + offset
	return c.pos, nil
}

// Segment returns the number of the segment that holds the next byte.
func (c *Cursor) Segment() int {
	s := c.stream
	if c.pos >= int64(s.size) {
		return s.NumSegments()
	}
	if t := s.backing.traversal; t != nil && s.off == 0 && !c.closed && c.paused.seek(t, int(c.pos)) == nil {
		return c.paused.blocks - 1
	}
	return s.segmentAt(int(c.pos))
}

// NextSegments fills list with the next segments, and moves past them.
func (c *Cursor) NextSegments(list [][]byte) (int, error) {
	if err := c.check(); err != nil || len(list) == 0 {
		return 0, err
	}
	rest := c.rest()
	switch {
	case rest.size == 0:
		return 0, io.EOF
	case rest.backing.recodes:
		return 0, errs.Errorf(errs.ErrMismatch, "the stream is encoded, so it is not made of segments of memory")
	}
	n, size, err := rest.listSegments(list, &c.paused)
	c.pos += int64(size)
	return n, err
}

// listSegments fills list from the start of s, and returns its length and bytes.
func (s Stream) listSegments(list [][]byte, paused *iterator) (n, size int, err error) {
	add := func(segment []byte) bool {
		list[n] = segment
		n, size = n+1, size+len(segment)
		return n < len(list)
	}
	s.parts(func(part Stream, at int) bool {
		if part.backing.traversal == nil {
			return part.boundSegments(add)
		}
		for done := 0; done < part.size; done = size - at {
			var block []byte
			if block, err = paused.take(part.backing.traversal, part.off+done, part.size-done); err != nil || !add(block) {
				return false
			}
		}
		return true
	})
	return n, size, err
}

// Close releases a paused traversal.
func (c *Cursor) Close() error {
	var err error
	if c.numHeld > 0 {
		err = c.check()
	}
	c.paused.stop()
	c.closed, c.numHeld = true, 0
	return err
}
