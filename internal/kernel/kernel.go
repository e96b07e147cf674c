// Package kernel has the prebuilt routines that move bytes in host memory, and builds the tables
// that some of them read. Package engine chooses among them.
//
// Invariant of every use of unsafe here: the caller has proved that each byte which a call names
// lies in live, pointer-free memory, and that its two sides do not overlap. Go code forms pointers
// only to such bytes. Machine code may read, but never writes, gaps of less than a page between them.
package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/kernel/reduce"
)

// The sizes of memory that kernels are built around.
const (
	CacheLine = 64
	PageSize  = 4096
	// MaxTouched bounds the memory that one call into machine code touches. Go
	// cannot preempt it, and this much takes under 100 µs even from DRAM.
	MaxTouched = 256 << 10
)

// A Level is all kernels for one instruction set. Those of the Arithmetic come with the moves that
// compute, so a program that has none does not link them.
type Level struct {
	*asm.Level
	*Arithmetic
}

// Arithmetic is the kernels that know numbers, where the others know only bytes.
type Arithmetic struct {
	Conversions *convert.Level
	Reductions  *reduce.Level
	// Locations is [reduce.Locations.Loop].
	Locations func(l *reduce.Locations, dst, src unsafe.Pointer, n, dstStep, srcStep int)
}

// Portable is the level in plain Go.
var Portable = asm.Level{Name: "portable"}

// ArithmeticOf completes a level of the assembly.
func ArithmeticOf(l *asm.Level) *Arithmetic {
	conversions := convert.LevelNamed(l.Name)
	return &Arithmetic{conversions, reduce.NewLevel(conversions, l != &Portable), (*reduce.Locations).Loop}
}

// A Placement says where the blocks of a call lie.
type Placement int

// The first three index the kernels for lists.
const (
	SrcListed Placement = iota
	DstListed
	BothListed
	InGrid
)

// sides turns an offset in the list, and one among dense items, into those in dst and in src.
func (p Placement) sides(listed, dense int) (dst, src int) {
	switch p {
	case SrcListed:
		return dense, listed
	case DstListed:
		return listed, dense
	default:
		return listed, listed
	}
}
