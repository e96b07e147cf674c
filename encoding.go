package ddt

import (
	"math/bits"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt/internal/plan"
)

// An Encoding is the form that elements take in a stream. Memory is always native.
type Encoding int

// The encodings. The halves of a complex number swap apart.
const (
	Native Encoding = iota
	LittleEndian
	BigEndian
	// External32 is MPI's portable encoding: BigEndian, but for [Long] and
	// [UnsignedLong] in 4 bytes, and [LongDouble] as IEEE binary128.
	External32
)

const (
	numEncodings = int(External32) + 1
	// mixedEncodings marks a Concat of parts with unlike encodings.
	mixedEncodings Encoding = -1
)

var encodingNames = []string{Native: "native", LittleEndian: "little-endian", BigEndian: "big-endian", External32: "external32"}

// String returns a name such as "big-endian".
func (e Encoding) String() string { return enumName(encodingNames, int(e)) }

// recode says what moving an element to or from a stream takes.
func (e Encoding) recode(elem plan.Elem) plan.Elem {
	size := elem.Scalar().Size()
	bigInMemory := cpu.IsBigEndian && elem != plan.LongDouble
	switch {
	case elem == plan.Bool:
		return plan.Bool
	case e == External32 && convertedElems.has(elem):
		return plan.NarrowLong + (elem - plan.Long)
	case e == Native || size == 1 || (e != LittleEndian) == bigInMemory:
		return plan.Byte
	}
	return plan.Swap2 + plan.Elem(bits.TrailingZeros(uint(size))-1)
}

// effective returns the first encoding that treats the elements as e does.
func (e Encoding) effective(elems elemSet) Encoding {
	for earlier := range e {
		same := true
		for elem := range elems.all {
			same = same && earlier.recode(elem) == e.recode(elem)
		}
		if same {
			return earlier
		}
	}
	return e
}

// As returns v with its stream in the given encoding; the last call wins. On a
// [Concat] it sets every part. On a [View.Slice] that cuts an element it gives a
// View whose every use fails with [ErrSplit].
//
// In External32 a long that does not fit 32 bits, or a binary128 too large for a
// long double, fails with [ErrRange] before anything is written. Such elements
// can be read from any byte, but only a [Cursor] can write them in parts.
func (v View) As(e Encoding) View {
	f := v.form
	switch {
	case f == nil || f.err != nil || f.encoding == e && e >= Native:
		return v
	case e < Native || e > External32:
		return failedView(errorf(ErrInvalid, "there is no encoding %d", e))
	case f.concat != nil:
		return f.concat.as(e, v.off, v.size).Parallel(f.threads)
	case f.traversal != nil:
		recoded := *f
		recoded.encoding = e
		v.form = &recoded
		return v
	}
	t := f.typ
	to := t.form(e)
	if v.off == 0 && v.size == 0 || v.off == 0 && v.size%f.size == 0 && to.size == f.size {
		v.form = to
		return v.withThreads(f.threads)
	}
	start, startCut := t.prefix(v.off, f.encoding.streamSize)
	end, endCut := t.prefix(v.off+v.size, f.encoding.streamSize)
	if v.size > 0 && (startCut > 0 || endCut > 0) {
		return failedView(errorf(ErrSplit, "bytes %d to %d of %s cut an element, and cannot be encoded as %v",
			v.off, v.off+v.size, t.label(), e))
	}
	v.form, v.off, v.size = to, e.streamSize(start), e.streamSize(end)-e.streamSize(start)
	return v.withThreads(f.threads)
}

func (e Encoding) streamSize(t tally) int {
	if e == External32 {
		return t.size - 4*t.longs
	}
	return t.size
}
