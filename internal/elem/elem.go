// Package elem has the one table of elements, and the rules for converting and reducing
// them. The host, the GPU and the file formats derive their lists from it.
package elem

import "github.com/ddt/ddt/internal/number"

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
	Float8E4M3FN
	Float8E5M2
	Float8E4M3FNUZ
	Float8E5M2FNUZ
	Float8E8M0FNU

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

// A Class is a family of elements.
type Class uint8

// The classes. All that is not a typed element is Opaque, as Byte is.
const (
	Opaque Class = iota
	Boolean
	Signed
	Unsigned
	Float
	Complex
)

// A row describes an element. A typed one must give every column, with "" where a system
// has no name for it.
type row struct {
	name                    string
	size                    int
	class                   Class
	format                  number.Format
	numpy, safetensors, mpi string
}

var table = [Mixed + 1]row{
	Byte:         {"byte", 1, Opaque, number.Uint(1), "", "", "MPI_BYTE"},
	Bool:         {"bool", 1, Boolean, number.Uint(1), "b1", "BOOL", "MPI_C_BOOL"},
	Int8:         {"int8", 1, Signed, number.Int(1), "i1", "I8", "MPI_INT8_T"},
	Int16:        {"int16", 2, Signed, number.Int(2), "i2", "I16", "MPI_INT16_T"},
	Int24:        {"int24", 3, Signed, number.Int(3), "", "", ""},
	Int32:        {"int32", 4, Signed, number.Int(4), "i4", "I32", "MPI_INT32_T"},
	Int64:        {"int64", 8, Signed, number.Int(8), "i8", "I64", "MPI_INT64_T"},
	Long:         {"long", 8, Signed, number.Int(8), "i8", "I64", "MPI_LONG"},
	Uint8:        {"uint8", 1, Unsigned, number.Uint(1), "u1", "U8", "MPI_UINT8_T"},
	Uint16:       {"uint16", 2, Unsigned, number.Uint(2), "u2", "U16", "MPI_UINT16_T"},
	Uint24:       {"uint24", 3, Unsigned, number.Uint(3), "", "", ""},
	Uint32:       {"uint32", 4, Unsigned, number.Uint(4), "u4", "U32", "MPI_UINT32_T"},
	Uint64:       {"uint64", 8, Unsigned, number.Uint(8), "u8", "U64", "MPI_UINT64_T"},
	UnsignedLong: {"unsigned_long", 8, Unsigned, number.Uint(8), "u8", "U64", "MPI_UNSIGNED_LONG"},
	Float16:      {"float16", 2, Float, number.Float16, "f2", "F16", "MPI_UINT16_T"},
	BFloat16:     {"bfloat16", 2, Float, number.BFloat16, "", "BF16", "MPI_UINT16_T"},
	Float32:      {"float32", 4, Float, number.Float32, "f4", "F32", "MPI_FLOAT"},
	Float64:      {"float64", 8, Float, number.Float64, "f8", "F64", "MPI_DOUBLE"},
	LongDouble:   {"long_double", 16, Float, number.X87, "", "", "MPI_LONG_DOUBLE"},
	Complex64:    {"complex64", 8, Complex, number.Float32, "c8", "C64", "MPI_C_FLOAT_COMPLEX"},
	Complex128:   {"complex128", 16, Complex, number.Float64, "c16", "", "MPI_C_DOUBLE_COMPLEX"},

	Float8E4M3FN:   {"float8_e4m3fn", 1, Float, number.E4M3FN, "", "F8_E4M3", "MPI_UINT8_T"},
	Float8E5M2:     {"float8_e5m2", 1, Float, number.E5M2, "", "F8_E5M2", "MPI_UINT8_T"},
	Float8E4M3FNUZ: {"float8_e4m3fnuz", 1, Float, number.E4M3FNUZ, "", "F8_E4M3FNUZ", "MPI_UINT8_T"},
	Float8E5M2FNUZ: {"float8_e5m2fnuz", 1, Float, number.E5M2FNUZ, "", "F8_E5M2FNUZ", "MPI_UINT8_T"},
	Float8E8M0FNU:  {"float8_e8m0fnu", 1, Float, number.E8M0FNU, "", "F8_E8M0", "MPI_UINT8_T"},

	Swap2:              {name: "swap2", size: 2},
	Swap3:              {name: "swap3", size: 3},
	Swap4:              {name: "swap4", size: 4},
	Swap8:              {name: "swap8", size: 8},
	Swap16:             {name: "swap16", size: 16},
	NarrowLong:         {name: "narrow_long", size: 4},
	NarrowUnsignedLong: {name: "narrow_unsigned_long", size: 4},
	Quad:               {name: "quad", size: 16},
	Mixed:              {name: "mixed", size: 1},
}

// String returns the name of e in the notation. NumPy and ml_dtypes use the same for those that they have.
func (e Elem) String() string { return table[e].name }

// sizes is that column of the table, in a form that takes one load and no check of bounds.
var sizes = func() (sizes [256]uint8) {
	for e := range table {
		sizes[e] = uint8(table[e].size)
	}
	return sizes
}()

// Size returns the stream bytes of one element.
func (e Elem) Size() int { return int(sizes[e]) }

// Class returns the family of e.
func (e Elem) Class() Class { return table[e].class }

// Format returns how a typed e, or each half of a complex e, is stored.
func (e Elem) Format() number.Format { return table[e].format }

// NumPy returns the code of e in a .npy file, without a byte order, or "".
func (e Elem) NumPy() string { return table[e].numpy }

// Safetensors returns the name of e in a safetensors file, or "".
func (e Elem) Safetensors() string { return table[e].safetensors }

// MPI returns the name of the predefined datatype that carries e, or "". The floats
// that MPI lacks travel as unsigned integers, so MPI cannot reduce them.
func (e Elem) MPI() string { return table[e].mpi }

// Named is the inverse of String, for typed elements.
func Named(name string) (Elem, bool) { return find(Elem.String, name) }

// FromSafetensors is the inverse of Safetensors. It prefers Int64 to Long.
func FromSafetensors(name string) (Elem, bool) { return find(Elem.Safetensors, name) }

func find(column func(Elem) string, name string) (Elem, bool) {
	for e := range All.All {
		if name != "" && column(e) == name {
			return e, true
		}
	}
	return 0, false
}

// OfSize returns the usual element of a class that takes size bytes. No 8-bit float is that.
func OfSize(class Class, size int) (Elem, bool) {
	for e := range All.All {
		if e.Class() == class && e.Size() == size && (class != Float || size > 1) {
			return e, true
		}
	}
	return 0, false
}

// MemorySize returns the bytes of memory that n stream bytes of e stand for.
func (e Elem) MemorySize(n int) int {
	if e == NarrowLong || e == NarrowUnsignedLong {
		return 2 * n
	}
	return n
}

// InMemory returns the typed element that a converted one stands for.
func (e Elem) InMemory() Elem { return Long + (e - NarrowLong) }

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

// Number returns the element whose kernels serve each half of e: the usual one of its format.
func (e Elem) Number() Elem {
	switch e {
	case Byte, Bool:
		return Uint8
	case Long:
		return Int64
	case UnsignedLong:
		return Uint64
	default:
		return e.Scalar()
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
