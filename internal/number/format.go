package number

import (
	"encoding/binary"
	"math"
	"math/bits"

	"golang.org/x/sys/cpu"
)

// A Format is a way to store a number. With no more than four fields, it stays in registers.
type Format struct {
	size uint8
	// Both are 0 for an integer. precision counts the leading bit.
	exponentBits, precision uint8
	specials                specials
}

// specials say what a format has beside its finite numbers, or lacks. A signed integer has the first.
type specials uint8

const (
	ieee         specials = iota // the highest exponent is for infinities and NaNs
	lastIsNaN                    // no infinity, and the highest magnitude is NaN
	unsignedZero                 // no infinity, and NaN has the place of -0
	powersOfTwo                  // no sign, zero or infinity, and the highest exponent is NaN
	unsignedInteger
)

// The floating-point formats. X87 is always little-endian and Quad big-endian;
// the rest, and the integers, are native.
var (
	E4M3FN   = Format{1, 4, 4, lastIsNaN}
	E5M2     = Format{1, 5, 3, ieee}
	E4M3FNUZ = Format{1, 4, 4, unsignedZero}
	E5M2FNUZ = Format{1, 5, 3, unsignedZero}
	E8M0FNU  = Format{1, 8, 1, powersOfTwo}
	Float16  = Format{2, 5, 11, ieee}
	BFloat16 = Format{2, 8, 8, ieee}
	Float32  = Format{4, 8, 24, ieee}
	Float64  = Format{8, 11, 53, ieee}
	X87      = Format{16, 15, 64, ieee}
	Quad     = Format{16, 15, 113, ieee}
)

// Int returns the format of signed integers of size bytes.
func Int(size uint8) Format { return Format{size: size} }

// Uint returns the format of unsigned integers of size bytes.
func Uint(size uint8) Format { return Format{size: size, specials: unsignedInteger} }

// Size returns the bytes that a number takes.
func (f Format) Size() int { return int(f.size) }

// IsInteger reports whether f is a format of integers.
func (f Format) IsInteger() bool { return f.precision == 0 }

// IsSigned reports whether f has negative numbers.
func (f Format) IsSigned() bool { return f.specials < powersOfTwo }

// HasInfinity reports whether f has the two infinities.
func (f Format) HasInfinity() bool { return !f.IsInteger() && f.specials == ieee }

// Precision returns the significant bits of a floating-point format, with the leading one.
func (f Format) Precision() int { return int(f.precision) }

// Bias returns what a floating-point format adds to an exponent.
func (f Format) Bias() int {
	if f.specials == unsignedZero {
		return 1 << (f.exponentBits - 1)
	}
	return 1<<(f.exponentBits-1) - 1
}

func (f Format) allOnes() int { return 1<<f.exponentBits - 1 }

// magnitudeBits bounds the numbers of f by a power of two.
func (f Format) magnitudeBits() int {
	switch {
	case f.specials == lastIsNaN || f.specials == unsignedZero:
		return f.allOnes() - f.Bias() + 1
	case !f.IsInteger():
		return f.Bias() + 1
	case f.IsSigned():
		return 8*f.Size() - 1
	}
	return 8 * f.Size()
}

// Holds reports whether every number of g is within the range of f.
func (f Format) Holds(g Format) bool {
	more := f.magnitudeBits() - g.magnitudeBits()
	switch {
	case f.IsInteger():
		return g.IsInteger() && more >= 0 && (f.IsSigned() || !g.IsSigned())
	case f.specials == powersOfTwo || g.HasInfinity() && !f.HasInfinity():
		return f == g
	}
	return more > 0 || more == 0 && !g.IsInteger() && f.precision >= g.precision
}

// Bits returns the bit pattern of the number at the start of b, which has at most eight bytes.
func (f Format) Bits(b []byte) uint64 {
	switch f.size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.NativeEndian.Uint16(b))
	case 3:
		return uint64(Load24((*[3]byte)(b)))
	case 4:
		return uint64(binary.NativeEndian.Uint32(b))
	default:
		return binary.NativeEndian.Uint64(b)
	}
}

