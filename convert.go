package ddt

import (
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/plan"
)

// Convert stores each element of src in its place in dst as the kind of element
// that dst has there, and returns the size of dst's stream. Both sides must have
// the same number of elements.
//
// Values are rounded to the nearest, and to even on a tie, also from floating
// point to integers. NaN and the infinities carry over between floating-point
// kinds. A value outside the target's range fails with [ErrRange], and nothing is
// written. Complex numbers convert only to complex numbers, and [Bool] and [Byte]
// only to themselves. Convert works on the values in memory, so a View whose
// encoding changes bytes is refused.
func Convert(dst, src View) (int, error) {
	to, count, err := dst.wholeElements()
	if err != nil {
		return 0, err
	}
	from, srcCount, err := src.wholeElements()
	switch {
	case err != nil:
		return 0, err
	case count != srcCount:
		return 0, errorf(ErrMismatch, "the destination has %d elements, and the source %d", count, srcCount)
	case count == 0:
		return 0, nil
	case dst.form.recodes || src.form.recodes:
		return 0, errorf(ErrMismatch, "Convert takes native Views; Copy to or from the encoded one in a step of its own")
	}
	mayFail := false
	if err := pairRuns(to, from, func(a, b plan.Elem, index, _ int) error {
		pair := elemSet(1<<a | 1<<b)
		if a != b && pair&^orderedElems != 0 && pair&^complexElems != 0 {
			return errorf(ErrMismatch, "element %d is %v in the source, which does not convert to %v", index, b, a)
		}
		mayFail = mayFail || !kernel.AlwaysFits(a, b)
		return nil
	}); err != nil {
		return 0, err
	}
	values, temporary, err := separate(to, from)
	if err != nil {
		return 0, err
	}
	defer temporary.release()
	// What fits one buffer is stored only after all of it has been converted.
	if mayFail && to.size > relaySize {
		err = convertPass(to, from, values, false)
	}
	if err == nil {
		err = convertPass(to, from, values, true)
	}
	if err != nil {
		return 0, err
	}
	return to.size, nil
}

// A converter streams values through two small buffers.
type converter struct {
	unread, unwritten window
	pullIn, pullOut   puller
	in, inBuffer      []byte
	out               []byte
	store             bool
}

// convertPass converts values, the stream of src, and stores them if told to.
func convertPass(dst, src, values window, store bool) error {
	b := newBuffer(2 * relaySize)
	defer b.release()
	c := converter{unread: values, unwritten: dst, inBuffer: b.bytes[:relaySize], out: b.bytes[relaySize:relaySize:len(b.bytes)], store: store}
	defer c.pullIn.stop()
	defer c.pullOut.stop()
	if err := pairRuns(dst, src, c.convert); err != nil {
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
		if bad := kernel.Convert(c.out[len(c.out):end], to, c.in[:n*from.Size()], from); bad >= 0 {
			if from.Scalar() != from {
				return errorf(ErrRange, "element %d, a %v, is out of range for %v", index+bad, from, to)
			}
			value := kernel.FormatOf(from).Load(c.in[bad*from.Size():])
			return errorf(ErrRange, "element %d, the %v %v, is out of range for %v", index+bad, from, value, to)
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
	return next.move(kernel.Pack, kernel.Replace, c.in[kept:], &c.pullIn)
}

func (c *converter) flush() error {
	out, next := c.out, c.unwritten.slice(0, len(c.out))
	c.out, c.unwritten = out[:0], c.unwritten.slice(len(out), c.unwritten.size-len(out))
	if !c.store {
		return nil
	}
	return next.move(kernel.Unpack, kernel.Replace, out, &c.pullOut)
}
