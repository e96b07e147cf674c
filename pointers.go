package ddt

import (
	"math"
	"reflect"
	"sort"

	"github.com/ddt/ddt/internal/plan"
)

// An admission is what Bind needs to lay one Type over slices of one Go type.
// A Type keeps a list of them.
type admission struct {
	// witness is a nil *witness[E]: asserting it is the cheapest test of E.
	witness  interface{ goType() reflect.Type }
	form     *form
	elemSize int
	// One instance fits at the origins from leastOrigin up to the slice's length
	// less reach. There are none where that is not all there is to check.
	leastOrigin, reach, disp, size int
	// pointers lists the bytes of an E that hold pointers, and touched the bytes
	// that an instance names, modulo the size of E. touched is nil if unknown.
	pointers, touched []plan.Interval
	next              *admission
}

type witness[E any] struct{}

func (*witness[E]) goType() reflect.Type { return reflect.TypeFor[E]() }

func admit[E any](t *Type) *admission {
	elem := reflect.TypeFor[E]()
	a := &admission{witness: (*witness[E])(nil), form: t.form(Native), elemSize: int(elem.Size())}
	a.pointers = appendPointers(nil, elem, 0)
	a.leastOrigin, a.reach = math.MaxInt, math.MaxInt
	if m := &t.m; a.pointers == nil && m.size > 0 && m.trueUB >= 0 && m.trueLB > math.MinInt {
		a.leastOrigin, a.reach, a.disp, a.size = -m.trueLB, m.trueUB, a.form.disp, m.size
	}
	if root := a.form.one; root != nil && a.pointers != nil {
		if touched, ok := root.Residues(a.elemSize); ok {
			a.touched = touched
		}
	}
	for {
		if a.next = t.admitted.Load(); t.admitted.CompareAndSwap(a.next, a) {
			return a
		}
	}
}

// appendPointers counts all of a string, slice or interface as pointers, since a
// changed length is as unsafe as a changed address.
func appendPointers(list []plan.Interval, t reflect.Type, at int) []plan.Interval {
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			list = appendPointers(list, t.Field(i).Type, at+int(t.Field(i).Offset))
		}
	case reflect.Array:
		inner, step := appendPointers(nil, t.Elem(), 0), int(t.Elem().Size())
		for i := 0; i < t.Len() && inner != nil; i++ {
			for _, iv := range inner {
				list = appendInterval(list, at+i*step+iv.Lo, at+i*step+iv.Hi)
			}
		}
	default:
		if scalarOf(t) == nil {
			list = appendInterval(list, at, at+int(t.Size()))
		}
	}
	return list
}

func appendInterval(list []plan.Interval, lo, hi int) []plan.Interval {
	if last := len(list) - 1; last >= 0 && list[last].Hi == lo {
		list[last].Hi = hi
		return list
	}
	return append(list, plan.Interval{Lo: lo, Hi: hi})
}

// maxPointerSteps bounds the work of one Bind.
const maxPointerSteps = 1 << 24

// avoidsPointers checks count instances whose first byte is at the given offset
// into the slice. Their places within an E repeat, mostly from the second on.
func (a *admission) avoidsPointers(first, count int) error {
	start, step := first%a.elemSize, plan.Mod(a.form.extent, a.elemSize)
	steps := 0
	for i, at := 0, start; i < count; i++ {
		if steps += len(a.touched); a.touched == nil || steps > maxPointerSteps {
			return errorf(ErrPointer, "%s is too scattered to prove that it avoids the pointers in %v", a.form.typ.label(), a.witness.goType())
		}
		for _, iv := range a.touched {
			head, tail := iv.Rotate(at, a.elemSize)
			if hit := max(a.pointerIn(head), a.pointerIn(tail)); hit >= 0 {
				return errorf(ErrPointer, "%s covers byte %d of %v, which belongs to a pointer", a.form.typ.label(), hit, a.witness.goType())
			}
		}
		if at = plan.Mod(at-(a.elemSize-step), a.elemSize); at == start {
			break
		}
	}
	return nil
}

// pointerIn returns a byte of iv that holds a pointer, or -1.
func (a *admission) pointerIn(iv plan.Interval) int {
	i := sort.Search(len(a.pointers), func(i int) bool { return a.pointers[i].Hi > iv.Lo })
	if i == len(a.pointers) || a.pointers[i].Lo >= iv.Hi {
		return -1
	}
	return max(iv.Lo, a.pointers[i].Lo)
}
