package compare

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/tile"
)

// chunkSize keeps the two sides in the second cache level.
const chunkSize = 256 << 10

// A pair is the same items of two arrays, and room to work on them.
type pair struct {
	first int // the position of the first item
	a, b  []byte
	x, y  numbers
}

var pairs = sync.Pool{New: func() any { return new(pair) }}

// eachPair reads two arrays of one shape, and calls use on several goroutines. It reports
// progress in bytes of a.
func eachPair(ctx context.Context, a, b array.Array, progress func(n int), use func(*pair) error) error {
	if a.Size() == 0 {
		return nil
	}
	opts, err := array.Settled(ctx, file.Options{})
	// The chunks are read in no order, so a pipe is kept first.
	if err = cmp.Or(err, a.Keep(ctx), b.Keep(ctx)); err != nil {
		return err
	}
	shape, sizeA, sizeB := a.Shape(), a.DType().Size(), b.DType().Size()
	count, step := tile.Count(shape), max(chunkSize/max(sizeA, sizeB), 1)
	return tile.Each(opts.Parallel, (count-1)/step+1, func(i int) error {
		p := pairs.Get().(*pair)
		defer pairs.Put(p)
		n := min(step, count-i*step)
		p.first, p.a, p.b = i*step, sized(p.a, n*sizeA), sized(p.b, n*sizeB)
		if err := cmp.Or(a.ReadAt(ctx, p.a, p.first*sizeA), b.ReadAt(ctx, p.b, p.first*sizeB)); err != nil {
			return err
		}
		progress(len(p.a))
		return use(p)
	})
}

func sized[E any](buffer []E, n int) []E { return slices.Grow(buffer[:0], n)[:n] }
