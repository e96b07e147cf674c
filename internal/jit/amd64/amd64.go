// Package amd64 encodes steps as AVX2 or AVX-512 machine code.
package amd64

import (
	"slices"

	"github.com/ddt/ddt/internal/jit/step"
)

// The caller passes the first five, as jit's call_amd64.s does. All but RSP, RBP and R14
// may be overwritten.
const (
	dstReg, srcReg, leftReg, poolReg, listReg = rdi, rsi, rdx, rcx, r8

	wordReg, entryReg, farReg = rax, r9, r10
)

var counterRegs = [step.MaxRepeats]gp{r11, r12, r13}

// Code that reads columns has no list and no Repeat.
var columnRegs = [step.MaxColumns]gp{entryReg, r11, r12, r13, r15, rbx}

// batchRegs hold entries of the list that are loaded ahead of the stores which use them. Once a
// CPU has seen a load depend on a store, it lets none pass a store whose address is unknown,
// and then each entry would wait for the one before.
var batchRegs = [...]gp{r11, r12, r13, r15}

// Steps name the first vectors. Constants that find no register pass through tableScratch
// and maskScratch.
const (
	vectorScratch = step.NumVectors + iota
	tableScratch
	firstTable

	maskScratch = 7
)

type generator struct {
	encoder
	pool    step.Pool
	avx512  bool
	columns int
	// The constants that the current loop holds in registers.
	tables []step.Table
	masks  []uint64
	fars   []int
	// farRegs are free to hold far parts of displacements.
	farRegs []gp
	// What the scratch registers hold, if it is known: the list's entry plus one, and a far part.
	entry, far int
	// A turn of the loop stores at so many entries, and batchRegs hold this batch of them, plus one.
	scattered, batch int
	depth            int
	wide             bool
}

// Encode returns the code for the steps, and the constants that it expects in the pool.
func Encode(steps []step.Step, avx512 bool) ([]byte, *step.Pool) {
	g := generator{avx512: avx512, columns: step.NumColumns(steps)}
	for i, r := range columnRegs[:g.columns] {
		g.loadWord(8, r, memory(listReg, noIndex, 8*i))
	}
	if steps[0].Op != step.While {
		g.steps(steps) // Straight code uses each constant too seldom to hold it.
	} else {
		// leftReg holds the items left less those that the loop needs, so its sign decides.
		needed := 0
		for i := range steps {
			loop := steps[i].Loop
			g.immediate(opSub, leftReg, loop.Need-needed)
			land := g.jumpAhead(less)
			g.holdConstants(loop)
			g.loop(loop.Body, leftReg, loop.Count, notLess, i == 0)
			land()
			needed = loop.Need
		}
	}
	if g.wide {
		g.zeroUpper()
	}
	g.ret()
	return g.code, &g.pool
}

// holdConstants loads the first constants of a loop into the registers that are free.
func (g *generator) holdConstants(loop *step.Loop) {
	g.tables, g.masks, g.fars, g.scattered = nil, nil, nil, 0
	body, widest, listed := loop.Body, 0, false
	step.Visit(body, func(s *step.Step) {
		if widest, listed = max(widest, int(s.Width)), listed || s.At.Listed; s.At.Listed && s.At.Side == step.Dst {
			g.scattered = loop.Count
		}
	})
	switch {
	case listed:
		g.farRegs = []gp{rbx}
	case g.columns > 0:
		g.farRegs = []gp{listReg}
	default:
		g.farRegs = slices.Concat([]gp{rbx, r15}, counterRegs[repeatDepth(body):], []gp{listReg, entryReg})
	}
	vectors := 16
	if g.avx512 {
		vectors = 32
	}
	step.Visit(body, func(s *step.Step) {
		if s.Table != nil && firstTable+len(g.tables) < vectors && !slices.Contains(g.tables, *s.Table) {
			g.loadTable(uint8(firstTable+len(g.tables)), widest, s.Table)
			g.tables = append(g.tables, *s.Table)
		}
		if mask, _ := maskOf(s); mask != 0 && g.avx512 && 1+len(g.masks) < maskScratch && !slices.Contains(g.masks, mask) {
			g.masks = append(g.masks, mask)
			g.vector(kmovq, 16, uint8(len(g.masks)), 0, g.word(mask), masking{})
		}
		if far, _ := step.SplitDisp(s.At.Disp); far != 0 && len(g.fars) < len(g.farRegs) && !slices.Contains(g.fars, far) {
			g.loadWord(8, g.farRegs[len(g.fars)], g.word(uint64(far)))
			g.fars = append(g.fars, far)
		}
	})
}

func repeatDepth(steps []step.Step) int {
	depth := 0
	for i := range steps {
		if steps[i].Op == step.Repeat {
			depth = max(depth, 1+repeatDepth(steps[i].Body))
		}
	}
	return depth
}

