package move

import (
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/plan"
)

// Convert stores each element of src in dst as the kind of element that dst has there,
// and returns the size of dst.
func Convert(dst, src Stream) (int, error) {
	to, from, count, err := matchElements(dst, src)
	switch {
	case err != nil || count == 0:
		return 0, err
	case dst.backing.recodes || src.backing.recodes:
		return 0, errs.Errorf(errs.ErrMismatch, "Convert takes native Views; Copy to or from the encoded one in a step of its own")
	}
	j := job{dst: to, src: from, elements: from, op: convertOp}
	return sizeUnless(j.do(), to.size)
}

// checkConversion finds the elements that do not convert, and the values that do not fit.
func (j *job) checkConversion() error {
	mayFail := false
	err := pairRuns(j.dst, j.elements, func(a, b plan.Elem, index, _ int) error {
		pair := plan.ElemSet(1<<a | 1<<b)
		if a != b && pair&^plan.Reals != 0 && pair&^plan.Complexes != 0 {
			return errs.Errorf(errs.ErrMismatch, "element %d is %v in the source, which does not convert to %v", index, b, a)
		}
		mayFail = mayFail || !convert.AlwaysFits(a, b)
		return nil
	})
	// What fits one buffer is stored only after all of it has been converted.
	if err == nil && mayFail && j.dst.size > stepSize {
		err = j.convert(false)
	}
	return err
}

// A converter streams values through two small buffers.
type converter struct {
	unread, unwritten   Stream
	pausedIn, pausedOut iterator
	in, inBuffer        []byte
	out                 []byte
	store               bool
}

// convert converts every element, and stores the results if told to.
func (j *job) convert(store bool) error {
	b := newBuffer(2 * stepSize)
	defer b.release()
	c := converter{unread: j.src.noEscape(), unwritten: j.dst.noEscape(), inBuffer: b.bytes[:stepSize], out: b.bytes[stepSize:stepSize:len(b.bytes)], store: store}
	defer c.pausedIn.stop()
	defer c.pausedOut.stop()
	if err := pairRuns(j.dst, j.elements, c.convert); err != nil {
		return err
	}
	return c.flush()
}

func (c *converter) convert(to, from plan.Elem, index, count int) error {
	for count > 0 {
		if len(c.in) < from.Size() {
			if err := c.fill(); err != nil {
				return err
			}
		}
		if cap(c.out)-len(c.out) < to.Size() {
			if err := c.flush(); err != nil {
				return err
			}
		}
		n := min(count, len(c.in)/from.Size(), (cap(c.out)-len(c.out))/to.Size())
		end := len(c.out) + n*to.Size()
		if bad := convert.Convert(c.out[len(c.out):end], to, c.in[:n*from.Size()], from); bad >= 0 {
			if from.Scalar() != from {
				return errs.Errorf(errs.ErrRange, "element %d, a %v, is out of range for %v", index+bad, from, to)
			}
			value := convert.FormatOf(from).Load(c.in[bad*from.Size():])
			return errs.Errorf(errs.ErrRange, "element %d, the %v %v, is out of range for %v", index+bad, from, value, to)
		}
		c.in, c.out = c.in[n*from.Size():], c.out[:end]
		index, count = index+n, count-n
	}
	return nil
}

func (c *converter) fill() error {
	kept := copy(c.inBuffer, c.in)
	n := min(len(c.inBuffer)-kept, c.unread.size)
	next := c.unread.slice(0, n)
	c.in, c.unread = c.inBuffer[:kept+n], c.unread.slice(n, c.unread.size-n)
	return next.move(kernel.Pack, kernel.Replace, c.in[kept:], &c.pausedIn)
}

func (c *converter) flush() error {
	out, next := c.out, c.unwritten.slice(0, len(c.out))
	c.out, c.unwritten = out[:0], c.unwritten.slice(len(out), c.unwritten.size-len(out))
	if !c.store {
		return nil
	}
	return next.move(kernel.Unpack, kernel.Replace, out, &c.pausedOut)
}
