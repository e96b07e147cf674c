// Package elem describes the elements that layouts are made of, and the operations on them.
package elem

// An Elem says what a block holds. Blocks merge only when it is the same.
type Elem uint8

// The elements of a typed plan. Stored descriptions hold these numbers.
const (
	Byte Elem = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Complex64
	Complex128
	Long
	UnsignedLong
	LongDouble
	Int24
	Uint24

	// NumTyped counts the elements above.
	NumTyped = iota
)

// The plan of a stream keeps only what moving an element takes: Byte is copied,
// Bool is stored as 0 or 1, and these are recoded.
const (
	Swap2 Elem = NumTyped + iota // bytes reversed in groups of two
	Swap4
	Swap8
	Swap16
	Swap3              // no power of two, so the kernels for the other swaps do not serve it
	NarrowLong         // int64 in memory, big-endian int32 in the stream
	NarrowUnsignedLong // likewise, unsigned
	Quad               // x87 in memory, big-endian binary128 in the stream

	// Mixed marks a node above unlike blocks.
	Mixed
)

var elems = [Mixed + 1]struct {
	name string
	size int
}{
	Byte: {"byte", 1}, Bool: {"bool", 1},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
	Complex64: {"complex64", 8}, Complex128: {"complex128", 16},
	Long: {"long", 8}, UnsignedLong: {"unsigned_long", 8}, LongDouble: {"long_double", 16},
	Int24: {"int24", 3}, Uint24: {"uint24", 3},

	Swap2: {"swap2", 2}, Swap4: {"swap4", 4}, Swap8: {"swap8", 8}, Swap16: {"swap16", 16}, Swap3: {"swap3", 3},
	NarrowLong: {"narrow_long", 4}, NarrowUnsignedLong: {"narrow_unsigned_long", 4}, Quad: {"quad", 16},
	Mixed: {"mixed", 1},
}

func (e Elem) String() string { return elems[e].name }

// Size returns the stream bytes of one element.
func (e Elem) Size() int { return elems[e].size }

// MemorySize returns the bytes of memory that n stream bytes of e stand for.
func (e Elem) MemorySize(n int) int {
	if e == NarrowLong || e == NarrowUnsignedLong {
		return 2 * n
	}
	return n
}

// Scalar returns the half of a complex element, and any other element itself.
func (e Elem) Scalar() Elem {
	switch e {
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	default:
		return e
	}
}

// Alignment returns the multiple of bytes at which C would place e.
func (e Elem) Alignment() int {
	size := e.Scalar().Size()
	return size & -size
}

// IsSwap reports whether e is one of Swap2 to Swap16, which leaves out Swap3.
func (e Elem) IsSwap() bool { return Swap2 <= e && e <= Swap16 }

// IsConverted reports whether e changes more than the order of its bytes on
// the way to the stream, so that only whole elements can be stored.
func (e Elem) IsConverted() bool { return NarrowLong <= e && e <= Quad }
