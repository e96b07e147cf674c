package kernel

import (
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/plan/prove"
)

// A field is a block of a small item, placed in memory and in the stream.
type field struct {
	memory, stream, size int
	elem                 elem.Elem
}

// maxFields bounds the items that are run as records.
const maxFields = 64

// fieldsOf lists the blocks of an item, if there are not too many.
func fieldsOf(item *plan.Node, dir Direction, most int) ([]field, bool) {
	if item.Segments > most {
		return nil, false
	}
	fields, stream := make([]field, 0, item.Segments), 0
	ok := item.Whole(0).Blocks(func(p plan.Piece) bool {
		last := len(fields) - 1
		if e := dir.elem(p.Node.Elem); last >= 0 && fields[last].elem == e && fields[last].memory+e.MemorySize(fields[last].size) == p.Disp {
			fields[last].size += p.Count
		} else {
			fields = append(fields, field{p.Disp, stream, p.Count, e})
		}
		stream += p.Count
		return len(fields) <= most
	})
	return fields, ok
}

// onlyMoves reports whether bytes of the fields are just copied, swapped or
// stored as booleans, which is all that the table-driven kernels can do.
func (k *chooser) onlyMoves(fields []field) bool {
	for _, f := range fields {
		if f.elem.IsConverted() || f.elem == elem.Swap3 {
			return false
		}
	}
	return k.op == elem.Replace
}

// mayReorder reports whether the fields of up to group successive items of n
// may be written in any order, provided that each field keeps its own.
func (k *chooser) mayReorder(n *plan.Node, group int) bool {
	item := n.Child
	switch {
	case k.dir == Pack:
		return true
	case item.Segments > 1 && !prove.Disjoint(item):
		return false
	case n.Kind == plan.Loop:
		prover := prove.Prover{Budget: maxFields * maxFields}
		return prover.Apart(n.Whole(0).Item(0), n.Whole(0).Sub(1, max(min(group, n.Count)-1, 1)))
	case n.MinStep >= item.Span() || n.MaxStep <= -item.Span():
		return true
	}
	// Items of an array are the same or apart, however the list picks them.
	pitch := 0
	for i := 0; i < n.Count && arith.Abs(n.Pitch) < item.Span(); i++ {
		if pitch = arith.GCD(n.Offset(i), pitch); pitch != 0 && pitch < item.Span() {
			return false
		}
	}
	return true
}
