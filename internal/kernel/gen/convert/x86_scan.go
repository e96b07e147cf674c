package convert

import (
	"fmt"
	"math"
)

// This file looks for ranges of bit patterns on x86.

// scan keeps the least distance from the start of each range, without sign.
func (m *x86) scan(lane int) (after []string) {
	// A scan is the first to read the source, and the CPU does not look ahead into the next page.
	for line := 0; line < 2*m.size; line += 64 {
		m.op("PREFETCHT0", at(4096+line, m.source))
	}
	if lane == 8 && !m.hasMasks() {
		return m.scanByComparing()
	}
	w := width(lane)
	for i := range 2 {
		least, first, span := 4+i, 12+i, 14+i // above the constants that a load may need
		m.setUp("VPBROADCAST"+w, at(16*i, "R8"), m.v(first))
		m.setUp("VPBROADCAST"+w, at(16*i+8, "R8"), m.v(span))
		m.setUp("VPBROADCASTQ", m.inMemory(allOnes), m.v(least))
		m.binary("VPSUB"+w, 2, 0, first)
		m.binary("VPSUB"+w, 3, 1, first)
		m.binary("VPMINU"+w, 2, 2, 3)
		m.binary("VPMINU"+w, least, least, 2)
		if m.hasMasks() {
			after = append(after, instruction("VPCMPU"+w, "$2", m.v(span), m.v(least), fmt.Sprint("K", 1+i)))
		} else {
			after = append(after, instruction("VPMINU"+w, m.v(least), m.v(span), m.v(span)), instruction("VPCMPEQ"+w, m.v(least), m.v(span), m.v(span)))
		}
	}
	if m.hasMasks() {
		return append(after, "KORTESTD K1, K2", "SETNE ret+24(FP)")
	}
	return append(after, "VPOR Y14, Y15, Y14", "VPTEST Y14, Y14", "SETNE ret+24(FP)")
}

var allOnes = vectorOf(8, 8, func(int) uint64 { return math.MaxUint64 })

// scanByComparing flips the signs, since AVX2 compares 64 bits only with a sign.
func (m *x86) scanByComparing() (after []string) {
	const allOutside, sign = 4, 5
	m.setUp("VPBROADCASTQ", m.inMemory(allOnes), m.v(allOutside))
	m.setUp("VPSLLQ", "$63", m.v(allOutside), m.v(sign))
	for i := range 2 {
		first, span := 6+2*i, 7+2*i
		for field, r := range []int{first, span} {
			m.setUp("VPBROADCASTQ", at(16*i+8*field, "R8"), m.v(r))
			m.setUp("VPXOR", m.v(sign), m.v(r), m.v(r))
		}
		for r := range 2 {
			m.binary("VPSUBQ", 2, r, first)
			m.binary("VPCMPGTQ", 2, 2, span)
			m.binary("VPAND", allOutside, allOutside, 2)
		}
	}
	return []string{"VPTEST Y5, Y4", "SETCC ret+24(FP)"}
}
