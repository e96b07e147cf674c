package amd64

import "encoding/binary"

// A gp is a general register, by its number in the encoding.
type gp uint8

const (
	rax gp = iota
	rcx
	rdx
	rbx
	rsp
	_ // rbp, the frame pointer
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	_ // r14, the goroutine
	r15

	// noIndex is how the encoding says that an address has none.
	noIndex = rsp
)

// An operand is what the r/m field of an instruction names: a register, or memory.
type operand struct {
	isMemory    bool
	reg         uint8
	base, index gp
	disp        int
}

func register(r uint8) operand { return operand{reg: r} }

func memory(base, index gp, disp int) operand {
	return operand{isMemory: true, base: base, index: index, disp: disp}
}

// extensions returns the X and B bits of a prefix, which extend the registers in o.
func (o operand) extensions() (x, b uint8) {
	if o.isMemory {
		return uint8(o.index >> 3), uint8(o.base >> 3)
	}
	return o.reg >> 4, o.reg >> 3 & 1
}

// An encoder appends instructions, laid out as in Intel's manual, volume 2, chapter 2.
type encoder struct{ code []byte }

func (e *encoder) bytes(b ...byte) { e.code = append(e.code, b...) }

func (e *encoder) int32(n int) { e.code = binary.LittleEndian.AppendUint32(e.code, uint32(n)) }

func fitsByte(n int) bool { return n == int(int8(n)) }

// modRM encodes the operands. A displacement of one byte counts in units of scale.
func (e *encoder) modRM(reg uint8, o operand, scale int) {
	if reg = reg & 7 << 3; !o.isMemory {
		e.bytes(0xc0 | reg | o.reg&7)
		return
	}
	base, mod := uint8(o.base&7), uint8(0x80)
	switch {
	case o.disp == 0 && base != 5:
		mod = 0
	case o.disp%scale == 0 && fitsByte(o.disp/scale):
		mod = 0x40
	}
	if o.index == noIndex && base != 4 {
		e.bytes(mod | reg | base)
	} else {
		e.bytes(mod|reg|4, uint8(o.index&7)<<3|base)
	}
	switch mod {
	case 0x40:
		e.bytes(byte(o.disp / scale))
	case 0x80:
		e.int32(o.disp)
	}
}

// legacy encodes an instruction on general registers of size bytes. reg is a register, or
// else the rest of the opcode. The only byte register in use is AL, which needs no prefix.
func (e *encoder) legacy(size int, opcode uint16, reg uint8, o operand) {
	if size == 2 {
		e.bytes(0x66)
	}
	x, b := o.extensions()
	if rex := uint8(size/8)<<3 | reg>>3<<2 | x<<1 | b; rex != 0 {
		e.bytes(0x40 | rex)
	}
	if opcode > 0xff {
		e.bytes(byte(opcode >> 8))
	}
	e.bytes(byte(opcode))
	e.modRM(reg, o, 1)
}

// loadWord zero-extends.
func (e *encoder) loadWord(size int, into gp, from operand) {
	e.legacy(max(size, 4), [...]uint16{1: 0x0fb6, 2: 0x0fb7, 4: 0x8b, 8: 0x8b}[size], uint8(into), from)
}

func (e *encoder) storeWord(size int, from gp, to operand) {
	e.legacy(size, 0x88+uint16(min(size-1, 1)), uint8(from), to)
}

// loadEntry sign-extends 4 bytes.
func (e *encoder) loadEntry(into gp, from operand) { e.legacy(8, 0x63, uint8(into), from) }

func (e *encoder) add(to gp, from operand) { e.legacy(8, 0x03, uint8(to), from) }

// The arithmetic that takes an immediate, by the rest of its opcode.
const (
	opAdd = 0
	opSub = 5
)

func (e *encoder) immediate(op uint8, r gp, n int) {
	if fitsByte(n) {
		e.legacy(8, 0x83, op, register(uint8(r)))
		e.bytes(byte(n))
		return
	}
	e.legacy(8, 0x81, op, register(uint8(r)))
	e.int32(n)
}

func (e *encoder) set(r gp, n int) {
	e.legacy(4, 0xc7, 0, register(uint8(r)))
	e.int32(n)
}

func (e *encoder) shiftRight(r gp, bits int) {
	e.legacy(8, 0xc1, 5, register(uint8(r)))
	e.bytes(byte(bits))
}

// reverseAX reverses the low size bytes of RAX.
func (e *encoder) reverseAX(size int) {
	e.bytes([...][]byte{2: {0x66, 0xc1, 0xc0, 8}, 4: {0x0f, 0xc8}, 8: {0x48, 0x0f, 0xc8}}[size]...)
}

// testAX makes AL 0 or 1.
func (e *encoder) testAX() { e.bytes(0x85, 0xc0, 0x0f, 0x95, 0xc0) }

func (e *encoder) prefetch(at operand) { e.legacy(4, 0x0f18, 1, at) }

func (e *encoder) zeroUpper() { e.bytes(0xc5, 0xf8, 0x77) }

func (e *encoder) ret() { e.bytes(0xc3) }

// The conditions of a jump, after a subtraction.
const (
	notZero = 0x5
	less    = 0xc
	notLess = 0xd
)

// maxBranchSize is the longest that a subtraction and a jump are together.
const maxBranchSize = 13

func (e *encoder) jumpBack(condition uint8, target int) {
	if distance := target - len(e.code) - 2; fitsByte(distance) {
		e.bytes(0x70|condition, byte(distance))
		return
	}
	e.bytes(0x0f, 0x80|condition)
	e.int32(target - len(e.code) - 4)
}

// jumpAhead returns the function to call at the jump's target.
func (e *encoder) jumpAhead(condition uint8) (land func()) {
	e.bytes(0x0f, 0x80|condition, 0, 0, 0, 0)
	from := len(e.code)
	return func() { binary.LittleEndian.PutUint32(e.code[from-4:], uint32(len(e.code)-from)) }
}

// nops holds the recommended instruction of each length that does nothing.
var nops = [...][]byte{
	1: {0x90}, 2: {0x66, 0x90}, 3: {0x0f, 0x1f, 0}, 4: {0x0f, 0x1f, 0x40, 0}, 5: {0x0f, 0x1f, 0x44, 0, 0},
	6: {0x66, 0x0f, 0x1f, 0x44, 0, 0}, 7: {0x0f, 0x1f, 0x80, 0, 0, 0, 0}, 8: {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0},
}

func (e *encoder) align(boundary int) {
	for left := -len(e.code) & (boundary - 1); left > 0; left -= min(left, 8) {
		e.bytes(nops[min(left, 8)]...)
	}
}
