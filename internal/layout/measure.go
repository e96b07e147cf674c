package layout

import (
	"math"
	"math/bits"

	"github.com/ddt/ddt/internal/elem"
)

// A measure sums up a type map. The zero measure is that of the empty map.
type measure struct {
	size, elements int
	longs          int // elements that take 4 bytes less in External32
	trueLB, trueUB int
	lb, ub         int // only where explicit
	elems          elem.Set
	align          uint8
	explicit       bool
	overflow       bool // sticky, so that a constructor checks once
}

func (m *measure) add(a, b int) int {
	sum := a + b
	if (sum^a)&(sum^b) < 0 {
		m.overflow = true
	}
	return sum
}

func (m *measure) sub(a, b int) int {
	difference := a - b
	if (a^b)&(a^difference) < 0 {
		m.overflow = true
	}
	return difference
}

func (m *measure) mul(a, b int) int {
	// Factors of half an int's width cannot overflow, which spares the division.
	const half = 1 << (bits.UintSize/2 - 1)
	if uint(a+half)|uint(b+half) >= 2*half && a != 0 && (a*b/a != b || a == -1 && b == math.MinInt) {
		m.overflow = true
	}
	return a * b
}

// roundUp takes an alignment that is 0 or a power of two.
func (m *measure) roundUp(n int, align uint8) int { return m.add(n, -n&(int(max(align, 1))-1)) }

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

// spread makes m that of count copies, whose displacements range from lo to hi units.
func (m *measure) spread(count, lo, hi, unit int) {
	if count == 0 || m.isVoid() {
		*m = measure{overflow: m.overflow}
		return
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
}

// runs counts the copies in runs of counts[i], stride bytes apart, at each displs[i]*unit, and
// bounds their displacements.
func (m *measure) runs(counts, displs []int, unit, stride int) (total, lo, hi int) {
	// Numbers of about a third of an int's width cannot overflow here, which one test at the end shows.
	const small = 1 << (bits.UintSize / 3)
	magnitudes := uint(len(counts)) | uint(unit+small) | uint(stride+small)
	total, lo, hi = 0, math.MaxInt, math.MinInt
	for i, count := range counts {
		if count > 0 {
			first := displs[i] * unit
			last := first + (count-1)*stride
			total, lo, hi = total+count, min(lo, first, last), max(hi, first, last)
			magnitudes |= uint(count) | uint(displs[i]>>(bits.UintSize/8)+small)
		}
	}
	if magnitudes >= 2*small {
		total = 0
		for i, count := range counts {
			if total = m.add(total, count); count > 0 {
				m.add(m.mul(displs[i], unit), m.mul(count-1, stride))
			}
		}
	}
	return total, lo, hi
}

// repeat makes m that of count copies, stride bytes apart.
func (m *measure) repeat(count, stride int) { m.spread(count, 0, count-1, stride) }

// shift moves m by disp units.
func (m *measure) shift(disp, unit int) { m.spread(1, disp, disp, unit) }

// append makes m that of m followed by o.
func (m *measure) append(o *measure) {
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
}

// resize replaces the bounds.
func (m *measure) resize(lb, extent int) { m.lb, m.ub, m.explicit = lb, m.add(lb, extent), true }

// dropBounds forgets explicit bounds that are about to be replaced, so that they
// cannot overflow on the way.
func (m *measure) dropBounds() { m.lb, m.ub, m.explicit = 0, 0, false }
