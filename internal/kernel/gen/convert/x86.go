package convert

import (
	"fmt"
	"math"
	"strings"
)

const amd64Macros = `
#define ARGUMENTS MOVQ dst+0(FP), DI; MOVQ src+8(FP), SI; MOVQ n+16(FP), CX
#define SCAN_ARGUMENTS MOVQ src+0(FP), SI; MOVQ n+8(FP), CX; MOVQ set+16(FP), R8
#define LOOP PCALIGN $32; loop:
#define NEXT_SCANNED(count, to, from) ADDQ $from, SI; SUBQ $count, CX; JGT loop
#define NEXT(count, to, from) ADDQ $to, DI; NEXT_SCANNED(count, to, from)
#define NEXT_SCALED(count, to, from) ADDQ R10, R8; ADDQ R11, R9; NEXT(count, to, from)
#define RETURN VZEROUPPER; RET
`

// x86 is AVX2 with F16C, or AVX-512 with BW, DQ and VL. The assembler takes operands
// in the reverse of Intel's order.
type x86 struct {
	*file
	size   int
	source string // the register that loads read from
}

// Predicates of comparisons.
const ordered, notBelow = "$7", "$13"

func (m *x86) vectorSize() int { return m.size }
func (m *x86) hasMasks() bool  { return m.size == 64 }

func (m *x86) v(r int) string { return sized(m.size, r) }

func (m *x86) half(r int) string { return sized(m.size/2, r) }

func sized(size, r int) string { return fmt.Sprint(map[int]string{16: "X", 32: "Y", 64: "Z"}[size], r) }

// width is the suffix for integers of a size, and precision that for floats.
func width(size int) string     { return map[int]string{1: "B", 2: "W", 4: "D", 8: "Q"}[size] }
func precision(lane int) string { return map[int]string{4: "PS", 8: "PD"}[lane] }

// binary computes dst = a op b.
func (m *x86) binary(mnemonic string, dst, a, b int) { m.op(mnemonic, m.v(b), m.v(a), m.v(dst)) }

// both computes r = r op b for both registers.
func (m *x86) both(mnemonic string, b int) {
	m.binary(mnemonic, 0, 0, b)
	m.binary(mnemonic, 1, 1, b)
}

func (m *x86) bothWith(mnemonic string, n int) {
	m.op(mnemonic, immediate(n), m.v(0), m.v(0))
	m.op(mnemonic, immediate(n), m.v(1), m.v(1))
}

func (m *x86) constant(lane int, value uint64) int {
	v := vectorOf(8, lane, func(int) uint64 { return value })
	return m.register(v, func(r int) { m.setUp("VPBROADCASTQ", m.inMemory(v), m.v(r)) })
}

func (m *x86) float(lane int, x float64) int { return m.constant(lane, floatBits(lane, x)) }

// indices returns a register with a small number in each lane.
func (m *x86) indices(lane int, index func(i int) int) int {
	v := vectorOf(m.size/lane, 1, func(i int) uint64 { return uint64(index(i)) })
	return m.register(append(v, byte(lane)), func(r int) { m.setUp("VPMOVZXB"+width(lane), m.inMemory(v), m.v(r)) })
}

// shuffle returns a register with the same 16 bytes in each part.
func (m *x86) shuffle(v vector) int {
	broadcast := "VBROADCASTI128"
	if m.hasMasks() {
		broadcast = "VBROADCASTI32X4"
	}
	return m.register(v, func(r int) { m.setUp(broadcast, m.inMemory(v), m.v(r)) })
}

// mnemonics have the suffix of the lane in the place of a * for integers, or of a # for floats.
var mnemonics = map[operation]string{
	add: "VPADD*", subtract: "VPSUB*", multiply: "VPMULL*", average: "VPAVG*",
	and: "VANDPS", andNot: "VANDNPS", or: "VORPS", xor: "VXORPS",
	minSigned: "VPMINS*", maxSigned: "VPMAXS*", minUnsigned: "VPMINU*", maxUnsigned: "VPMAXU*",
	equal: "VPCMPEQ*", greater: "VPCMPGT*", left: "VPSLL*", right: "VPSRL*",
	addFloats: "VADD#", subtractFloats: "VSUB#", multiplyFloats: "VMUL#",
}

func mnemonic(op operation, lane int) string {
	return strings.NewReplacer("*", width(lane), "#", precision(lane)).Replace(mnemonics[op])
}

func (m *x86) has(operation, int) bool { return true }

