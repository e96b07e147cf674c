package ddt

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/ddt/ddt/internal/plan"
)

// proverFor allows a proof that costs a fraction of moving size bytes.
func proverFor(size int) plan.Prover { return plan.Prover{Budget: 1024 + size/64} }

// hull bounds the memory of a bound Type, from its base.
func (w window) hull() (lo, hi int) {
	e := w.form.engine
	if w.off+w.size <= e.size {
		return e.hull(0, 0)
	}
	return e.hull(w.off/e.size, (w.off+w.size-1)/e.size)
}

// liesClear reports whether size bytes at a distance miss those from lo to hi. Like
// addresses it wraps around, which on 32 bits the distance may have done.
func liesClear(at, size, lo, hi int) bool { return uint(at-lo+size-1) >= uint(hi-lo)+uint(size-1) }

// boundApart reports whether two bound Types are proved to share no byte.
func boundApart(a, b window, prover *plan.Prover) bool {
	distance := a.distanceTo(b)
	aLo, aHi := a.hull()
	bLo, bHi := b.hull()
	if liesClear(distance+bLo, bHi-bLo, aLo, aHi) {
		return true
	}
	if aHi-aLo > math.MaxInt-(bHi-bLo) {
		return false // The distance may have wrapped around.
	}
	return plan.Walk(a.form.root(a.off+a.size), 0, a.off, a.size, func(x plan.Piece) bool {
		return plan.Walk(b.form.root(b.off+b.size), distance, b.off, b.size, func(y plan.Piece) bool {
			return prover.Apart(inWholeElements(x), inWholeElements(y))
		})
	})
}

// inWholeElements widens a piece that cuts a recoded element, whose first stream
// bytes are not its first bytes in memory.
func inWholeElements(p plan.Piece) plan.Piece {
	if p.Node.Kind == plan.Block {
		size := p.Node.Elem.Size()
		p.Count += p.First % size
		p.First -= p.First % size
		p.Count += plan.Mod(-p.Count, size)
	}
	return p
}

// mayOverlap reports whether p may share memory with w. Looking at a traversal
// takes a pass over it, which a cursor cannot afford.
func (w window) mayOverlap(p []byte, traverse bool) bool {
	switch f := w.form; {
	case f.engine != nil:
		prover := proverFor(len(p))
		return !boundApart(w, bytesWindow(p), &prover)
	case f.traversal != nil:
		return traverse && f.traversal.overlaps(w.off, w.size, addressesOf(bytesWindow(p)))
	default:
		return !f.concat.each(w.off, w.size, 0, func(part window, _ int) bool { return !part.mayOverlap(p, traverse) })
	}
}

type addresses struct{ lo, hi uintptr }

func addressesOf(w window) addresses {
	lo, hi := w.hull()
	return addresses{w.address(lo), w.address(hi)}
}

func (a addresses) meets(b addresses) bool { return a.lo < b.hi && b.lo < a.hi }

// boundParts yields w as bound Types, one for each block of a traversal.
func (w window) boundParts(yield func(window) bool) bool {
	return w.parts(func(part window, _ int) bool {
		if t := part.form.traversal; t != nil {
			return t.each(part.off, part.size, func(block []byte) bool { return yield(bytesWindow(block)) })
		}
		return yield(part)
	})
}

// apart reports whether two Views are proved to share no byte.
func apart(a, b window) bool {
	if a.form.engine != nil && b.form.engine != nil {
		prover := proverFor(a.size)
		return boundApart(a, b, &prover)
	}
	return partsApart(a, b)
}

// maxSortedParts bounds the memory that partsApart takes.
const maxSortedParts = 1 << 20

// A placedPart is an entry in a list of bound Types, sorted by address.
type placedPart struct {
	window
	addresses
	reach uintptr // the highest address of this entry and those before it
}

// sortedParts returns nil if the list would be dearer than a temporary.
func (w window) sortedParts() []placedPart {
	limit := min(proverFor(w.size).Budget, maxSortedParts)
	list := make([]placedPart, 0, 8)
	if !w.boundParts(func(part window) bool {
		list = append(list, placedPart{window: part, addresses: addressesOf(part)})
		return len(list) <= limit
	}) {
		return nil
	}
	slices.SortFunc(list, func(x, y placedPart) int { return cmp.Compare(x.lo, y.lo) })
	var reach uintptr
	for i := range list {
		reach = max(reach, list[i].hi)
		list[i].reach = reach
	}
	return list
}

// partsApart sorts the parts of one side by address, and looks those of the
// other up among them.
func partsApart(a, b window) bool {
	if a.form.engine == nil && (b.form.engine != nil || a.form.traverses) {
		a, b = b, a
	}
	sorted := a.sortedParts()
	if sorted == nil {
		if sorted, b = b.sortedParts(), a; sorted == nil {
			return false
		}
	}
	prover := proverFor(b.size)
	return b.boundParts(func(part window) bool {
		at := addressesOf(part)
		i := sort.Search(len(sorted), func(i int) bool { return sorted[i].lo >= at.hi })
		for i--; i >= 0 && sorted[i].reach > at.lo; i-- {
			if prover.Budget--; prover.Budget < 0 || !boundApart(sorted[i].window, part, &prover) {
				return false
			}
		}
		return true
	})
}
