package layout

import (
	"math/bits"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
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
const convertedElems elem.Set = 1<<elem.Long | 1<<elem.UnsignedLong | 1<<elem.LongDouble

// recode says what moving an element to or from a stream takes.
func (e Encoding) recode(el elem.Elem) elem.Elem {
	size := el.Scalar().Size()
	bigInMemory := cpu.IsBigEndian && el != elem.LongDouble
	switch {
	case el == elem.Bool:
		return elem.Bool
	case e == External32 && convertedElems.Has(el):
		return elem.NarrowLong + (el - elem.Long)
	case e == Native || size == 1 || (e != LittleEndian) == bigInMemory:
		return elem.Byte
	case size == 3:
		return elem.Swap3
	}
	return elem.Swap2 + elem.Elem(bits.TrailingZeros(uint(size))-1)
}

// Effective returns the first encoding that treats the elements as e does.
func (e Encoding) Effective(elems elem.Set) Encoding {
	for earlier := range e {
		same := true
		for el := range elems.All {
			same = same && earlier.recode(el) == e.recode(el)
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
