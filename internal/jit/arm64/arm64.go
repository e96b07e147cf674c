// Package arm64 encodes steps as NEON machine code. They have vectors of 16 bytes, no
// masks and no permutes across vectors.
package arm64

import (
	"slices"

	"github.com/ddt/ddt/internal/jit/step"
)

// The caller passes the first five, as jit's call_arm64.s does. Only registers below R16
// are overwritten.
const (
	dstReg = iota
	srcReg
	leftReg
	poolReg
	listReg
	wordReg
	addressReg
	farReg
	// The address of the current item of a list on each side.
	dstItemReg
	srcItemReg
	firstCounter
	// Code that reads columns has no Repeat.
	firstColumn = firstCounter
)

// Steps name the first vectors. A table that finds no register passes through tableScratch.
const (
	tableScratch = step.NumVectors
	firstTable   = tableScratch + 1
	numVectors   = 32
)

type generator struct {
	encoder
	pool   step.Pool
	tables []step.Table // that the current loop holds in registers
	// entries holds, by side, the list's entry plus one whose address is in a register.
	entries [2]int
	depth   uint8
}

// Encode returns the code for the steps, and the constants that it expects in the pool.
func Encode(steps []step.Step) ([]byte, *step.Pool) {
	var g generator
	for i := range step.NumColumns(steps) {
		g.access(loadWord, 8, firstColumn+uint8(i), listReg, 8*i)
	}
	if steps[0].Op != step.While {
		g.steps(steps)
	} else {
		// leftReg holds the items left less those that the loop needs, so its sign decides.
		needed := 0
		for i := range steps {
			loop := steps[i].Loop
			g.addImmediate(leftReg, leftReg, needed-loop.Need, true)
			land := g.branchAhead(less)
			g.holdTables(loop.Body)
			g.loop(loop.Body, leftReg, loop.Count, notLess)
			land()
			needed = loop.Need
		}
	}
	g.emit(ret, 0, 0, 0)
	return g.code, &g.pool
}

func (g *generator) holdTables(body []step.Step) {
	g.tables = nil
	step.Visit(body, func(s *step.Step) {
		if s.Table != nil && firstTable+len(g.tables) < numVectors && !slices.Contains(g.tables, *s.Table) {
			g.loadConstant(loadVector, 16, uint8(firstTable+len(g.tables)), g.pool.Table(s.Table))
			g.tables = append(g.tables, *s.Table)
		}
	})
}

// loop runs body, and again while a condition holds after a subtraction from counter.
func (g *generator) loop(body []step.Step, counter uint8, by int, condition uint32) {
	start := len(g.code)
	g.entries = [2]int{}
	g.steps(body)
	g.addImmediate(counter, counter, -by, true)
	g.branchBack(condition, start)
}

