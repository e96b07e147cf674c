package jit

import (
	"math/bits"

	"github.com/ddt/ddt/internal/jit/step"
)

// A window is a stretch of the source that one load fetches, and the bytes of an output
// that it supplies.
type window struct {
	start, end int
	supplies   uint64
}

// coverLanes appends the windows of one lane's size that hold the sources of some bytes.
func (b *builder) coverLanes(windows []window, out *output, bytes uint64) ([]window, bool) {
	for bytes != 0 {
		start, ok := b.windowAt(out.lowest(bytes), laneSize)
		if !ok {
			return nil, false
		}
		found, end := out.within(bytes, start, laneSize)
		windows, bytes = append(windows, window{start, end, found}), bytes&^found
	}
	return windows, true
}

// byShuffles works in rounds. Each loads a window into every lane, shuffles their bytes into
// place, and joins them to those of the rounds before.
func (b *builder) byShuffles(out *output) bool {
	var (
		storage [step.MaxWidth/laneSize + 1][4]window
		lanes   [step.MaxWidth / laneSize][]window
		rounds  int
	)
	for i := range out.width / laneSize {
		var ok bool
		if lanes[i], ok = b.coverLanes(storage[i][:0], out, out.wanted&(firstBytes(laneSize)<<(i*laneSize))); !ok {
			return false
		}
		rounds = max(rounds, len(lanes[i]))
	}
	// One window for all lanes takes one load, if that takes no more rounds.
	if shared, ok := b.coverLanes(storage[len(lanes)][:0], out, out.wanted); ok && len(shared) <= rounds {
		for i := range out.width / laneSize {
			lanes[i] = shared
		}
		rounds = len(shared)
	}
	for round := range rounds {
		b.shuffleRound(out, lanes[:out.width/laneSize], round, rounds == 1)
	}
	return true
}

func (b *builder) shuffleRound(out *output, lanes [][]window, round int, isOnly bool) {
	into, width := uint8(min(round, 1)), uint8(out.width)
	table, inPlace := new(step.Table), isOnly
	for i := range table {
		table[i] = step.Zero
	}
	var starts [step.MaxWidth / laneSize]int
	var used uint64
	for i, windows := range lanes {
		if round < len(windows) {
			starts[i], used = windows[round].start, used|1<<i
			for at := range each(windows[round].supplies & (firstBytes(laneSize) << (i * laneSize))) {
				table[at] = byte(out.sources[at] - starts[i])
				inPlace = inPlace && int(table[at]) == at%laneSize
			}
		}
	}
	first := starts[bits.TrailingZeros64(used)]
	inLine := used == firstBytes(len(lanes))
	for i := range lanes {
		inLine = inLine && starts[i] == first+i*laneSize
	}
	if inLine {
		b.emit(step.Step{Op: step.Load, Out: into, Width: width, At: b.address(step.Src, first)})
	} else {
		b.emit(step.Step{Op: step.Broadcast, Out: into, Width: width, Size: laneSize, At: b.address(step.Src, first)})
		for i := range each(used) {
			if starts[i] != first {
				b.emit(step.Step{Op: step.Insert, Out: into, Width: width, Size: laneSize, Slot: uint8(i * laneSize), At: b.address(step.Src, starts[i])})
			}
		}
	}
	if !inPlace {
		b.emit(step.Step{Op: step.Shuffle, Out: into, In: into, Width: width, Table: table})
	}
	if round > 0 {
		b.emit(step.Step{Op: step.Or, In: into, Width: width})
	}
}

// byPermutes loads whole vectors of the source, and permutes each into the output in the
// largest units that it can.
func (b *builder) byPermutes(out *output) bool {
	unit := 4
	for unit > 1 && !out.movesInUnits(unit) {
		unit /= 2
	}
	if unit < b.leastUnit || b.leastUnit == 0 {
		return false
	}
	var storage [2][8]window
	windows := b.coverVectors(storage[0][:0], out, unit, false)
	if len(windows) > 1 && b.items*b.stride[step.Src]%b.width == 0 && !b.Listed[step.Src] {
		if aligned := b.coverVectors(storage[1][:0], out, unit, true); len(aligned) <= len(windows) {
			windows = aligned
		}
	}
	// The narrowest permute of 4-byte units has 32 bytes.
	width := max(out.width, 8*unit)
	for _, w := range windows {
		width = max(width, ceilPow2(w.end-w.start))
	}
	// All windows share one table, since no two supply the same byte.
	table, pair := new(step.Table), b.masks && len(windows) > 1
	for i, w := range windows {
		var marked, units uint64
		for at := range each(w.supplies) {
			from := out.sources[at] - w.start
			marked, units = marked|1<<from, units|firstBytes(unit)<<(at&-unit)
			table[at&-unit] = byte((from + bit(pair && i == 1)*width) / unit)
		}
		into := uint8(min(i, 1))
		if !b.load(into, w.start, max(ceilPow2(w.end-w.start), 4), marked) {
			return false
		}
		s := step.Step{Op: step.Permute, In: into, Width: uint8(width), Size: uint8(unit), Table: table}
		switch {
		case pair && i == 0:
			continue
		case pair && i == 1:
			s.Op = step.PermutePair
		case i > 0:
			s.Mask = units
		}
		b.emit(s)
	}
	return true
}

// movesInUnits reports whether each aligned unit of the output has its sources side by side.
func (o *output) movesInUnits(unit int) bool {
	last := -1
	for i := range each(o.wanted) {
		if last >= i&-unit && o.sources[i]-o.sources[last] != i-last {
			return false
		}
		last = i
	}
	return true
}

// coverVectors appends the windows that hold the sources of an output in whole units.
// If aligned, they keep to a grid from the group's first byte.
func (b *builder) coverVectors(windows []window, out *output, unit int, aligned bool) []window {
	unitStart := func(i int) int { return out.sources[i] - i%unit }
	for left := out.wanted; left != 0; {
		w := window{start: unitStart(bits.TrailingZeros64(left))}
		for i := range each(left) {
			w.start = min(w.start, unitStart(i))
		}
		if skew := (w.start - b.origin[step.Src]) & (b.width - 1); aligned && skew%unit == 0 {
			w.start -= skew
		}
		for i := range each(left) {
			if from := unitStart(i) - w.start; from%unit == 0 && from < b.width {
				w.supplies, w.end = w.supplies|1<<i, max(w.end, from+i%unit+1)
			}
		}
		w.end += w.start
		windows, left = append(windows, w), left&^w.supplies
	}
	return windows
}
