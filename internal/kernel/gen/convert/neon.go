package convert

import (
	"encoding/binary"
	"fmt"
	"math/bits"
)

const arm64Macros = `
#define ARGUMENTS MOVD dst+0(FP), R0; MOVD src+8(FP), R1; MOVD n+16(FP), R2
#define SCAN_ARGUMENTS MOVD src+0(FP), R1; MOVD n+8(FP), R2; MOVD set+16(FP), R3
#define LOOP PCALIGN $16; loop:
#define NEXT_SCANNED(count, to, from) ADD $from, R1; SUBS $count, R2; BGT loop
#define NEXT(count, to, from) ADD $to, R0; NEXT_SCANNED(count, to, from)
#define NEXT_SCALED(count, to, from) ADD R5, R3; ADD R6, R4; NEXT(count, to, from)
#define RETURN RET
`

// neon encodes its vector instructions itself, since Go's assembler lacks most of those
// for floating point. A comment gives each in Arm's order, with the size of its lanes.
type neon struct {
	*file
	source string // the register that loads read from
}

// opcodes are those of the forms on whole registers, or on the lower half where an
// instruction changes the size of its lanes.
var opcodes = map[string]uint32{
	"add": 0x4e208400, "sub": 0x6e208400, "smax": 0x4e206400, "smin": 0x4e206c00, "umin": 0x6e206c00,
	"cmgt": 0x4e203400, "cmhi": 0x6e203400, "cmhs": 0x6e203c00, "uzp1": 0x4e001800, "uzp2": 0x4e005800,
	"and": 0x4e201c00, "bic": 0x4e601c00, "orr": 0x4ea01c00, "bit": 0x6ea01c00, "tbl": 0x4e000000, "tbl of two": 0x4e002000,
	"umax": 0x6e206400, "mul": 0x4e209c00, "urhadd": 0x6e201400, "cmeq": 0x6e208c00, "eor": 0x6e201c00,
	"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00,
	"fmax": 0x4e20f400, "fmin": 0x4ea0f400,
	"scvtf": 0x4e21d800, "ucvtf": 0x6e21d800, "fcvtns": 0x4e21a800, "fcvtnu": 0x6e21a800,
	"fcvtl": 0x0e217800, "fcvtl2": 0x4e217800, "fcvtn": 0x0e216800, "fcvtn2": 0x4e216800,
	"sxtl": 0x0f00a400, "sxtl2": 0x4f00a400, "uxtl": 0x2f00a400, "uxtl2": 0x6f00a400,
	"sshr": 0x4f000400, "ushr": 0x6f000400, "shl": 0x4f005400,
}

func (m *neon) vectorSize() int { return 16 }

// encode writes an instruction with the given bits for its size, and up to three registers.
func (m *neon) encode(name, note string, fields uint32, registers ...int) {
	word, text := opcodes[name]|fields, name
	for i, r := range registers {
		word |= uint32(r) << []int{0, 5, 16}[i]
		text += fmt.Sprint(" v", r)
	}
	m.op(fmt.Sprintf("WORD $%#08x /* %s%s */", word, text, note))
}

func lanes(lane int) string { return fmt.Sprintf(", %d bits", 8*lane) }

func (m *neon) logical(name string, dst, a, b int) { m.encode(name, "", 0, dst, a, b) }

func (m *neon) integer(name string, lane, dst, a, b int) {
	m.encode(name, lanes(lane), uint32(bits.TrailingZeros(uint(lane)))<<22, dst, a, b)
}

// float takes the wider lane where there are two.
func (m *neon) float(name string, lane int, registers ...int) {
	m.encode(name, lanes(lane), uint32(lane/8)<<22, registers...)
}

func (m *neon) shiftBy(name string, lane, dst, src, by int) {
	amount := 16*lane - by
	if name == "shl" {
		amount = 8*lane + by
	}
	m.encode(name, fmt.Sprint(" by ", by, lanes(lane)), uint32(amount)<<16, dst, src)
}

func (m *neon) table(v vector) int {
	return m.register(v, func(r int) {
		m.setUp("VMOVQ", fmt.Sprintf("$%#x", binary.LittleEndian.Uint64(v)), fmt.Sprintf("$%#x", binary.LittleEndian.Uint64(v[8:])), fmt.Sprint("V", r))
	})
}

