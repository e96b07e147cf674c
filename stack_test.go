package ddt_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

// atDepth calls f below depth small frames.
func atDepth(depth int, f func() error) error {
	if depth == 0 {
		return f()
	}
	return atDepth(depth-1, f)
}

// TestStackMovesDuringACall starts at every depth of a new goroutine's stack, so
// that the stack grows, and moves the buffers, at each step on the way to a kernel.
func TestStackMovesDuringACall(t *testing.T) {
	const size = 4096
	source := typetest.NewSource(1).Bytes(size)
	atEveryLevel(t, func(t *testing.T) {
		for _, text := range []string{
			"vector(8, 1, 10, float64)", "vector(301, 1, 3, int16)", "strided([31, 33], [4, 124], float32)",
			"contiguous(40, resized(0, 56, struct([3, 1, 1], [0, 32, 48], [float64, int32, uint8])))",
		} {
			typ := check.Parse(t, text)
			want := typetest.MapOf(typ, 1).Places(ddt.BigEndian).Pack(source, 0)
			native := typetest.MapOf(typ, 1).Places(ddt.Native).Pack(source, 0)
			onStack := func() error {
				var memory, whole, part [size]byte
				copy(memory[:], source)
				v, err := ddt.Bind(memory[:], typ, 1)
				if err == nil {
					_, err = v.Pack(whole[:])
				}
				if err == nil {
					_, err = v.As(ddt.BigEndian).ReadAt(part[:len(want)-3], 3)
				}
				if err == nil && (!bytes.Equal(whole[:len(want)], native) || !bytes.Equal(part[:len(want)-3], want[3:])) {
					err = fmt.Errorf("wrong bytes of %s", text)
				}
				return err
			}
			for depth := range 600 {
				done := make(chan error)
				go func() { done <- atDepth(depth, onStack) }()
				check.OK(t, <-done)
			}
		}
	})
}
