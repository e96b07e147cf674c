package amd64

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/jit/jittest"
	"github.com/ddt/ddt/internal/jit/step"
)

type listing struct {
	encoder
	want []string
}

func (l *listing) reads(format string, args ...any) {
	l.want = append(l.want, fmt.Sprintf(format, args...))
}

func (l *listing) check(t *testing.T) {
	jittest.Expect(t, l.code, l.want, "binutils-x86-64-linux-gnu", "x86_64-linux-gnu-objdump", "-m", "i386:x86-64")
}

func (r gp) String() string {
	return "%" + strings.Fields("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15")[r]
}

func (o operand) String() string {
	text := "(" + o.base.String()
	if o.index != noIndex {
		text += "," + o.index.String() + ",1"
	}
	if o.disp != 0 || o.base == r13 {
		text = fmt.Sprintf("%#x", o.disp) + text
	}
	return text + ")"
}

// addresses has every special base, and displacements at the edges of each short form.
func addresses() []operand {
	var all []operand
	for _, disp := range []int{0, 1, -16, 64, 127, 128, -128, -129, 2032, 2048, 4064, -4095, 8128, 8192} {
		for _, pair := range [][2]gp{{rsi, noIndex}, {r8, noIndex}, {r12, noIndex}, {r13, noIndex}, {rdi, rbx}, {rsi, r12}, {r13, r15}} {
			all = append(all, memory(pair[0], pair[1], disp))
		}
	}
	return all
}

func TestWordForms(t *testing.T) {
	var l listing
	for _, at := range addresses() {
		for _, c := range []struct {
			size        int
			load, store string
		}{{1, "movzbl %v,%%eax", "%al"}, {2, "movzwl %v,%%eax", "%ax"}, {4, "mov %v,%%eax", "%eax"}, {8, "mov %v,%%rax", "%rax"}} {
			l.loadWord(c.size, rax, at)
			l.reads(c.load, at)
			l.storeWord(c.size, rax, at)
			l.reads("mov %s,%v", c.store, at)
		}
		for _, r := range []gp{rbx, r9, r15} {
			l.loadWord(8, r, at)
			l.reads("mov %v,%v", at, r)
			l.loadEntry(r, at)
			l.reads("movslq %v,%v", at, r)
			l.add(r, at)
			l.reads("add %v,%v", at, r)
		}
		l.prefetch(at)
		l.reads("prefetcht0 %v", at)
	}
	for _, n := range []int{1, 127, 128, -128, -129, 4095} {
		l.immediate(opAdd, rdi, n)
		l.reads("add $%#x,%%rdi", uint64(n))
		l.immediate(opSub, r11, n)
		l.reads("sub $%#x,%%r11", uint64(n))
	}
	l.add(r10, register(uint8(r9)))
	l.set(r12, 300)
	l.shiftRight(rax, 24)
	l.reverseAX(2)
	l.reverseAX(4)
	l.reverseAX(8)
	l.testAX()
	l.zeroUpper()
	l.ret()
	l.want = append(l.want, "add %r9,%r10", "mov $0x12c,%r12d", "shr $0x18,%rax", "rol $0x8,%ax", "bswap %eax", "bswap %rax",
		"test %eax,%eax", "setne %al", "vzeroupper", "ret")
	l.check(t)
}

func TestJumpsAndPadding(t *testing.T) {
	var l listing
	land := l.jumpAhead(less)
	l.jumpBack(notZero, 0)
	l.reads("jl 0x8")
	l.reads("jne 0x0")
	land()
	for range 4 {
		for size, text := range []string{"nop", "xchg %ax,%ax", "nopl (%rax)", "nopl 0x0(%rax)", "nopl 0x0(%rax,%rax,1)",
			"nopw 0x0(%rax,%rax,1)", "nopl 0x0(%rax)", "nopl 0x0(%rax,%rax,1)"} {
			l.bytes(nops[size+1]...)
			l.reads("%s", text)
		}
	}
	l.jumpBack(notLess, 6)
	l.reads("jge 0x6")
	l.check(t)
}

func vectorName(r uint8, width int) string { return fmt.Sprintf("%%%cmm%d", "xyz"[width/32], r) }

// registerForms names the instructions that take three registers.
func registerForms() map[string]form {
	forms := map[string]form{
		"vpshufb": vpshufb, "vpor": vpor, "vpand": vpand, "vpxor": vpxor,
		"vpermb": vpermb, "vpermw": vpermw, "vpermd": vpermd, "vpermt2b": vpermt2b, "vpermt2w": vpermt2w, "vpermt2d": vpermt2d,
	}
	for operator, stems := range map[step.Operator][3]string{
		step.Sum: {"vpadd", "", "vaddp"}, step.Product: {"vpmull", "", "vmulp"}, step.Minimum: {"vpmins", "vpminu", "vminp"}, step.Maximum: {"vpmaxs", "vpmaxu"},
	} {
		for class, bySize := range arithmetic[operator] {
			for size, f := range bySize {
				if f != (form{}) {
					forms[stems[class]+[...]string{"bwdq", "bwdq", "--sd"}[class][size:size+1]] = f
				}
			}
		}
	}
	return forms
}

