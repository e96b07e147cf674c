package jit

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/jit/step"
)

// listPitch stands for the unknown distance between the items of a list. They are lowered
// as if they lay this far apart, which keeps every access within one of them.
const listPitch = 1 << (bits.UintSize - 8)

// A row is the innermost loop that is left once short ones are part of the item.
type row struct {
	*Move
	features
	costs  *Costs
	fields []Field
	size   int    // of an item
	stride [2]int // listPitch on a listed side
	// Reduction and Widening are those of the first field. If the row isMixed, no vector serves two fields.
	Reduction step.Reduction
	Widening  Widening
	isMixed   bool
	hasTerms  bool
	// outer has the bits of the strides of the loops around the row, which tell how it is aligned.
	outer [2]int
	// readStep is the least distance from an item's source to the next, if no gap between
	// them can hold a page, and otherwise 0. It is negative if the source runs backwards.
	readStep int
	// dense says that items fill the destination in order and without a gap. Bytes past
	// one may then be overwritten, since the next ones write them again.
	dense bool
}

// A span is the bytes from lo up to hi.
type span struct{ lo, hi int }

// A group is some successive items of a row, which one turn of a loop moves.
type group struct {
	*row
	items int
	// pieces are the fields of all items. If no two share a destination byte they are
	// disjoint, and sorted by destination. Otherwise they keep their order.
	pieces   []Field
	disjoint bool
	// mapped holds the stretches of the source that are certain to be mapped.
	mapped []span
	origin [2]int // the lowest byte of each side
	bytes  []byteMove
}

// A byteMove is where one byte goes, and where it comes from.
type byteMove struct {
	dst, src int
	isBool   bool
	channel  uint8
	terms    *[]Term
}

func (r *row) group(items int) *group {
	g := &group{row: r, items: items, pieces: r.repeatedFields(items)}
	g.mapped = make([]span, 0, len(g.pieces))
	for i := range g.pieces {
		if p := &g.pieces[i]; p.reads() > 0 {
			g.mapped = append(g.mapped, span{p.Src, p.Src + p.reads()})
		}
	}
	sort.Slice(g.mapped, func(i, j int) bool { return g.mapped[i].lo < g.mapped[j].lo })
	merged := g.mapped[:1]
	for _, s := range g.mapped[1:] {
		if last := &merged[len(merged)-1]; s.lo-last.hi < pageSize {
			last.hi = max(last.hi, s.hi)
		} else {
			merged = append(merged, s)
		}
	}
	g.mapped = merged

	sorted := slices.Clone(g.pieces)
	sort.Slice(sorted, func(i, j int) bool { return sorted[i].Dst < sorted[j].Dst })
	g.origin, g.disjoint = [2]int{step.Dst: sorted[0].Dst, step.Src: merged[0].lo}, true
	for i := 1; i < len(sorted); i++ {
		g.disjoint = g.disjoint && sorted[i].Dst >= sorted[i-1].Dst+sorted[i-1].Size
	}
	if g.disjoint {
		g.pieces = repeatFields(sorted, Axis{Count: 1})
	}
	return g
}

// repeatedFields lists the fields of some items. Columns are lowered as if they lay listPitch apart.
func (r *row) repeatedFields(items int) []Field {
	if !r.hasColumns() {
		return repeatFields(r.fields, Axis{items, r.stride[step.Dst], r.stride[step.Src]})
	}
	all := make([]Field, 0, items*len(r.fields))
	for i := range items {
		for column, f := range r.fields {
			if inColumn := column*listPitch + i*f.Size; r.Columns[step.Src] {
				f.Dst, f.Src = f.Dst+i*r.stride[step.Dst], inColumn
			} else {
				f.Dst, f.Src = inColumn, f.Src+i*r.stride[step.Src]
			}
			all = append(all, f)
		}
	}
	return all
}

