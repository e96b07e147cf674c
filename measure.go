package ddt

import (
	"math"
	"math/bits"

	"github.com/ddt/ddt/internal/plan"
)

// An elemSet has a bit for each element of a typed plan.
type elemSet uint32

func (s elemSet) has(e plan.Elem) bool { return s&(1<<e) != 0 }

// only returns the one element of s, if it has exactly one.
func (s elemSet) only() (plan.Elem, bool) {
	return plan.Elem(bits.TrailingZeros32(uint32(s))), bits.OnesCount32(uint32(s)) == 1
}

func (s elemSet) all(yield func(plan.Elem) bool) {
	for e := range plan.Elem(plan.NumTyped) {
		if s.has(e) && !yield(e) {
			return
		}
	}
}

// A measure sums up a type map. The zero measure is that of the empty map.
type measure struct {
	size, elements int
	longs          int // elements that take 4 bytes less in External32
	trueLB, trueUB int
	lb, ub         int // only where explicit
	align          int
	elems          elemSet
	explicit       bool
	overflow       bool // sticky, so that a constructor checks once
}

func (m *measure) add(a, b int) int {
	sum := a + b
	m.overflow = m.overflow || (sum > a) != (b > 0)
	return sum
}

func (m *measure) sub(a, b int) int {
	difference := a - b
	m.overflow = m.overflow || (difference < a) != (b > 0)
	return difference
}

func (m *measure) mul(a, b int) int {
	product := a * b
	const half = 1 << (bits.UintSize/2 - 1)
	if uint(a+half)|uint(b+half) >= 2*half {
		m.overflow = m.overflow || a != 0 && (product/a != b || a == -1 && b == math.MinInt)
	}
	return product
}

func (m *measure) roundUp(n, align int) int { return m.add(n, plan.Mod(-n, max(align, 1))) }

func (m *measure) isVoid() bool { return m.size == 0 && !m.explicit }

// bounds applies the rule for lb and extent.
func (m *measure) bounds() (lb, extent int) {
	if m.explicit {
		return m.lb, m.sub(m.ub, m.lb)
	}
	extent = m.roundUp(m.sub(m.trueUB, m.trueLB), m.align)
	m.add(m.trueLB, extent)
	return m.trueLB, extent
}

// spread measures count copies whose displacements range from lo to hi units.
func (m measure) spread(count, lo, hi, unit int) measure {
	if count == 0 || m.isVoid() {
		return measure{overflow: m.overflow}
	}
	lo, hi = m.mul(lo, unit), m.mul(hi, unit)
	lo, hi = min(lo, hi), max(lo, hi)
	if m.size > 0 {
		m.trueLB, m.trueUB = m.add(m.trueLB, lo), m.add(m.trueUB, hi)
	}
	if m.explicit {
		m.lb, m.ub = m.add(m.lb, lo), m.add(m.ub, hi)
	}
	m.size, m.elements, m.longs = m.mul(count, m.size), count*m.elements, count*m.longs
	return m
}

// repeat measures count copies, stride bytes apart.
func (m measure) repeat(count, stride int) measure { return m.spread(count, 0, count-1, stride) }

// shift measures one copy, moved by disp units.
func (m measure) shift(disp, unit int) measure { return m.spread(1, disp, disp, unit) }

// then measures m followed by o.
func (m measure) then(o measure) measure {
	m.overflow = m.overflow || o.overflow
	switch {
	case m.size == 0:
		m.trueLB, m.trueUB = o.trueLB, o.trueUB
	case o.size > 0:
		m.trueLB, m.trueUB = min(m.trueLB, o.trueLB), max(m.trueUB, o.trueUB)
	}
	switch {
	case !m.explicit:
		m.lb, m.ub, m.explicit = o.lb, o.ub, o.explicit
	case o.explicit:
		m.lb, m.ub = min(m.lb, o.lb), max(m.ub, o.ub)
	}
	m.size, m.elements, m.longs = m.add(m.size, o.size), m.elements+o.elements, m.longs+o.longs
	m.align, m.elems = max(m.align, o.align), m.elems|o.elems
	return m
}

// resize replaces the bounds.
func (m measure) resize(lb, extent int) measure {
	m.lb, m.ub, m.explicit = lb, m.add(lb, extent), true
	return m
}

// data drops explicit bounds that are about to be replaced, so that they
// cannot overflow on the way.
func (m measure) data() measure {
	m.lb, m.ub, m.explicit = 0, 0, false
	return m
}
