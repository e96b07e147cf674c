package ddt

import (
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/ddt/ddt/internal/kernel"
)

// A View is a Type bound to host memory, and behaves as one flat stream of
// bytes. It is a small value that is safe for concurrent use, as far as the
// memory is. The zero View is empty.
//
// Unpacking never writes a byte that the layout does not name, not even with
// its old value. A layout that names a byte twice is unpacked in stream order.
// Where source and destination share memory, a call acts as if it read all of
// the source first. That may take a temporary; past 256 MiB the call fails with
// [ErrOverlap].
type View struct {
	_ [0]func() // not comparable
	window
}

// A window is a range of a form's stream. Four words stay in registers.
type window struct {
	base      unsafe.Pointer // the first stream byte of a bound Type
	form      *form
	off, size int
}

// A form is what Views of the same kind share. It has an error, or else an
// engine, a concat or a traversal.
type form struct {
	*engine
	typ       *Type
	concat    *concat
	traversal *traversal
	err       error

	encoding Encoding
	threads  int
	// scale is that of the job, if Views of this form are its pieces.
	scale kernel.Scale
	traits
	// plain says that a move takes only an overlap check and a program.
	plain bool
	// instance serves one instance of a plain form, with no pointer to chase.
	instance struct {
		size, lo, hi int
		shortcuts    [kernel.Mirror]kernel.Shortcut
	}
	// keep makes the memory of a parallel View escape to the heap.
	keep unsafe.Pointer
}

// traits say what any part of a View holds.
type traits struct {
	elems     elemSet
	recodes   bool // the stream's bytes differ from memory's
	converts  bool // and by more than their order
	traverses bool
}

func failedView(err error) View { return View{window: window{form: &form{err: err}}} }

func (t *Type) form(e Encoding) *form {
	if f := t.forms[e].Load(); f != nil {
		return f
	}
	return t.newForm(e)
}

func (t *Type) newForm(e Encoding) *form {
	return cached(&t.forms[e], func() *form {
		f := &form{typ: t, encoding: e, threads: 1}
		effective := e.effective(t.m.elems)
		if effective == e {
			f.engine = newEngine(t, e.recode)
		} else {
			f.engine = t.form(effective).engine
		}
		f.traits = traits{elems: t.m.elems, recodes: effective != Native, converts: effective == External32}
		f.plain = !f.converts && f.one != nil
		if f.plain {
			f.instance.size, f.instance.lo, f.instance.hi = f.size, f.one.Lo, f.one.Hi
			for dir := range kernel.Mirror {
				f.instance.shortcuts[dir] = f.program(dir, kernel.Replace, kernel.ScaleOf(f.size)).Shortcut(f.one)
			}
		}
		return f
	})
}

// Err returns the error that every use of v gives, which only [View.As] can
// have left there.
func (v View) Err() error {
	if v.form == nil {
		return nil
	}
	return v.form.err
}

// Size returns the length of the stream, in v's encoding.
func (v View) Size() int { return v.size }

// Pack copies the whole stream to the start of dst and returns its size. On an
// error nothing is written; a dst that is too short gives [io.ErrShortBuffer].
func (v View) Pack(dst []byte) (int, error) { return v.whole(kernel.Pack, dst) }

// Unpack is the reverse of [View.Pack]. src may be longer than the stream.
func (v View) Unpack(src []byte) (int, error) { return v.whole(kernel.Unpack, src) }

func (w window) transferAll(dir kernel.Direction, p []byte) (int, error) {
	if len(p) < w.size {
		return 0, errorf(io.ErrShortBuffer, "the buffer has %d bytes, and the stream %d", len(p), w.size)
	}
	return w.transfer(dir, p[:w.size], nil)
}

// ReadAt packs the stream from offset off on into p, as an [io.ReaderAt]. The
// range may start and end at any byte.
func (v View) ReadAt(p []byte, off int64) (int, error) {
	n, err := v.at(kernel.Pack, p, off, nil)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// WriteAt unpacks p into the stream from offset off on, as an [io.WriterAt]. If
// p runs past the end, what fits is written and the error is [io.ErrShortWrite].
func (v View) WriteAt(p []byte, off int64) (int, error) {
	n, err := v.at(kernel.Unpack, p, off, nil)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	return n, err
}

// at moves as much of p as the stream holds from off on.
func (w window) at(dir kernel.Direction, p []byte, off int64, pull *puller) (int, error) {
	if off < 0 {
		return 0, errorf(ErrInvalid, "the stream offset is negative: %d", off)
	}
	start := int(min(off, int64(w.size)))
	n := min(len(p), w.size-start)
	return w.slice(start, n).transfer(dir, p[:n], pull)
}

// Slice returns n bytes of the stream, from offset off on, as a View.
func (v View) Slice(off, n int) (View, error) {
	if err := v.Err(); err != nil {
		return View{}, err
	}
	if off < 0 || n < 0 || off > v.size-n {
		return View{}, errorf(ErrBounds, "a slice of %d bytes at offset %d is outside a stream of %d", n, off, v.size)
	}
	return View{window: v.slice(off, n)}, nil
}

func (w window) slice(off, n int) window { return window{w.base, w.form, w.off + off, n} }

// String describes v, with a line for each part of a [Concat].
func (v View) String() string {
	const maxParts = 32
	if v.Err() != nil {
		return fmt.Sprintf("invalid(%q)", v.Err())
	}
	if v.size == 0 {
		return "0 bytes"
	}
	if v.form.concat == nil {
		return v.describe()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d bytes in parts:", v.size)
	listed := 0
	v.parts(func(part window, at int) bool {
		if listed++; listed > maxParts {
			fmt.Fprintf(&text, "\n  at %d: and %d more bytes", at, v.size-at)
			return false
		}
		fmt.Fprintf(&text, "\n  at %d: %s", at, part.describe())
		return true
	})
	return text.String()
}

func (w window) describe() string {
	f := w.form
	text := fmt.Sprintf("%d bytes of ", w.size)
	switch {
	case f.traversal != nil:
		text += "a traversal"
	case w.off%f.size == 0 && w.size%f.size == 0:
		text += fmt.Sprintf("%d × %s", w.size/f.size, f.typ.label())
	default:
		text += f.typ.label()
	}
	if w.off > 0 {
		text += fmt.Sprintf(" from offset %d", w.off)
	}
	if f.encoding != Native {
		text += ", " + f.encoding.String()
	}
	return text
}
