package engine

import (
	"sync/atomic"

	"github.com/ddt/ddt/internal/nest"
)

// shapes finds the Site of a Problem that belongs to no plan. It holds a bounded number, by a hash.
type shapes struct {
	sets [256]struct {
		// The shapes that are still cold take turns in one count of heat. The bits above it are from the hash.
		newcomer atomic.Uint64
		sites    [4]atomic.Pointer[hashedSite]
		next     atomic.Uint32
	}
}

type hashedSite struct {
	hash uint64
	*Site
}

// find counts a call of p by a method, unless it has a Site. It returns nil while p is cold, which takes
// no count if the caller knows that it recurs.
func (t *shapes) find(c *call, p *nest.Problem, recurs bool) (s *Site, m method) {
	hash, count := p.Hash(), p.Axes[0].Count
	set := &t.sets[hash>>56]
	for i := range set.sites {
		if s := set.sites[i].Load(); s != nil && s.hash == hash && s.problem.SameShape(p) {
			return s.Site, 0
		}
	}
	// A method that has vectors already, or leaves the work to its parts, has little to gain.
	m, saved := c.methodFor(p, count), plainCost(p)*float32(count)
	if m != inBlocks && m != inItems && m != inColumns {
		saved /= 64
	}
	const heatMask = 1<<24 - 1
	heat := set.newcomer.Load() ^ hash&^heatMask
	if heat > heatMask {
		heat = 0
	}
	if sum := float32(int32(heat)) + saved + callCost; !recurs && sum < float32(c.PrepareAfter) {
		set.newcomer.Store(hash&^heatMask | uint64(int64(sum))&heatMask)
		return nil, m
	}
	set.newcomer.Store(0)
	kept := p.Clone()
	kept.Origin, kept.Axes[0].Count = nest.Distance{}, maxCount(p)
	s = NewSite(kept)
	s.arithmetic = c.kernels.Arithmetic
	set.sites[set.next.Add(1)%uint32(len(set.sites))].Store(&hashedSite{hash, s})
	return s, m
}

// maxCount returns a bound for the first count of p that is high enough for any step of a kernel.
func maxCount(p *nest.Problem) int { return max(p.Axes[0].Count, 1<<10) }

func (t *shapes) keep(c *call, p *nest.Problem) runner {
	s, _ := t.find(c, p, true)
	return s
}

func (t *shapes) solve(c *call, p *nest.Problem, at Operands) runner {
	at, count := at.Plus(p.Origin), p.Axes[0].Count
	// One run of elements has nothing to prepare.
	if isOneRow(p) {
		c.runBy(c.methodFor(p, count), p, at, 0, count)
		return nil
	}
	s, m := t.find(c, p, false)
	if s == nil {
		c.runBy(m, p, at, 0, count)
		return nil
	}
	s.run(c, at, 0, count)
	return s
}
