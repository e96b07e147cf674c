package jit

import (
	"slices"

	"github.com/ddt/ddt/internal/jit/step"
)

// wordSize is the most that a general register holds.
const wordSize = 8

// A tail says how the end of a field is moved, if its size is no power of two.
type tail uint8

const (
	// overlapped ends with a move that goes back over bytes that are done.
	overlapped tail = iota
	// widened ends with a move that runs on, where that is harmless.
	widened
	// masked ends with a masked move.
	masked
)

// byFields moves each field with loads and stores of its own. It can do any group.
func (b *builder) byFields(how tail) bool {
	pieces, terms := b.pieces, 1
	if b.stride[step.Dst] == 0 && !b.Reduction.Replaces() && !b.Listed[step.Src] {
		if first := b.row.group(1); first.disjoint {
			// Each running total takes all its terms before the next does, and so stays in a register.
			pieces, terms = first.pieces, b.items
		}
	}
	for _, p := range pieces {
		if p.Widening.Size > 0 {
			b.moveNumbers(p)
			continue
		}
		if p.Terms != nil {
			b.moveTerms(p)
			continue
		}
		for done := 0; done < p.Size; {
			left := p.Size - done
			width, up := min(floorPow2(left), b.width), ceilPow2(left)
			var mask uint64
			switch {
			case left >= b.width || width == left:
			case how == masked && left > 4:
				width, mask = max(up, 16), firstBytes(left)
			case how == widened && b.disjoint && p.Swap == 0 && !p.Bool && b.mayWiden(p, done, up):
				width = up
			case up <= p.Size && b.Reduction.Replaces():
				width, done = up, p.Size-up
			}
			if p.Bool && width < 4 {
				width = 1
			}
			for term, i := p, 0; i < terms; term.Src, i = term.Src+b.stride[step.Src], i+1 {
				b.moveBytes(term, done, width, mask)
			}
			done += width
		}
	}
	return true
}

func (b *builder) mayWiden(p Field, done, width int) bool {
	spare := b.spare
	if b.mayRead(p.Src, p.Src+done, width) && b.mayOverwrite(p.Dst+done+width) {
		return true
	}
	b.spare = spare
	return false
}

// moveBytes moves width bytes of a field, from an offset into it.
func (b *builder) moveBytes(p Field, offset, width int, mask uint64) {
	from, to := b.address(step.Src, p.Src+offset), b.address(step.Dst, p.Dst+offset)
	size := uint8(width)
	if width <= wordSize && b.Reduction.Replaces() && (p.Swap == 0 || p.Swap == width) && (!p.Bool || width == 1) {
		b.emit(step.Step{Op: step.LoadWord, Size: size, At: from})
		if p.Swap != 0 {
			b.emit(step.Step{Op: step.ReverseWord, Size: size})
		} else if p.Bool {
			b.emit(step.Step{Op: step.TestWord, Size: size})
		}
		b.emit(step.Step{Op: step.StoreWord, Size: size, At: to})
		return
	}
	b.emit(step.Step{Op: step.Load, Width: size, At: from, Mask: mask})
	if p.Swap != 0 {
		b.emit(step.Step{Op: step.Shuffle, Width: max(size, 16), Table: &swapTables[p.Swap]})
	} else if p.Bool {
		b.capBooleans(max(width, 16), firstBytes(step.MaxWidth))
	}
	b.store(p.Reduction, to, width, mask)
}

var swapTables = func() (tables [17]step.Table) {
	for swap := 2; swap <= 16; swap *= 2 {
		for i := range tables[swap] {
			tables[swap][i] = byte(i%16 ^ (swap - 1))
		}
	}
	return tables
}()

// capBooleans makes the marked bytes of vector 0 either 0 or 1.
func (b *builder) capBooleans(width int, marked uint64) {
	limits := new(step.Table)
	for i := range limits {
		if limits[i] = 0xff; marked>>i&1 != 0 {
			limits[i] = 1
		}
	}
	b.emit(step.Step{Op: step.Min, Width: uint8(width), Table: limits})
}

// store puts vector 0 in the destination, or combines it with what is there.
func (b *builder) store(r step.Reduction, to step.Address, width int, mask uint64) {
	s := step.Step{Op: step.Store, Width: uint8(width), At: to, Mask: mask}
	if !r.Replaces() {
		// A running total stays in its register from one term to the next.
		if s.In = 1; b.total > 0 && len(b.steps) == b.total+2 && b.steps[b.total] == s {
			b.steps = slices.Delete(b.steps, b.total, b.total+1)
		} else {
			b.emit(step.Step{Op: step.Load, Out: 1, Width: s.Width, At: to, Mask: mask})
		}
		combine := step.Step{Op: step.Combine, Out: 1, Width: max(s.Width, laneSize), Reduction: r}
		if r.Class == step.Float && r.Operator == step.Maximum {
			combine.Table = &signTables[r.Size/8]
		}
		b.emit(combine)
		b.total = len(b.steps)
	}
	b.emit(s)
}

// signTables holds the sign bits of floats of 4 and of 8 bytes.
var signTables = func() (tables [2]step.Table) {
	for i := 3; i < step.MaxWidth; i += 4 {
		tables[0][i], tables[1][i|4] = 0x80, 0x80
	}
	return tables
}()

// byShifts stores narrow fields that are neighbours in the source from one word, which it
// shifts along. That pays where loads and stores compete for the same ports.
func (b *builder) byShifts() bool {
	var word span // the source that the word holds
	for _, p := range b.pieces {
		if p.Size >= wordSize || p.Action != (Action{}) {
			return false
		}
		for done := 0; done < p.Size; {
			at, width := p.Src+done, floorPow2(p.Size-done)
			if !word.holds(at, width) {
				start, ok := b.windowAt(at, wordSize)
				if !ok {
					return false
				}
				word = span{start, start + wordSize}
				b.emit(step.Step{Op: step.LoadWord, Size: wordSize, At: b.address(step.Src, start)})
			}
			if at > word.lo {
				b.emit(step.Step{Op: step.ShiftWord, Size: uint8(at - word.lo)})
				word.lo = at
			}
			b.emit(step.Step{Op: step.StoreWord, Size: uint8(width), At: b.address(step.Dst, p.Dst+done)})
			done += width
		}
	}
	return true
}
