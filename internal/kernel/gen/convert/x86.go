package convert

import (
	"fmt"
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
