package plan

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ddt/ddt/internal/elem"
)

// Blocks is a list of blocks of unlike lengths that is in normal form as it stands: none is
// empty, and none continues the one before. As with a List, one pass copies and measures it, and
// a Type and all its plans then share that copy.
type Blocks struct {
	// Size is the bytes of all blocks. Lo and Hi bound them, from the first.
	Size, Lo, Hi int
	// First is the displacement of the first block.
	First int

	items   Items
	longest int
}

// Set takes counts[i] elements of a size at each displs[i]*scale. It reports false if they are
// not such a list, or are so large that their measures might overflow. size and scale are 1 to 16.
func (l *Blocks) Set(counts, displs []int, scale, size int) bool {
	const maxCount, maxDispl = 1 << (bits.UintSize/2 - 4), 1 << (bits.UintSize - 8)
	if len(counts) != len(displs) || len(counts) > 4*maxCount || readsAlikeBackwards(counts) {
		return false
	}
	room := make([]int, 2*len(counts)+1)
	offsets, starts := room[:len(counts):len(counts)], room[len(counts):]
	first, at, next, longest := displs[0]*scale, 0, math.MinInt, 0
	for i, count := range counts {
		offset := displs[i]*scale - first
		if uint(count-1) >= maxCount || uint(displs[i]+maxDispl) >= 2*maxDispl || offset == next {
			return false
		}
		offsets[i], starts[i] = offset, at
		next, at, longest = offset+count*size, at+count*size, max(longest, count)
	}
	starts[len(counts)] = at
	l.First, l.Size, l.longest, l.items.Offsets, l.items.Starts = first, at, longest*size, offsets, starts
	l.Lo, l.Hi = l.items.measureBlocks(1)
	return true
}

// readsAlikeBackwards holds for the counts of any nest of loops, and for few others.
func readsAlikeBackwards(counts []int) bool {
	for i, count := range counts[:len(counts)/2] {
		if count != counts[len(counts)-1-i] {
			return false
		}
	}
	return true
}

// measureBlocks finishes a list of blocks that have their Offsets and Starts, and returns its bounds.
// A stream byte takes so many in memory.
func (l *Items) measureBlocks(spread int) (lo, hi int) {
	offsets, starts := l.Offsets, l.Starts[:len(l.Offsets)+1]
	end, minStep, maxStep, minGrowth := starts[1]*spread, math.MaxInt, math.MinInt, 0
	for i := 1; i < len(offsets); i++ {
		step, top := offsets[i]-offsets[i-1], offsets[i]+(starts[i+1]-starts[i])*spread
		minStep, maxStep, minGrowth, end = min(minStep, step), max(maxStep, step), min(minGrowth, top-end), top
	}
	l.MinStep, l.MaxStep, l.Ascending = minStep, maxStep, minStep >= 0 && minGrowth >= 0
	if l.Ascending {
		return 0, end
	}
	for i, offset := range offsets {
		hi = max(hi, offset+(starts[i+1]-starts[i])*spread)
	}
	return slices.Min(offsets), hi
}

// Lists returns what Set was given, in new slices.
func (l *Blocks) Lists(scale, size int) (counts, displs []int) {
	counts, displs = make([]int, len(l.items.Offsets)), make([]int, len(l.items.Offsets))
	for i, offset := range l.items.Offsets {
		counts[i], displs[i] = (l.items.Starts[i+1]-l.items.Starts[i])/size, (l.First+offset)/scale
	}
	return counts, displs
}

// Blocks returns l as blocks of e, which takes as many bytes in the stream as in memory.
func (b *Builder) Blocks(l *Blocks, e elem.Elem) Plan {
	return Plan{l.First, b.raggedBlocks(&l.items, b.Bytes(e, l.longest).Root, l.Lo, l.Hi)}
}

// raggedBlocks returns the node for prefixes of a block, no two of which touch.
func (b *Builder) raggedBlocks(items *Items, longest *Node, lo, hi int) *Node {
	count := len(items.Offsets)
	n := b.draft(Ragged, longest.Elem, count)
	n.Child, n.Items, n.Size, n.Segments, n.Lo, n.Hi = longest, items, items.Starts[count], count, lo, hi
	n.End = items.Offsets[count-1] + longest.Elem.MemorySize(n.Size-items.Starts[count-1])
	return b.intern(n)
}
