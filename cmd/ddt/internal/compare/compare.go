// Package compare finds where two models differ, in bounded memory.
package compare

import (
	"context"
	"maps"
	"slices"

	"github.com/ddt/ddt/cmd/ddt/internal/checkpoint"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
)

// A Report lists what differs between the models A and B.
type Report struct {
	OnlyA, OnlyB []string
	Arrays       []Change
	Metadata     []MetadataChange
	Compared     int // arrays that both have
}

// A Change is an array that differs in its dtype, its shape or its values.
type Change struct {
	Name string
	A, B array.Array
	// Values is nil if the shapes or the dtypes allow no comparison.
	Values *Difference
}

// ShapeDiffers reports whether the two sides have other shapes.
func (c Change) ShapeDiffers() bool { return !slices.Equal(c.A.Shape(), c.B.Shape()) }

// DTypeDiffers does not count byte order and padding.
func (c Change) DTypeDiffers() bool { return !dtype.SameValues(c.A.DType(), c.B.DType()) }

// ValuesDiffer is also true if they cannot be compared.
func (c Change) ValuesDiffer() bool { return c.Values == nil || c.Values.Count > 0 }

// A MetadataChange has nil for a side that lacks the key.
type MetadataChange struct {
	Key string  `json:"key"`
	A   *string `json:"a"`
	B   *string `json:"b"`
}

// Models compares the arrays that have one name. It reports progress in bytes of a.
func Models(ctx context.Context, a, b checkpoint.Model, within Tolerance, progress func(n int)) (Report, error) {
	r, others := Report{Metadata: metadataChanges(a.Metadata, b.Metadata)}, b.Arrays()
	for _, t := range a.Tensors {
		other, ok := others[t.Name]
		if !ok {
			r.OnlyA = append(r.OnlyA, t.Name)
			continue
		}
		delete(others, t.Name)
		c := Change{Name: t.Name, A: t.Array, B: other}
		if err := c.compare(ctx, within, progress); err != nil {
			return r, err
		}
		r.Compared++
		if c.DTypeDiffers() || c.ValuesDiffer() {
			r.Arrays = append(r.Arrays, c)
		}
	}
	r.OnlyB = slices.DeleteFunc(b.Names(), func(name string) bool {
		_, left := others[name]
		return !left
	})
	return r, nil
}

func (c *Change) compare(ctx context.Context, within Tolerance, progress func(n int)) error {
	var d Difference
	var err error
	switch {
	case c.A.Err() != nil:
		return c.A.Err()
	case c.B.Err() != nil:
		return c.B.Err()
	case c.ShapeDiffers():
		return nil
	case isNumber(c.A.DType()) && isNumber(c.B.DType()):
		d, err = Values(ctx, c.A, c.B, within, progress)
	case c.DTypeDiffers():
		return nil
	default:
		d, err = Bits(ctx, c.A, c.B, progress)
	}
	c.Values = &d
	return err
}

func metadataChanges(a, b map[string]string) (changes []MetadataChange) {
	lookup := func(m map[string]string, key string) *string {
		if value, ok := m[key]; ok {
			return &value
		}
		return nil
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if c := (MetadataChange{key, lookup(a, key), lookup(b, key)}); c.A == nil || c.B == nil || *c.A != *c.B {
			changes = append(changes, c)
		}
	}
	return changes
}