// SetBits is the reverse of Bits.
func (f Format) SetBits(b []byte, w uint64) {
	switch f.size {
	case 1:
		b[0] = byte(w)
	case 2:
		binary.NativeEndian.PutUint16(b, uint16(w))
	case 3:
		Store24((*[3]byte)(b), uint32(w))
	case 4:
		binary.NativeEndian.PutUint32(b, uint32(w))
	default:
		binary.NativeEndian.PutUint64(b, w)
	}
}

// Load24 reads an unsigned integer of three bytes, in the machine's order.
func Load24(b *[3]byte) uint32 {
	if cpu.IsBigEndian {
		return uint32(binary.BigEndian.Uint16(b[:]))<<8 | uint32(b[2])
	}
	return uint32(binary.LittleEndian.Uint16(b[:])) | uint32(b[2])<<16
}

// Store24 writes the low three bytes of x, in the machine's order.
func Store24(b *[3]byte, x uint32) {
	if cpu.IsBigEndian {
		b[0], b[1], b[2] = byte(x>>16), byte(x>>8), byte(x)
	} else {
		b[0], b[1], b[2] = byte(x), byte(x>>8), byte(x>>16)
	}
}

// Load reads the number at the start of b.
func (f Format) Load(b []byte) Value {
	switch {
	case f == X87:
		top, mantissa := binary.LittleEndian.Uint16(b[8:]), binary.LittleEndian.Uint64(b)
		return f.decode(top>>15 == 1, int(top)&f.allOnes(), mantissa>>63, mantissa<<1>>1, 0)
	case f == Quad:
		hi, lo := binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])
		biased := int(hi>>48) & f.allOnes()
		return f.decode(hi>>63 == 1, biased, uint64(min(biased, 1)), hi<<16>>1|lo>>49, lo<<15)
	case f.IsInteger():
		w, unused := f.Bits(b), 64-8*f.size
		if n := int64(w<<unused) >> unused; f.IsSigned() && n < 0 {
			return scaled(true, 0, -uint64(n), 0)
		}
		return scaled(false, 0, w, 0)
	case f.size == 1:
		return f.decodeByte(b[0])
	}
	return f.decodeWord(f.Bits(b))
}

func (f Format) decodeWord(w uint64) Value {
	biased := int(w>>(f.precision-1)) & f.allOnes()
	return f.decode(w>>(8*f.size-1) == 1, biased, uint64(min(biased, 1)), w<<(65-f.precision)>>1, 0)
}

// decode takes the fraction from just below the top bit of hi.
func (f Format) decode(negative bool, biased int, leading, hi, lo uint64) Value {
	switch {
	case biased < f.allOnes():
		return scaled(negative, leading<<63|hi, lo, max(biased, 1)-f.Bias()-127)
	case hi|lo == 0:
		return Value{class: infinite, negative: negative}
	}
	return Value{class: nan, negative: negative, hi: hi, lo: lo}
}

// Store writes v at the start of b, rounded to the nearest and to even on a tie,
// and reports whether it fits. If not, a floating-point format gets an infinity, or
// a NaN if it has none, and an integer is left as it was.
func (f Format) Store(b []byte, v Value) bool {
	var sign uint64
	if v.negative {
		sign = 1
	}
	switch {
	case f.IsInteger():
		return f.storeInteger(b, v)
	case f == Quad:
		storeQuad(b, sign, v)
		return true
	case f.size == 1:
		return f.storeByte(b, byte(sign<<7), v)
	}
	biased, mantissa, fits := f.encode(v)
	if f == X87 {
		binary.LittleEndian.PutUint64(b, mantissa)
		binary.LittleEndian.PutUint64(b[8:], sign<<15|uint64(biased))
	} else {
		f.SetBits(b, f.word(sign, biased, mantissa))
	}
	return fits
}

