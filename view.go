package ddt

import (
	"io"
	"slices"

	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/move"
)

// A View is a Type bound to host memory, and behaves as one flat stream of
// bytes. It is a small value that is safe for concurrent use, as far as the
// memory is. The zero View is empty.
//
// Unpacking never writes a byte that the layout does not name, not even with
// its old value. A layout that names a byte twice is unpacked in stream order.
// Where source and destination share memory, a call acts as if it read all of
// the source first. A move in place or by a shift may have any size. Any other takes
// a temporary, and past 256 MiB fails with [ErrOverlap].
type View struct {
	_ [0]func() // not comparable
	stream
}

// Err returns the error that every use of v gives. A call that fails to make a View
// returns one that carries its error, so that dropping the error hides nothing.
func (v View) Err() error { return v.unwrap().Err() }

// Size returns the length of the stream, in v's encoding.
func (v View) Size() int { return v.unwrap().Size() }

// Pack copies the whole stream to the start of dst and returns its size. On an
// error nothing is written; a dst that is too short gives [io.ErrShortBuffer].
func (v View) Pack(dst []byte) (int, error) { return move.Pack(v.stream, dst) }

// Append packs the whole stream onto the end of dst, which it grows as append does.
// On an error it returns dst as it was. A few bytes can be repeated to more than any memory
// holds, so growing by over 1 GiB and over 16 times the memory of v is [ErrLimit].
func (v View) Append(dst []byte) ([]byte, error) {
	if v.Size() > cap(dst)-len(dst) {
		if err := v.unwrap().CheckGrowth(len(dst)); err != nil {
			return dst, err
		}
	}
	grown := slices.Grow(dst, v.Size())[:len(dst)+v.Size()]
	if _, err := v.Pack(grown[len(dst):]); err != nil {
		return dst, err
	}
	return grown, nil
}

// Unpack is the reverse of [View.Pack]. src may be longer than the stream.
func (v View) Unpack(src []byte) (int, error) { return move.Unpack(v.stream, src) }

// ReadAt packs the stream from offset off on into p, as an [io.ReaderAt]. The
// range may start and end at any byte.
func (v View) ReadAt(p []byte, off int64) (int, error) {
	n, err := v.unwrap().TransferAt(engine.Pack, p, off)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// WriteAt unpacks p into the stream from offset off on, as an [io.WriterAt]. If
// p runs past the end, what fits is written and the error is [io.ErrShortWrite].
func (v View) WriteAt(p []byte, off int64) (int, error) {
	n, err := v.unwrap().TransferAt(engine.Unpack, p, off)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	return n, err
}

// WriteTo writes the stream to w, in bounded memory. Long segments go out without
// a copy, by vectored I/O on files and sockets; short ones are packed into a
// pooled buffer. A checksum is v.WriteTo(hash).
func (v View) WriteTo(w io.Writer) (int64, error) { return v.unwrap().WriteTo(w) }

// ReadFull unpacks the whole stream from r, and never reads past it. Like
// [io.ReadFull] it fails with [io.EOF] if r was empty and with
// [io.ErrUnexpectedEOF] if r ends early. What did arrive has been unpacked, but for
// part of an element that [External32] converts. If such an element cannot be
// stored, the count is of the bytes unpacked, and more may have been read.
func (v View) ReadFull(r io.Reader) (int64, error) { return v.unwrap().ReadFull(r) }

// Slice returns n bytes of the stream, from offset off on, as a View.
func (v View) Slice(off, n int) (View, error) { return viewOrError(v.unwrap().Slice(off, n)) }

// Parallel returns v with leave to use up to n goroutines, the caller's among
// them; the default is one. They serve only large transfers and copies, and
// write only to layouts that are proved disjoint.
func (v View) Parallel(n int) View { return viewOf(v.unwrap().Parallel(n)) }

// String describes v, with a line for each part of a [Concat].
func (v View) String() string { return v.unwrap().Describe() }

// Kernels names the kernels in use: "portable", "avx2", "avx512" or "neon". They
// are the best that the CPU has, unless the environment variable DDT_CPU names
// a lower level when the first Type is used.
func Kernels() string { return engine.Kernels().Name }
