package ddt

import (
	"io"

	"github.com/ddt/ddt/internal/move"
)

// A Cursor is a position in a View's stream. Reading packs and writing unpacks,
// so [io.Copy] and [io.CopyN] work in both directions. It is not safe for
// concurrent use.
type Cursor struct{ cursor move.Cursor }

var _ interface {
	io.ReadWriteSeeker
	io.WriterTo
	io.ReaderFrom
	io.Closer
} = (*Cursor)(nil)

// Cursor returns a cursor at the start of v's stream. Close it if v holds a
// traversal, which it pauses with [iter.Pull]: such a cursor must not pass into or
// out of a goroutine that is locked to its thread, and refuses with [ErrOverlap]
// a buffer that shares memory with a block.
func (v View) Cursor() *Cursor { return &Cursor{v.unwrap().Cursor()} }

// Read packs the next bytes of the stream into p.
func (c *Cursor) Read(p []byte) (int, error) { return c.cursor.Read(p) }

// Write unpacks p into the next bytes of the stream. If p runs past the end,
// what fits is written and the error is [io.ErrShortWrite]. Where p ends inside
// an element that [External32] converts, the cursor holds that part until the
// next Write completes it.
func (c *Cursor) Write(p []byte) (int, error) { return c.cursor.Write(p) }

// WriteTo writes the rest of the stream to w as [View.WriteTo] does, and moves past
// what w took.
func (c *Cursor) WriteTo(w io.Writer) (int64, error) { return c.cursor.WriteTo(w) }

// ReadFrom unpacks what r gives until it ends, as an [io.ReaderFrom]. If r holds more
// than the rest of the stream, what fits is written and the error is
// [io.ErrShortWrite]. To stop at the end of the stream, use [View.ReadFull].
func (c *Cursor) ReadFrom(r io.Reader) (int64, error) { return c.cursor.ReadFrom(r) }

// Seek moves the cursor, as an [io.Seeker]. To go to segment n, seek to
// [View.SegmentOffset] of n.
func (c *Cursor) Seek(offset int64, whence int) (int64, error) { return c.cursor.Seek(offset, whence) }

// Segment returns the number of the segment that holds the next byte, and at the
// end [View.NumSegments].
func (c *Cursor) Segment() int { return c.cursor.Segment() }

// NextSegments fills list with the next segments of the stream, as writev takes
// them, moves past them and returns their number. At the end the error is
// [io.EOF]. If the View's encoding changes bytes, so that its stream is not its
// memory, the error is [ErrMismatch].
func (c *Cursor) NextSegments(list [][]byte) (int, error) { return c.cursor.NextSegments(list) }

// Close releases a paused traversal. It fails with [ErrSplit] if the cursor holds
// part of an element, which is then lost.
func (c *Cursor) Close() error { return c.cursor.Close() }
