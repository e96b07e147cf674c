package quant

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/tile"
	"github.com/ddt/ddt/nd"
)

// A result is a type that values are computed straight into.
type result interface {
	nd.BFloat16 | nd.Float16 | float32 | float64
}

// A fill computes the window of a weight's values that begins at starts.
type fill[D result] = func(ctx context.Context, dst nd.Array[D], starts []int) error

// errUnusual is how a fast fill declines a window, such as one with a value out of range.
var errUnusual = errors.New("the window has unusual values")

// A decoder computes the values of a valid Weight.
type decoder struct {
	Weight
	shape []int // of the values
}

func newDecoder(w Weight) decoder {
	if w.scheme.encoding == mxfp4 {
		return decoder{w, mxfp4Shape(w.Codes.Shape())}
	}
	return decoder{w, w.Codes.Shape()}
}

func (d decoder) values(to *dtype.DType, saturate bool) array.Array {
	// A float64 holds each value exactly. Converting those serves any dtype and any scale, and
	// names a value that is out of range, but takes several passes.
	var exact fill[float64]
	if d.scheme.encoding == mxfp4 {
		exact = fillMXFP4(d, mxfp4Exact())
	} else {
		exact = d.exactScaled()
	}
	rules := ddt.Conversion{Saturate: saturate}
	general := d.named(array.Func(d.shape, exact)).As(to, rules)
	switch to.Element() {
	case ddt.BFloat16:
		return fused(d, general, mxfp4BFloat16).As(to, rules) // which may swap bytes
	case ddt.Float16:
		return fused(d, general, mxfp4Float16).As(to, rules)
	case ddt.Float32:
		return fused(d, general, mxfp4Float32).As(to, rules)
	}
	return general
}

func (d decoder) named(a array.Array) array.Array {
	return a.Named("dequantised " + d.Codes.Array.Name())
}

// fused computes values in one pass, and takes from general the windows that are unusual.
func fused[D result](d decoder, general array.Array, table func() *mxfp4Table[D]) array.Array {
	var fast fill[D]
	if d.scheme.encoding == mxfp4 {
		fast = fillMXFP4(d, table())
	} else {
		fast = fillScaled[D](d)
	}
	slow := array.BoxesOf[D](general)
	return d.named(array.Func(d.shape, func(ctx context.Context, dst nd.Array[D], starts []int) error {
		err := fast(ctx, dst, starts)
		if errors.Is(err, errUnusual) {
			return slow.Read(ctx, dst.Data(), starts, dst.Shape())
		}
		return err
	}))
}

// product is code × scale in float32. Where that overflows it is the true product, so that a
// finite value is reported or clamped and never turns into an infinity.
func product(code, scale float32) float64 {
	if rounded := float64(float32(code * scale)); !math.IsInf(rounded, 0) {
		return rounded
	}
	return float64(code) * float64(scale)
}

// A pool keeps buffers from one window to the next.
type pool[E any] struct{ sync.Pool }

// read returns a window of a in a buffer, which the caller is to Put back.
func (p *pool[E]) read(ctx context.Context, a array.Boxes[E], starts, sizes []int) (*[]E, error) {
	n := tile.Count(sizes)
	buffer, _ := p.Get().(*[]E)
	if buffer == nil || cap(*buffer) < n {
		buffer = new(make([]E, n))
	}
	*buffer = (*buffer)[:n]
	return buffer, a.Read(ctx, *buffer, starts, sizes)
}
