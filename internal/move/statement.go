package move

import (
	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

// This file states a job between two bound Types as one Problem.

// lead returns the first piece of s, a bound Type, in the plan that the job runs on.
func (j *job) lead(s Stream) plan.Piece {
	p := s.backing.plan
	if j.computes() {
		p = typedPlan(s.backing.typ)
	}
	return nest.Lead(p.root(s.off+s.size), s.off, s.size)
}

// hasPlans reports whether the sides are bound Types whose elements keep their formats.
func (j *job) hasPlans() bool {
	d, s := j.dst.backing, j.src.backing
	// Long doubles are little-endian on any machine, so only some elements of a record might be swapped.
	swapsSome := cpu.IsBigEndian && (d.elems | s.elems).Has(elem.LongDouble) && (d.recodes || s.recodes)
	return d.plan != nil && s.plan != nil && !d.converts && !s.converts && !j.isCopied && !swapsSome
}

// bind returns the Nest of a job that hasPlans, without axes and fields.
func (j *job) bind() Nest {
	n := j.conversion
	n.Op, n.At.Dst, n.At.Src = j.op, mem.NoEscape(j.dst.base), mem.NoEscape(j.src.base)
	if j.computes() && j.dst.backing.recodes {
		n.Flags |= nest.SwappedDst
	}
	if j.computes() && j.src.backing.recodes {
		n.Flags |= nest.SwappedSrc
	}
	return n
}

// state gives n its axes and fields, and reports whether the two sides of the job have a nest in common.
// They are in the statement until that is released, which takes a nil one too.
func (j *job) state(n *Nest, room *nest.Room) (s *statement, ok bool) {
	to, from := j.dst.backing, j.src.backing
	if dst, isUniform := to.elems.Only(); isUniform && j.converts() && to.dense && from.dense {
		if src, isUniform := from.elems.Only(); isUniform {
			n.Axes, n.Fields = append(room.Axes(), nest.Loop(j.count, dst.Size(), src.Size())), room.Fields()[:1]
			n.Fields[0].Count, n.Fields[0].To, n.Fields[0].From = 1, dst, src
			n.Origin = nest.Distance{Dst: j.dst.off, Src: j.src.off}
			return nil, n.spread()
		}
	}
	dst, src := j.lead(j.dst), j.lead(j.src)
	if dst.Size() != j.dst.size || src.Size() != j.src.size || !nest.IsNest(dst) || !nest.IsNest(src) {
		return nil, false
	}
	if j.losesByFields(nest.ItemOf(dst.Node).Segments + nest.ItemOf(src.Node).Segments) {
		return nil, false
	}
	s = statements.Get().(*statement)
	n.Axes, n.Fields = s.axes[:0], s.fields[:0]
	ok = s.dst.Set(dst) && s.src.Set(src) && n.Join(&s.dst, &s.src) && n.spread() && (j.op < elem.MinLoc || len(n.Fields)%2 == 0)
	s.keep(n)
	return s, ok
}

// losesByFields reports whether a job, whose two items have so many blocks together, is faster side by side.
func (j *job) losesByFields(blocks int) bool {
	const short = 64 << 10
	if j.dst.size >= short {
		// Only a Problem of one field gets tiles.
		return blocks > 2 && j.op < elem.MinLoc && max(j.dst.batch(), j.src.batch()) > 0
	}
	// Elements of one kind convert as dense streams sooner than a long item is stated, unless that is kept.
	_, dstIsUniform := j.dst.backing.elems.Only()
	_, srcIsUniform := j.src.backing.elems.Only()
	return blocks > 8 && j.converts() && dstIsUniform && srcIsUniform && j.pair == nil
}

// spread has the scales and the offsets of n repeat along its stream.
func (n *Nest) spread() bool {
	return !n.Has(nest.Scaled) || n.Spread(len(n.rules.Scale), nest.Distance{Scale: 1}) &&
		n.Spread(len(n.rules.Offset), nest.Distance{Offset: 1})
}
