package convert

import (
	"iter"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/number"
)

// The kernels take n > 0 numbers, a multiple of their level's block.
type (
	// A kernel rounds to the nearest, to even on a tie, and saturates. A NaN gives the
	// integer 0, or a quiet NaN with the sign and the leading bits of its payload.
	kernel func(dst, src unsafe.Pointer, n int)
	// A scaleKernel stores dst[i] = src[i]*scale[i] + offset[i], rounding at each step.
	// dst may be src if both are of one kind.
	scaleKernel func(dst, src unsafe.Pointer, n int, scale, offset unsafe.Pointer)
	// A scanKernel reports whether any number's bits are in the set.
	scanKernel func(src unsafe.Pointer, n int, set *number.Set) bool
)

// A level is the kernels for one kind of CPU.
type level struct {
	name  string
	block int
	// direct is indexed by target and source. It has at least the pairs that steps needs.
	direct [numKinds][numKinds]kernel
	// scale is indexed by arithmetic, from f32 on, and by source. It has at least the
	// arithmetic's own format.
	scale       [2][numKinds]scaleKernel
	scan        [9]scanKernel // by size
	swapTriples kernel

	routes [numKinds][numKinds]atomic.Pointer[route]
}

// levelNamed takes the name of a level of package kernel.
func levelNamed(name string) *level {
	for _, l := range vectorLevels {
		if l.name == name {
			return l
		}
	}
	return portable()
}

// chunks yields the starts and ends of pieces that cover n numbers in whole blocks. The
// last may reach back over numbers that are done.
func (l *level) chunks(n, longest int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; at < n; {
			at = min(at, n-l.block)
			end := at + min(longest, n-at)&-l.block
			if !yield(at, end) {
				return
			}
			at = end
		}
	}
}

// A route is the way from one kind to another.
type route struct {
	steps []kernel
	chunk int // the most numbers to take along it at once
	// misfits are out of the target's range, and overflows are those and the infinities.
	misfits, overflows number.Set
	// keepsSignalling says that a signalling NaN stays one, which the kernels cannot do.
	keepsSignalling bool
	signalling      number.Set
}

func (l *level) route(to, from kind) *route {
	if r := l.routes[to][from].Load(); r != nil {
		return r
	}
	r := &route{steps: l.steps(to, from), chunk: longChunk}
	switch {
	case len(r.steps) <= 1:
	case to.fitsFloat32() && from.fitsFloat32():
		r.chunk = bufferSize / 4
	default:
		r.chunk = bufferSize / 8
	}
	r.misfits, r.overflows = formats[to].Misfits(formats[from])
	if r.keepsSignalling = to.isHalf() && (from.isHalf() || from == f64) || to == f64 && from.isHalf(); r.keepsSignalling {
		r.signalling = formats[from].SignallingNaNs()
	}
	l.routes[to][from].Store(r)
	return r
}

// steps chains kernels so that only the last one loses anything that shows.
func (l *level) steps(to, from kind) []kernel {
	via := func(written, read kind) []kernel { return slices.Concat(l.steps(written, from), l.steps(to, read)) }
	switch direct := l.direct[to][from]; {
	case to == from:
		return nil
	case direct != nil:
		return []kernel{direct}
	case from.isHalf(), to.isHalf() && from.fitsFloat32():
		return via(f32, f32)
	case to.isHalf():
		return via(oddF32, f32)
	case from.isShortInt(), to.isShortInt():
		return via(i32, i32)
	case from == i64, from == u64:
		return via(oddF64, f64)
	default:
		return via(f64, f64)
	}
}
