package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// A Block is some elements that are moved or reduced, but not converted to other values.
type Block struct {
	Op       elem.Op
	To, From elem.Elem
	// Size counts the bytes of the stream, where External32 makes those fewer.
	Size int
}

// BlockOf returns the block of a field.
func BlockOf(op elem.Op, f *nest.Field) Block {
	return Block{op, f.To, f.From, min(f.Size(nest.Dst), f.Size(nest.Src))}
}

// Action returns what the assembly would do to b.
func (b Block) Action() asm.Action {
	switch {
	case b.Op == elem.Replace && b.To == elem.Byte:
		return asm.CopyBytes
	case b.Op == elem.Replace && b.To.IsSwap():
		return asm.SwapBytes
	case b.Op != elem.Sum:
		return asm.OtherAction
	}
	switch b.To.Number() {
	case elem.Float32:
		return asm.AddFloat32
	case elem.Float64:
		return asm.AddFloat64
	case elem.Int32, elem.Uint32:
		return asm.AddInt32
	case elem.Int64, elem.Uint64:
		return asm.AddInt64
	default:
		return asm.OtherAction
	}
}

var swapShuffles = func() (shuffles [4][16]byte) {
	for e := elem.Swap2; e <= elem.Swap16; e++ {
		for i := range 16 {
			shuffles[e-elem.Swap2][i] = byte(i ^ (e.Size() - 1))
		}
	}
	return shuffles
}()

// Class returns the assembly for blocks of one size, or nil.
func (l Level) Class(a asm.Action, size int, place Placement) *asm.Mover {
	classes := l.Blocks[a]
	for i := range classes {
		if class := &classes[i]; size <= class.Max && size >= class.Min && (place == InGrid || class.List[place] != nil) {
			return &class.Mover
		}
	}
	return nil
}

// Mover returns the kernels for blocks of one size, and completes their table, which has its steps.
func (l Level) Mover(b Block, place Placement, t *asm.Table) *asm.Mover {
	t.Size = b.Size
	if b.To.IsSwap() {
		t.Swap = &swapShuffles[b.To-elem.Swap2]
	}
	a, isSingle := b.Action(), b.Op != elem.Replace && b.Size == b.To.Size() && place == InGrid
	if m := l.Class(a, b.Size, place); m != nil && (!isSingle || t.DstStep != 0) {
		return m
	}
	switch {
	case isSingle:
		t.Loop = l.Reductions.Of(b.Op, b.To).Loop
		return &loopMover
	case b.Op != elem.Replace:
		t.Apply = l.Reductions.Of(b.Op, b.To).Dense
	default:
		t.Apply = recoding(b.To, b.From)
	}
	return portableMover(a, b.To, b.Size)
}

// Move does one block, of at most half of MaxTouched.
func (l Level) Move(b Block, dst, src unsafe.Pointer) {
	switch {
	case b.Op != elem.Replace:
		l.Reductions.Of(b.Op, b.To).Dense(dst, src, b.Size)
	case b.To == elem.Byte:
		CopyBlock(dst, src, b.Size)
	default:
		var t asm.Table
		l.Mover(b, InGrid, &t).Grid(dst, src, 1, 1, mem.OnStack(&t))
	}
}

// MoveFields does the fields of one item in their order. None is larger than Move takes.
func (l Level) MoveFields(op elem.Op, fields []nest.Field, dst, src unsafe.Pointer) {
	for i := range fields {
		f := &fields[i]
		switch to, from := unsafe.Add(dst, f.Dst), unsafe.Add(src, f.Src); {
		case f.Bits != nest.Bits{}:
			l.MoveBits(f, to, from, 1, 0, 0)
		case f.To == elem.Byte && op == elem.Replace:
			CopyBlock(to, from, f.Count)
		case f.To == elem.Swap2 && f.Count <= 8:
			eachElement(to, from, 2*f.Count, 2, swap2)
		case f.To == elem.Swap4 && f.Count <= 8:
			eachElement(to, from, 4*f.Count, 4, swap4)
		case f.To == elem.Swap8 && f.Count <= 8:
			eachElement(to, from, 8*f.Count, 8, swap8)
		case f.To == elem.Bool && op == elem.Replace:
			storeBools(to, from, f.Count)
		default:
			l.Move(BlockOf(op, f), to, from)
		}
	}
}

var zeros [PageSize]byte

// MoveBits does a field that has Bits, in n items that lie a step apart on each side.
func (l Level) MoveBits(f *nest.Field, dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	if f.Bits == nest.Zeros {
		t := mem.OnStack(&asm.Table{DstStep: dstStep})
		for at := 0; at < f.Count; at += len(zeros) {
			l.Mover(Block{Size: min(f.Count-at, len(zeros))}, InGrid, t).Grid(unsafe.Add(dst, at), unsafe.Pointer(&zeros), 1, n, t)
		}
		return
	}
	// Multiplying takes fewer instructions than shifting by a variable.
	factor, test, mask, kept := uint(1)<<(8-f.Shift), uint(f.Test), ^f.Drop, uint8(0)
	if f.Merges {
		kept = 0xff
	}
	for d, s := 0, 0; n > 0 && test != 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, mem.Load[uint8](dst, d)&kept|uint8(-(uint(mem.Load[uint8](src, s))&test)>>8)&mask)
	}
	for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, mem.Load[uint8](dst, d)&kept|uint8(uint(mem.Load[uint8](src, s))*factor>>8)&mask)
	}
}

// PackPart packs size stream bytes of one swapped or converted element, after the first skip.
func PackPart(b Block, stream, element unsafe.Pointer, skip, size int) {
	var whole [16]byte
	recoding(b.To, b.From)(mem.Start(whole[:]), element, b.Size)
	copy(mem.Bytes(stream, size), whole[skip:])
}

// UnpackPart is the reverse of PackPart, for a swapped element.
func UnpackPart(b Block, element, stream unsafe.Pointer, skip, size int) {
	for i, x := range mem.Bytes(stream, size) {
		mem.Store(element, b.Size-1-skip-i, x)
	}
}

// RaggedKernel returns the one for any blocks of unlike sizes, or nil, and the name of its level.
func (l Level) RaggedKernel(b Block, place Placement, t *asm.Table) (asm.RaggedKernel, string) {
	if b.To.IsSwap() {
		t.Swap = &swapShuffles[b.To-elem.Swap2]
	}
	if kernel := l.Ragged[b.Action()][place]; kernel != nil || b.Action() != asm.CopyBytes {
		return kernel, l.Name
	}
	return portableRagged[place], Portable.Name
}
