package jit

import (
	"math/bits"
	"slices"

	"github.com/ddt/ddt/internal/jit/step"
)

// laneSize is the reach of a Shuffle.
const laneSize = 16

// An output is one vector of the destination, with the source of each byte that matters.
type output struct {
	width    int
	wanted   uint64
	sources  [step.MaxWidth]int
	channels [step.MaxWidth]uint8
}

// each yields the positions of the set bits of a mask, lowest first.
func each(mask uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for m := mask; m != 0; m &= m - 1 {
			if !yield(bits.TrailingZeros64(m)) {
				return
			}
		}
	}
}

// lowest returns the least source among some bytes.
func (o *output) lowest(among uint64) int {
	least := o.sources[bits.TrailingZeros64(among)]
	for i := range each(among) {
		least = min(least, o.sources[i])
	}
	return least
}

// within returns those of some bytes whose sources lie in a window, and the end of those sources.
func (o *output) within(among uint64, start, size int) (found uint64, end int) {
	end = start
	for i := range each(among) {
		if uint(o.sources[i]-start) < uint(size) {
			found, end = found|1<<i, max(end, o.sources[i]+1)
		}
	}
	return found, end
}

// A gather leaves the wanted bytes of an output in vector 0, if it can.
type gather func(*builder, *output) bool

// byVectors builds the destination in vectors of up to width bytes, and stores each once.
// It gives up past limit steps.
func (b *builder) byVectors(width int, fill gather, limit int) bool {
	if !b.disjoint || b.isMixed {
		return false
	}
	moves := b.byteMoves()
	for next := 0; next < len(moves); {
		place := b.nextDense
		if b.masks {
			place = b.nextMasked
		}
		start, size, first, end := place(moves, next, width)
		out, booleans := output{width: max(size, laneSize)}, uint64(0)
		for _, m := range moves[first:end] {
			at := m.dst - start
			out.channels[at] = m.channel
			out.sources[at], out.wanted, booleans = m.src, out.wanted|1<<at, booleans|uint64(bit(m.isBool))<<at
		}
		fetch := func(b *builder, out *output) bool { return b.byOneLoad(out, size) || fill(b, out) }
		var ok bool
		if b.hasTerms && slices.ContainsFunc(moves[first:end], func(m byteMove) bool { return m.terms != nil }) {
			ok = b.byLayers(termsOf(moves[first:end], start), out.width, fetch)
		} else {
			ok = b.holdsWholeNumbers(&out) && fetch(b, &out)
		}
		if !ok || len(b.steps) > limit {
			return false
		}
		if booleans != 0 {
			b.capBooleans(out.width, booleans)
		}
		if b.Widening.Size > 0 {
			b.widen(b.Widening, &out)
		}
		mask := out.wanted
		if !b.masks || mask == firstBytes(size) {
			mask = 0
		}
		if mask&1 != 0 && end == len(moves) && b.mayOverwrite(start+size) {
			mask = 0 // The next group writes the rest again.
		}
		b.store(b.Reduction, b.address(step.Dst, start), size, mask)
		next = end
	}
	return true
}

// nextMasked places the store for moves[next] and those that fit with it, moves[first:end].
// Stores keep to a grid from the group's first byte, if the next group continues it, so
// that an aligned destination has each cache line written at once.
func (b *builder) nextMasked(moves []byteMove, next, width int) (start, size, first, end int) {
	start = moves[next].dst
	if stride := b.stride[step.Dst]; b.items*stride%width == 0 && !b.Listed[step.Dst] && start-b.origin[step.Dst] < 8*width {
		start -= (start - b.origin[step.Dst]) % width
	}
	for end = next; end < len(moves) && moves[end].dst < start+width; {
		end++
	}
	// Half a vector or less needs no grid, and straddles lines less often.
	if used := moves[end-1].dst + 1 - moves[next].dst; used <= width/2 {
		start = moves[next].dst
		if size = ceilPow2(used); end-next == size {
			return start, size, next, end
		}
		return start, max(size, laneSize), next, end
	}
	return start, width, next, end
}

// nextDense is nextMasked without masks: a store covers no gap.
func (b *builder) nextDense(moves []byteMove, next, width int) (start, size, first, end int) {
	start = moves[next].dst
	for end = next; end < len(moves) && end-next < width && moves[end].dst == start+end-next; {
		end++
	}
	size = ceilPow2(end - next)
	back := end - size
	switch {
	case size == end-next || end == len(moves) && b.mayOverwrite(start+size):
		return start, size, next, end
	case back >= 0 && moves[back].dst == start-(next-back) && b.Reduction.Replaces():
		return moves[back].dst, size, back, end
	}
	return start, size / 2, next, next + size/2
}

// holdsWholeNumbers reports whether the numbers to be worked on line up with the vector's.
func (b *builder) holdsWholeNumbers(out *output) bool {
	size := int(b.Reduction.Size)
	if b.Widening.Size > 0 {
		size = floatSize
	}
	for at := 0; at < out.width && size > 1; at += size {
		if part := out.wanted >> at & firstBytes(size); part != 0 && part != firstBytes(size) {
			return false
		}
	}
	return true
}

// byOneLoad takes an output whose sources lie as its bytes do.
func (b *builder) byOneLoad(out *output, size int) bool {
	first := bits.TrailingZeros64(out.wanted)
	start := out.sources[first] - first
	for i := range each(out.wanted) {
		if out.sources[i] != start+i {
			return false
		}
	}
	return b.load(0, start, max(size, 4), out.wanted)
}

// load loads a window of the source, of which the marked bytes matter.
func (b *builder) load(into uint8, start, size int, marked uint64) bool {
	s := step.Step{Op: step.Load, Out: into, Width: uint8(size), At: b.address(step.Src, start)}
	at := start + bits.TrailingZeros64(marked)
	switch own := b.reach(at, b.before, 0); {
	case own.holds(start, size):
	case b.masks:
		// One mask for all that is mapped serves more windows than one for each pattern.
		s.Width = max(s.Width, laneSize)
		s.Mask = firstBytes(min(own.hi-start, int(s.Width))) &^ (1<<max(own.lo-start, 0) - 1)
	case !b.mayRead(at, start, size):
		return false
	}
	b.emit(s)
	return true
}

// byInserts loads each stretch of an output straight into its place.
func (b *builder) byInserts(out *output) bool {
	for left := out.wanted; left != 0; {
		slot := bits.TrailingZeros64(left)
		size, from := 1, out.sources[slot]
		for size < laneSize && slot%(2*size) == 0 && out.continues(slot, 2*size) {
			size *= 2
		}
		if size < 4 && out.width > laneSize {
			return false
		}
		s := step.Step{Op: step.Insert, Width: uint8(out.width), Size: uint8(size), Slot: uint8(slot), At: b.address(step.Src, from)}
		// The first step must not wait for the vector's old value.
		if left == out.wanted && size >= 4 {
			s.Op = step.Broadcast
		} else if left == out.wanted {
			start, ok := b.windowAt(from, 4)
			if !ok {
				return false
			}
			if b.emit(step.Step{Op: step.Load, Width: 4, At: b.address(step.Src, start)}); start == from && slot == 0 {
				left &^= firstBytes(size)
				continue
			}
		}
		b.emit(s)
		left &^= firstBytes(size) << slot
	}
	return true
}

// continues reports whether size bytes from a slot on are wanted, and neighbours in the source.
func (o *output) continues(slot, size int) bool {
	for i := range size {
		if o.wanted>>(slot+i)&1 == 0 || o.sources[slot+i] != o.sources[slot]+i {
			return false
		}
	}
	return true
}