func (m *neon) constant(lane int, value uint64) int {
	return m.table(vectorOf(16, lane, func(int) uint64 { return value }))
}

var neonNames = map[operation]string{
	add: "add", subtract: "sub", multiply: "mul", average: "urhadd", and: "and", andNot: "bic", or: "orr", xor: "eor",
	minSigned: "smin", maxSigned: "smax", minUnsigned: "umin", maxUnsigned: "umax", equal: "cmeq", greater: "cmgt",
	addFloats: "fadd", subtractFloats: "fsub", multiplyFloats: "fmul", minFloats: "fmin", maxFloats: "fmax",
	left: "shl", right: "ushr",
}

func (m *neon) has(op operation, lane int) bool { return op != multiply || lane < 8 }

func (m *neon) operate(op operation, lane, dst, a, b int) {
	switch name := neonNames[op]; {
	case and <= op && op <= xor:
		m.logical(name, dst, a, b)
	case op >= addFloats:
		m.float(name, lane, dst, a, b)
	case minSigned <= op && op <= maxUnsigned && lane == 8:
		m.extremeByComparing(op, dst, b)
	default:
		m.integer(name, lane, dst, a, b)
	}
}

// extremeByComparing takes a minimum or a maximum in place, which NEON lacks for 64 bits.
func (m *neon) extremeByComparing(op operation, r, b int) {
	const beyond = 2
	compare, x, y := "cmgt", r, b
	if op == minUnsigned || op == maxUnsigned {
		compare = "cmhi"
	}
	if op == maxSigned || op == maxUnsigned {
		x, y = y, x
	}
	m.integer(compare, 8, beyond, x, y)
	m.logical("bit", r, b, beyond)
}

func (m *neon) shift(op operation, lane, dst, src, bits int) {
	m.shiftBy(neonNames[op], lane, dst, src, bits)
}

func (m *neon) loadBoth() {
	m.op("FLDPQ (R0), (F0, F1)")
	m.op("FLDPQ (R1), (F4, F5)")
}

func (m *neon) fromDestination(write func()) {
	m.source = "R0"
	write()
	m.source = "R1"
}

// load reads 8, 16 or 32 bytes into the registers from 0 on, and store writes them.
func (m *neon) load(size int) {
	m.op(fmt.Sprintf(map[int]string{8: "FMOVD (%s), F0", 16: "FMOVQ (%s), F0", 32: "FLDPQ (%s), (F0, F1)"}[size], m.source))
}

func (m *neon) store(size int) {
	m.op(map[int]string{8: "FMOVD F0, (R0)", 16: "FMOVQ F0, (R0)", 32: "FSTPQ (F0, F1), (R0)"}[size])
}

func (m *neon) loadIntegers(from kind, lane int) {
	if from.size == 3 {
		m.loadTriples(from.signed, false)
		return
	}
	extend := "uxtl"
	if from.signed {
		extend = "sxtl"
	}
	m.load(32 / lane * from.size)
	for size := from.size; size < lane; size *= 2 {
		if 2*size == lane {
			m.encode(extend+"2", lanes(size), uint32(8*size)<<16, 1, 0)
		}
		m.encode(extend, lanes(size), uint32(8*size)<<16, 0, 0)
	}
}

// loadTriples reads the step's first and last 16 bytes, and so nothing outside it.
func (m *neon) loadTriples(signed, reversed bool) {
	shift := "ushr"
	if signed {
		shift = "sshr"
	}
	for r := range 2 {
		m.op("FMOVQ", at(8*r, "R1"), fmt.Sprint("F", r))
		m.logical("tbl", r, r, m.table(spreadTriples(16, 4*r, reversed)))
		m.shiftBy(shift, 4, r, r, 8)
	}
}

func (m *neon) storeTriples() {
	all := vectorOf(32, 1, gatherTriples)
	m.logical("tbl of two", 2, 0, m.table(all[:16]))
	m.logical("tbl of two", 3, 0, m.table(all[16:]))
	m.op("FMOVQ F2, (R0)")
	m.op("FMOVD F3, 16(R0)")
}

func (m *neon) swapTriples() {
	m.loadTriples(false, true)
	m.storeTriples()
}