// loop runs body, and again while a condition holds after a subtraction from counter.
func (g *generator) loop(body []step.Step, counter gp, by int, condition uint8, isHot bool) {
	if isHot && repeatDepth(body) == 0 {
		g.align(32)
	}
	start := len(g.code)
	g.entry, g.far, g.batch = 0, 0, 0
	g.steps(body)
	// Skylake does not cache a branch that touches the end of 32 bytes of code.
	if isHot && len(g.code)%32+maxBranchSize >= 32 {
		g.align(32)
	}
	g.immediate(opSub, counter, by)
	g.jumpBack(condition, start)
}

func (g *generator) steps(steps []step.Step) {
	for i := range steps {
		s := &steps[i]
		switch size := int(s.Size); s.Op {
		case step.LoadWord:
			g.loadWord(size, wordReg, g.address(s.At))
		case step.ShiftWord:
			g.shiftRight(wordReg, 8*size)
		case step.ReverseWord:
			g.reverseAX(size)
		case step.TestWord:
			g.testAX()
		case step.StoreWord:
			g.storeWord(size, wordReg, g.address(s.At))
		case step.Prefetch:
			g.prefetch(g.address(s.At))
		case step.Advance:
			g.advance(dstReg, s.Dst)
			g.advance(srcReg, s.Src)
			g.advance(listReg, 4*s.Count)
			for i, by := range s.Columns {
				g.advance(columnRegs[i], by)
			}
			g.entry, g.batch = 0, 0
		case step.Repeat:
			counter := counterRegs[g.depth]
			if g.depth++; s.Count <= step.MaxImmediate {
				g.set(counter, s.Count)
			} else {
				g.loadWord(8, counter, g.word(uint64(s.Count)))
			}
			g.loop(s.Body, counter, 1, notZero, true)
			g.depth--
		default:
			g.vectorStep(s)
		}
	}
}

func (g *generator) advance(r gp, by int) {
	if far, _ := step.SplitDisp(by); far != 0 {
		g.add(r, g.word(uint64(by)))
	} else if by != 0 {
		g.immediate(opAdd, r, by)
	}
}

func (g *generator) vectorStep(s *step.Step) {
	width, size, in := int(s.Width), int(s.Size), register(s.In)
	g.wide = g.wide || width > 16
	switch s.Op {
	case step.Load:
		if width < 4 {
			g.loadWord(width, wordReg, g.address(s.At))
			g.vector(vmovdLoad, 16, s.Out, 0, register(uint8(wordReg)), masking{})
		} else {
			g.move(s, s.Out, [...]form{vmovdLoad, vmovqLoad, vmovdquLoad, vmovdqu8Load})
		}
	case step.Store:
		if width < 4 {
			g.vector([...]form{1: vpextrb, 2: vpextrw}[width], 16, s.In, 0, g.address(s.At), masking{})
			g.bytes(0)
		} else {
			g.move(s, s.In, [...]form{vmovdStore, vmovqStore, vmovdquStore, vmovdqu8Store})
		}
	case step.Broadcast:
		g.broadcast(s.Out, s)
	case step.Insert:
		switch {
		case size < 4 || size == 16:
			g.vector([...]form{1: vpinsrb, 2: vpinsrw, 16: vinserti128}[size], width, s.Out, s.Out, g.address(s.At), masking{})
			g.bytes(s.Slot / s.Size)
		default:
			// A broadcast is only a load, and a blend runs on any port.
			g.broadcast(vectorScratch, s)
			g.blend(s.Out, width, (1<<(size/4)-1)<<(s.Slot/4))
		}
	case step.Shuffle:
		g.vector(vpshufb, width, s.Out, s.In, register(g.table(s)), masking{})
	case step.Permute:
		f := [...]form{1: vpermb, 2: vpermw, 4: vpermd}[size]
		if mask, _ := maskOf(s); mask != 0 && !g.avx512 {
			g.vector(f, width, vectorScratch, g.table(s), in, masking{})
			g.blend(s.Out, width, mask)
		} else {
			g.vector(f, width, s.Out, g.table(s), in, g.masking(s))
		}
	case step.PermutePair:
		g.vector([...]form{1: vpermt2b, 2: vpermt2w, 4: vpermt2d}[size], width, s.Out, g.table(s), in, masking{})
	case step.Or:
		g.vector(vpor, width, s.Out, s.Out, in, masking{})
	case step.Min:
		g.vector(vpminub, width, s.Out, s.Out, register(g.table(s)), masking{})
	case step.Apply:
		g.vector(formOf(s.Reduction), width, s.Out, s.In, register(g.table(s)), masking{})
	case step.ShiftBits:
		g.vector(vpshiftd, width, opSRL, s.Out, register(s.Out), masking{})
		g.bytes(s.Size)
	case step.Combine:
		g.combine(s)
	case step.ToFloat, step.ToDouble:
		if size < 4 {
			g.vector(vpshiftd, width, [...]uint8{step.Signed: opSRA, step.Unsigned: opSRL}[s.Reduction.Class], s.Out, register(s.Out), masking{})
			g.bytes(byte(32 - 8*size))
		}
		f := vcvtdq2ps
		if s.Op == step.ToDouble {
			f = [...]form{step.Signed: vcvtdq2pd, step.Unsigned: vcvtdq2pd, step.Float: vcvtps2pd}[s.Reduction.Class]
		}
		g.vector(f, width, s.Out, 0, register(s.Out), masking{})
	case step.Multiply, step.Add:
		g.vector(formOf(s.Op.OnFloats()), width, s.Out, s.Out, register(g.table(s)), masking{})
	}
}

