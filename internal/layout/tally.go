package layout

import (
	"sort"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
)

// A Tally counts a prefix of a sequence of elements.
type Tally struct {
	Elements    int
	size, longs int
}

func (a Tally) plus(count int, m *measure) Tally {
	return Tally{a.Elements + count*m.elements, a.size + count*m.size, a.longs + count*m.longs}
}

func countElements(t Tally) int { return t.Elements }

// repeats returns how many instances of its i-th member a struct or a record holds.
func (t *Type) repeats(i int) int {
	if t.kind == structure {
		return t.args[0][i]
	}
	return 1
}

// memberStarts tallies what comes before each member of a struct or a record.
func (t *Type) memberStarts() []Tally {
	return *Cached(&t.derive().starts, func() *[]Tally {
		starts := make([]Tally, len(t.members))
		for i, member := range t.members[:len(starts)-1] {
			starts[i+1] = starts[i].plus(t.repeats(i), &member.m)
		}
		return &starts
	})
}

// Prefix tallies the whole elements among the first n units of instances of t,
// and returns the units left over. unit measures a tally. t is not empty.
func (t *Type) Prefix(n int, unit func(Tally) int) (whole Tally, rest int) {
	for {
		each := unit(Tally{}.plus(1, &t.m))
		whole, n = whole.plus(n/each, &t.m), n%each
		switch {
		case n == 0 || t.kind == element:
			return whole, n
		case t.member != nil:
			t = t.member
			continue
		}
		starts := t.memberStarts()
		i := sort.Search(len(starts), func(i int) bool { return unit(starts[i]) > n }) - 1
		before := starts[i]
		whole = Tally{whole.Elements + before.Elements, whole.size + before.size, whole.longs + before.longs}
		t, n = t.members[i], n-unit(before)
	}
}

// ElementsIn returns how many whole elements the first n bytes of a native stream
// of t hold, and the bytes left over.
func (t *Type) ElementsIn(n int) (elements, rest int, err error) {
	if err := t.checkPrefix(n, "bytes"); err != nil || n == 0 {
		return 0, 0, err
	}
	whole, rest := t.Prefix(n, Native.StreamSize)
	return whole.Elements, rest, nil
}

// SizeOfElements returns the bytes that the first n elements of a native stream take.
func (t *Type) SizeOfElements(n int) (int, error) {
	if err := t.checkPrefix(n, "elements"); err != nil || n == 0 {
		return 0, err
	}
	part, _ := t.Prefix(n%t.m.elements, countElements)
	var m measure
	size := m.add(m.mul(n/t.m.elements, t.m.size), part.size)
	if m.overflow {
		return 0, errs.Errorf(errs.ErrOverflow, "the size of %d elements of %s overflows an int", n, t.Label())
	}
	return size, nil
}

func (t *Type) checkPrefix(n int, units string) error {
	if err := t.Err(); err != nil {
		return err
	}
	if n < 0 || n > 0 && t.m.size == 0 {
		return errs.Errorf(errs.ErrInvalid, "no stream of %s, whose size is %d, has %d %s", t.Label(), t.m.size, n, units)
	}
	return nil
}

// A Census counts each kind of element.
type Census [elem.NumTyped]int

// Census counts the elements of one instance.
func (t *Type) Census() Census {
	if t.Size() == 0 {
		return Census{}
	}
	return fold(t, map[*Type]Census{},
		func(e elem.Elem) (c Census) {
			c[e] = 1
			return c
		},
		func(sum Census, count int, c Census) Census {
			for e := range sum {
				sum[e] += count * c[e]
			}
			return sum
		})
}

// fold sums a value over the element sequence of t, which is not empty, and takes
// each shared subtree once. add appends count copies to a sum, which starts as the
// zero V.
func fold[V any](t *Type, known map[*Type]V, of func(elem.Elem) V, add func(sum V, count int, v V) V) V {
	sum, ok := known[t]
	switch e, isElement := t.Elem(); {
	case ok:
	case isElement:
		sum = of(e)
	case t.member != nil:
		sum = add(sum, t.m.size/t.member.m.size, fold(t.member, known, of, add))
	default:
		for i, member := range t.members {
			if count := t.repeats(i); count > 0 && member.m.size > 0 {
				sum = add(sum, count, fold(member, known, of, add))
			}
		}
	}
	known[t] = sum
	return sum
}