func (m *x86) operate(op operation, lane, dst, a, b int) {
	switch lacks := lane == 8 && !m.hasMasks(); {
	case op == andNot:
		m.binary(mnemonic(op, lane), dst, b, a)
	case (op == equal || op == greater) && m.hasMasks():
		m.op(mnemonic(op, lane), m.v(b), m.v(a), "K1")
		m.op("VPMOVM2"+width(lane), "K1", m.v(dst))
	case op == minFloats || op == maxFloats:
		m.extremeFloats(op, lane, dst, a, b)
	case op == multiply && lane == 1:
		m.multiplyBytes(dst, a, b)
	case op == multiply && lacks:
		m.multiplyByHalves(dst, a, b)
	case minSigned <= op && op <= maxUnsigned && lacks:
		m.extremeByComparing(op, dst, a, b)
	default:
		m.binary(mnemonic(op, lane), dst, a, b)
	}
}

func (m *x86) shift(op operation, lane, dst, src, bits int) {
	m.op(mnemonic(op, lane), immediate(bits), m.v(src), m.v(dst))
}

// extremeFloats merges both orders, since a minimum gives its second operand for a NaN and for two zeros.
func (m *x86) extremeFloats(op operation, lane, dst, a, b int) {
	const t, u = 2, 3
	if op == maxFloats {
		sign := m.constant(lane, 1<<(8*lane-1))
		m.operate(xor, lane, dst, a, sign)
		m.operate(xor, lane, u, b, sign)
		m.extremeFloats(minFloats, lane, dst, dst, u)
		m.operate(xor, lane, dst, dst, sign)
		return
	}
	m.binary("VMIN"+precision(lane), t, a, b)
	m.binary("VMIN"+precision(lane), dst, b, a)
	m.operate(or, lane, dst, dst, t)
}

// extremeByComparing takes a minimum or a maximum, which AVX2 lacks for 64 bits.
func (m *x86) extremeByComparing(op operation, dst, a, b int) {
	const t, u = 2, 3
	x, y := a, b
	if op == minUnsigned || op == maxUnsigned {
		m.operate(xor, 8, t, a, m.constant(8, 1<<63))
		m.operate(xor, 8, u, b, m.constant(8, 1<<63))
		x, y = t, u
	}
	if op == maxSigned || op == maxUnsigned {
		x, y = y, x
	}
	m.operate(greater, 8, t, x, y)
	m.op("VBLENDVPD", m.v(t), m.v(b), m.v(a), m.v(dst))
}

// multiplyBytes multiplies the odd and the even ones apart, as words.
func (m *x86) multiplyBytes(dst, a, b int) {
	const odd, t = 2, 3
	even := m.constant(2, 0xff)
	m.shift(right, 2, odd, a, 8)
	m.operate(andNot, 2, t, b, even)
	m.operate(multiply, 2, odd, odd, t)
	m.operate(multiply, 2, dst, a, b)
	m.operate(and, 2, dst, dst, even)
	m.operate(or, 2, dst, dst, odd)
}

func (m *x86) multiplyByHalves(dst, a, b int) {
	const cross, t = 2, 3
	m.shift(right, 8, cross, a, 32)
	m.binary("VPMULUDQ", cross, cross, b)
	m.shift(right, 8, t, b, 32)
	m.binary("VPMULUDQ", t, t, a)
	m.operate(add, 8, cross, cross, t)
	m.shift(left, 8, cross, cross, 32)
	m.binary("VPMULUDQ", dst, a, b)
	m.operate(add, 8, dst, dst, cross)
}

func (m *x86) loadBoth() {
	for r := range 2 {
		m.op("VMOVUPS", at(r*m.size, "DI"), m.v(r))
		m.op("VMOVUPS", at(r*m.size, "SI"), m.v(4+r))
	}
}

func (m *x86) fromDestination(write func()) {
	m.source = "DI"
	write()
	m.source = "SI"
}

// load fills both registers with an instruction that reads size bytes for each lane.
func (m *x86) load(mnemonic string, size, lane int) {
	for r := range 2 {
		m.op(mnemonic, at(r*m.size/lane*size, m.source), m.v(r))
	}
}

func (m *x86) store(registers int) {
	for r := range registers {
		m.op("VMOVUPS", m.v(r), at(r*m.size, "DI"))
	}
}

func (m *x86) loadIntegers(from kind, lane int) {
	switch {
	case from.size == lane:
		m.load("VMOVUPS", lane, lane)
	case from.size == 3:
		m.loadTriples(from.signed, false)
	case from.signed:
		m.load("VPMOVSX"+width(from.size)+width(lane), from.size, lane)
	default:
		m.load("VPMOVZX"+width(from.size)+width(lane), from.size, lane)
	}
}

