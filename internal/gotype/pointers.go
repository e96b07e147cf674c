package gotype

import (
	"reflect"
	"sort"
	"sync"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/plan/prove"
)

var pointerLists sync.Map // of reflect.Type to []prove.Interval

// Pointers lists the bytes of a Go type that hold pointers, in order.
func Pointers(t reflect.Type) []prove.Interval {
	if t.Kind() <= reflect.Complex128 {
		return nil
	}
	list, ok := pointerLists.Load(t)
	if !ok {
		list, _ = pointerLists.LoadOrStore(t, appendPointers(nil, TreeOf(t), 0))
	}
	return list.([]prove.Interval)
}

// appendPointers counts all of a string, slice or interface as pointers, since a
// changed length is as unsafe as a changed address.
func appendPointers(list []prove.Interval, t *Tree, at int) []prove.Interval {
	if t.Kind == Pointer && t.Count > 0 {
		return appendInterval(list, at, at+t.Count*t.ItemSize())
	}
	var inItem []prove.Interval
	for _, f := range t.Fields {
		inItem = appendPointers(inItem, f.Tree, f.Offset)
	}
	for i := 0; i < t.Count && inItem != nil; i++ {
		for _, iv := range inItem {
			list = appendInterval(list, at+i*t.ItemSize()+iv.Lo, at+i*t.ItemSize()+iv.Hi)
		}
	}
	return list
}

func appendInterval(list []prove.Interval, lo, hi int) []prove.Interval {
	if last := len(list) - 1; last >= 0 && list[last].Hi == lo {
		list[last].Hi = hi
		return list
	}
	return append(list, prove.Interval{Lo: lo, Hi: hi})
}

// A Guard keeps one layout off the pointers in slices of one Go type.
type Guard struct {
	typ      *layout.Type
	elem     reflect.Type
	pointers []prove.Interval
	// touched lists the bytes that an instance names, modulo the size of elem.
	// It is nil if they are too scattered to list.
	touched []prove.Interval
}

// NewGuard returns nil if elem holds no pointer. root is the plan of one instance of t.
func NewGuard(elem reflect.Type, t *layout.Type, root *plan.Node) *Guard {
	pointers := Pointers(elem)
	if pointers == nil || root == nil {
		return nil
	}
	g := &Guard{typ: t, elem: elem, pointers: pointers}
	if touched, ok := prove.Residues(root, int(elem.Size())); ok {
		g.touched = touched
	}
	return g
}

// maxPointerSteps bounds the work of one Check.
const maxPointerSteps = 1 << 24

// Check takes count instances whose first stream byte is at the given offset into
// the slice. Their places within an element repeat, mostly from the second on.
func (g *Guard) Check(first, count int) error {
	size := int(g.elem.Size())
	_, extent := g.typ.Extent()
	start, step := first%size, arith.Mod(extent, size)
	steps := 0
	for i, at := 0, start; i < count; i++ {
		if steps += len(g.touched); g.touched == nil || steps > maxPointerSteps {
			return errs.Errorf(errs.ErrPointer, "%s is too scattered to prove that it avoids the pointers in %v", g.typ.Label(), g.elem)
		}
		for _, iv := range g.touched {
			head, tail := iv.Rotate(at, size)
			if hit := max(g.pointerIn(head), g.pointerIn(tail)); hit >= 0 {
				return errs.Errorf(errs.ErrPointer, "%s covers byte %d of %v, which belongs to a pointer", g.typ.Label(), hit, g.elem)
			}
		}
		if at = arith.Mod(at-(size-step), size); at == start {
			break
		}
	}
	return nil
}

// pointerIn returns a byte of iv that holds a pointer, or -1.
func (g *Guard) pointerIn(iv prove.Interval) int {
	i := sort.Search(len(g.pointers), func(i int) bool { return g.pointers[i].Hi > iv.Lo })
	if i == len(g.pointers) || g.pointers[i].Lo >= iv.Hi {
		return -1
	}
	return max(iv.Lo, g.pointers[i].Lo)
}
