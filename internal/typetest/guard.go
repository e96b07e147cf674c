package typetest

import (
	"os"
	"testing"
)

// A Guarded is memory between two pages that fault when touched, on the systems
// that allow it.
type Guarded struct{ memory []byte }

// NewGuarded returns room for size bytes, until the test ends.
func NewGuarded(tb testing.TB, size int) Guarded {
	tb.Helper()
	return Guarded{guardedPages(tb, roundUp(size, os.Getpagesize()))}
}

// First returns n bytes that begin just after a guard page.
func (g Guarded) First(n int) []byte { return g.memory[:n:n] }

// Last returns n bytes that end just before a guard page.
func (g Guarded) Last(n int) []byte { return g.memory[len(g.memory)-n:] }

// Any returns n bytes of noise, at either end or at an odd place between them.
func (g Guarded) Any(s *Source, n int) []byte {
	start := Pick(s, 0, len(g.memory)-n, len(g.memory)-n, min(s.Between(1, 63), len(g.memory)-n))
	p := g.memory[start : start+n : start+n]
	s.Fill(p)
	return p
}
