// Package check holds the assertions and the seeded trials that the tests share.
package check

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
)

// OK fails the test on an error.
func OK(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must takes a call's results, and gives the value unless there is an error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		OK(tb, err)
		return value
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// Bytes is Equal for slices, and shows where they first differ.
func Bytes(tb testing.TB, what string, got, want []byte) {
	tb.Helper()
	Equal(tb, what+": length", len(got), len(want))
	if bytes.Equal(got, want) {
		return
	}
	for i := range got {
		if got[i] != want[i] {
			end := min(i+16, len(got))
			tb.Fatalf("%s: from byte %d of %d, got % x, want % x", what, i, len(got), got[i:end], want[i:end])
		}
	}
}

// Error checks the sentinel, and that the message holds each fragment.
func Error(tb testing.TB, err, sentinel error, fragments ...string) {
	tb.Helper()
	if !errors.Is(err, sentinel) {
		tb.Fatalf("got the error %v, want %v", err, sentinel)
	}
	for _, fragment := range fragments {
		if !strings.Contains(err.Error(), fragment) {
			tb.Fatalf("the error %q lacks %q", err, fragment)
		}
	}
}

// ErrOf drops a call's value.
func ErrOf[T any](_ T, err error) error { return err }

// Parse reads a Type that must be valid.
func Parse(tb testing.TB, text string) *ddt.Type {
	tb.Helper()
	return Must(ddt.Parse(text))(tb)
}

// Sealed appends the checksum to the body of a description.
func Sealed(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

// BytesAllocated returns what f takes from the heap.
func BytesAllocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// AllocatesUnder fails the test if work takes more than limit bytes from the heap.
func AllocatesUnder(tb testing.TB, limit int, work func()) {
	tb.Helper()
	if got := BytesAllocated(work); got > limit {
		tb.Fatalf("allocated %d bytes, want under %d", got, limit)
	}
}

// SettlesWithoutAllocating fails the test unless f soon runs with no allocation. A move
// allocates in the one call in which it moves on to better kernels.
func SettlesWithoutAllocating(tb testing.TB, f func()) {
	tb.Helper()
	allocations := testing.AllocsPerRun(1, f)
	for tries := 0; tries < 20 && allocations > 0; tries++ {
		allocations = testing.AllocsPerRun(1, f)
	}
	Equal(tb, "allocations", allocations, 0)
}
