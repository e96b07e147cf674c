package layout

import (
	"math/bits"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/plan"
)

// An Encoding is the form that elements take in a stream.
type Encoding int

// The encodings, numbered as in the root package.
const (
	Native Encoding = iota
	LittleEndian
	BigEndian
	External32

	NumEncodings = iota
)

var encodingNames = []string{Native: "native", LittleEndian: "little-endian", BigEndian: "big-endian", External32: "external32"}

func (e Encoding) String() string { return EnumName(encodingNames, int(e)) }

// Check returns an error unless e is one of the encodings.
func (e Encoding) Check() error {
	if e < Native || e > External32 {
		return errs.Errorf(errs.ErrInvalid, "there is no encoding %d", e)
	}
	return nil
}

// convertedElems change more than their byte order in External32.
const convertedElems plan.ElemSet = 1<<plan.Long | 1<<plan.UnsignedLong | 1<<plan.LongDouble

// recode says what moving an element to or from a stream takes.
func (e Encoding) recode(elem plan.Elem) plan.Elem {
	size := elem.Scalar().Size()
	bigInMemory := cpu.IsBigEndian && elem != plan.LongDouble
	switch {
	case elem == plan.Bool:
		return plan.Bool
	case e == External32 && convertedElems.Has(elem):
		return plan.NarrowLong + (elem - plan.Long)
	case e == Native || size == 1 || (e != LittleEndian) == bigInMemory:
		return plan.Byte
	case size == 3:
		return plan.Swap3
	}
	return plan.Swap2 + plan.Elem(bits.TrailingZeros(uint(size))-1)
}

// Effective returns the first encoding that treats the elements as e does.
func (e Encoding) Effective(elems plan.ElemSet) Encoding {
	for earlier := range e {
		same := true
		for elem := range elems.All {
			same = same && earlier.recode(elem) == e.recode(elem)
		}
		if same {
			return earlier
		}
	}
	return e
}

// StreamSize returns the bytes that the tallied elements take in e.
func (e Encoding) StreamSize(t Tally) int {
	if e == External32 {
		return t.size - 4*t.longs
	}
	return t.size
}
