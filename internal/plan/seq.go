package plan

import "github.com/ddt/ddt/internal/elem"

const (
	// maxSpliced bounds the members that a nested Seq may add to its parent,
	// so that shared subtrees are not expanded.
	maxSpliced = 16
	// maxRespelled bounds the segments that respell lists.
	maxRespelled = 256
	// maxRunCandidates bounds the loops that are tried as a Seq's pattern.
	maxRunCandidates = 4
)

// Seq returns the parts one after another.
func (b *Builder) Seq(parts []Plan) Plan {
	parts = b.splice(parts)
	switch len(parts) {
	case 0:
		return Plan{}
	case 1:
		return parts[0]
	}
	offsets, children := make([]int, len(parts)), make([]*Node, len(parts))
	for i, p := range parts {
		offsets[i], children[i] = p.Disp, p.Root
	}
	if allEqual(children) {
		return b.Index(NewList(offsets, 1), Plan{0, children[0]})
	}
	if r, ok := b.blockRuns(parts); ok {
		return b.ragged(r)
	}
	if r, ok := loopRuns(parts); ok {
		return b.respell(b.ragged(r))
	}

	n := b.draft(Seq, children[0].Elem, len(parts))
	n.Items = &Items{Offsets: offsets, Children: children, Starts: make([]int, len(parts)+1)}
	m := newListMeasure()
	for i, c := range children {
		offsets[i], n.Starts[i] = offsets[i]-parts[0].Disp, m.size
		m.add(offsets[i], c.Size, c.Lo, c.Hi, c.End, c.Segments)
		if c.Elem != n.Elem {
			n.Elem = elem.Mixed
		}
	}
	m.finish(n)
	return b.respell(Plan{parts[0].Disp, b.intern(n)})
}

// splice drops empty parts, opens short sequences and merges touching blocks.
func (b *Builder) splice(parts []Plan) []Plan {
	out := make([]Plan, 0, len(parts))
	add := func(p Plan) {
		if len(out) > 0 {
			last := &out[len(out)-1]
			if l, r := last.Root, p.Root; l.Kind == Block && r.Kind == Block && l.Elem == r.Elem && last.Disp+l.Hi == p.Disp {
				last.Root = b.Bytes(l.Elem, l.Size+r.Size).Root
				return
			}
		}
		out = append(out, p)
	}
	for _, p := range parts {
		switch n := p.Root; {
		case n == nil:
		case n.Kind == Seq && n.Count <= maxSpliced:
			for i, c := range n.Children {
				add(Plan{p.Disp + n.Offsets[i], c})
			}
		default:
			add(p)
		}
	}
	return out
}

func (b *Builder) elementRuns(e elem.Elem) runs {
	unit := b.Block(e, 1).Root
	return runs{stride: unit.Hi, unit: unit}
}

// blockRuns reads parts that are all blocks of one element as runs of it.
func (b *Builder) blockRuns(parts []Plan) (runs, bool) {
	e := parts[0].Root.Elem
	for _, p := range parts {
		if p.Root.Kind != Block || p.Root.Elem != e {
			return runs{}, false
		}
	}
	r := b.elementRuns(e)
	for _, p := range parts {
		r.add(p.Disp, p.Root.Size/e.Size())
	}
	return r, true
}

// loopRuns reads parts as runs, if all are stretches of one loop among them.
func loopRuns(parts []Plan) (runs, bool) {
	tried := 0
	for _, p := range parts {
		if p.Root.Kind != Loop {
			continue
		}
		if r, ok := runsOf(p.Root, parts); ok {
			return r, true
		}
		if tried++; tried == maxRunCandidates {
			break
		}
	}
	return runs{}, false
}

func runsOf(loop *Node, parts []Plan) (runs, bool) {
	r := runs{stride: loop.Stride, unit: loop.Child}
	for _, p := range parts {
		switch n := p.Root; {
		case n == r.unit:
			r.add(p.Disp, 1)
		case n.Kind == Loop && n.Child == r.unit && n.Stride == r.stride:
			r.add(p.Disp, n.Count)
		default:
			return runs{}, false
		}
	}
	return r, true
}

// respell returns a nest of loops for a short list of unlike parts that only
// hides one, and otherwise p.
func (b *Builder) respell(p Plan) Plan {
	n := p.Root
	if n.Kind == Loop || n.IsLeaf() || n.Elem == elem.Mixed || n.Segments > maxRespelled {
		return p
	}
	r := b.elementRuns(n.Elem)
	Segments(n, p.Disp, 0, n.Size, func(disp, length int) bool {
		r.add(disp, length/r.stride)
		return true
	})
	flat := b.ragged(r)
	if _, core := flat.Root.Nest(nil); core.Kind == Block {
		return flat
	}
	return p
}
