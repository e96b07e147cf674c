//go:build !race

package ddt_test

import (
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
)

// Under the race detector, pools drop what they are given.
func TestSmallConversionsAllocateNothing(t *testing.T) {
	everyOther, record := ddt.Vector(96, 1, 2, ddt.Int24), ddt.Record(ddt.Int16, ddt.Float64)
	for _, layout := range []*ddt.Type{ddt.Contiguous(96, ddt.Int16), everyOther, ddt.Contiguous(48, record)} {
		check.SettlesWithoutAllocating(t, func() {
			var wire [768]byte
			var values [96]float32
			a, _ := ddt.Bind(wire[:], layout, 1)
			b, _ := ddt.Bind(values[:], ddt.Float32, len(values))
			_, err := ddt.ConvertWith(b, a.As(ddt.BigEndian), ddt.Conversion{Scale: []float64{1, 2, 3}})
			check.OK(t, err)
			check.OK(t, check.ErrOf(ddt.Convert(a, b)))
		})
	}
}
