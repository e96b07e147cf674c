package kernel

import (
	"encoding/binary"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/number"
)

// A blockFunc moves size stream bytes, which hold whole elements.
type blockFunc = func(dst, src unsafe.Pointer, size int)

// recoding returns the Go function that moves a block. Callers have checked that every value
// which External32 converts fits.
func recoding(to, from elem.Elem) blockFunc {
	switch {
	case to == elem.Bool:
		return storeBools
	case to.IsSwap():
		return swapBlocks[to-elem.Swap2]
	case to == elem.Swap3:
		return swapTriples
	case to == elem.Quad:
		return packQuads
	case from == elem.Quad:
		return unpackQuads
	case to.IsConverted():
		return narrowLongs
	case from == elem.NarrowLong:
		return widenLongs[int32]
	case from == elem.NarrowUnsignedLong:
		return widenLongs[uint32]
	}
	return CopyBlock
}

func storeBools(dst, src unsafe.Pointer, size int) {
	const low7, ones = 0x7f7f7f7f7f7f7f7f, 0x0101010101010101
	to, from := mem.Bytes(dst, size), mem.Bytes(src, size)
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

func narrowLongs(dst, src unsafe.Pointer, size int) {
	to, from := mem.Bytes(dst, size), mem.Bytes(src, 2*size)
	for at := 0; at < size; at += 4 {
		binary.BigEndian.PutUint32(to[at:], uint32(binary.NativeEndian.Uint64(from[2*at:])))
	}
}

func widenLongs[T int32 | uint32](dst, src unsafe.Pointer, size int) {
	to, from := mem.Bytes(dst, 2*size), mem.Bytes(src, size)
	for at := 0; at < size; at += 4 {
		binary.NativeEndian.PutUint64(to[2*at:], uint64(T(binary.BigEndian.Uint32(from[at:]))))
	}
}

var packQuads, unpackQuads = reformat(number.X87, number.Quad), reformat(number.Quad, number.X87)

func reformat(from, to number.Format) blockFunc {
	return func(dst, src unsafe.Pointer, size int) {
		for at := 0; at < size; at += 16 {
			to.Store(mem.Bytes(unsafe.Add(dst, at), 16), from.Load(mem.Bytes(unsafe.Add(src, at), 16)))
		}
	}
}
