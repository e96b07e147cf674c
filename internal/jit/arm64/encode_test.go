package arm64

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/jit/jittest"
	"github.com/ddt/ddt/internal/jit/step"
)

func TestForms(t *testing.T) {
	var e encoder
	var want []string
	reads := func(format string, args ...any) { want = append(want, fmt.Sprintf(format, args...)) }

	land := e.branchAhead(less)
	e.branchBack(notZero, 0)
	e.branchBack(notLess, 4)
	land()
	want = append(want, "b.lt 0xc", "b.ne 0x0", "b.ge 0x4")

	for _, c := range []struct {
		kind             access
		size             int
		verb, end, field string
	}{
		{loadWord, 1, "ld", "b", "w5"}, {loadWord, 2, "ld", "h", "w5"}, {loadWord, 4, "ld", "", "w5"}, {loadWord, 8, "ld", "", "x5"},
		{storeWord, 1, "st", "b", "w5"}, {storeWord, 2, "st", "h", "w5"}, {storeWord, 4, "st", "", "w5"}, {storeWord, 8, "st", "", "x5"},
		{loadSigned, 4, "ld", "sw", "x5"},
		{loadVector, 1, "ld", "", "b5"}, {loadVector, 2, "ld", "", "h5"}, {loadVector, 4, "ld", "", "s5"}, {loadVector, 8, "ld", "", "d5"}, {loadVector, 16, "ld", "", "q5"},
		{storeVector, 1, "st", "", "b5"}, {storeVector, 2, "st", "", "h5"}, {storeVector, 4, "st", "", "s5"},
		{storeVector, 8, "st", "", "d5"}, {storeVector, 16, "st", "", "q5"},
	} {
		for _, disp := range []int{-256, -16, 3, 16, 255, 4095 * c.size} {
			form := "ur"
			if disp > 0 && disp%c.size == 0 {
				form = "r"
			}
			e.access(c.kind, c.size, 5, 9, disp)
			reads("%s%s%s %s, [x9, #%d]", c.verb, form, c.end, c.field, disp)
		}
	}
	for size, names := range map[int][2]string{1: {"b", "16b"}, 2: {"h", "8h"}, 4: {"s", "4s"}, 8: {"d", "2d"}} {
		for slot := 0; slot < 16; slot += size {
			e.insert(size, slot, 2, 6)
			reads("ld1 {v2.%s}[%d], [x6]", names[0], slot/size)
		}
		e.broadcast(size, 2, 6)
		reads("ld1r {v2.%s}, [x6]", names[1])
	}
	for opcode, text := range map[uint32]string{
		tbl: "tbl v1.16b, {v2.16b}, v31.16b", orr: "orr v1.16b, v2.16b, v31.16b", umin: "umin v1.16b, v2.16b, v31.16b",
	} {
		e.emit(opcode, 1, 2, 31)
		reads("%s", text)
	}
	for text, r := range map[string]step.Reduction{
		"add 16b": {Operator: step.Sum, Size: 1}, "add 2d": {Operator: step.Sum, Class: step.Unsigned, Size: 8}, "mul 8h": {Operator: step.Product, Size: 2},
		"smin 4s": {Operator: step.Minimum, Size: 4}, "umin 8h": {Operator: step.Minimum, Class: step.Unsigned, Size: 2},
		"smax 16b": {Operator: step.Maximum, Size: 1}, "umax 4s": {Operator: step.Maximum, Class: step.Unsigned, Size: 4},
		"fadd 4s": {Operator: step.Sum, Class: step.Float, Size: 4}, "fmul 2d": {Operator: step.Product, Class: step.Float, Size: 8},
		"fmin 2d": {Operator: step.Minimum, Class: step.Float, Size: 8}, "fmax 4s": {Operator: step.Maximum, Class: step.Float, Size: 4},
		"and 16b": {Operator: step.BitAnd, Size: 4}, "orr 16b": {Operator: step.BitOr, Size: 1}, "eor 16b": {Operator: step.BitXor, Size: 8},
	} {
		name, lanes, _ := strings.Cut(text, " ")
		e.emit(formOf(r), 1, 2, 31)
		reads("%s v1.%[2]s, v2.%[2]s, v31.%[2]s", name, lanes)
	}
	e.shiftLanes(1, 24, true)
	e.shiftLanes(2, 8, false)
	e.emit(scvtf, 1, 2, 0)
	want = append(want, "sshr v1.4s, v1.4s, #24", "ushr v2.4s, v2.4s, #8", "scvtf v1.4s, v2.4s")
	for _, form := range []uint32{sxtl, scvtfDouble, fcvtl} {
		e.emit(form, 1, 2, 0)
	}
	want = append(want, "sxtl v1.2d, v2.2s", "scvtf v1.2d, v2.2d", "fcvtl v1.2d, v2.2s")
	e.emit(addRegisters, 6, 1, 7)
	e.emit(rev16, 5, 5, 0)
	e.emit(rev32, 5, 5, 0)
	e.emit(rev64, 5, 5, 0)
	e.prefetch(1, 2048)
	e.prefetch(1, -3)
	e.addImmediate(6, 1, 4095, false)
	e.addImmediate(6, 1, -9, false)
	e.addImmediate(2, 2, 3, true)
	e.addImmediate(2, 2, -64, true)
	e.set(10, 4095)
	e.shiftRight(5, 24)
	e.test(5)
	e.emit(ret, 0, 0, 0)
	want = append(want, "add x6, x1, x7", "rev16 w5, w5", "rev w5, w5", "rev x5, x5", "prfm pldl1keep, [x1, #2048]", "prfum pldl1keep, [x1, #-3]",
		"add x6, x1, #0xfff", "sub x6, x1, #0x9", "adds x2, x2, #0x3", "subs x2, x2, #0x40", "mov x10, #0xfff", "lsr x5, x5, #24",
		"cmp w5, #0x0", "cset w5, ne", "ret")
	jittest.Expect(t, e.code, want, "binutils-aarch64-linux-gnu", "aarch64-linux-gnu-objdump", "-m", "aarch64")
}
