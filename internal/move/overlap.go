package move

import (
	"math"
	"sort"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/plan/prove"
)

// proverFor allows a proof that costs a fraction of moving size bytes.
func proverFor(size int) prove.Prover { return prove.Prover{Budget: 1024 + size/64} }

// ProvedApart reports whether a cheap proof shows that two Streams share no byte.
func ProvedApart(a, b Stream, skipTraversals bool) bool {
	if a.backing.plan == nil {
		a, b = b, a
	}
	if a.backing.plan == nil {
		return partsApart(a, b)
	}
	prover := proverFor(b.size)
	if b.backing.plan != nil {
		return typesApart(a, b, &prover)
	}
	return b.boundParts(skipTraversals, func(part Stream) bool { return typesApart(a, part, &prover) })
}

// typesApart reports whether two bound Types are proved to share no byte.
func typesApart(a, b Stream, prover *prove.Prover) bool {
	if boundsApart(a, b) {
		return true
	}
	distance := a.distanceTo(b)
	aLo, aHi := a.bounds()
	bLo, bHi := b.bounds()
	if aHi-aLo > math.MaxInt-(bHi-bLo) {
		return false // The distance may have wrapped around.
	}
	return a.pieces(0, func(x plan.Piece) bool {
		return b.pieces(distance, func(y plan.Piece) bool { return prover.Apart(x, y) })
	})
}

// pieces yields a bound Type with its base at disp. It widens a piece that cuts a
// recoded element, whose first stream bytes are not its first bytes in memory.
func (s Stream) pieces(disp int, yield func(plan.Piece) bool) bool {
	return plan.Walk(s.root(), disp, s.off, s.size, func(p plan.Piece) bool {
		if p.Node.Kind == plan.Block {
			size := p.Node.Elem.Size()
			p.Count += p.First % size
			p.First -= p.First % size
			p.Count += arith.Mod(-p.Count, size)
		}
		return yield(p)
	})
}

// boundParts lends s as bound Types, one for each block of a traversal.
func (s Stream) boundParts(skipTraversals bool, yield func(Stream) bool) bool {
	return s.borrowParts(func(part Stream, _ int) bool {
		if t := part.backing.traversal; t != nil {
			return skipTraversals || t.pullEach(part.off, part.size, func(block []byte) bool { return yield(bytesStream(block)) })
		}
		return yield(part)
	})
}

// exactlyApart marks every byte of a, and looks up every byte of b. Memory on a stack
// may move meanwhile, so its place is taken as a distance if both sides may be there.
func exactlyApart(a, b Stream, skipTraversals bool) bool {
	bothBound := a.backing.plan != nil && b.backing.plan != nil
	eachPiece := func(s Stream, yield func(plan.Piece) bool) bool {
		return s.boundParts(skipTraversals, func(part Stream) bool {
			if bothBound {
				return part.pieces(a.distanceTo(part), yield)
			}
			return part.pieces(int(part.address(0)), yield)
		})
	}
	var set prove.ByteSet
	eachPiece(a, func(p plan.Piece) bool {
		set.Add(p)
		return true
	})
	return eachPiece(b, func(p plan.Piece) bool { return !set.Meets(p) })
}

// maxSortedParts bounds the memory that partsApart takes.
const maxSortedParts = 1 << 20

// A placedPart is an entry in a list of bound Types, sorted by address.
type placedPart struct {
	stream Stream
	lo, hi uintptr
	reach  uintptr // the highest address of this entry and those before it
}

// place takes a part of a concat or a traversal, whose memory is on the heap.
func place(part Stream) placedPart {
	lo, hi := part.bounds()
	return placedPart{stream: part, lo: part.address(lo), hi: part.address(hi)}
}

// sortedParts returns nil if the list would be dearer than a temporary.
func (s Stream) sortedParts() []placedPart {
	limit := min(proverFor(s.size).Budget, maxSortedParts)
	list := make([]placedPart, 0, 8)
	if !s.boundParts(false, func(part Stream) bool {
		list = append(list, place(part))
		return len(list) <= limit
	}) {
		return nil
	}
	sort.Slice(list, func(i, j int) bool { return list[i].lo < list[j].lo })
	var reach uintptr
	for i := range list {
		reach = max(reach, list[i].hi)
		list[i].reach = reach
	}
	return list
}

// partsApart sorts the parts of one side by address, and looks those of the other up
// among them. Neither side is a bound Type.
func partsApart(a, b Stream) bool {
	if a.backing.traverses {
		a, b = b, a
	}
	sorted := a.sortedParts()
	if sorted == nil {
		if sorted, b = b.sortedParts(), a; sorted == nil {
			return false
		}
	}
	prover := proverFor(b.size)
	return b.boundParts(false, func(part Stream) bool {
		at := place(part)
		i := sort.Search(len(sorted), func(i int) bool { return sorted[i].lo >= at.hi })
		for i--; i >= 0 && sorted[i].reach > at.lo; i-- {
			if prover.Budget--; prover.Budget < 0 || !typesApart(sorted[i].stream, part, &prover) {
				return false
			}
		}
		return true
	})
}

// isDisjoint takes a bound Type.
func (s Stream) isDisjoint() bool {
	return s.root().Segments == 1 || s.backing.typ.IsDisjoint((s.off+s.size-1)/s.backing.plan.size+1)
}

// isProvedDisjoint takes any Stream but one with a traversal.
func (s Stream) isProvedDisjoint() bool {
	if s.backing.plan != nil {
		return s.isDisjoint()
	}
	parts := s.sortedParts()
	for i, part := range parts {
		if i > 0 && part.lo < parts[i-1].reach || !part.stream.isDisjoint() {
			return false
		}
	}
	return parts != nil
}
