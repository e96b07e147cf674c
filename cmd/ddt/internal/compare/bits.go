package compare

import (
	"bytes"
	"context"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/elem"
)

// Bits compares arrays of one shape bit for bit, but for byte order and padding. Their dtypes
// must have the same values. Of a dtype smaller than a byte, it counts bytes.
func Bits(ctx context.Context, a, b array.Array, progress func(n int)) (Difference, error) {
	if a.DType().String() != b.DType().String() {
		b = b.As(a.DType(), ddt.Conversion{})
	}
	if a.DType().IsPacked() {
		a, b = a.View(dtype.Of(elem.Uint8)), b.View(dtype.Of(elem.Uint8))
	}
	t, size, mask := tally{shape: a.Shape()}, a.DType().Size(), valueMask(a.DType())
	err := eachPair(ctx, a, b, progress, func(p *pair) error {
		if bytes.Equal(p.a, p.b) {
			return nil
		}
		var found finding
		for at := 0; at < len(p.a); at += size {
			if differ(p.a[at:][:size], p.b[at:][:size], mask) {
				found.add(p.first+at/size, 0)
			}
		}
		t.merge(found)
		return nil
	})
	d := t.difference()
	d.MaxError = nil
	return d, err
}

// valueMask has ones where an item has no padding.
func valueMask(d *dtype.DType) []byte {
	mask := make([]byte, d.Size())
	for _, leaf := range d.Leaves() {
		for at, n := range leaf.Place(ddt.Contiguous(leaf.DType.Size(), ddt.Byte)).Segments(1, 0) {
			copy(mask[at:], bytes.Repeat([]byte{0xff}, n))
		}
	}
	return mask
}

func differ(a, b, mask []byte) bool {
	for i, m := range mask {
		if (a[i]^b[i])&m != 0 {
			return true
		}
	}
	return false
}
