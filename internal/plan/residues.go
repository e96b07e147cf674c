package plan

import (
	"cmp"
	"slices"
)

// An Interval is the bytes from Lo up to Hi.
type Interval struct{ Lo, Hi int }

func sortIntervals(s []Interval) {
	slices.SortFunc(s, func(a, b Interval) int { return cmp.Compare(a.Lo, b.Lo) })
}

// residueBudget bounds the intervals that Residues may handle, beyond a few for
// each item of a list.
const residueBudget = 1 << 20

// Residues returns the displacements that n names, modulo m, as sorted and
// merged intervals: the bytes that it touches in the elements of an array.
// It gives up if they are too scattered.
func (n *Node) Residues(m int) ([]Interval, bool) {
	f := folder{modulus: m, budget: residueBudget, known: map[Piece][]Interval{}}
	set := f.fold(n.Whole(0))
	return set, f.budget >= 0
}

type folder struct {
	modulus, budget int
	known           map[Piece][]Interval
}

// fold takes a prefix of a node at displacement 0.
func (f *folder) fold(p Piece) []Interval {
	set, ok := f.known[p]
	if ok || f.budget < 0 {
		return set
	}
	switch n := p.Node; n.Kind {
	case Block:
		set = []Interval{{0, min(n.Offset(p.Count), f.modulus)}}
	case Loop:
		set = f.fold(n.Child.Whole(0))
		// After a period, the iterations fall on the same residues again.
		count := min(p.Count, f.modulus/gcd(n.Stride, f.modulus))
		for done := 1; done < count; {
			more := min(done, count-done)
			set = merge(f.addRotated(slices.Clone(set), set, more*n.Stride))
			done += more
		}
	default:
		set = f.foldList(p)
	}
	f.known[p] = set
	return set
}

func (f *folder) foldList(p Piece) []Interval {
	var set []Interval
	seen := map[Piece]bool{}
	f.budget += itemBudget * p.Count
	for i := range p.Count {
		item := p.Item(i)
		if item.Disp = Mod(item.Disp, f.modulus); !seen[item] {
			seen[item] = true
			set = f.addRotated(set, f.fold(Piece{item.Node, 0, 0, item.Count}), item.Disp)
		}
	}
	return merge(set)
}

func (f *folder) addRotated(dst, set []Interval, by int) []Interval {
	if f.budget -= len(set); f.budget < 0 {
		return nil
	}
	by = Mod(by, f.modulus)
	for _, iv := range set {
		first, second := iv.Rotate(by, f.modulus)
		if dst = append(dst, first); second.Hi > 0 {
			dst = append(dst, second)
		}
	}
	return dst
}

// Rotate moves an interval within [0, m) by a distance in [0, m), and returns
// it as two, the second empty unless it wraps around.
func (iv Interval) Rotate(by, m int) (first, second Interval) {
	lo, length := Mod(iv.Lo-(m-by), m), iv.Hi-iv.Lo
	if length <= m-lo {
		return Interval{lo, lo + length}, Interval{}
	}
	return Interval{lo, m}, Interval{0, length - (m - lo)}
}

func merge(set []Interval) []Interval {
	sortIntervals(set)
	out := set[:0]
	for _, iv := range set {
		if last := len(out) - 1; last >= 0 && iv.Lo <= out[last].Hi {
			out[last].Hi = max(out[last].Hi, iv.Hi)
		} else {
			out = append(out, iv)
		}
	}
	return out
}
