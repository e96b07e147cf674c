package layout

import (
	"slices"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
)

// A Flavor says which elements a plan keeps apart. An Encoding converts to a Flavor:
// its plan holds plan.Byte, plan.Bool, and the swapped and converted elements that
// the encoding needs.
type Flavor int

const (
	// Bytes merges all elements into plan.Byte.
	Bytes Flavor = -1 - iota
	// Typed keeps every element as it is.
	Typed
)

// Plan lowers count instances of t anew. It fails for a bad Type, count or encoding.
func (t *Type) Plan(count int, flavor Flavor) (plan.Plan, error) {
	err := t.CheckCount(count)
	if err == nil && flavor != Bytes && flavor != Typed {
		err = Encoding(flavor).Check()
	}
	if err != nil {
		return plan.Plan{}, err
	}
	p, _ := t.Lower(count, flavor)
	return p, nil
}

// Lower is Plan without the checks. It also returns a bound on the IDs of the nodes.
func (t *Type) Lower(count int, flavor Flavor) (p plan.Plan, numNodes int) {
	return t.LowerInto(nil, count, flavor)
}

// LowerInto is Lower with a place for the first nodes.
func (t *Type) LowerInto(place []plan.Node, count int, flavor Flavor) (p plan.Plan, numNodes int) {
	l := lowering{flavor: flavor}
	// Most constructors add a node, and an array one for each axis.
	nodes := int(t.depth)
	if t.kind == subarray || t.kind == strided {
		nodes += len(t.args[0]) - 2
	}
	l.Expect(place, min(nodes, 8))
	p = l.instances(count, t)
	return p, l.NumNodes()
}

// A lowering turns Types into plans.
type lowering struct {
	plan.Builder
	flavor Flavor
	// members holds the plans of the members of structs and records. Only through
	// those can a subtree be reached twice.
	members map[*Type]plan.Plan
}

func (l *lowering) instances(count int, t *Type) plan.Plan {
	if t.kind == element {
		return l.elements(count, t)
	}
	return l.Loop(count, t.extent, l.lower(t))
}

func (l *lowering) elements(count int, t *Type) plan.Plan {
	e, _ := t.m.elems.Only()
	switch l.flavor {
	case Typed:
	case Bytes:
		e = elem.Byte
	default:
		e = Encoding(l.flavor).recode(e)
	}
	size := t.m.size
	if e == elem.NarrowLong || e == elem.NarrowUnsignedLong {
		size = e.Size()
	}
	return l.Bytes(e, count*size)
}

func (l *lowering) lower(t *Type) plan.Plan {
	if t.m.size == 0 {
		return plan.Plan{}
	}
	switch member := t.member; t.kind {
	case element:
		return l.elements(1, t)
	case contiguous:
		return l.instances(t.ints[0], member)
	case vector, hvector:
		return l.Loop(t.ints[0], t.ints[2]*t.unit(), l.instances(t.ints[1], member))
	case indexed, hindexed:
		unit := l.lower(member)
		if t.blocks != nil && unit.Root.Size == unit.Root.Hi {
			return l.Blocks(t.blocks, unit.Root.Elem)
		}
		lists := t.listArgs()
		return l.Ragged(lists[0], lists[1], t.unit(), member.extent, unit)
	case indexedBlock, hindexedBlock:
		return l.Index(t.displs, l.instances(t.ints[0], member))
	case strided:
		p := l.lower(member)
		for axis, count := range slices.Backward(t.args[0]) {
			p = l.Loop(count, t.args[1][axis], p)
		}
		return p
	case subarray:
		return l.subarray(t)
	case darray:
		return l.darray(t)
	case structure, record, packedRecord, valueIndex:
		return l.sequence(t)
	case resized, dup, named:
		return l.lower(member)
	}
	panic("ddt: no lowering for " + t.kind.String()) // A new constructor lacks its case.
}

func (l *lowering) subarray(t *Type) plan.Plan {
	sizes, subsizes, starts := t.args[0], t.args[1], t.args[2]
	p, stride, start := l.lower(t.member), t.member.extent, 0
	for i := range sizes {
		axis := t.fastestAxis(i)
		p, start, stride = l.Loop(subsizes[axis], stride, p), start+starts[axis]*stride, stride*sizes[axis]
	}
	return p.Shift(start)
}

func (l *lowering) darray(t *Type) plan.Plan {
	p, stride := l.lower(t.member), t.member.extent
	for i := range t.darrayShares {
		s := t.darrayShares[t.fastestAxis(i)]
		var full plan.Plan
		if s.blocks > 0 {
			full = l.Loop(s.blocks, s.period*stride, l.Loop(s.blocklen, stride, p))
		}
		if s.tail > 0 {
			full = l.Seq([]plan.Plan{full, l.Loop(s.tail, stride, p).Shift(s.blocks * s.period * stride)})
		}
		p, stride = full.Shift(s.start*stride), stride*s.size
	}
	return p
}

func (l *lowering) sequence(t *Type) plan.Plan {
	parts := make([]plan.Plan, len(t.members))
	for i, member := range t.members {
		parts[i] = l.member(t.repeats(i), member).Shift(t.args[memberDispls][i])
	}
	return l.Seq(parts)
}

func (l *lowering) member(count int, t *Type) plan.Plan {
	if t.depth <= 1 && (t.kind == element || t.kind == contiguous) {
		return l.instances(count, t)
	}
	p, ok := l.members[t]
	if !ok {
		if p = l.lower(t); l.members == nil {
			l.members = map[*Type]plan.Plan{}
		}
		l.members[t] = p
	}
	return l.Loop(count, t.extent, p)
}
