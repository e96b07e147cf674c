package kernel

import (
	"encoding/binary"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/number"
)

// portableBlock returns the Go function that applies op to a block of e.
func portableBlock(dir Direction, op elem.Op, e elem.Elem) blockFunc {
	if op != elem.Replace {
		return (*reductions.Load())(op, e)
	}
	switch e {
	case elem.Bool:
		return storeBools
	case elem.Swap2, elem.Swap4, elem.Swap8, elem.Swap16:
		return swapBlocks[e-elem.Swap2]
	case elem.Swap3:
		return swapTriples
	case elem.NarrowLong, elem.NarrowUnsignedLong, elem.Quad:
		return conversions[e-elem.NarrowLong][dir]
	default:
		return copyBlock
	}
}

func storeBools(dst, src unsafe.Pointer, size int) {
	const low7, ones = 0x7f7f7f7f7f7f7f7f, 0x0101010101010101
	to, from := bytesAt(dst, size), bytesAt(src, size)
	for ; len(from) >= 8; to, from = to[8:], from[8:] {
		x := binary.NativeEndian.Uint64(from)
		binary.NativeEndian.PutUint64(to, ((x&low7+low7)|x)>>7&ones)
	}
	for i, b := range from {
		to[i] = min(b, 1)
	}
}

func swap2(dst, src unsafe.Pointer) {
	binary.BigEndian.PutUint16((*[2]byte)(dst)[:], binary.LittleEndian.Uint16((*[2]byte)(src)[:]))
}

func swap4(dst, src unsafe.Pointer) {
	binary.BigEndian.PutUint32((*[4]byte)(dst)[:], binary.LittleEndian.Uint32((*[4]byte)(src)[:]))
}

func swap8(dst, src unsafe.Pointer) {
	binary.BigEndian.PutUint64((*[8]byte)(dst)[:], binary.LittleEndian.Uint64((*[8]byte)(src)[:]))
}

func swapTriples(dst, src unsafe.Pointer, size int) {
	for at := 0; at < size; at += 3 {
		to, from := (*[3]byte)(unsafe.Add(dst, at)), (*[3]byte)(unsafe.Add(src, at))
		to[0], to[1], to[2] = from[2], from[1], from[0]
	}
}

// eachElement is small enough to be inlined along with f.
func eachElement(dst, src unsafe.Pointer, size, step int, f func(dst, src unsafe.Pointer)) {
	for at := 0; at < size; at += step {
		f(unsafe.Add(dst, at), unsafe.Add(src, at))
	}
}

var swapBlocks = [...]blockFunc{
	func(dst, src unsafe.Pointer, size int) { eachElement(dst, src, size, 2, swap2) },
	func(dst, src unsafe.Pointer, size int) { eachElement(dst, src, size, 4, swap4) },
	func(dst, src unsafe.Pointer, size int) { eachElement(dst, src, size, 8, swap8) },
	func(dst, src unsafe.Pointer, size int) {
		for at := 0; at < size; at += 16 {
			swap8(unsafe.Add(dst, at), unsafe.Add(src, at+8))
			swap8(unsafe.Add(dst, at+8), unsafe.Add(src, at))
		}
	},
}

// eachCell is small enough to be inlined along with f.
func eachCell(dst, src unsafe.Pointer, cols, dstStep, srcStep int, f func(dst, src unsafe.Pointer)) {
	for d, s := 0, 0; cols > 0; d, s, cols = d+dstStep, s+srcStep, cols-1 {
		f(unsafe.Add(dst, d), unsafe.Add(src, s))
	}
}

func gridSwap2(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	for row := range rows {
		to, from := cell(t, dst, src, row, 0)
		eachCell(to, from, cols, t.DstStep, t.SrcStep, swap2)
	}
}

func gridSwap4(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	for row := range rows {
		to, from := cell(t, dst, src, row, 0)
		eachCell(to, from, cols, t.DstStep, t.SrcStep, swap4)
	}
}

func gridSwap8(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	for row := range rows {
		to, from := cell(t, dst, src, row, 0)
		eachCell(to, from, cols, t.DstStep, t.SrcStep, swap8)
	}
}

func cell(t *asm.Table, dst, src unsafe.Pointer, row, col int) (to, from unsafe.Pointer) {
	return unsafe.Add(dst, row*t.DstRow+col*t.DstStep), unsafe.Add(src, row*t.SrcRow+col*t.SrcStep)
}

// conversions is indexed from NarrowLong on, and by direction. Callers have
// checked that every value fits.
var conversions = [...][NumDirections]blockFunc{
	{Pack: narrowLongs, Unpack: widenLongs[int32]},
	{Pack: narrowLongs, Unpack: widenLongs[uint32]},
	{Pack: reformat(number.X87, number.Quad), Unpack: reformat(number.Quad, number.X87)},
}

func narrowLongs(dst, src unsafe.Pointer, size int) {
	to, from := bytesAt(dst, size), bytesAt(src, 2*size)
	for at := 0; at < size; at += 4 {
		binary.BigEndian.PutUint32(to[at:], uint32(binary.NativeEndian.Uint64(from[2*at:])))
	}
}

func widenLongs[T int32 | uint32](dst, src unsafe.Pointer, size int) {
	to, from := bytesAt(dst, 2*size), bytesAt(src, size)
	for at := 0; at < size; at += 4 {
		binary.NativeEndian.PutUint64(to[2*at:], uint64(T(binary.BigEndian.Uint32(from[at:]))))
	}
}

func reformat(from, to number.Format) blockFunc {
	return func(dst, src unsafe.Pointer, size int) {
		for at := 0; at < size; at += 16 {
			to.Store(bytesAt(unsafe.Add(dst, at), 16), from.Load(bytesAt(unsafe.Add(src, at), 16)))
		}
	}
}