// repeatFields lists the fields at each turn of a loop, and joins those that continue
// each other on both sides.
func repeatFields(fields []Field, a Axis) []Field {
	all := make([]Field, 0, a.Count*len(fields))
	for i := range a.Count {
		for _, f := range fields {
			f.Dst, f.Src = f.Dst+i*a.Dst, f.Src+i*a.Src
			if n := len(all); n > 0 {
				if last := &all[n-1]; last.Dst+last.Size == f.Dst && last.Src+last.Size == f.Src && last.Action == f.Action {
					last.Size += f.Size
					continue
				}
			}
			all = append(all, f)
		}
	}
	return all
}

// byteMoves lists the bytes of a disjoint group, by destination.
func (g *group) byteMoves() []byteMove {
	if g.bytes == nil {
		g.bytes = make([]byteMove, 0, g.items*g.size)
		for _, p := range g.pieces {
			reverse := max(p.Swap-1, 0)
			for i := range p.Size {
				from := i ^ reverse
				if g.Widening.Size > 0 {
					from = g.Widening.sourceOf(i)
				}
				g.bytes = append(g.bytes, byteMove{p.Dst + i, p.Src + from, p.Bool, p.Channel, p.Terms})
			}
		}
	}
	return g.bytes
}

// A builder writes the steps for a group, in one of several ways.
type builder struct {
	*group
	steps []step.Step
	// before and after count the items that are known to lie on each side of the group.
	// spare is how many of those after it the steps rely on.
	before, after, spare int
	total                int // the index of the last store of a reduction, if any
}

func (b *builder) emit(s step.Step) { b.steps = append(b.steps, s) }

func (b *builder) address(side step.Side, at int) step.Address {
	switch entry := arith.FloorDiv(at+listPitch/2, listPitch); {
	case b.Listed[side]:
		return step.Address{Side: side, Listed: true, Entry: uint8(entry), Disp: at - entry*listPitch}
	case b.Columns[side]:
		return step.Address{Side: side, Column: uint8(entry + 1), Disp: at - entry*listPitch}
	}
	return step.Address{Side: side, Disp: at}
}

func (g *group) mappedSpanOf(at int) span {
	i, _ := slices.BinarySearchFunc(g.mapped, at, func(s span, at int) int { return cmp.Compare(s.hi, at+1) })
	return g.mapped[min(i, len(g.mapped)-1)]
}

// reach returns the source that may be read around a byte of the group, with the help of
// so many items before and after it.
func (b *builder) reach(at, before, after int) span {
	mapped := b.mappedSpanOf(at)
	if b.readStep < 0 {
		return span{mapped.lo + after*b.readStep, mapped.hi - before*b.readStep}
	}
	return span{mapped.lo - before*b.readStep, mapped.hi + after*b.readStep}
}

// mayRead reports whether a load may cover size bytes from start on, among which is the
// group's byte at. It counts the spare items that this takes.
func (b *builder) mayRead(at, start, size int) bool {
	if !b.reach(at, b.before, b.after).holds(start, size) {
		return false
	}
	if own := b.reach(at, b.before, 0); !own.holds(start, size) {
		b.spare = max(b.spare, arith.CeilDiv(max(own.lo-start, start+size-own.hi), arith.Abs(b.readStep)))
	}
	return true
}

func (s span) holds(start, size int) bool { return s.lo <= start && start+size <= s.hi }

// windowAt returns the start of size readable bytes that begin at the group's byte at, or
// as little before it as they must. It relies on no spare item unless it has to.
func (b *builder) windowAt(at, size int) (start int, ok bool) {
	own := b.reach(at, b.before, 0)
	if start = min(at, own.hi-size); start < own.lo && b.readStep > 0 {
		start = at
	}
	return start, b.mayRead(at, start, size)
}

// mayOverwrite reports whether a store may run on up to end, past the bytes that it is for.
// Stores must come in the order of their addresses.
func (b *builder) mayOverwrite(end int) bool {
	over := end - (b.origin[step.Dst] + b.items*b.size)
	if !b.dense || !b.Reduction.Replaces() || over > b.after*b.size {
		return false
	}
	b.spare = max(b.spare, arith.CeilDiv(over, b.size))
	return true
}

func ceilPow2(n int) int  { return 1 << bits.Len(uint(n-1)) }
func floorPow2(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

// firstBytes returns the mask of the first n bytes of a vector.
func firstBytes(n int) uint64 { return ^uint64(0) >> (64 - n) }
