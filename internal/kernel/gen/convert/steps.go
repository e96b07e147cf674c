package convert

// Parts of a float32.
const (
	signBit      = 1 << 31
	infinity     = 0xff << 23
	quietBit     = 1 << 22
	fractionBits = 23
	singleBias   = 127
)

// load brings numbers into the lanes as floats.
func load(m machine, from kind, lane int) {
	switch {
	case !from.float:
		m.loadIntegers(from, lane)
		m.toFloats(from, lane)
	case from.size == 1:
		loadFloat8(m, from)
	case from == bf16:
		m.loadIntegers(u16, lane)
		m.shift(left, 4, 0, 0, 16)
		m.shift(left, 4, 1, 1, 16)
	default:
		m.loadFloats(from, lane)
	}
}

// store writes the floats in the lanes as another kind. Only f16 and f32 overflow to infinity.
func (f *file) store(m machine, to kind, lane int) {
	f.beginStore("store_" + to.name)
	switch {
	case !to.float:
		m.storeIntegers(to, m.toIntegers(to, lane), lane)
	case to.size == 1:
		storeFloat8(m, to)
	case to == bf16:
		storeBFloat16(m, true)
	default:
		m.storeFloats(to, lane)
	}
}

// storeBFloat16 rounds in integers, since VCVTNEPS2BF16 flushes subnormals to zero. A NaN
// must be quiet, and unless the store saturates, have a low half of zeros.
func storeBFloat16(m machine, saturates bool) {
	const high, low, magnitude, carry = 0, 2, 3, 4
	m.splitHalves(low)
	// The top bit of the average is the carry out of low + 0x7fff + high&1.
	m.operate(and, 2, magnitude, high, m.constant(2, 0x7fff))
	m.operate(or, 2, carry, magnitude, m.constant(2, 0x7ffe))
	m.operate(average, 2, carry, carry, low)
	if saturates {
		// The largest number, and what lies above it, is not rounded up.
		m.operate(subtract, 2, magnitude, magnitude, m.constant(2, 0x7f7f))
		m.operate(and, 2, carry, carry, magnitude)
	}
	m.shift(right, 2, carry, carry, 15)
	m.operate(add, 2, high, high, carry)
	m.storeHalves()
}

// sticky clears the bits of a low mask in r, and sets the next one if any of them was set.
func sticky(m machine, r, mask int) {
	const t = 2
	m.operate(and, 8, t, r, mask)
	m.operate(add, 8, t, t, mask)
	m.operate(or, 8, r, r, t)
	m.operate(andNot, 8, r, r, mask)
}

// stickyIfLarge drops 11 bits of the integers that have more than 53.
func stickyIfLarge(m machine, signed bool) {
	const mask = 3
	for r := range 2 {
		if signed {
			m.operate(add, 8, mask, r, m.constant(8, 1<<53))
			m.shift(right, 8, mask, mask, 54)
		} else {
			m.shift(right, 8, mask, r, 53)
		}
		// The negative of a small number that is not 0 has all its top bits set.
		m.operate(subtract, 8, mask, m.constant(8, 0), mask)
		m.shift(right, 8, mask, mask, 53)
		sticky(m, r, mask)
	}
}
