package kernel

import (
	"testing"

	"github.com/ddt/ddt/internal/plan"
)

// An item that names its few bytes many times is long in the stream, however
// little memory it touches.
func TestGrainBoundsTheStreamOfOneCall(t *testing.T) {
	var b plan.Builder
	n := b.Loop(1<<20, 1, b.Loop(200, 0, b.Block(plan.Byte, 1))).Root
	if moved := grain(n) * n.Child.Size; moved == 0 || moved > maxTouched {
		t.Errorf("one call moves %d bytes, want some and at most %d", moved, maxTouched)
	}
}
