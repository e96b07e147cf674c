package ddt

import "github.com/ddt/ddt/internal/plan"

// A tally counts a prefix of a sequence of elements.
type tally struct{ elements, size, longs int }

func (a tally) plus(count int, m *measure) tally {
	return tally{a.elements + count*m.elements, a.size + count*m.size, a.longs + count*m.longs}
}

func countElements(t tally) int { return t.elements }

// members yields each member of t that holds data, and how often it repeats.
func (t *Type) members(yield func(member *Type, count int) bool) {
	for i, member := range t.made.Types {
		count := 1
		switch {
		case member.m.size == 0:
			continue
		case t.made.Constructor == "struct":
			count = t.made.Lists[0][i]
		case len(t.made.Types) == 1:
			count = t.m.size / member.m.size
		}
		if count > 0 && !yield(member, count) {
			return
		}
	}
}

// prefix tallies the whole elements among the first n units of instances of t,
// and returns the units left over. unit measures a tally. t is not empty.
func (t *Type) prefix(n int, unit func(tally) int) (whole tally, rest int) {
	for {
		each := unit(tally{}.plus(1, &t.m))
		whole, n = whole.plus(n/each, &t.m), n%each
		if n == 0 || t.isElement() {
			return whole, n
		}
		for member, count := range t.members {
			all := unit(tally{}.plus(count, &member.m))
			if t = member; n < all {
				break
			}
			whole, n = whole.plus(count, &member.m), n-all
		}
	}
}

// ElementsIn returns how many whole elements the first n bytes of a native stream
// of t hold, over any number of instances, and the bytes left over. It is
// MPI_Get_elements.
func (t *Type) ElementsIn(n int) (elements, rest int, err error) {
	if err := t.checkPrefix(n, "bytes"); err != nil || n == 0 {
		return 0, 0, err
	}
	whole, rest := t.prefix(n, Native.streamSize)
	return whole.elements, rest, nil
}

// SizeOfElements returns the bytes that the first n elements of a native stream
// of t take, over any number of instances.
func (t *Type) SizeOfElements(n int) (int, error) {
	if err := t.checkPrefix(n, "elements"); err != nil || n == 0 {
		return 0, err
	}
	part, _ := t.prefix(n%t.m.elements, countElements)
	var m measure
	size := m.add(m.mul(n/t.m.elements, t.m.size), part.size)
	if m.overflow {
		return 0, errorf(ErrOverflow, "the size of %d elements of %s overflows an int", n, t.label())
	}
	return size, nil
}

func (t *Type) checkPrefix(n int, units string) error {
	if err := t.Err(); err != nil {
		return err
	}
	if n < 0 || n > 0 && t.m.size == 0 {
		return errorf(ErrInvalid, "no stream of %s, whose size is %d, has %d %s", t.label(), t.m.size, n, units)
	}
	return nil
}

// Elements returns how many of each element one instance of t holds.
func (t *Type) Elements() map[*Type]int {
	counts := map[*Type]int{}
	if t.Size() == 0 {
		return counts
	}
	type census [plan.NumTyped]int
	for e, n := range fold(t, map[*Type]census{},
		func(e plan.Elem) (c census) {
			c[e] = 1
			return c
		},
		func(sum census, count int, c census) census {
			for e := range sum {
				sum[e] += count * c[e]
			}
			return sum
		}) {
		if n > 0 {
			counts[elements[e]] = n
		}
	}
	return counts
}

// fold sums a value over the element sequence of t, each shared subtree once.
// add appends count copies to a sum, which starts as the zero V.
func fold[V any](t *Type, known map[*Type]V, of func(plan.Elem) V, add func(sum V, count int, v V) V) V {
	sum, ok := known[t]
	switch {
	case ok:
	case t.isElement():
		e, _ := t.m.elems.only()
		sum = of(e)
	default:
		for member, count := range t.members {
			sum = add(sum, count, fold(member, known, of, add))
		}
	}
	known[t] = sum
	return sum
}
