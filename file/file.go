// Package file moves the bytes that a [ddt.Type] names to and from files of any
// size, through [io.ReaderAt] and [io.WriterAt].
//
// Segments that lie near each other are read in one call and picked apart in
// memory; far ones are skipped. Transpositions go in tiles. Buffers stay within
// a budget, whatever the size of the file.
//
// Every call checks its arguments and the length of its source file before it
// writes anything. A destination file grows as needed, and keeps the bytes that
// its layout does not name. A destination that names a byte twice is written in
// stream order. After an I/O error, a value that does not fit its encoding or a
// cancelled context, any part of the destination's layout may have been written.
//
// A source may be a pipe: an [io.Reader] whose ReadAt fails with [syscall.ESPIPE].
// Offsets then count from its next byte, and it is read up to the layout's end,
// so a short one is found only then. A layout that does not go strictly forwards
// fails with ESPIPE before anything is read.
package file

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/ddt/ddt"
)

// Options tune a transfer. A nil *Options and zero fields mean the defaults.
type Options struct {
	// Budget bounds the bytes of all buffers together. The default is 64 MiB,
	// and the least is 256 bytes. Only transpositions and the like use all of it.
	Budget int
	// Parallel is how many goroutines may work, the caller's among them. The
	// default is one. With more, reading overlaps writing, and the files must
	// allow concurrent calls, as the interfaces of package io demand.
	Parallel int
	// ReadModifyWrite writes near segments in one call, and the gaps between
	// them with the bytes that they held. Set it only if nobody else is writing
	// those gaps. The destination must also be an [io.ReaderAt]. On Linux a local
	// [os.File] that is open for reading and writing has no need of it: near
	// segments are stored through a shared mapping.
	ReadModifyWrite bool
	// Progress is told each time that n more bytes of the stream are done. Calls
	// may come from any goroutine, but never overlap.
	Progress func(n int)
}

// Read fills dst with the stream of a layout in src. The sizes must be equal.
func Read(ctx context.Context, dst ddt.View, src io.ReaderAt, from Layout, opts *Options) error {
	if err := dst.Err(); err != nil {
		return err
	}
	t := transfer{ctx: ctx, src: side{reader: src}, dst: side{writer: dst}}
	// Any other View may name a byte twice, or be a traversal.
	if _, contiguous := dst.Bytes(); !contiguous {
		cursor := dst.Cursor()
		defer release(cursor)
		t.dst = writerSide(cursor)
	}
	return t.run(packed(dst.Size()), from, withoutRewrite(opts))
}

// Write stores the stream of src in a layout of dst. The sizes must be equal.
func Write(ctx context.Context, dst io.WriterAt, to Layout, src ddt.View, opts *Options) error {
	if err := src.Err(); err != nil {
		return err
	}
	t := transfer{ctx: ctx, src: side{reader: src}, dst: side{writer: dst}}
	if _, contiguous := src.Bytes(); !contiguous {
		cursor := src.Cursor()
		defer release(cursor)
		t.src = readerSide(cursor)
	}
	return t.run(to, packed(src.Size()), opts)
}

// Copy moves the stream of a layout in src to a layout in dst. The sizes must be
// equal.
//
// dst and src may be the same value, or the same [os.File] opened twice. Unless
// the layouts are then proved to share no byte, Copy reads all of the source
// first, and fails with [ddt.ErrOverlap] if that takes more than half the budget.
func Copy(ctx context.Context, dst io.WriterAt, to Layout, src io.ReaderAt, from Layout, opts *Options) error {
	t := transfer{ctx: ctx, src: side{reader: src}, dst: side{writer: dst}}
	if err := t.prepare(to, from, opts); err != nil {
		return err
	}
	if !t.mayOverlap() {
		return t.move()
	}
	size := t.src.size()
	if size > t.opts.Budget/2 {
		return fmt.Errorf("file: %w: the layouts may share bytes of %s, and their %d bytes pass half the budget of %d",
			ddt.ErrOverlap, cmp.Or(nameOf(dst), "one file"), size, t.opts.Budget)
	}
	rest := t.opts
	rest.Budget -= size
	silent := rest
	silent.Progress = nil
	stream := bytes.NewBuffer(make([]byte, 0, size))
	if err := Pack(ctx, stream, src, from, &silent); err != nil {
		return err
	}
	return Unpack(ctx, dst, to, stream, &rest)
}

// Pack writes the stream of a layout in src to dst. If dst is a file, [Copy]
// transposes large arrays faster, as it need not write in order.
func Pack(ctx context.Context, dst io.Writer, src io.ReaderAt, from Layout, opts *Options) error {
	size, err := from.Size()
	if err != nil {
		return err
	}
	t := transfer{ctx: ctx, src: side{reader: src}, dst: writerSide(dst)}
	return t.run(packed(size), from, withoutRewrite(opts))
}

// Unpack reads the stream of a layout in dst from src, and never reads past it.
// If src ends early the error is [io.ErrUnexpectedEOF], and a part of what did
// arrive may have been written.
func Unpack(ctx context.Context, dst io.WriterAt, to Layout, src io.Reader, opts *Options) error {
	size, err := to.Size()
	if err != nil {
		return err
	}
	t := transfer{ctx: ctx, src: readerSide(src), dst: side{writer: dst}}
	return t.run(to, packed(size), opts)
}

func packed(size int) Layout { return Layout{Type: ddt.Byte, Count: size} }

// withoutRewrite is for destinations that have no gaps, and cannot be read.
func withoutRewrite(opts *Options) *Options {
	if opts == nil {
		return nil
	}
	plain := *opts
	plain.ReadModifyWrite = false
	return &plain
}

// release ends a cursor, which can hold part of an element only after an error
// that has been reported.
func release(c *ddt.Cursor) { _ = c.Close() }
