// Package asm holds the assembly of the prebuilt tier. This file has the parameters that
// the kernels read, through go_asm.h, and the lists in which package kernel looks them up.
// internal/kernel/gen writes all the other files.
package asm

import "unsafe"

//go:generate go -C ../gen run . ..

// A GridKernel moves rows × cols items, row by row, at the Table's steps. Both counts are
// positive. Shuffles, permutes, tiles and interleavers heed Table.EndsBack.
type GridKernel func(dst, src unsafe.Pointer, rows, cols int, t *Table)

// A ListKernel moves n > 0 items in order. On a side that the plan lays out they
// lie at the offsets from the pointer; on a stream's side, t.Size apart.
type ListKernel func(dst, src unsafe.Pointer, offsets *int32, n int, t *Table)

// A RaggedKernel moves n > 0 blocks in order, from block first on, placed as for a
// ListKernel by t.Offsets. Block i has t.Starts[i+1]-t.Starts[i] bytes.
type RaggedKernel func(dst, src unsafe.Pointer, first, n int, t *Table)

// An IndexCheck sets signs to 0 if all signed indices in size >= LeastChecked bytes are from 0 to last.
type IndexCheck func(indices unsafe.Pointer, size, last int, signs *int)

// LeastChecked is the step of an IndexCheck.
const LeastChecked = 128

// A Table holds a kernel's parameters.
type Table struct {
	Size             int // of an item in the stream
	DstStep, SrcStep int // from item to item
	DstRow, SrcRow   int
	DstLine, SrcLine int // between the lines of a tile
	// A kernel that takes several items in a step can end each row with one more
	// step, moved back so that it ends with the items.
	EndsBack         bool
	DstBack, SrcBack int
	// DstAhead and SrcAhead say how far ahead to prefetch, if at all. For a list,
	// SrcAhead counts entries, and so many must follow the last that is moved.
	DstAhead, SrcAhead int

	// The portable kernels call Apply for a block, or Loop for a row of single elements.
	Apply func(dst, src unsafe.Pointer, size int)
	Loop  func(dst, src unsafe.Pointer, n, dstStep, srcStep int)

	Offsets, Starts *int
	Swap            *[16]byte // the shuffle that reverses each element of a vector
	Shuffle         *ShuffleTable
	Permute         *PermuteTable
	Record          *RecordTable
	Interleave      *InterleaveTable
}

// EndAfter makes rows end with a step of so many items, of which the last odd ones
// are new. Items lie dst and src bytes apart.
func (t *Table) EndAfter(odd, items, dst, src int) {
	t.EndsBack, t.DstBack, t.SrcBack = odd > 0, (odd-items)*dst, (odd-items)*src
}

// The sizes of vectors.
const (
	LaneSize    = 16
	VectorSize  = 32
	PermuteSize = 64
)

// The limits of the table-driven kernels.
const (
	MaxStores   = 3
	MaxWindows  = 9
	MaxChannels = 8
)

// A ShuffleTable drives the kernels that build whole vectors of output. Each
// vector is the union of some windows of the source, a lane long, each shuffled into
// place. The tail of the last vector is scratch, which the next step overwrites.
type ShuffleTable struct {
	Masks    [MaxWindows][VectorSize]byte
	Offsets  [MaxWindows]int // of each window, from the first
	Dst, Src int             // of the first vector and the first window
}

// A PermuteTable drives the kernels with masked loads and stores, which touch no
// byte but the pattern's. They move 16-bit words across one or two vectors of
// the source, and then bytes within lanes. A lane holds eight words, so
// a pattern that needs more there takes two passes.
type PermuteTable struct {
	Words [2][PermuteSize / 2]uint16
	Bytes [2][PermuteSize]byte
	// Limits caps each byte, which makes a boolean 0 or 1.
	Limits    [PermuteSize]byte
	LoadMasks [2]uint64
	StoreMask uint64
	Dst, Src  int // where the vectors begin
}

// Level.Permutes is indexed by a sum of these.
const (
	PermuteTwoPasses = 1 << iota
	PermuteTwoSources

	NumPermuteKinds
)

// A MoveClass is one kind of load and store in the record kernels.
type MoveClass uint8

// The record kernels run the classes in this order.
const (
	Move32 MoveClass = iota
	Move16
	Move8
	Move4
	Move2
	Move1
	MoveShuffled16
	MoveSwapped8
	MoveSwapped4
	MoveSwapped2
	MoveBool

	NumMoveClasses = iota
)

// Only the kernel in plain Go has these, which store one byte.
const (
	MoveZero MoveClass = NumMoveClasses + iota
	MoveShifted
	MoveTested
)

// A RecordTable is a little program: the moves that make up one record, sorted
// by class. The kernels do each move on a group of records before the next, so
// that reading the table costs little.
type RecordTable struct {
	Moves *RecordMove
	// Last points at the last move of each class, or of the classes before it.
	Last [NumMoveClasses]*RecordMove
}

// A RecordMove is one entry of a RecordTable.
type RecordMove struct {
	Dst, Src int
	Shuffle  [16]byte
	Class    MoveClass
	// A byte that is shifted or tested gives the bits of Mask, and the destination keeps those of Kept.
	Shift, Test, Mask, Kept uint8
}

// An InterleaveTable holds, for each output and input vector, the shuffle that picks
// what the one takes from the other. Both lanes are alike.
type InterleaveTable [MaxChannels * MaxChannels][VectorSize]byte

// A Mover has the kernels for one kind of item: in a grid, and in a list for packing,
// unpacking and mirroring. Any may be missing.
type Mover struct {
	Name string
	Grid GridKernel
	List [3]ListKernel
}

// An Action is what a kernel does to the bytes of a block.
type Action uint8

// The actions.
const (
	CopyBytes Action = iota
	SwapBytes
	AddFloat32
	AddFloat64
	AddInt32
	AddInt64
	OtherAction

	NumActions = iota
)

// A BlockClass moves blocks with sizes from Min to Max.
type BlockClass struct {
	Min, Max int
	Mover
}

// A ClampedClass copies ragged blocks with sizes from Min to Max without a branch.
type ClampedClass struct {
	Min, Max int
	Kernels  [3]RaggedKernel
}

// A ShuffleClass writes Size bytes at each step, each vector from so many Windows.
type ShuffleClass struct {
	Size, Windows int
	Mover
}

// A TileClass transposes Height source lines of Width elements in registers.
// Source lines are Table.SrcLine apart, and destination lines Table.DstLine.
type TileClass struct {
	Size, Height, Width int
	Grid                GridKernel
}

// An InterleaveClass turns one dense run of interleaved channels into a line for each
// channel, or back. Each step takes VectorSize bytes of every channel. A class for
// one Size of element needs no table.
type InterleaveClass struct {
	Channels, Size           int
	Deinterleave, Interleave GridKernel
}

// A Level is the kernels for one instruction set. What it lacks, the portable kernels do.
type Level struct {
	Name    string
	Blocks  [NumActions][]BlockClass // the first that fits is taken
	Ragged  [NumActions][3]RaggedKernel
	Clamped []ClampedClass
	// RaggedWide packs ragged blocks in whole vectors, running past their ends.
	RaggedWide RaggedKernel
	// NonTemporal copies long blocks past the caches.
	NonTemporal  Mover
	Shuffles     []ShuffleClass
	Permutes     [NumPermuteKinds]Mover
	Records      Mover
	Tiles        []TileClass
	Interleavers []InterleaveClass
	// IndexChecks take indices of 4 and of 8 bytes.
	IndexChecks [2]IndexCheck
}
