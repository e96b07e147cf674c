// Package step is the portable form of generated code: a short list of loads, permutes,
// stores and loops. Package jit lowers a move to it, and each back end encodes it.
//
// Steps run on a destination pointer, a source pointer, a pointer into a list of
// offsets, a count of items left, one word register and a few vector registers.
package step

// MaxWidth is the size of the widest vector.
const MaxWidth = 64

// NumVectors is how many vector registers steps may name.
const NumVectors = 4

// MaxRepeats is how deeply Repeat steps may nest.
const MaxRepeats = 3

// MaxColumns is how many columns addresses may name.
const MaxColumns = 6

// An Op is a kind of step.
type Op uint8

// The steps. A vector step leaves the bytes past its Width undefined.
const (
	// LoadWord loads Size bytes into the word, with zeros above them.
	LoadWord Op = iota
	// ShiftWord drops the first Size bytes of the word.
	ShiftWord
	// ReverseWord reverses the first Size bytes of the word.
	ReverseWord
	// TestWord makes the word, which holds one byte, 0 or 1.
	TestWord
	// StoreWord stores the first Size bytes of the word.
	StoreWord

	// Load loads Width bytes into Out. With a Mask it touches only those
	// bytes, and zeroes the others. Under 4 bytes, it leaves the word undefined.
	Load
	// Broadcast fills Out with copies of Size bytes: 4, 8 or 16.
	Broadcast
	// Insert loads Size bytes into Out at byte Slot, a multiple of Size. Width is
	// 16 if Size is under 4, and at most 32 if it is under 16.
	Insert
	// Shuffle sets each byte of Out to the byte of the same 16-byte lane of In that
	// the Table names, or to zero for Zero.
	Shuffle
	// Permute sets each unit of Size bytes in Out to the unit of In that the Table
	// names, in units of the same size. With a Mask, the other bytes of Out stay.
	Permute
	// PermutePair is Permute from Out followed by In.
	PermutePair
	// Or sets Out to the union of Out and In.
	Or
	// Min caps each byte of Out at that of the Table.
	Min
	// Apply sets Out to the Reduction of In and the Table, which are integers.
	Apply
	// ShiftBits shifts each 4 bytes of Out right by Size bits.
	ShiftBits
	// Combine applies the Reduction to Out and In. For the maximum of floats, the Table
	// holds their sign bits. In is left undefined.
	Combine
	// ToFloat makes each 4 bytes of Out the float32 of the integer in their last Size bytes,
	// whose Class is that of the Reduction.
	ToFloat
	// ToDouble is ToFloat for the first number alone, which may be a float32, and makes it a float64.
	ToDouble
	// Multiply and Add apply float32s to those of Out. Each 4 bytes of the Table name one among the
	// arguments of the call: by its channel, by 0 for a scale or 1 for an offset, and by Argument.
	Multiply
	Add
	// Store stores Width bytes of In, which may be 1 or 2. With a Mask it touches
	// only those bytes.
	Store
	// Prefetch asks for the cache line at an address, which need not be mapped.
	Prefetch

	// Advance moves the pointers by Dst and Src bytes, and the list by Count entries.
	Advance
	// Repeat runs its Body Count times.
	Repeat
	// While runs its Body as long as Need items are left, and takes off Count each
	// time. It stands only at the top level.
	While
)

// Zero is the entry of a Shuffle's Table that selects no byte.
const Zero = 0x80

// Argument keeps the Tables of Multiply and Add unlike all others that the same code has.
const Argument = 0xa0

// A Side is the destination or the source.
type Side uint8

// The sides.
const (
	Dst Side = iota
	Src
)

// An Address is Disp bytes from the pointer of a side. If it is Listed, the offset
// at that Entry of the list is added too. If it has a Column, it is from the pointer of that column
// instead. Those pointers begin as the first words of the list, and are counted from 1.
type Address struct {
	Side   Side
	Listed bool
	Entry  uint8
	Column uint8
	Disp   int
}

// A Table is a constant vector.
type Table [MaxWidth]byte

// A Step is one operation. Each Op says which fields it uses.
type Step struct {
	Op          Op
	Out, In     uint8
	Width, Size uint8
	Slot        uint8
	Reduction   Reduction
	At          Address
	Mask        uint64 // a bit for each byte; zero for no mask
	Table       *Table
	*Loop
}

// A Loop holds the operands of Advance, Repeat and While.
type Loop struct {
	Count, Need int
	Dst, Src    int
	Columns     []int // what Advance adds to the pointer of each
	Body        []Step
}

// Accesses reports whether s has an address, and how many bytes it covers there.
func (s *Step) Accesses() (size int, ok bool) {
	switch s.Op {
	case LoadWord, StoreWord, Broadcast, Insert:
		return int(s.Size), true
	case Load, Store:
		return int(s.Width), true
	case Prefetch:
		return 1, true
	default:
		return 0, false
	}
}

// Visit calls f on each step, with those of a loop's body after the loop.
func Visit(steps []Step, f func(*Step)) {
	for i := range steps {
		if f(&steps[i]); steps[i].Loop != nil {
			Visit(steps[i].Body, f)
		}
	}
}

// NumColumns returns how many columns the steps read.
func NumColumns(steps []Step) (n int) {
	Visit(steps, func(s *Step) { n = max(n, int(s.At.Column)) })
	return n
}
