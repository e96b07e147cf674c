package convert

import (
	"encoding/binary"
	"fmt"
	"math/bits"
)

const arm64Macros = `
#define CONVERT_ARGUMENTS MOVD dst+0(FP), R0; MOVD src+8(FP), R1; MOVD n+16(FP), R2
#define SCALE_ARGUMENTS CONVERT_ARGUMENTS; MOVD scale+24(FP), R3; MOVD offset+32(FP), R4
#define SCAN_ARGUMENTS MOVD src+0(FP), R1; MOVD n+8(FP), R2; MOVD set+16(FP), R3
#define LOOP PCALIGN $16; loop:
#define NEXT_SCANNED(count, to, from) ADD $from, R1; SUBS $count, R2; BGT loop
#define NEXT(count, to, from) ADD $to, R0; NEXT_SCANNED(count, to, from)
#define NEXT_SCALED(count, to, from) ADD $to, R3; ADD $to, R4; NEXT(count, to, from)
#define RETURN RET
`

// neon encodes its vector instructions itself, since Go's assembler lacks most of those
// for floating point. A comment gives each in Arm's order, with the size of its lanes.
type neon struct{ *file }

// opcodes are those of the forms on whole registers, or on the lower half where an
// instruction changes the size of its lanes.
var opcodes = map[string]uint32{
	"add": 0x4e208400, "sub": 0x6e208400, "smax": 0x4e206400, "smin": 0x4e206c00, "umin": 0x6e206c00,
	"cmgt": 0x4e203400, "cmhi": 0x6e203400, "cmhs": 0x6e203c00, "uzp1": 0x4e001800, "uzp2": 0x4e005800,
	"and": 0x4e201c00, "bic": 0x4e601c00, "orr": 0x4ea01c00, "bit": 0x6ea01c00, "tbl": 0x4e000000, "tbl of two": 0x4e002000,
	"fadd": 0x4e20d400, "fmul": 0x6e20dc00, "fcmeq": 0x4e20e400,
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
	m.op(fmt.Sprintf("WORD $%#08x // %s%s", word, text, note))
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

func (m *neon) shift(name string, lane, dst, src, by int) {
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

func (m *neon) operate(op operation, dst, a, b int) {
	if name := []string{add: "add", subtract: "sub", and: "and", andNot: "bic", or: "orr"}[op]; op <= subtract {
		m.integer(name, 8, dst, a, b)
	} else {
		m.logical(name, dst, a, b)
	}
}

func (m *neon) shiftRight(dst, src, bits int) { m.shift("ushr", 8, dst, src, bits) }

// load reads 8, 16 or 32 bytes into the registers from 0 on, and store writes them.
func (m *neon) load(size int) {
	m.op(map[int]string{8: "FMOVD (R1), F0", 16: "FMOVQ (R1), F0", 32: "FLDPQ (R1), (F0, F1)"}[size])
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
		m.shift(shift, 4, r, r, 8)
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
	if from.least() < to.least() {
		m.limit("smax", lane, uint64(to.least()))
	}
	switch {
	case from.most() <= to.most():
	case from.signed:
		m.limit("smin", lane, to.most())
	default:
		m.limit("umin", lane, to.most())
	}
	if to.size == 3 {
		m.storeTriples()
		return
	}
	for size := lane / 2; size >= to.size; size /= 2 {
		m.integer("uzp1", size, 0, 0, 1)
	}
	m.store(32 / lane * to.size)
}

// limit takes a minimum or a maximum, which NEON lacks for 64 bits.
func (m *neon) limit(name string, lane int, bound uint64) {
	const beyond = 2
	b := m.constant(lane, bound)
	for r := range 2 {
		switch {
		case lane < 8:
			m.integer(name, lane, r, r, b)
			continue
		case name == "smax":
			m.integer("cmgt", lane, beyond, b, r)
		case name == "smin":
			m.integer("cmgt", lane, beyond, r, b)
		default:
			m.integer("cmhi", lane, beyond, r, b)
		}
		m.logical("bit", r, b, beyond)
	}
}

func (m *neon) loadFloats(from kind, lane int) {
	switch {
	case from.size == lane:
		m.load(32)
	case from == bf16:
		m.loadIntegers(u16, lane)
		for r := range 2 {
			m.shift("shl", 4, r, r, 16)
			m.float("fadd", 4, r, r, m.constant(4, 1<<31)) // Adding -0 only makes a NaN quiet.
		}
	default:
		m.load(16)
		m.float("fcvtl2", lane, 1, 0)
		m.float("fcvtl", lane, 0, 0)
	}
}

func (m *neon) storeFloats(to kind, lane int) {
	const isNumber, bias = 2, 3
	switch {
	case to.size == lane:
	case to == bf16:
		for r := range 2 {
			m.float("fcmeq", 4, isNumber, r, r)
			m.shift("ushr", 4, bias, r, 16)
			m.logical("and", bias, bias, m.constant(4, 1))
			m.integer("add", 4, bias, bias, m.constant(4, 0x7fff))
			m.logical("and", bias, bias, isNumber)
			m.float("fadd", 4, r, r, m.constant(4, 1<<31))
			m.integer("add", 4, r, r, bias)
		}
		m.integer("uzp2", 2, 0, 0, 1)
	default:
		m.float("fcvtn", lane, 0, 0)
		m.float("fcvtn2", lane, 0, 1)
	}
	m.store(32 / lane * to.size)
}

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

func (m *neon) scale(lane int) {
	m.op("FLDPQ (R3), (F2, F3)")
	m.op("FLDPQ (R4), (F4, F5)")
	for r := range 2 {
		m.float("fmul", lane, r, r, 2+r)
		m.float("fadd", lane, r, r, 4+r)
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
