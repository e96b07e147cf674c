package move

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/nest"
)

// Describe returns s as text, with a line for each part of a concat.
func (s Stream) Describe() string {
	const maxParts = 32
	switch {
	case s.Err() != nil:
		return fmt.Sprintf("invalid(%q)", s.Err())
	case s.size == 0:
		return "0 bytes"
	case s.backing.concat == nil:
		return s.describePart()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d bytes in parts:", s.size)
	listed := 0
	s.parts(func(part Stream, at int) bool {
		if listed++; listed > maxParts {
			fmt.Fprintf(&text, "\n  at %d: and %d more bytes", at, s.size-at)
			return false
		}
		fmt.Fprintf(&text, "\n  at %d: %s", at, part.describePart())
		return true
	})
	return text.String()
}

func (s Stream) describePart() string {
	b := s.backing
	text := fmt.Sprintf("%d bytes of ", s.size)
	switch {
	case b.traversal != nil:
		text += "a traversal"
	case s.holdsWholeInstances():
		text += fmt.Sprintf("%d × %s", s.size/b.plan.size, b.typ.Label())
	default:
		text += b.typ.Label()
	}
	if s.off > 0 {
		text += fmt.Sprintf(" from offset %d", s.off)
	}
	if b.encoding != layout.Native {
		text += ", " + b.encoding.String()
	}
	return text
}

// Explain returns the dump of the plan of count instances of t in an encoding, with the
// kernels that pack and unpack each node.
func Explain(t *layout.Type, count int, e layout.Encoding) (string, error) {
	if err := cmp.Or(t.CheckCount(count), e.Check()); err != nil {
		return "", err
	}
	p := cacheOf(t).backing(e).plan
	return engine.ExplainTree(p.root(count*p.size), p.One, elem.Replace, p.disp, count*p.size), nil
}

// ExplainMove returns the route of a move between two Streams, which need no memory. With rules it
// is a conversion.
func ExplainMove(dst, src Stream, op elem.Op, rules *elem.Rules) (string, error) {
	var err error
	j := job{dst: dst, src: src}
	switch {
	case rules != nil:
		err = j.setConversion(dst, src, rules)
	case op != elem.Replace:
		err = j.setReduction(dst, src, op)
	default:
		err = CheckCopy(dst, src)
	}
	if err != nil || dst.size == 0 {
		return "nothing to move\n", err
	}
	if j.hasPlans() {
		var room nest.Room
		n := j.bind()
		s, ok := j.state(&n, &room)
		defer s.release()
		if ok && j.converts() {
			_, err = n.classify()
		}
		if ok {
			n.Origin.Dst, n.Origin.Src = n.Origin.Dst+dst.backing.plan.disp, n.Origin.Src+src.backing.plan.disp
			return engine.Explain(&n.Problem), err
		}
	}
	if j.converts() {
		err = j.to.checkConverts(j.from, &j.conversion.bounds)
	}
	tree := func(heading string, s Stream, op elem.Op) string {
		p := s.backing.planFor(op)
		return heading + "\n" + engine.ExplainTree(p.root(s.size), p.One, op, p.disp, s.size)
	}
	switch side := j.flatSide(); {
	case j.pairsElements():
	case side == flatSource:
		return tree("the source is the stream of the destination, whose plan is", j.dst, op), err
	case side == flatDestination:
		return tree("the destination is the stream of the source, whose plan is", j.src, op), err
	case j.mirrors():
		return tree("both sides have the plan", j.dst, op), err
	}
	if j.pairsElements() {
		op = elem.Replace
	}
	return tree("through a buffer, from the plan", j.src, elem.Replace) + tree("to the plan", j.dst, op), err
}

// checkConverts fails unless each element of src converts to its partner in s.
func (s Stream) checkConverts(src Stream, b *elem.Bounds) error {
	return pairRuns(s, src, func(to, from elem.Elem, index, _ int) error { return b.CheckPair(to, from, index) })
}