func (g *generator) steps(steps []step.Step) {
	for i := range steps {
		s := &steps[i]
		switch size := int(s.Size); s.Op {
		case step.LoadWord:
			g.accessAt(loadWord, size, wordReg, s.At)
		case step.ShiftWord:
			g.shiftRight(wordReg, 8*size)
		case step.ReverseWord:
			g.emit([...]uint32{2: rev16, 4: rev32, 8: rev64}[size], wordReg, wordReg, 0)
		case step.TestWord:
			g.test(wordReg)
		case step.StoreWord:
			g.accessAt(storeWord, size, wordReg, s.At)
		case step.Load:
			g.accessAt(loadVector, int(s.Width), s.Out, s.At)
		case step.Broadcast, step.Insert:
			g.loadPart(s)
		case step.Shuffle:
			g.emit(tbl, s.Out, s.In, g.table(s))
		case step.Or:
			g.emit(orr, s.Out, s.Out, s.In)
		case step.Min:
			g.emit(umin, s.Out, s.Out, g.table(s))
		case step.Apply:
			g.emit(formOf(s.Reduction), s.Out, s.In, g.table(s))
		case step.ShiftBits:
			g.shiftLanes(s.Out, size, false)
		case step.Combine:
			g.emit(formOf(s.Reduction), s.Out, s.Out, s.In)
		case step.ToFloat, step.ToDouble:
			if size < 4 {
				g.shiftLanes(s.Out, 32-8*size, s.Reduction.Class == step.Signed)
			}
			switch {
			case s.Op == step.ToFloat:
				g.emit(scvtf, s.Out, s.Out, 0)
			case s.Reduction.Class == step.Float:
				g.emit(fcvtl, s.Out, s.Out, 0)
			default:
				g.emit(sxtl, s.Out, s.Out, 0)
				g.emit(scvtfDouble, s.Out, s.Out, 0)
			}
		case step.Multiply, step.Add:
			g.emit(formOf(s.Op.OnFloats()), s.Out, s.Out, g.table(s))
		case step.Store:
			g.accessAt(storeVector, int(s.Width), s.In, s.At)
		case step.Prefetch:
			g.prefetch(g.address(s.At, 8))
		case step.Advance:
			g.add(dstReg, dstReg, s.Dst)
			g.add(srcReg, srcReg, s.Src)
			g.add(listReg, listReg, 4*s.Count)
			for i, by := range s.Columns {
				g.add(firstColumn+uint8(i), firstColumn+uint8(i), by)
			}
			g.entries = [2]int{}
		case step.Repeat:
			counter := firstCounter + g.depth
			if g.depth++; s.Count <= step.MaxImmediate {
				g.set(counter, s.Count)
			} else {
				g.loadConstant(loadWord, 8, counter, g.pool.Word(uint64(s.Count)))
			}
			g.loop(s.Body, counter, 1, notZero)
			g.depth--
		}
	}
}

func (g *generator) loadPart(s *step.Step) {
	if s.Size == 16 {
		g.accessAt(loadVector, 16, s.Out, s.At)
		return
	}
	base, disp := g.address(s.At, 1)
	if disp != 0 {
		g.addImmediate(addressReg, base, disp, false)
		base = addressReg
	}
	if s.Op == step.Broadcast {
		g.broadcast(int(s.Size), s.Out, base)
	} else {
		g.insert(int(s.Size), int(s.Slot), s.Out, base)
	}
}

// add sets d to n plus any value.
func (g *generator) add(d, n uint8, value int) {
	if far, _ := step.SplitDisp(value); far != 0 {
		g.loadConstant(loadWord, 8, farReg, g.pool.Word(uint64(value)))
		g.emit(addRegisters, d, n, farReg)
	} else if value != 0 || d != n {
		g.addImmediate(d, n, value, false)
	}
}

// loadConstant reaches any offset into the pool that a bounded move can give.
func (g *generator) loadConstant(kind access, size int, into uint8, offset int) {
	base := uint8(poolReg)
	for ; !reaches(size, offset); offset -= 2048 {
		g.addImmediate(farReg, base, 2048, false)
		base = farReg
	}
	g.access(kind, size, into, base, offset)
}

// table returns the register that holds the Table of s.
func (g *generator) table(s *step.Step) uint8 {
	if i := slices.Index(g.tables, *s.Table); i >= 0 {
		return uint8(firstTable + i)
	}
	g.loadConstant(loadVector, 16, tableScratch, g.pool.Table(s.Table))
	return tableScratch
}

func (g *generator) accessAt(kind access, size int, reg uint8, a step.Address) {
	base, disp := g.address(a, size)
	g.access(kind, size, reg, base, disp)
}

// address emits what an access of size bytes needs, and returns its operands.
func (g *generator) address(a step.Address, size int) (base uint8, disp int) {
	base = dstReg + uint8(a.Side)
	if a.Listed {
		item := dstItemReg + uint8(a.Side)
		if g.entries[a.Side] != int(a.Entry)+1 {
			g.entries[a.Side] = int(a.Entry) + 1
			g.access(loadSigned, 4, item, listReg, 4*int(a.Entry))
			g.emit(addRegisters, item, item, base)
		}
		base = item
	} else if a.Column > 0 {
		base = firstColumn + a.Column - 1
	}
	if far, _ := step.SplitDisp(a.Disp); far == 0 && reaches(size, a.Disp) {
		return base, a.Disp
	}
	g.add(addressReg, base, a.Disp)
	return addressReg, 0
}
