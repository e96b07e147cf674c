package convert

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/number"
)

// Kernels read and write the elements that [elem.Elem.Number] gives, and these two. They are
// Float32 and Float64 rounded to odd: a result that is not exact has its last bit set. Rounding
// that to a much shorter format gives what rounding once would.
const (
	oddF32 elem.Elem = elem.NumTyped + iota
	oddF64

	numKinds = elem.NumTyped + 2
)

// The kernels take n > 0 numbers, a multiple of their level's block.
type (
	// A kernel rounds to the nearest, to even on a tie. It saturates, but that a float with an
	// infinity may overflow to it. A NaN gives the integer 0, or a quiet NaN.
	kernel func(dst, src unsafe.Pointer, n int)
	// A scaleKernel stores dst[i] = src[i]*scale[i] + offset[i], rounding at each step.
	scaleKernel func(dst, src unsafe.Pointer, n int, scale, offset Factor)
	// A scanKernel reports whether any number's bits are in the set.
	scanKernel func(src unsafe.Pointer, n int, set *number.Set) bool
)

// A Level is the kernels for one kind of CPU.
type Level struct {
	name  string
	block int
	// lower takes the runs that are shorter than a block.
	lower *Level
	// These are indexed by target and source. They have at least the pairs that route needs, and
	// scaled has the formats of the arithmetic.
	direct [numKinds][numKinds]kernel
	scaled [numKinds][numKinds]scaleKernel
	scan   [9]scanKernel // by size
	// extremes stores a vector of the greatest and one of the least 32-bit words of some
	// float64s, without their top bits.
	swapTriples, extremes kernel
	// The portable level has these.
	loops       *[numKinds][numKinds]Loop
	scaledLoops *[numKinds][numKinds]ScaledLoop

	pairs [elem.NumTyped]atomic.Pointer[[elem.NumTyped]atomic.Pointer[Pair]]
}

var (
	portable *Level
	setUp    sync.Once
)

// LevelNamed returns the kernels of an instruction set, or those in plain Go if it has none.
func LevelNamed(name string) *Level {
	setUp.Do(func() {
		portable = newPortable()
		lower := portable
		for _, l := range vectorLevels {
			l.lower, lower = lower, l
		}
	})
	for _, l := range vectorLevels {
		if l.name == name {
			return l
		}
	}
	return portable
}

// route chains kernels so that only the last one loses anything that shows.
func (l *Level) route(to, from elem.Elem) []kernel {
	via := func(written, read elem.Elem) []kernel {
		return slices.Concat(l.route(written, from), l.route(to, read))
	}
	switch direct := l.direct[to][from]; {
	case to == from:
		return nil
	case direct != nil:
		return []kernel{direct}
	case isShortFloat(from), isShortFloat(to) && elem.Arithmetic(to, from) == elem.Float32:
		return via(elem.Float32, elem.Float32)
	case isShortFloat(to):
		return via(oddF32, elem.Float32)
	case isShortInteger(from), isShortInteger(to):
		return via(elem.Int32, elem.Int32)
	case from == elem.Int64, from == elem.Uint64:
		return via(oddF64, elem.Float64)
	default:
		return via(elem.Float64, elem.Float64)
	}
}

func isShortFloat(e elem.Elem) bool   { return elem.Floats.Has(e) && e.Size() < 4 }
func isShortInteger(e elem.Elem) bool { return elem.Integers.Has(e) && e.Size() < 4 }

// SwapTriples reverses the bytes of n 24-bit integers, in place.
func (l *Level) SwapTriples(p unsafe.Pointer, n int) {
	whole := n & -l.block
	if whole > 0 {
		l.swapTriples(p, p, whole)
	}
	if whole < n {
		l.lower.SwapTriples(unsafe.Add(p, 3*whole), n-whole)
	}
}
