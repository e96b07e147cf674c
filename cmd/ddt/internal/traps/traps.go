// Package traps finds layouts that are valid but seldom what their author meant.
package traps

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ddt/ddt"
)

// A Warning is one trap. Code is for scripts, and does not change.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Find returns the traps in count instances of t, at most one of each kind. The
// time it takes follows the length of the description, not its counts.
func Find(t *ddt.Type, count int) []Warning {
	f := finder{warnings: []Warning{}, explicit: map[*ddt.Type]bool{}}
	f.visit(t)
	f.checkWhole(t, count)
	if count > 1 && !f.explicit[t] {
		f.checkRepeated(t)
	}
	return f.warnings
}

type finder struct {
	warnings []Warning
	explicit map[*ddt.Type]bool // whether each Type visited holds explicit bounds
}

func (f *finder) warn(code, format string, args ...any) {
	if !slices.ContainsFunc(f.warnings, func(w Warning) bool { return w.Code == code }) {
		f.warnings = append(f.warnings, Warning{code, fmt.Sprintf(format, args...)})
	}
}

func (f *finder) visit(t *ddt.Type) {
	if _, seen := f.explicit[t]; seen {
		return
	}
	c := t.Contents()
	explicit := slices.Contains([]string{"resized", "subarray", "darray", "record", "packed_record"}, c.Constructor)
	for i, member := range c.Types {
		if c.Constructor == "resized" && member.Contents().Constructor == "struct" {
			// Resized is the cure for a hidden member, so only what is inside counts.
			for _, inner := range member.Contents().Types {
				f.visit(inner)
			}
			continue
		}
		f.visit(member)
		explicit = explicit || f.explicit[member] && (c.Constructor != "struct" || c.Lists[0][i] > 0)
	}
	f.explicit[t] = explicit

	switch c.Constructor {
	case "struct":
		f.checkMembers(t, c)
	case "resized":
		f.checkResized(t, c)
	case "hvector":
		if c.Ints[0] > 1 {
			f.checkBytes(c, c.Ints[2:])
		}
	case "hindexed", "strided":
		f.checkBytes(c, c.Lists[1])
	case "hindexed_block":
		f.checkBytes(c, c.Lists[0])
	}
}

func (f *finder) checkMembers(t *ddt.Type, c ddt.Contents) {
	if !f.explicit[t] {
		return
	}
	lb, extent := t.Extent()
	for i, member := range c.Types {
		if f.explicit[member] || member.Size() == 0 || c.Lists[0][i] == 0 {
			continue
		}
		lo, span := ddt.Struct(c.Lists[0][i:i+1], c.Lists[1][i:i+1], c.Types[i:i+1]).TrueExtent()
		if lo < lb || lo+span > lb+extent {
			f.warn("hidden-member", "member %d of a struct lies at bytes %d to %d, outside the struct's bounds %d to %d, "+
				"because another member has explicit bounds and only those count; wrap the struct in resized",
				i, lo, lo+span, lb, lb+extent)
		}
	}
}

func (f *finder) checkResized(t *ddt.Type, c ddt.Contents) {
	lb := c.Ints[0]
	if lo, _ := t.TrueExtent(); t.Size() > 0 && lb > 0 && lo < lb {
		f.warn("lb-moves-nothing", "resized sets lb to %d, but the data still starts at byte %d: "+
			"a bound moves no data; use a displacement, as in hindexed_block(1, [%d], ...)", lb, lo, lb)
	}
}

// checkBytes looks for a count of elements where a count of bytes belongs. Packed
// records are misaligned on purpose, so only a step inside an element is a sign.
func (f *finder) checkBytes(c ddt.Contents, distances []int) {
	element := c.Types[0]
	if len(element.Contents().Types) > 0 {
		return
	}
	for i, d := range distances {
		if c.Constructor == "strided" && c.Lists[0][i] < 2 {
			continue
		}
		if d != 0 && d > -element.Size() && d < element.Size() {
			f.warn("bytes-not-elements", "%s counts in bytes, and %d is less than one %v of %d bytes; %d elements would be %d",
				c.Constructor, d, element, element.Size(), d, d*element.Size())
		}
	}
}

