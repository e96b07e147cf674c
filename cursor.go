package ddt

import (
	"io"
	"math"

	"github.com/ddt/ddt/internal/kernel"
)

// A Cursor is a position in a View's stream. Reading packs and writing unpacks,
// so [io.Copy] and [io.CopyN] work in both directions. It is not safe for
// concurrent use.
type Cursor struct {
	view   window
	pos    int64
	pull   puller
	closed bool
	// held is the start of an element that can only be stored whole.
	held    [16]byte
	numHeld int
}

var _ interface {
	io.ReadWriteSeeker
	io.Closer
} = (*Cursor)(nil)

// Cursor returns a cursor at the start of v's stream. Close it if v holds a
// traversal, which it pauses with [iter.Pull]: such a cursor must not pass into or
// out of a goroutine that is locked to its thread, and refuses with [ErrOverlap]
// a buffer that shares memory with a block.
func (v View) Cursor() *Cursor { return &Cursor{view: v.window} }

// check returns what stops any call but a Write that completes an element.
func (c *Cursor) check() error {
	if c.numHeld > 0 {
		return errorf(ErrSplit, "the cursor holds %d bytes of an element at offset %d, and needs the rest", c.numHeld, c.pos-int64(c.numHeld))
	}
	if c.closed {
		return errorf(ErrInvalid, "the cursor is closed")
	}
	return View{window: c.view}.Err()
}

// rest returns the stream from the cursor on.
func (c *Cursor) rest() window {
	off := int(min(c.pos, int64(c.view.size)))
	return c.view.slice(off, c.view.size-off)
}

// Read packs the next bytes of the stream into p.
func (c *Cursor) Read(p []byte) (int, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	n, err := c.view.at(kernel.Pack, p, c.pos, &c.pull)
	if c.pos += int64(n); err == nil && n == 0 && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

// Write unpacks p into the next bytes of the stream. If p runs past the end,
// what fits is written and the error is [io.ErrShortWrite]. Where p ends inside
// an element that [External32] converts, the cursor holds that part until the
// next Write completes it.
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
	_, tail := rest.cutAt(end, kernel.Replace)
	if _, err := rest.slice(0, end-tail).transfer(kernel.Unpack, p[done:done+end-tail], &c.pull); err != nil {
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
	size, _ := c.view.cutAt(start, kernel.Replace)
	size = min(size, c.view.size-start)
	n := copy(c.held[c.numHeld:size], p)
	if c.numHeld+n == size {
		if _, err := c.view.slice(start, size).transfer(kernel.Unpack, c.held[:size], &c.pull); err != nil {
			return 0, err
		}
	}
	c.numHeld, c.pos = (c.numHeld+n)%size, c.pos+int64(n)
	return n, nil
}

// Seek moves the cursor, as an [io.Seeker]. To go to segment n, seek to
// [View.SegmentOffset] of n.
func (c *Cursor) Seek(offset int64, whence int) (int64, error) {
	if whence < io.SeekStart || whence > io.SeekEnd {
		return c.pos, errorf(ErrInvalid, "there is no whence %d", whence)
	}
	from := [...]int64{io.SeekStart: 0, io.SeekCurrent: c.pos, io.SeekEnd: int64(c.view.size)}[whence]
	if offset < -from || offset > math.MaxInt64-from {
		return c.pos, errorf(ErrInvalid, "a seek by %d from offset %d leaves the range of offsets", offset, from)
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

// Segment returns the number of the segment that holds the next byte, and at the
// end [View.NumSegments].
func (c *Cursor) Segment() int {
	v := c.view
	if c.pos >= int64(v.size) {
		return v.numSegments()
	}
	if t := v.form.traversal; t != nil && v.off == 0 && !c.closed && c.pull.seek(t, int(c.pos)) == nil {
		return c.pull.blocks - 1
	}
	return v.segmentAt(int(c.pos))
}

// NextSegments fills list with the next segments of the stream, as writev takes
// them, moves past them and returns their number. At the end the error is
// [io.EOF]. If the View's encoding changes bytes, so that its stream is not its
// memory, the error is [ErrMismatch].
func (c *Cursor) NextSegments(list [][]byte) (int, error) {
	if err := c.check(); err != nil || len(list) == 0 {
		return 0, err
	}
	rest := c.rest()
	switch {
	case rest.size == 0:
		return 0, io.EOF
	case rest.form.recodes:
		return 0, errorf(ErrMismatch, "the stream is encoded, so it is not made of segments of memory")
	}
	n, size, err := rest.listSegments(list, &c.pull)
	c.pos += int64(size)
	return n, err
}

// listSegments fills list from the start of w, and returns its length and bytes.
func (w window) listSegments(list [][]byte, pull *puller) (n, size int, err error) {
	add := func(segment []byte) bool {
		list[n] = segment
		n, size = n+1, size+len(segment)
		return n < len(list)
	}
	w.parts(func(part window, at int) bool {
		if part.form.traversal == nil {
			return part.segments(add)
		}
		for done := 0; done < part.size; done = size - at {
			var block []byte
			if block, err = pull.take(part.form.traversal, part.off+done, part.size-done); err != nil || !add(block) {
				return false
			}
		}
		return true
	})
	return n, size, err
}

// Close releases a paused traversal. It fails with [ErrSplit] if the cursor holds
// part of an element, which is then lost.
func (c *Cursor) Close() error {
	var err error
	if c.numHeld > 0 {
		err = c.check()
	}
	c.pull.stop()
	c.closed, c.numHeld = true, 0
	return err
}
