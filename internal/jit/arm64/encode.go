package arm64

import (
	"encoding/binary"
	"math/bits"

	"github.com/ddt/ddt/internal/jit/step"
)

// An encoder appends instructions, laid out as in Arm's reference manual for A64.
type encoder struct{ code []byte }

// emit fills in the three register fields that most instructions have.
func (e *encoder) emit(opcode uint32, d, n, m uint8) {
	e.code = binary.LittleEndian.AppendUint32(e.code, opcode|uint32(m)<<16|uint32(n)<<5|uint32(d))
}

// The instructions on registers alone. Those on vectors take all 16 bytes.
const (
	addRegisters = 0x8b000000
	rev16, rev32 = 0x5ac00400, 0x5ac00800
	rev64        = 0xdac00c00
	ret          = 0xd65f03c0

	tbl, orr, umin     = 0x4e000000, 0x4ea01c00, 0x6e206c00
	scvtf, scvtfDouble = 0x4e21d800, 0x4e61d800
	sxtl, fcvtl        = 0x0f20a400, 0x0e617800
)

// formOf returns the instruction for r, or 0.
func formOf(r step.Reduction) uint32 {
	const unsigned = 1 << 29
	size := uint32(bits.TrailingZeros8(r.Size))
	switch {
	case r.Operator >= step.BitAnd:
		return [...]uint32{0x4e201c00, orr, 0x6e201c00}[r.Operator-step.BitAnd]
	case r.Class == step.Float:
		return [...]uint32{step.Sum: 0x4e20d400, step.Product: 0x6e20dc00, step.Minimum: 0x4ea0f400, step.Maximum: 0x4e20f400}[r.Operator] | size&1<<22
	case r.Size == 8 && r.Operator != step.Sum:
		return 0
	}
	opcode := [...]uint32{step.Sum: 0x4e208400, step.Product: 0x4e209c00, step.Minimum: 0x4e206c00, step.Maximum: 0x4e206400}[r.Operator] | size<<22
	if r.Class == step.Unsigned && r.Operator >= step.Minimum {
		opcode |= unsigned
	}
	return opcode
}

// Reduces reports whether there is an instruction for r.
func Reduces(r step.Reduction) bool { return formOf(r) != 0 }

// An access is a load or a store, as the bits that set it apart from the store of a word.
type access uint32

const (
	storeWord   access = 0
	loadWord    access = 1 << 22
	loadSigned  access = 2 << 22 // of 4 bytes; of 8, it is a prefetch
	storeVector access = 1 << 26
	loadVector         = storeVector | loadWord
)

// reaches reports whether an access of size bytes can hold a displacement.
func reaches(size, disp int) bool {
	return -256 <= disp && disp < 256 || disp > 0 && disp%size == 0 && disp/size < 1<<12
}

func (e *encoder) access(kind access, size int, reg, base uint8, disp int) {
	scale := uint32(bits.TrailingZeros(uint(size)))
	opcode := 0x38000000 | uint32(kind) | scale&3<<30 | scale>>2<<23
	if disp >= 0 && disp%size == 0 {
		e.emit(opcode|1<<24|uint32(disp/size)<<10, reg, base, 0)
	} else {
		e.emit(opcode|uint32(disp)&0x1ff<<12, reg, base, 0)
	}
}

func (e *encoder) prefetch(base uint8, disp int) { e.access(loadSigned, 8, 0, base, disp) }

// insert loads size bytes into a vector at a byte offset.
func (e *encoder) insert(size, slot int, into, base uint8) {
	kind := [...]uint32{1: 0, 2: 0x4000, 4: 0x8000, 8: 0x8400}[size]
	e.emit(0x0d400000|kind|uint32(slot>>3)<<30|uint32(slot&7)<<10, into, base, 0)
}

func (e *encoder) broadcast(size int, into, base uint8) {
	e.emit(0x4d40c000|uint32(bits.TrailingZeros(uint(size)))<<10, into, base, 0)
}

// addImmediate takes a magnitude under 4096.
func (e *encoder) addImmediate(d, n uint8, value int, setsFlags bool) {
	opcode := uint32(0x91000000)
	if value <= 0 {
		opcode, value = opcode|1<<30, -value
	}
	if setsFlags {
		opcode |= 1 << 29
	}
	e.emit(opcode|uint32(value)<<10, d, n, 0)
}

func (e *encoder) set(r uint8, value int) { e.emit(0xd2800000|uint32(value)<<5, r, 0, 0) }

func (e *encoder) shiftRight(r uint8, by int) { e.emit(0xd340fc00, r, r, uint8(by)) }

// shiftLanes shifts each 4 bytes of a vector to the right.
func (e *encoder) shiftLanes(v uint8, by int, signed bool) {
	opcode := 0x6f000400 | uint32(64-by)<<16
	if signed {
		opcode &^= 1 << 29
	}
	e.emit(opcode, v, v, 0)
}

// test makes r 0 or 1.
func (e *encoder) test(r uint8) {
	e.emit(0x7100001f, 0, r, 0)
	e.emit(0x1a9f07e0, r, 0, 0)
}

// The conditions of a branch, after a subtraction.
const (
	notZero = 0x1
	notLess = 0xa
	less    = 0xb
)

func branch(condition uint32, distance int) uint32 {
	return 0x54000000 | uint32(distance/4)&0x7ffff<<5 | condition
}

func (e *encoder) branchBack(condition uint32, target int) {
	e.emit(branch(condition, target-len(e.code)), 0, 0, 0)
}

// branchAhead returns the function to call at the branch's target.
func (e *encoder) branchAhead(condition uint32) (land func()) {
	at := len(e.code)
	e.emit(0, 0, 0, 0)
	return func() { binary.LittleEndian.PutUint32(e.code[at:], branch(condition, len(e.code)-at)) }
}
