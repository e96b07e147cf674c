package number

import "math"

// These turn the 16-bit floats into the bits of a float32, and back, as a CPU does: what is too
// large becomes an infinity, and a NaN becomes quiet.

const (
	signBit  = 1 << 31
	infinity = 0xff << 23
	quietBit = 1 << 22

	// A float16 has 13 bits less of fraction than a float32, and a bias of 112 less.
	dropped = 13
	rebias  = 112 << 23
)

// FromBFloat16 widens exactly.
func FromBFloat16(half uint16) uint32 {
	x := uint32(half) << 16
	if x&^signBit > infinity {
		x |= quietBit
	}
	return x
}

// ToBFloat16 rounds to the nearest, and to even on a tie.
func ToBFloat16(x uint32) uint16 {
	if x&^signBit > infinity {
		return uint16((x | quietBit) >> 16)
	}
	return uint16((x + 0x7fff + x>>16&1) >> 16)
}

// FromFloat16 widens exactly.
func FromFloat16(half uint16) uint32 {
	x := uint32(half & 0x7fff)
	switch {
	case x < 0x400:
		x = math.Float32bits(float32(int32(x)) * 0x1p-24)
	case x < 0x7c00:
		x = x<<dropped + rebias
	case x == 0x7c00:
		x = infinity
	default:
		x = x<<dropped | infinity | quietBit
	}
	return uint32(half>>15)<<31 | x
}

// ToFloat16 rounds to the nearest, and to even on a tie. It is just small enough to be inlined.
func ToFloat16(single uint32) uint16 {
	const leastNormal, tooLarge, oneHalf = (127 - 14) << 23, (127 + 16) << 23, (127 - 1) << 23
	x := single &^ signBit
	switch {
	case x < leastNormal:
		// The last bit of 0.5 is worth what that of a subnormal float16 is.
		x = math.Float32bits(math.Float32frombits(x)+0.5) - oneHalf
	case x < tooLarge:
		x = (x - rebias + 1<<(dropped-1) - 1 + x>>dropped&1) >> dropped
	case x <= infinity:
		x = 0x7c00
	default:
		x = (x | quietBit) >> dropped & 0x7fff
	}
	return uint16(single>>31<<15 | x)
}