func (m *neon) storeIntegers(to, from kind, lane int) {
	clampIntegers(m, to, from, lane)
	if to.size == 3 {
		m.storeTriples()
		return
	}
	for size := lane / 2; size >= to.size; size /= 2 {
		m.integer("uzp1", size, 0, 0, 1)
	}
	m.store(32 / lane * to.size)
}

func (m *neon) loadFloats(from kind, lane int) {
	m.load(32 / lane * from.size)
	if from.size < lane {
		m.widen(lane)
	}
}

func (m *neon) widen(lane int) {
	m.float("fcvtl2", lane, 1, 0)
	m.float("fcvtl", lane, 0, 0)
}

func (m *neon) storeFloats(to kind, lane int) {
	if to.size < lane {
		m.float("fcvtn", lane, 0, 0)
		m.float("fcvtn2", lane, 0, 1)
	}
	m.store(32 / lane * to.size)
}

func (m *neon) loadBytes() {
	m.load(8)
	m.encode("sxtl", lanes(1), 8<<16, 0, 0)
}

func (m *neon) widenHalves() { m.widen(4) }

func (m *neon) splitHalves(low int) {
	m.integer("uzp1", 2, low, 0, 1)
	m.integer("uzp2", 2, 0, 0, 1)
}

func (m *neon) storeHalves() { m.store(16) }

func (m *neon) toFloats(from kind, lane int) {
	for r := range 2 {
		if from == u64 {
			m.float("ucvtf", lane, r, r)
		} else {
			m.float("scvtf", lane, r, r)
		}
	}
}

// toIntegers has little to do: the instructions saturate, and give 0 for a NaN.
func (m *neon) toIntegers(to kind, lane int) kind {
	name, result := "fcvtnu", kind{size: lane, signed: to.signed}
	if to.signed {
		name = "fcvtns"
	}
	m.float(name, lane, 0, 0)
	m.float(name, lane, 1, 1)
	return result
}

// factors spreads a single value over two vectors in the frame, which the loop reads with a step of 0.
func (m *neon) factors(lane, count int) {
	for i, name := range []string{"scale", "offset"} {
		list, step := fmt.Sprint("R", 3+i), fmt.Sprint("R", 5+i)
		m.setUp("FMOVD", fmt.Sprintf("%s_Value+%d(FP)", name, 32+16*i), "F0")
		if lane == 4 {
			m.setUp("FCVTDS F0, F0")
			m.setUp("VDUP V0.S[0], V0.S4")
		} else {
			m.setUp("VDUP V0.D[0], V0.D2")
		}
		m.setUp("ADD", immediate(16+32*i), "RSP", "R7")
		m.setUp("FSTPQ (F0, F0), (R7)")
		m.setUp("MOVD", fmt.Sprintf("%s_List+%d(FP)", name, 24+16*i), list)
		m.setUp("MOVD", immediate(lane*count), step)
		m.setUp("CMP", "$0", list)
		m.setUp("CSEL", "EQ", "ZR", step, step)
		m.setUp("CSEL", "EQ", "R7", list, list)
	}
}

func (m *neon) scale(lane int) {
	for i, name := range []string{"fmul", "fadd"} {
		m.op(fmt.Sprintf("FLDPQ (R%d), (F2, F3)", 3+i))
		m.float(name, lane, 0, 0, 2)
		m.float(name, lane, 1, 1, 3)
	}
}

func (m *neon) scan(lane int) (after []string) {
	const found = 4
	arrangement := map[int]string{2: "H8", 4: "S4", 8: "D2"}[lane]
	m.setUp("VEOR V4.B16, V4.B16, V4.B16")
	for i := range 2 {
		first, span := 12+i, 14+i // above the constants that a load may need
		for field, r := range []int{first, span} {
			m.setUp("MOVD", at(16*i+8*field, "R3"), "R4")
			m.setUp("VDUP", "R4", fmt.Sprintf("V%d.%s", r, arrangement))
		}
		for r := range 2 {
			m.integer("sub", lane, 2+r, r, first)
			m.integer("cmhs", lane, 2+r, span, 2+r)
		}
		m.logical("orr", 2, 2, 3)
		m.logical("orr", found, found, 2)
	}
	return []string{"VMOV V4.D[0], R4", "VMOV V4.D[1], R5", "ORR R4, R5", "CMP $0, R5", "CSET NE, R5", "MOVB R5, ret+24(FP)"}
}
