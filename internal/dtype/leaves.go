package dtype

import (
	"slices"

	"github.com/ddt/ddt"
)

// A Leaf is a field that is not a record, at any depth of one. A dtype that is not
// a record is its own only Leaf.
type Leaf struct {
	Name  string // such as "pos.x"
	DType *DType
	Shape []int // the axes of all subarrays on the way to it

	path     []Field
	itemSize int
}

// Leaves lists the leaves of d in the order of their fields.
func (d *DType) Leaves() []Leaf { return d.appendLeaves(nil, Leaf{itemSize: d.size}) }

func (d *DType) appendLeaves(leaves []Leaf, outer Leaf) []Leaf {
	if d.kind != Record {
		outer.DType = d
		return append(leaves, outer)
	}
	for _, f := range d.fields {
		inner := Leaf{Name: f.Name, Shape: slices.Concat(outer.Shape, f.Shape), path: append(slices.Clip(outer.path), f), itemSize: outer.itemSize}
		if outer.path != nil {
			inner.Name = outer.Name + "." + f.Name
		}
		leaves = f.DType.appendLeaves(leaves, inner)
	}
	return leaves
}

// Count returns how many values of l an item holds.
func (l Leaf) Count() int { return Field{Shape: l.Shape}.Count() }

// Place lays t over each value of l in an item. The extent is that of the item.
func (l Leaf) Place(t *ddt.Type) *ddt.Type {
	for _, f := range slices.Backward(l.path) {
		t = ddt.HIndexedBlock(1, []int{f.Offset}, ddt.HVector(f.Count(), 1, f.DType.size, t))
	}
	return ddt.Resized(0, l.itemSize, t)
}

// SameValues reports whether a and b differ at most in byte order, padding and titles.
func SameValues(a, b *DType) bool {
	return a.kind == b.kind && a.code == b.code && slices.EqualFunc(a.fields, b.fields, func(f, g Field) bool {
		return f.Name == g.Name && slices.Equal(f.Shape, g.Shape) && SameValues(f.DType, g.DType)
	})
}
