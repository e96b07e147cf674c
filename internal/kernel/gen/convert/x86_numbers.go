package convert

import (
	"fmt"
	"math"
)

// This file converts between integers and floats on x86, and scales.

// magic is the float64 that has an integer of up to 51 bits at its end once that is added.
const magic = 0x1.8p52

func (m *x86) unary(mnemonic string) {
	m.op(mnemonic, m.v(0), m.v(0))
	m.op(mnemonic, m.v(1), m.v(1))
}

func (m *x86) toFloats(from kind, lane int) {
	switch {
	case lane == 4:
		m.unary("VCVTDQ2PS")
	case m.hasMasks() && from == u64:
		m.unary("VCVTUQQ2PD")
	case m.hasMasks():
		m.unary("VCVTQQ2PD")
	case from.size < 8:
		m.both("VPADDQ", m.float(8, magic))
		m.both("VSUBPD", m.float(8, magic))
	default:
		// Each half becomes a float64 exactly, so only their sum is rounded.
		const high = 2
		bias := -float64(from.least())
		for r := range 2 {
			m.shift(right, 8, high, r, 32)
			m.binary("VXORPS", high, high, m.float(8, 0x1p84+bias))
			m.binary("VSUBPD", high, high, m.float(8, 0x1p84+bias+0x1p52))
			m.op("VPBLENDD", "$0xaa", m.v(m.float(8, 0x1p52)), m.v(r), m.v(r))
			m.binary("VADDPD", r, r, high)
		}
	}
}

func (m *x86) toIntegers(to kind, lane int) kind {
	// A maximum gives its second operand for a NaN.
	if to.signed {
		m.zeroNaNs(lane)
	}
	if packsSaturate := to.signed && lane == 4 && to.size != 3; !packsSaturate {
		m.both("VMAX"+precision(lane), m.float(lane, float64(to.least())))
	}
	switch {
	case to.size < lane:
		m.both("VMIN"+precision(lane), m.float(lane, float64(to.most())))
		if lane == 8 {
			m.both("VADDPD", m.float(8, magic))
			return to
		}
		if m.unary("VCVTPS2DQ"); to.size < 3 {
			return i32
		}
	case lane == 8 && !m.hasMasks():
		m.toIntegersByHalves(to)
	case to == u64:
		m.unary("VCVTPD2UQQ") // What is too large gives all ones.
	default:
		m.toSigned(to, lane)
	}
	return to
}

func (m *x86) zeroNaNs(lane int) {
	for r := range 2 {
		if x := m.v(r); m.hasMasks() {
			m.op("VCMP"+precision(lane), ordered, x, x, "K1")
			m.op("VMOVA"+precision(lane)+".Z", x, "K1", x)
		} else {
			m.op("VCMP"+precision(lane), ordered, x, x, m.v(2))
			m.binary("VANDPS", r, r, 2)
		}
	}
}

// toSigned mends what is too large, for which the instruction gives the least integer.
func (m *x86) toSigned(to kind, lane int) {
	convert, tooLarge := "VCVT"+precision(lane)+"2"+width(lane)+"Q", m.v(m.float(lane, -float64(to.least())))
	for r := range 2 {
		if x := m.v(r); m.hasMasks() {
			m.op("VCMP"+precision(lane), notBelow, tooLarge, x, "K1")
			m.op(convert, x, x)
			m.op("VMOVA"+precision(lane), m.v(m.constant(lane, to.most())), "K1", x)
		} else {
			m.op("VCMP"+precision(lane), notBelow, tooLarge, x, m.v(2))
			m.op(convert, x, x)
			m.binary("VXORPS", r, r, 2)
		}
	}
}

// toIntegersByHalves splits each float64 into two of 32 bits, and clamps both from above.
func (m *x86) toIntegersByHalves(to kind) {
	const high, t, nearest, down = 2, 3, 8, 9
	m.bothWith("VROUNDPD", nearest)
	for r := range 2 {
		m.binary("VMULPD", high, r, m.float(8, 0x1p-32))
		m.op("VROUNDPD", immediate(down), m.v(high), m.v(high))
		m.binary("VMINPD", high, high, m.float(8, float64(to.most()>>32)))
		m.binary("VMULPD", t, high, m.float(8, 0x1p32))
		m.binary("VSUBPD", r, r, t)
		m.binary("VMINPD", r, r, m.float(8, math.MaxUint32))
		m.binary("VADDPD", r, r, m.float(8, magic))
		m.binary("VADDPD", high, high, m.float(8, magic))
		m.op("VPSLLQ", "$32", m.v(high), m.v(high))
		m.op("VPBLENDD", "$0xaa", m.v(high), m.v(r), m.v(r))
	}
}

// factors spreads a single value over two vectors in the frame, which the loop reads with a step of 0.
func (m *x86) factors(lane, count int) {
	m.setUp("LEAQ", "63(SP)", "AX")
	m.setUp("ANDQ", "$-64", "AX")
	for i, name := range []string{"scale", "offset"} {
		list, step := fmt.Sprint("R", 8+i), fmt.Sprint("R", 10+i)
		m.setUp("VMOVSD", fmt.Sprintf("%s_Value+%d(FP)", name, 32+16*i), "X0")
		if lane == 4 {
			m.setUp("VCVTSD2SS", "X0", "X0", "X0")
		}
		m.setUp("VPBROADCAST"+width(lane), "X0", m.v(0))
		m.setUp("VMOVUPS", m.v(0), at(128*i, "AX"))
		m.setUp("VMOVUPS", m.v(0), at(128*i+m.size, "AX"))
		m.setUp("LEAQ", at(128*i, "AX"), "BX")
		m.setUp("MOVQ", fmt.Sprintf("%s_List+%d(FP)", name, 24+16*i), list)
		m.setUp("MOVQ", immediate(lane*count), step)
		m.setUp("TESTQ", list, list)
		m.setUp("CMOVQEQ", list, step)
		m.setUp("CMOVQEQ", "BX", list)
	}
}

func (m *x86) scale(lane int) {
	for r := range 2 {
		m.op("VMUL"+precision(lane), at(r*m.size, "R8"), m.v(r), m.v(r))
		m.op("VADD"+precision(lane), at(r*m.size, "R9"), m.v(r), m.v(r))
	}
}