func (f Format) word(sign uint64, biased int, mantissa uint64) uint64 {
	fractionBits := f.precision - 1
	return sign<<(8*f.size-1) | uint64(biased)<<fractionBits | mantissa&(1<<fractionBits-1)
}

// encode rounds v to a mantissa that includes its leading bit.
func (f Format) encode(v Value) (biased int, mantissa uint64, fits bool) {
	precision := int(f.precision)
	leading := uint64(1) << (precision - 1)
	switch v.class {
	case zero:
		return 0, 0, true
	case infinite:
		return f.allOnes(), leading, true
	case nan:
		if mantissa = v.hi >> (64 - precision); mantissa == 0 {
			mantissa = leading >> 1
		}
		return f.allOnes(), leading | mantissa, true
	}
	biased = max(v.exp+f.Bias(), 1)
	mantissa, carry := v.rounded(precision - (biased - v.exp - f.Bias()))
	switch {
	case carry == 1 || bits.Len64(mantissa) > precision:
		biased, mantissa = biased+1, leading
	case mantissa < leading:
		biased = 0
	}
	if biased >= f.allOnes() {
		return f.allOnes(), leading, false
	}
	return biased, mantissa, true
}

// storeQuad takes values of the narrower formats, which all fit exactly.
func storeQuad(b []byte, sign uint64, v Value) {
	biased, hi, lo := v.exp+Quad.Bias(), v.hi, v.lo
	switch {
	case v.class == zero:
		biased = 0
	case v.class != finite:
		biased = Quad.allOnes()
	case biased < 1:
		shift := 1 - biased
		biased, hi, lo = 0, hi>>shift, hi<<(64-shift)
	}
	binary.BigEndian.PutUint64(b, sign<<63|uint64(biased)<<48|hi<<1>>16)
	binary.BigEndian.PutUint64(b[8:], hi<<49|lo>>15)
}

func (f Format) storeInteger(b []byte, v Value) bool {
	if v.class > finite || v.exp > 63 {
		return false
	}
	magnitude, carry := v.rounded(v.exp + 1)
	limit := uint64(math.MaxUint64) >> (64 - f.magnitudeBits())
	if v.negative {
		if limit++; !f.IsSigned() {
			limit = 0
		}
	}
	if carry == 1 || magnitude > limit {
		return false
	}
	if v.negative {
		magnitude = -magnitude
	}
	f.SetBits(b, magnitude)
	return true
}

// Narrow is Store from a float64 to a float of 8 or 16 bits, with a short way for
// normal numbers.
func (f Format) Narrow(x float64) uint16 {
	if f.size == 1 {
		var b [1]byte
		f.Store(b[:], ValueOf(x))
		return uint16(b[0])
	}
	const fractionBits = 52
	w := math.Float64bits(x)
	dropped := fractionBits + 1 - f.precision
	magnitude := w<<1>>1 - uint64(1023-f.Bias())<<fractionBits
	if biased := magnitude >> fractionBits; biased-1 < uint64(f.allOnes()-1) {
		magnitude += 1<<(dropped-1) - 1 + magnitude>>dropped&1
		return uint16(w>>63<<15 | magnitude>>dropped)
	}
	biased, mantissa, _ := f.encode(Float64.decodeWord(w))
	return uint16(f.word(w>>63, biased, mantissa))
}

// Widen returns the value of a number in a floating-point format of 8 or 16 bits.
func (f Format) Widen(w uint16) float64 {
	if f.size == 1 {
		return f.decodeByte(byte(w)).Float64()
	}
	sign, magnitude := uint64(w>>15), uint64(w&math.MaxInt16)
	if biased := magnitude >> (f.precision - 1); biased-1 < uint64(f.allOnes()-1) {
		return math.Float64frombits(sign<<63 | (magnitude<<(53-f.precision) + uint64(1023-f.Bias())<<52))
	}
	biased, mantissa, _ := Float64.encode(f.decodeWord(uint64(w)))
	return math.Float64frombits(Float64.word(sign, biased, mantissa))
}
