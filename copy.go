package ddt

import (
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/plan"
)

const (
	// Up to tinyCopy bytes, a buffer on the stack costs less than any analysis.
	tinyCopy = 256
	// relaySize keeps a copy's buffer well inside the second cache level, and
	// makes the seeks at its ends count for little.
	relaySize = 64 << 10
	// longCopySegment is the average length from which a side's segments are
	// filled one by one, without a buffer.
	longCopySegment = 4 << 10
)

// Copy moves the stream of src to dst, as Pack and then Unpack would, and returns
// its size, which must be the same on both sides. It needs no full-size temporary
// unless the two may share memory; disjoint subarrays of one grid do not.
func Copy(dst, src View) (int, error) {
	if dst.size == src.size && 0 < dst.size && dst.size <= tinyCopy {
		var stream [tinyCopy]byte
		if _, err := src.Pack(stream[:]); err != nil {
			return 0, err
		}
		return dst.Unpack(stream[:])
	}
	if err := firstViewError(dst, src); err != nil {
		return 0, err
	}
	if dst.size != src.size {
		return 0, errorf(ErrMismatch, "the destination's stream has %d bytes, and the source's %d", dst.size, src.size)
	}
	if err := combine(dst.window, src.window, kernel.Replace); err != nil {
		return 0, err
	}
	return dst.size, nil
}

func firstViewError(a, b View) error {
	if err := a.Err(); err != nil {
		return err
	}
	return b.Err()
}

// combine applies op from src to dst, which have one size.
func combine(dst, src window, op kernel.Op) error {
	switch {
	case dst.size == 0:
		return nil
	case dst.form.recodes && dst.form.engine != nil && dst.form.engine == src.form.engine && !dst.form.converts &&
		dst.off == src.off && dst.off%dst.form.size == 0 && dst.size%dst.form.size == 0:
		// Each swap would only be undone.
		dst, src = View{window: dst}.As(Native).window, View{window: src}.As(Native).window
	}
	if err := src.checkConversions(kernel.Pack, nil); err != nil {
		return err
	}
	if dst.form.converts {
		check := func(part window, p []byte) error { return part.checkConversions(kernel.Unpack, p) }
		if err := relay(dst, src, op, check); err != nil {
			return err
		}
	}
	src, temporary, err := separate(dst, src)
	if err != nil {
		return err
	}
	defer temporary.release()
	return combineOnThreads(dst, src, op)
}

// separate returns src, or else its stream in a temporary if dst may overlap it.
func separate(dst, src window) (window, *buffer, error) {
	if apart(dst, src) {
		return src, nil, nil
	}
	temporary, err := newTemporary(src.size)
	if err != nil {
		return src, nil, err
	}
	return bytesWindow(temporary.bytes), temporary, src.move(kernel.Pack, kernel.Replace, temporary.bytes, nil)
}

// combineApart takes the most direct way between Views that share no memory.
func combineApart(dst, src window, op kernel.Op) error {
	if stream, ok := src.contiguous(); ok {
		return dst.move(kernel.Unpack, op, stream, nil)
	}
	// Packing straight into dst would not make its booleans 0 or 1, and
	// arithmetic runs only on native elements.
	mayPack := !dst.form.elems.has(plan.Bool) && (op == kernel.Replace || !src.form.recodes)
	if stream, ok := dst.contiguous(); ok && mayPack {
		return src.move(kernel.Pack, op, stream, nil)
	}
	if dst.form.engine != nil && src.form.engine != nil && mirror(dst, src, op) {
		return nil
	}
	if !dst.form.traverses && !src.form.traverses && max(dst.batch(), src.batch()) == 0 {
		switch {
		case !dst.form.converts && src.hasLongSegments():
			return bySegments(src, dst, kernel.Unpack, op)
		case mayPack && dst.hasLongSegments():
			return bySegments(dst, src, kernel.Pack, op)
		}
	}
	if dst.form.traverses {
		var pull puller
		defer pull.stop()
		return relay(dst, src, op, func(part window, p []byte) error { return part.move(kernel.Unpack, op, p, &pull) })
	}
	return relay(dst, src, op, func(part window, p []byte) error { return part.move(kernel.Unpack, op, p, nil) })
}

// mirror moves between bound Types of matching shapes, if they are.
func mirror(dst, src window, op kernel.Op) bool {
	if dst.form.recodes || src.form.recodes {
		return false
	}
	d, s := dst.form.engineFor(op), src.form.engineFor(op)
	to, from := d.root(dst.off+dst.size), s.root(src.off+src.size)
	// Comparing plans takes a pass over their lists, which a short slice cannot afford.
	if dst.off == src.off && dst.batch() == 0 && (d == s || dst.size >= d.size/2) && plan.Equal(to, from) {
		dst.run(d, kernel.Mirror, op, src)
		return true
	}
	return op == kernel.Replace && kernel.CopyNests(
		kernel.Range{Root: to, Base: dst.base, Off: dst.off}, kernel.Range{Root: from, Base: src.base, Off: src.off}, dst.size, dst.scale())
}

// batch returns the size below which ranges of w run markedly slower, or 0.
func (w window) batch() int {
	e := w.form.engine
	if e == nil {
		return 0
	}
	return e.program(kernel.Pack, kernel.Replace, w.scale()).Batch(e.root(w.off + w.size))
}

func (w window) hasLongSegments() bool {
	return !w.form.recodes && w.size/longCopySegment >= w.numSegments()
}

// bySegments uses each segment of long as the stream of a range of other.
func bySegments(long, other window, dir kernel.Direction, op kernel.Op) error {
	var err error
	done := 0
	long.parts(func(part window, _ int) bool {
		return part.segments(func(segment []byte) bool {
			err = other.slice(done, len(segment)).move(dir, op, segment, nil)
			done += len(segment)
			return err == nil
		})
	})
	return err
}

// relay packs src into a small buffer piece by piece, and gives each to deliver
// with its range of dst. No piece ends where op cannot store a part of an element.
func relay(dst, src window, op kernel.Op, deliver func(part window, p []byte) error) error {
	step := min(max(relaySize, dst.batch(), src.batch()), bufferSize)
	b := newBuffer(step)
	defer b.release()
	var pull *puller
	if src.form.traverses {
		pull = new(puller)
		defer pull.stop()
	}
	for done := 0; done < dst.size; {
		end := done + min(step, dst.size-done)
		_, before := dst.cutAt(end, op)
		p := b.bytes[:end-before-done]
		if err := src.slice(done, len(p)).move(kernel.Pack, kernel.Replace, p, pull); err != nil {
			return err
		}
		if err := deliver(dst.slice(done, len(p)), p); err != nil {
			return err
		}
		done += len(p)
	}
	return nil
}