func TestVectorForms(t *testing.T) {
	var l listing
	for _, width := range []int{16, 32, 64} {
		for _, regs := range [][3]uint8{{0, 1, 2}, {3, 9, 14}, {12, 0, 8}, {0, 17, 1}, {1, 2, 31}, {24, 3, 4}} {
			a, b, c := regs[0], regs[1], regs[2]
			evex := width == 64 || a|b|c >= 16
			for name, f := range registerForms() {
				if name == "vpermd" && width == 16 {
					continue
				}
				if evex && (f == vpor || f == vpand || f == vpxor) {
					name += "d"
				}
				l.vector(f, width, a, b, register(c), masking{})
				l.reads("%s %s,%s,%s", name, vectorName(c, width), vectorName(b, width), vectorName(a, width))
				if strings.HasPrefix(name, "vperm") {
					l.vector(f, width, a, b, register(c), masking{k: 5})
					l.reads("%s %s,%s,%s{%%k5}", name, vectorName(c, width), vectorName(b, width), vectorName(a, width))
				}
			}
		}
		for _, at := range addresses() {
			l.memoryForms(width, at)
		}
	}
	l.check(t)
}

func (l *listing) memoryForms(width int, at operand) {
	for _, r := range []uint8{1, 13, 22} {
		plain, v := "vmovdqu", vectorName(r, width)
		if width == 64 || r >= 16 {
			plain = "vmovdqu32"
		}
		l.vector(vmovdquLoad, width, r, 0, at, masking{})
		l.reads("%s %v,%s", plain, at, v)
		l.vector(vmovdquStore, width, r, 0, at, masking{})
		l.reads("%s %s,%v", plain, v, at)
		for name, f := range map[string][2]form{"vmovdqu32": {vmovdquLoad, vmovdquStore}, "vmovdqu8": {vmovdqu8Load, vmovdqu8Store}} {
			l.vector(f[0], width, r, 0, at, masking{7, true})
			l.reads("%s %v,%s{%%k7}{z}", name, at, v)
			l.vector(f[1], width, r, 0, at, masking{k: 2})
			l.reads("%s %s,%v{%%k2}", name, v, at)
		}
	}
	v := vectorName(2, width)
	plainly := func(f form, second uint8, text string, immediate ...byte) {
		l.vector(f, width, 2, second, at, masking{})
		l.bytes(immediate...)
		l.reads("%s", strings.NewReplacer("V", v, "M", at.String()).Replace(text))
	}
	switch width {
	case 16:
		plainly(vmovdLoad, 0, "vmovd M,V")
		plainly(vmovdStore, 0, "vmovd V,M")
		plainly(vmovqLoad, 0, "vmovq M,V")
		plainly(vmovqStore, 0, "vmovq V,M")
		plainly(vpinsrb, 2, "vpinsrb $0x9,M,V,V", 9)
		plainly(vpinsrw, 2, "vpinsrw $0x5,M,V,V", 5)
		plainly(vpextrb, 0, "vpextrb $0x0,V,M", 0)
		plainly(vpextrw, 0, "vpextrw $0x0,V,M", 0)
		l.vector(kmovq, 16, 6, 0, at, masking{})
		l.reads("kmovq %v,%%k6", at)
	case 32:
		plainly(vbroadcasti128, 0, "vbroadcasti128 M,V")
		plainly(vinserti128, 2, "vinserti128 $0x1,M,V,V", 1)
	default:
		plainly(vbroadcasti128, 0, "vbroadcasti32x4 M,V")
		plainly(vinserti128, 2, "vinserti32x4 $0x3,M,V,V", 3)
		return
	}
	plainly(vpbroadcastd, 0, "vpbroadcastd M,V")
	plainly(vpbroadcastq, 0, "vpbroadcastq M,V")
	plainly(vpblendd, 2, "vpblendd $0xc,M,V,V", 12)
}

func TestFormsOfWidening(t *testing.T) {
	var l listing
	for _, width := range []int{16, 32, 64} {
		for _, r := range []uint8{0, 2, 9} {
			name := vectorName(r, width)
			for op, text := range map[uint8]string{opSRL: "vpsrld", opSRA: "vpsrad"} {
				l.vector(vpshiftd, width, op, r, register(r), masking{})
				l.bytes(24)
				l.reads("%s $0x18,%s,%[2]s", text, name)
			}
			l.vector(vcvtdq2ps, width, 1, 0, register(r), masking{})
			l.reads("vcvtdq2ps %s,%s", name, vectorName(1, width))
		}
	}
	for f, name := range map[form]string{vcvtdq2pd: "vcvtdq2pd", vcvtps2pd: "vcvtps2pd"} {
		l.vector(f, 16, 1, 0, register(2), masking{})
		l.reads("%s %%xmm2,%%xmm1", name)
	}
	l.check(t)
}