// move loads or stores, with the forms for 4 bytes, 8 bytes, a vector, and a mask of bytes.
func (g *generator) move(s *step.Step, reg uint8, forms [4]form) {
	f, m := forms[min(s.Width/8, 2)], g.masking(s)
	if _, unit := maskOf(s); m.k != 0 && unit == 1 {
		f = forms[3]
	}
	g.vector(f, int(s.Width), reg, 0, g.address(s.At), m)
}

func (g *generator) broadcast(into uint8, s *step.Step) {
	f := [...]form{4: vpbroadcastd, 8: vpbroadcastq, 16: vbroadcasti128}[s.Size]
	if s.Size == s.Width {
		f = vmovdquLoad
	}
	g.vector(f, int(s.Width), into, 0, g.address(s.At), masking{})
}

// blend takes the marked 4-byte units from vectorScratch.
func (g *generator) blend(into uint8, width int, units uint64) {
	g.vector(vpblendd, width, into, into, register(vectorScratch), masking{})
	g.bytes(byte(units))
}

// maskOf returns the mask of s with a bit for each unit. Loads and stores take units of 4
// bytes where they can, which older CPUs do faster.
func maskOf(s *step.Step) (mask uint64, unit int) {
	const firstOfFour = 0x1111111111111111
	switch {
	case s.Op == step.Permute:
		unit = int(s.Size)
	case s.Mask&firstOfFour*15 == s.Mask:
		unit = 4
	default:
		return s.Mask, 1
	}
	for i := 0; s.Mask>>(i*unit) != 0; i++ {
		mask |= s.Mask >> (i * unit) & 1 << i
	}
	return mask, unit
}

func (g *generator) masking(s *step.Step) masking {
	mask, _ := maskOf(s)
	if mask == 0 {
		return masking{}
	}
	k := uint8(1 + slices.Index(g.masks, mask))
	if k == 0 {
		k = maskScratch
		g.vector(kmovq, 16, k, 0, g.word(mask), masking{})
	}
	return masking{k, s.Op == step.Load}
}

// table returns the register that holds the Table of s.
func (g *generator) table(s *step.Step) uint8 {
	if i := slices.Index(g.tables, *s.Table); i >= 0 {
		return uint8(firstTable + i)
	}
	g.loadTable(tableScratch, int(s.Width), s.Table)
	return tableScratch
}

func (g *generator) loadTable(into uint8, width int, t *step.Table) {
	g.vector(vmovdquLoad, max(width, 16), into, 0, memory(poolReg, noIndex, g.pool.Table(t)), masking{})
}

func (g *generator) word(w uint64) operand { return memory(poolReg, noIndex, g.pool.Word(w)) }

// listEntry returns a register that holds entry i of the list.
func (g *generator) listEntry(i int) gp {
	if batch := i / len(batchRegs); i < g.scattered {
		for k := batch * len(batchRegs); g.batch != batch+1 && k < min((batch+1)*len(batchRegs), g.scattered); k++ {
			g.loadEntry(batchRegs[k%len(batchRegs)], memory(listReg, noIndex, 4*k))
		}
		g.batch = batch + 1
		return batchRegs[i%len(batchRegs)]
	}
	if g.entry != i+1 {
		g.entry = i + 1
		g.loadEntry(entryReg, memory(listReg, noIndex, 4*i))
	}
	return entryReg
}

// address emits what an address needs, and returns it.
func (g *generator) address(a step.Address) operand {
	far, near := step.SplitDisp(a.Disp)
	o := memory([...]gp{step.Dst: dstReg, step.Src: srcReg}[a.Side], noIndex, near)
	if a.Listed {
		o.index = g.listEntry(int(a.Entry))
	} else if a.Column > 0 {
		o.base = columnRegs[a.Column-1]
	}
	held := slices.Index(g.fars, far)
	switch {
	case far == 0:
	case a.Listed:
		g.loadWord(8, farReg, g.word(uint64(far)))
		g.add(farReg, register(uint8(o.index)))
		o.index, g.far = farReg, 0
	case held >= 0:
		o.index = g.farRegs[held]
	default:
		if o.index = farReg; g.far != far {
			g.far = far
			g.loadWord(8, farReg, g.word(uint64(far)))
		}
	}
	return o
}
