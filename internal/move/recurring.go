package move

import (
	"math/bits"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file runs the jobs that have a pair.
//
// Invariant of unsafe in this file: a pair is given only Streams of the plans and the ranges that it was made for.

// keeperOf returns who keeps the pair of two plans, and what it calls the other. A dense side is mostly a plain
// element, which all of a program shares, so the other does.
func keeperOf(dst Stream, d, s *pairs) (keeper *pairs, other uint64) {
	if dst.backing.dense {
		return s, ^d.number
	}
	return d, s.number
}

// runPair does a job if it has a pair, and its sides lie apart. Otherwise it returns an empty pair for
// the job to fill in, once that recurs. Only a conversion has rules.
func runPair(dst, src Stream, kind pairKind, rules *elem.Rules) (done bool, empty *pair) {
	if dst.size == 0 || src.size == 0 || !dst.backing.plain || !src.backing.plain {
		return false, nil
	}
	d, s := dst.backing.plan.pairing.Load(), src.backing.plan.pairing.Load()
	if d == nil || s == nil {
		dst.backing.plan.startPairing()
		src.backing.plan.startPairing()
		return false, nil
	}
	keeper, other := keeperOf(dst, d, s)
	for i := range keeper.recent {
		p, to, from := keeper.recent[i].Load(), mem.NoEscape(dst.base), mem.NoEscape(src.base)
		if p == nil || p.other != other || p.kind != kind || p.dstOff != dst.off || p.srcOff != src.off ||
			p.dstSize != dst.size || p.srcSize != src.size || !p.gap.Separates(to, from) {
			continue
		}
		call := p.first.shortcut.Load()
		if call != nil && call.Generated && p.isOneStage {
			call.Code.Run(unsafe.Add(to, p.first.origin.Dst), unsafe.Add(from, p.first.origin.Src))
			return true, nil
		}
		at := engine.Operands{Dst: to, Src: from}
		if rules != nil && !p.allows(&at, rules) {
			return false, nil
		}
		p.run(dst, src, at)
		if call == nil && kind == pairKind(elem.Replace) && dst.off|src.off == 0 {
			p.publish(d, s)
		}
		return true, nil
	}
	if !keeper.recurs(other^bits.RotateLeft64(uint64(kind), 24), dst.off, src.off, dst.size) || !boundsApart(dst, src) {
		return false, nil
	}
	dstLo, dstHi := dst.bounds()
	srcLo, srcHi := src.bounds()
	return false, &pair{
		keeper: keeper, other: other, kind: kind, dstOff: dst.off, srcOff: src.off, dstSize: dst.size, srcSize: src.size,
		gap: mem.GapOf(dstLo, dstHi, srcLo, srcHi),
	}
}

// allows reports whether a conversion can run as it did before, and gives it its scales and offsets. Where
// it cannot, the job finds out why.
func (p *pair) allows(at *engine.Operands, rules *elem.Rules) bool {
	mayFail := p.check.site != nil
	if rules.Scales() {
		var n Nest
		n.Fields, n.Flags = p.elements[:], p.flags&nest.Swapped
		err := n.SetRules(rules)
		if err == nil {
			mayFail, err = n.classify()
		}
		if err != nil || n.Flags != p.flags {
			return false
		}
		at.Scale, at.Offset = n.At.Scale, n.At.Offset
	}
	return !mayFail || p.check.site != nil && p.check.site.Fits(at.Plus(p.check.origin), p.check.count)
}

func (p *pair) run(dst, src Stream, at engine.Operands) {
	if p.first.site != nil {
		p.first.run(at)
	}
	for _, s := range p.more {
		s.run(at)
	}
	if p.rest == 0 {
		return
	}
	// Plain Streams cannot fail.
	done, op := dst.size-p.rest, elem.Op(p.kind)
	rest := job{dst: dst.slice(done, p.rest).noEscape(), src: src.slice(done, p.rest).noEscape(), op: op}
	rest.conversion.Arithmetic = p.arithmetic
	switch {
	case p.mirrors:
		rest.mirror()
	case p.rest <= tinyCopy && op == elem.Replace:
		_, _ = throughStack(rest.dst, rest.src)
	default:
		_ = mem.OnStack(&rest).sideBySide()
	}
}

func throughStack(dst, src Stream) (int, error) {
	var stream [tinyCopy]byte
	if _, err := Pack(Handle{src}, stream[:]); err != nil {
		return 0, err
	}
	return Unpack(Handle{dst}, stream[:])
}
