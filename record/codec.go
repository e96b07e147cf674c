// Package record moves Go structs to and from packed wire records, and between rows and columns.
//
// Errors match the sentinels of package ddt, or [io.ErrUnexpectedEOF] for short input. A call
// that fails has written nothing.
package record

import (
	"io"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/mem"
)

// Invariant of unsafe in this file: a program is given count records and count times the
// wire size in bytes, which do not overlap.

// A Codec encodes and decodes values of T as packed records. Make one and keep it. It is safe
// for concurrent use.
//
// Without tags the bytes are those of [encoding/binary]: the fields in their order, with no
// padding. Blank fields are written as zeros, and skipped on reading. These tags, which commas
// join, change that:
//
//	ddt:"be", ddt:"le"  the byte order of the field, and of all that it holds
//	ddt:"bytes=3"       an integer, or each in an array, has 1 to 8 bytes on the wire
//	ddt:"bytes=16"      a string has that many bytes on the wire, padded with zeros
//	ddt:"bits=4"        an integer or a bool has 1 to 64 bits on the wire
//	ddt:"-"             the field is left out, and may hold pointers
//
// A run of bit fields must fill whole bytes. It does so from the high bit in big-endian, and from
// the low bit in little-endian.
//
// A signed integer is sign-extended. An integer or a string that does not fit where it goes is
// [ddt.ErrRange]. The types int, uint and uintptr need a width, since their size depends on the machine.
type Codec[T any] struct {
	size           int
	encode, decode program
}

// NewCodec returns the Codec for a struct, an array or a number. e is the byte order of the
// fields that have none in a tag.
func NewCodec[T any](e ddt.Encoding) (*Codec[T], error) { return newCodec[T](e, false) }

// NewCCodec is [NewCodec] with the padding that this system's C compiler gives the struct, as in a file
// that C wrote with fwrite. The padding is written as zeros. A string is an array of char, and is read
// up to its first zero. A bit field lies where C puts one of the field's type.
func NewCCodec[T any](e ddt.Encoding) (*Codec[T], error) { return newCodec[T](e, true) }

func newCodec[T any](e ddt.Encoding, padsAsC bool) (*Codec[T], error) {
	f, err := formatOf(reflect.TypeFor[T](), e, padsAsC)
	if err != nil {
		return nil, err
	}
	c := &Codec[T]{size: f.wireSize()}
	c.encode.set(f, false)
	c.decode.set(f, true)
	return c, nil
}

// Size returns the bytes of one record on the wire.
func (c *Codec[T]) Size() int {
	if c == nil {
		return 0
	}
	return c.size
}

// Append encodes the records onto the end of dst, which it grows as append does. On an error
// it returns dst as it was.
func (c *Codec[T]) Append(dst []byte, records ...T) ([]byte, error) {
	if c == nil {
		return dst, errZeroCodec
	}
	if end := len(dst) + c.size; len(records) == 1 && len(dst) < end && end <= cap(dst) {
		wire, memory := mem.NoEscape(unsafe.Pointer(&dst[:end][len(dst)])), mem.NoEscape(unsafe.Pointer(&records[0]))
		if !mem.Overlaps(wire, c.size, memory, int(unsafe.Sizeof(records[0]))) && c.encode.runOne(wire, memory) {
			return dst[:end], nil
		}
	}
	return c.appendAny(dst, records)
}

// appendAny is apart from Append so that one message pays for none of it.
func (c *Codec[T]) appendAny(dst []byte, records []T) ([]byte, error) {
	carry, total := bits.Mul(uint(len(records)), uint(c.size))
	switch {
	case carry != 0 || total > uint(math.MaxInt-len(dst)):
		return dst, errs.Errorf(ddt.ErrOverflow, "%d records of %d bytes are too many for a slice", len(records), c.size)
	case total == 0:
		return dst, c.encode.err()
	}
	grown := slices.Grow(dst, int(total))[:len(dst)+int(total)]
	wire, memory := mem.NoEscape(unsafe.Pointer(&grown[len(dst)])), mem.NoEscape(unsafe.Pointer(&records[0]))
	if mem.Overlaps(wire, int(total), memory, len(records)*c.encode.srcStep) {
		return c.appendAny(dst, slices.Clone(records))
	}
	if err := c.encode.run(wire, memory, len(records)); err != nil {
		return dst, err
	}
	return grown, nil
}

// Decode fills all of records from the start of src, which may be longer, and returns the
// bytes that it read. Blank fields and those that are left out keep their values.
func (c *Codec[T]) Decode(records []T, src []byte) (int, error) {
	if c == nil {
		return 0, errZeroCodec
	}
	if len(records) == 1 && 0 < c.size && c.size <= len(src) {
		wire, memory := mem.NoEscape(unsafe.Pointer(&src[0])), mem.NoEscape(unsafe.Pointer(&records[0]))
		if !mem.Overlaps(wire, c.size, memory, int(unsafe.Sizeof(records[0]))) && c.decode.runOne(memory, wire) {
			return c.size, nil
		}
	}
	return c.decodeAny(records, src)
}

func (c *Codec[T]) decodeAny(records []T, src []byte) (int, error) {
	carry, total := bits.Mul(uint(len(records)), uint(c.size))
	switch {
	case carry != 0 || total > uint(len(src)):
		return 0, errs.Errorf(io.ErrUnexpectedEOF, "the input ends in record %d of %d: it has %d bytes, and each record %d",
			len(src)/c.size, len(records), len(src), c.size)
	case total == 0:
		return 0, c.decode.err()
	}
	wire, memory := mem.NoEscape(unsafe.Pointer(&src[0])), mem.NoEscape(unsafe.Pointer(&records[0]))
	if mem.Overlaps(wire, int(total), memory, len(records)*c.decode.dstStep) {
		return c.decodeAny(records, slices.Clone(src[:total]))
	}
	if err := c.decode.run(memory, wire, len(records)); err != nil {
		return 0, err
	}
	return int(total), nil
}