// loadTriples reads the step's first and last vector, and so nothing outside it.
func (m *x86) loadTriples(signed, reversed bool) {
	for r := range 2 {
		twelveBytesEach := m.indices(4, func(i int) int { return r*m.size/16 + i/4*3 + i%4 })
		m.op("VPERMD", at(r*m.size/2, m.source), m.v(twelveBytesEach), m.v(r))
	}
	m.both("VPSHUFB", m.shuffle(spreadTriples(16, 0, reversed)))
	if signed {
		m.bothWith("VPSRAD", 8)
	} else {
		m.bothWith("VPSRLD", 8)
	}
}

// storeTriples writes three quarters of each register. The second covers the first's rest.
func (m *x86) storeTriples() {
	m.both("VPSHUFB", m.shuffle(vectorOf(16, 1, gatherTriples)))
	closeUp := m.indices(4, func(i int) int { return int(gatherTriples(i)) })
	for r := range 2 {
		m.binary("VPERMD", r, closeUp, r)
	}
	m.store(1)
	m.op("VMOVUPS", m.half(1), at(m.size*3/4, "DI"))
	if last := at(m.size*5/4, "DI"); m.hasMasks() {
		m.op("VEXTRACTI32X4", "$2", "Z1", last)
	} else {
		m.op("VEXTRACTI128", "$1", "Y1", "X1")
		m.op("VMOVQ", "X1", last)
	}
}

func (m *x86) swapTriples() {
	m.loadTriples(false, true)
	m.storeTriples()
}

func (m *x86) storeIntegers(to, from kind, lane int) {
	if packsSaturate := from.signed && to.size < lane && to.size <= 2; !packsSaturate {
		clampIntegers(m, to, from, lane)
	}
	pack := "VPACKUS"
	if to.signed {
		pack = "VPACKSS"
	}
	switch {
	case to.size == lane:
		m.store(2)
	case to.size == 3:
		m.storeTriples()
	case lane == 8:
		m.op("VSHUFPS", "$0x88", m.v(1), m.v(0), m.v(0))
		m.storePacked(2)
	case lane == 2*to.size:
		m.binary(pack+width(lane)+width(to.size), 0, 0, 1)
		m.storePacked(2)
	default:
		m.binary("VPACKSSDW", 0, 0, 1)
		m.binary(pack+"WB", 0, 0, 0)
		m.storePacked(1)
	}
}

// storePacked takes a register whose 16-byte parts each begin with so many 4-byte words
// from the first register, and as many from the second.
func (m *x86) storePacked(words int) {
	if words == 2 && !m.hasMasks() {
		m.op("VPERMQ", "$0xd8", "Y0", "Y0") // It needs no register, and is quicker on AMD's CPUs.
		m.store(1)
		return
	}
	each := m.size / 16 * words
	m.binary("VPERMD", 0, m.indices(4, func(i int) int { return i%each/words*4 + i/each*words + i%words }), 0)
	m.op("VMOVUPS", sized(8*each, 0), at(0, "DI"))
}

func (m *x86) loadFloats(from kind, lane int) {
	switch {
	case from.size == lane:
		m.load("VMOVUPS", lane, lane)
	case from == f32:
		m.load("VCVTPS2PD", 4, lane)
	default:
		m.load("VCVTPH2PS", 2, lane)
	}
}

func (m *x86) storeFloats(to kind, lane int) {
	if to.size == lane {
		m.store(2)
		return
	}
	for r := range 2 {
		switch place := at(r*m.size/2, "DI"); {
		case to == f16:
			m.op("VCVTPS2PH", "$0", m.v(r), place)
		case m.hasMasks():
			m.op("VCVTPD2PS", m.v(r), m.half(r))
			m.op("VMOVUPS", m.half(r), place)
		default:
			m.op("VCVTPD2PSY", m.v(r), m.half(r))
			m.op("VMOVUPS", m.half(r), place)
		}
	}
}

func (m *x86) loadBytes() { m.op("VPMOVSXBW", at(0, m.source), m.v(0)) }

func (m *x86) widenHalves() {
	extract := "VEXTRACTI128"
	if m.hasMasks() {
		extract = "VEXTRACTI64X4"
	}
	m.op(extract, "$1", m.v(0), m.half(1))
	m.op("VCVTPH2PS", m.half(0), m.v(0))
	m.op("VCVTPH2PS", m.half(1), m.v(1))
}

func (m *x86) splitHalves(low int) {
	m.both("VPSHUFB", m.shuffle(vectorOf(16, 1, func(i int) uint64 { return uint64(i%8/2*4 + i/8*2 + i%2) })))
	m.binary("VPUNPCKLQDQ", low, 0, 1)
	m.binary("VPUNPCKHQDQ", 0, 0, 1)
}

func (m *x86) storeHalves() { m.storePacked(2) }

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