func (f *finder) checkWhole(t *ddt.Type, count int) {
	if t.Size() == 0 {
		f.warn("empty", "the type holds no data: a count or a block length is zero")
		return
	}
	if lo, _ := Span(t, count); lo < 0 {
		f.warn("before-origin", "the layout reaches back to byte %d, before its origin; "+
			"give it room with --offset here, or with BindAt in Go", lo)
	}
	_, extent := t.Extent()
	_, trueExtent := t.TrueExtent()
	switch {
	case Overlap(t, 1) == Overlaps:
		f.warn("overlap", "the type names some bytes more than once: they are packed each time, "+
			"the last write wins in unpacking, and MPI forbids receiving into it")
	case Overlap(t, max(count, 2)) == Overlaps:
		f.warn("instances-overlap", "instances lie %d bytes apart but each spans %d, so %d of them name some bytes twice",
			extent, trueExtent, max(count, 2))
	}
}

// checkRepeated looks at where the second instance of a type without explicit
// bounds falls.
func (f *finder) checkRepeated(t *ddt.Type) {
	c := t.Contents()
	for c.Constructor == "named" || c.Constructor == "dup" {
		c = c.Types[0].Contents()
	}
	lb, extent := t.Extent()
	_, trueExtent := t.TrueExtent()
	switch {
	case (c.Constructor == "vector" || c.Constructor == "hvector") && c.Ints[0] > 1 && t.Size() < trueExtent:
		f.warn("vector-extent", "a vector's extent ends with its last block, so the next instance starts %d bytes on, "+
			"neither in the next column nor a stride later; set the distance with resized", extent)
	case c.Constructor == "struct" && lb > 0:
		f.warn("struct-lb", "the struct's first member is at byte %d, and its extent of %d leaves out the bytes before it; "+
			"for an array of records, use resized(0, size of a record, ...)", lb, extent)
	case extent > trueExtent:
		f.warn("padded-extent", "alignment pads the extent from %d to %d bytes; for packed records, use resized(%d, %d, ...)",
			trueExtent, extent, lb, trueExtent)
	}
}

// Span returns the lowest byte that count instances of t name, and the one just
// past the highest. The count must be one that t can be measured at.
func Span(t *ddt.Type, count int) (lo, hi int) {
	if count == 0 || t.Size() == 0 {
		return 0, 0
	}
	_, extent := t.Extent()
	lo, length := t.TrueExtent()
	last := (count - 1) * extent
	return lo + min(last, 0), lo + length + max(last, 0)
}

// A Verdict says whether a layout names a byte twice.
type Verdict string

// The verdicts.
const (
	Disjoint Verdict = "no"
	Overlaps Verdict = "yes"
	Unproved Verdict = "unknown"
)

// maxCompared bounds the segments that are searched for a shared byte.
const maxCompared = 1 << 16

// Overlap says whether count instances of t name a byte twice.
func Overlap(t *ddt.Type, count int) Verdict {
	if t.IsDisjoint(count) {
		return Disjoint
	}
	if _, err := t.NumSegments(count); err != nil {
		return Unproved
	}
	if lo, hi := Span(t, count); count*t.Size() > hi-lo || sharesEarly(t, count) {
		return Overlaps
	}
	return Unproved
}

func sharesEarly(t *ddt.Type, count int) bool {
	type segment struct{ lo, hi int }
	var first []segment
	for disp, length := range t.Segments(count, 0) {
		if first = append(first, segment{disp, disp + length}); len(first) == maxCompared {
			break
		}
	}
	slices.SortFunc(first, func(a, b segment) int { return cmp.Compare(a.lo, b.lo) })
	for i := 1; i < len(first); i++ {
		if first[i].lo < first[i-1].hi {
			return true
		}
	}
	return false
}
