package convert

import "math"

// The steps of the 8-bit floats. None multiplies a subnormal float32, which is slow on many CPUs,
// but for the least power of two of e8m0.

func loadFloat8(m machine, from kind) {
	const t, u = 2, 3
	switch from {
	case e5m2: // the high half of a float16
		m.loadBytes()
		m.shift(left, 2, 0, 0, 8)
		m.widenHalves()
	case e4m3fn:
		// The shift leaves a copy of the sign at the top of a float16's exponent. The sum
		// has the same bit there, but for a NaN, which carries into it.
		m.loadBytes()
		m.shift(left, 2, 0, 0, 7)
		m.operate(add, 2, t, 0, m.constant(2, 1<<7))
		m.operate(and, 2, t, t, m.constant(2, 1<<14))
		m.operate(xor, 2, 0, 0, t)
		m.widenHalves()
		both(m, multiplyFloats, 4, m.constant(4, floatBits(4, math.Ldexp(1, 15-from.bias))))
	case e8m0:
		// The top bit of the fraction makes the least power of 0, and a NaN of the infinity.
		m.loadIntegers(u8, 4)
		for r := range 2 {
			m.shift(left, 4, r, r, fractionBits)
			m.operate(equal, 4, t, r, m.constant(4, infinity))
			m.operate(and, 4, t, t, m.constant(4, quietBit))
			m.operate(maxSigned, 4, r, r, m.constant(4, quietBit))
			m.operate(or, 4, r, r, t)
		}
	default:
		m.loadIntegers(i8, 4)
		for r := range 2 {
			m.operate(and, 4, t, r, m.constant(4, 0x7f))
			m.shift(left, 4, t, t, from.dropped())
			m.operate(add, 4, t, t, m.constant(4, from.leastNormal()-1<<fractionBits))
			// A subnormal is twice what it has been taken for, less the leading one. Only then is that less.
			m.operate(addFloats, 4, u, t, t)
			m.operate(subtractFloats, 4, u, u, m.constant(4, from.leastNormal()))
			m.operate(minSigned, 4, t, t, u)
			m.operate(equal, 4, u, r, m.constant(4, 0xffffff80))
			m.operate(and, 4, u, u, m.constant(4, infinity|quietBit))
			m.operate(and, 4, r, r, m.constant(4, signBit))
			m.operate(or, 4, t, t, u)
			m.operate(or, 4, r, r, t)
		}
	}
}

// storeFloat8 saturates.
func storeFloat8(m machine, to kind) {
	for r := range 2 {
		if to == e8m0 {
			roundToPower(m, r)
		} else {
			roundToFloat8(m, to, r)
		}
	}
	m.storeIntegers(u8, u8, 4)
}

// roundToFloat8 adds a power of two so large that the last bit of the sum is the last that stays.
func roundToFloat8(m machine, to kind, r int) {
	const magnitude, code, exponent, large = 2, 3, 4, 5
	m.operate(and, 4, magnitude, r, m.constant(4, signBit-1))
	m.operate(minSigned, 4, code, magnitude, m.constant(4, floatBits(4, to.largest)))
	m.operate(and, 4, exponent, code, m.constant(4, infinity))
	m.operate(maxSigned, 4, exponent, exponent, m.constant(4, to.leastNormal()))
	m.operate(add, 4, large, exponent, m.constant(4, uint64(to.dropped())<<fractionBits))
	m.operate(addFloats, 4, code, code, large)
	m.operate(subtract, 4, code, code, large)
	m.operate(subtract, 4, exponent, exponent, m.constant(4, to.leastNormal()))
	m.shift(right, 4, exponent, exponent, to.dropped())
	m.operate(add, 4, code, code, exponent)

	// What is not finite has become the largest number. The next code is the infinity or the
	// NaN, and two after an infinity comes the quiet NaN. A comparison gives -1.
	const mask = 4
	m.operate(greater, 4, mask, magnitude, m.constant(4, infinity))
	m.operate(subtract, 4, code, code, mask)
	if to.infinite {
		m.operate(add, 4, mask, mask, mask)
		m.operate(subtract, 4, code, code, mask)
		m.operate(equal, 4, mask, magnitude, m.constant(4, infinity))
		m.operate(subtract, 4, code, code, mask)
	}

	m.operate(xor, 4, r, r, magnitude)
	if to.unsignedZero {
		m.operate(greater, 4, mask, code, m.constant(4, 0))
		m.operate(and, 4, r, r, mask)
	}
	m.shift(right, 4, r, r, 24)
	m.operate(or, 4, r, r, code)
}

// roundToPower rounds up from 1.5, but keeps the least power, which is a subnormal with just that bit.
func roundToPower(m machine, r int) {
	const isNaN, isLeast = 2, 3
	m.operate(and, 4, isNaN, r, m.constant(4, signBit-1))
	m.operate(greater, 4, isNaN, isNaN, m.constant(4, infinity))
	m.operate(maxSigned, 4, r, r, m.constant(4, 0))
	m.operate(minSigned, 4, r, r, m.constant(4, floatBits(4, e8m0.largest)))
	m.operate(equal, 4, isLeast, r, m.constant(4, quietBit))
	m.operate(add, 4, r, r, isLeast)
	m.operate(add, 4, r, r, m.constant(4, quietBit))
	m.shift(right, 4, isNaN, isNaN, 1)
	m.operate(or, 4, r, r, isNaN)
	m.shift(right, 4, r, r, fractionBits)
}

// dropped returns how many bits of fraction a float32 has more than k.
func (k kind) dropped() int { return fractionBits + 1 - k.precision }

// leastNormal returns the least normal number of k, as the bits of a float32.
func (k kind) leastNormal() uint64 { return uint64(singleBias+1-k.bias) << fractionBits }
