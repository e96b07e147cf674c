package convert

// Invariant of unsafe in this file: a column's pointers are to so many numbers at their steps, and
// the CPU loads and stores those at any address.

import (
	"encoding/binary"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/number"
)

// PrefersColumns reports whether numbers are better converted where they lie than through
// buffers. That is so without vectors, where each pass costs as much as the arithmetic.
// isSwapped says that their bytes are in the other order than this machine's.
func (c *Converter) PrefersColumns(from elem.Elem, isSwapped bool) bool {
	return c.level.block == 1 && number.MisalignedOK && (!isSwapped || from.Size() == 3)
}

// A Column is Count numbers of one Channel, at a step on each side.
type Column struct {
	Dst, Src                unsafe.Pointer
	DstStep, SrcStep, Count int
	Channel                 int
}

// WidenColumn stores a column as float32s, with the arithmetic of float32.
func (c *Converter) WidenColumn(col Column, from elem.Elem, isSwapped bool) {
	scale, offset := float32(c.scaleAt(col.Channel, 1)), float32(c.offsetAt(col.Channel, 1))
	switch k := kindOf(from); k {
	case i8:
		widen[int8](&col, scale, offset)
	case u8:
		widen[uint8](&col, scale, offset)
	case i16:
		widen[int16](&col, scale, offset)
	case u16:
		widen[uint16](&col, scale, offset)
	case i32:
		widen[int32](&col, scale, offset)
	case f32:
		widen[float32](&col, scale, offset)
	default:
		widenTriples(&col, scale, offset, signOf24(k), isSwapped)
	}
}

func widen[S number.Real](col *Column, scale, offset float32) {
	dst, src, dstStep, srcStep := col.Dst, col.Src, col.DstStep, col.SrcStep
	d, s, n := 0, 0, col.Count
	for ; n >= 2; d, s, n = d+2*dstStep, s+2*srcStep, n-2 {
		to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
		x, y := float32(*(*S)(from)), float32(*(*S)(unsafe.Add(from, srcStep)))
		*(*float32)(to), *(*float32)(unsafe.Add(to, dstStep)) = float32(x*scale)+offset, float32(y*scale)+offset
	}
	if n > 0 {
		*(*float32)(unsafe.Add(dst, d)) = scaled(float32(*(*S)(unsafe.Add(src, s))), scale, offset)
	}
}

func widenTriples(col *Column, scale, offset float32, sign int32, isSwapped bool) {
	dst, src, dstStep, srcStep := col.Dst, col.Src, col.DstStep, col.SrcStep
	d, s, n := 0, 0, col.Count
	if isLittleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1; isLittleEndian == isSwapped {
		for ; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			b := (*[3]byte)(unsafe.Add(src, s))
			x := (int32(binary.BigEndian.Uint16(b[:]))<<8 | int32(b[2])) ^ sign - sign
			*(*float32)(unsafe.Add(dst, d)) = float32(float32(x)*scale) + offset
		}
	}
	for ; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		b := (*[3]byte)(unsafe.Add(src, s))
		x := (int32(binary.LittleEndian.Uint16(b[:])) | int32(b[2])<<16) ^ sign - sign
		*(*float32)(unsafe.Add(dst, d)) = float32(float32(x)*scale) + offset
	}
}
