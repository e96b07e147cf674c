package move

import (
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/layout"
)

// elementPairs says which kind of element each of a conversion's has, and is to get.
type elementPairs struct {
	// to and from are native, and have no memory.
	to, from Stream
	// first is the index of the first pair in the whole call.
	first, count int
}

// eachRun visits the stretches in which both sides keep to one kind.
func (p elementPairs) eachRun(visit func(run convert.Run, count int) error) error {
	if p.count == 0 {
		return nil
	}
	return pairRuns(p.to, p.from, func(to, from elem.Elem, index, count int) error {
		return visit(convert.Run{To: to, From: from, First: p.first + index}, count)
	})
}

// leastRecords repay taking them apart into columns.
const leastRecords = 4

// period returns the first pairs, if those are a short record that the rest repeat, and
// otherwise all. A record's length is a multiple of channels.
func (p elementPairs) period(channels int) (record elementPairs, repeats bool) {
	if _, uniform := p.to.backing.elems.Only(); uniform {
		if _, uniform := p.from.backing.elems.Only(); uniform {
			return p, false
		}
	}
	toCount, toSize := p.to.period()
	fromCount, fromSize := p.from.period()
	n := recordLength(recordLength(toCount, fromCount), channels)
	if n > min(convert.MaxRecord, p.count/leastRecords) {
		return p, false
	}
	return elementPairs{p.to.slice(0, n/toCount*toSize), p.from.slice(0, n/fromCount*fromSize), p.first, n}, true
}

// recordLength is the least common multiple, or any number that is too long for a record.
func recordLength(a, b int) int {
	if max(a, b) > convert.MaxRecord {
		return max(a, b)
	}
	return a / arith.GCD(a, b) * b
}

// period returns after how many elements and bytes those of a native Stream repeat.
func (s Stream) period() (elements, size int) {
	if e, uniform := s.backing.elems.Only(); uniform {
		return 1, e.Size()
	}
	t := s.backing.typ
	if t == nil {
		return s.size, s.size // A concat may never repeat.
	}
	n := typedPlan(t).One
	for n.Child != nil {
		n = n.Child
	}
	whole, _ := t.Prefix(n.Size, layout.Native.StreamSize)
	return whole.Elements, n.Size
}

// eachRecord gives visit all the whole records at once, if the pairs repeat one, and
// returns the pairs that are left.
func (c *conversion) eachRecord(visit func(r *convert.Record, count int) error) (rest elementPairs, err error) {
	one, repeats := c.period(recordLength(max(len(c.Scale), 1), max(len(c.Offset), 1)))
	if !repeats {
		return c.elementPairs, nil
	}
	r := convert.Record{First: c.first}
	_ = one.eachRun(func(run convert.Run, count int) error { // It fails only if this does.
		r.Add(run.To, run.From, count)
		return nil
	})
	count := c.count / one.count
	return c.skip(&r, count), visit(noEscape(&r), count)
}

// skip returns the pairs after n records.
func (p elementPairs) skip(r *convert.Record, n int) elementPairs {
	to, from := n*r.DstSize, n*r.SrcSize
	return elementPairs{p.to.slice(to, p.to.size-to), p.from.slice(from, p.from.size-from), p.first + n*r.Elements, p.count - n*r.Elements}
}

// records returns the pairs of n records, from record first on.
func (p elementPairs) records(r *convert.Record, first, n int) elementPairs {
	p = p.skip(r, first)
	return elementPairs{p.to.slice(0, n*r.DstSize), p.from.slice(0, n*r.SrcSize), p.first, n * r.Elements}
}
