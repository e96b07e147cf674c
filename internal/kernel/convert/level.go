package convert

import (
	"iter"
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

// A Factor is a scale or an offset: a List with a value for each number, in the format of the
// arithmetic, or else one Value for all. Assembly reads it.
type Factor struct {
	List  unsafe.Pointer
	Value float64
}

func (f Factor) after(bytes int) Factor {
	if f.List != nil {
		f.List = unsafe.Add(f.List, bytes)
	}
	return f
}

// Rules say what happens to the numbers of a run. The zero Rules only convert them.
type Rules struct {
	Scale, Offset Factor
	Scales        bool
	// Clamps says that a finite number may overflow, and must not become an infinity.
	Clamps bool
	// SettlesNaNs makes every NaN the same one. CPUs disagree on the NaN that zero times
	// infinity gives, so this is for runs in which a scale is zero.
	SettlesNaNs bool
}

// The kernels in plain Go take numbers that lie a step apart on each side.
type (
	// A Loop converts n numbers.
	Loop func(dst, src unsafe.Pointer, n, dstStep, srcStep int)
	// A ScaledLoop also scales them. The list of a Factor is dense.
	ScaledLoop func(dst, src unsafe.Pointer, n, dstStep, srcStep int, scale, offset Factor)
)

// These are indexed by target and source, and filled in with the portable level.
var (
	loops       [numKinds][numKinds]Loop
	scaledLoops [numKinds][numKinds]ScaledLoop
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

	// build is reached only through a Level, so that it is linked only with one.
	build func(l *Level, to, from elem.Elem) *Pair
	pairs [elem.NumTyped]atomic.Pointer[[elem.NumTyped]atomic.Pointer[Pair]]
}

// A Pair converts one real element to another, on the kernels of a level.
type Pair struct {
	// Loop and ScaledLoop convert numbers where they lie, if plain Go does that in one step. They
	// heed neither Clamps nor SettlesNaNs.
	Loop       Loop
	ScaledLoop ScaledLoop
	// IsCast says that those take only an instruction for a number, and so beat a pass through a buffer.
	IsCast bool
	// Arithmetic is the element in which numbers are scaled.
	Arithmetic elem.Elem

	level                    *Level
	to, from                 elem.Elem
	dstSize, srcSize, scaled int
	// lower takes the runs that are shorter than a block. It is nil for a pair that only
	// software converts.
	lower *Pair

	steps []kernel
	// With a scale, the route is load, scale and store. toArithmetic stands in for scale where
	// the results are only looked at.
	load, store         []kernel
	scale, toArithmetic scaleKernel

	// misfits are numbers of the source, and overflows are scaled numbers.
	misfits, overflows number.Set
	// saturates says that the route, without a scale, takes no finite number to an infinity.
	saturates bool
	// keepsSignalling says that a signalling NaN stays one, which the kernels cannot do.
	keepsSignalling bool
	notFinite       number.Set // in the target
}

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

// chunks yields the starts and lengths of pieces that cover n numbers in whole blocks. The
// last may reach back over numbers that are done.
func (l *Level) chunks(n, longest int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; at < n; {
			at = min(at, n-l.block)
			count := min(longest, n-at) & -l.block
			if !yield(at, count) {
				return
			}
			at += count
		}
	}
}

const (
	// longChunk keeps a call into assembly, which Go cannot preempt, to 192 KiB.
	longChunk = 12 << 10
	// bufferSize lets two buffers and two lists of factors fit the first cache level.
	bufferSize = 4 << 10
)

type float interface{ float32 | float64 }

func scaled[F float](x, scale, offset F) F {
	return F(x*scale) + offset //nolint:unconvert // It keeps the compiler from fusing the two steps.
}
