package array

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/mapped"
)

const (
	// cachedTile is a size that hides the cost of a call, and that stays in the
	// second cache level between being read, converted and written.
	cachedTile = 512 << 10
	// longRun is a length from which longer reads and writes gain little.
	longRun = 128 << 10
	// tileBudget bounds the tiles of all workers together. A worker has up to four
	// buffers of its tile's size.
	tileBudget = 16 << 20
)

// A box is a block of an array.
type box struct{ starts, sizes []int }

func wholeBox(shape []int) box { return box{make([]int, len(shape)), shape} }

// A tiled source gives any box of its items, to several goroutines at once.
type tiled interface {
	Source
	storage() storage
	// read fills dst with the items of b in row-major order.
	read(ctx context.Context, dst []byte, b box, scratch *scratch) error
}

// A scratch holds the buffers that one worker reuses.
type scratch struct {
	tile, part, stored []byte
	// mapping is of the file that the worker has last converted from.
	mapping mapped.Mapping
	mapped  *input.File
}

// A storage says how items lie in a file, or in each of several.
type storage struct {
	order    []int // the axes, outermost first
	shape    []int
	itemSize int
}

// run returns how many items of a tile lie together, and the axis along which that
// number can grow, or -1.
func (s storage) run(tile []int) (items, axis int) {
	items = 1
	for _, axis := range slices.Backward(s.order) {
		if tile[axis] < s.shape[axis] {
			return items * tile[axis], axis
		}
		items *= s.shape[axis]
	}
	return items, -1
}

// tileShape grows a tile until its runs are long in the source and in the
// destination, or until it has maxSize bytes. Where the two have one order it stays
// in the cache. If inOrder is set, a tile is one run of the destination.
func tileShape(dst, src storage, maxSize int, inOrder bool) []int {
	tile := slices.Repeat([]int{1}, len(dst.shape))
	for {
		dstRun, axis := dst.run(tile)
		srcRun, srcAxis := src.run(tile)
		shortest := dstRun
		if srcAxis >= 0 && srcRun < dstRun {
			if shortest = srcRun; !inOrder {
				axis = srcAxis
			}
		}
		if axis < 0 {
			return tile
		}
		limit := maxSize
		if shortest*src.itemSize >= longRun {
			limit = min(limit, cachedTile)
		}
		room := limit / (count(tile) / tile[axis] * src.itemSize)
		grown := min(2*tile[axis], dst.shape[axis], room)
		if grown <= tile[axis] {
			return tile
		}
		tile[axis] = grown
	}
}

// storeTiles writes src to a place of the same shape.
func storeTiles(ctx context.Context, w io.WriterAt, to place, src tiled, opts file.Options) error {
	// Where a list names an item twice, the later value must win.
	if !to.layout().Type.IsDisjoint(1) {
		opts.Parallel = 1
	}
	return eachTile(ctx, src, to.items.StorageOrder(), false, opts, func(ctx context.Context, items []byte, b box) error {
		return to.box(b).write(ctx, w, items)
	})
}

// eachTile reads src in tiles that suit a destination with its axes in an order, and
// gives each to use. If several fail, the error is that of the earliest.
func eachTile(ctx context.Context, src tiled, order []int, inOrder bool, opts file.Options, use func(context.Context, []byte, box) error) error {
	if Size(src) == 0 {
		return nil
	}
	workers := max(opts.Parallel, 1)
	if inOrder {
		workers = 1
	}
	dst := storage{order: order, shape: src.Shape()}
	q := queue{dst: dst, tile: tileShape(dst, src.storage(), tileBudget/workers, inOrder), corner: make([]int, len(order)), progress: opts.Progress}
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			var s scratch
			defer s.mapping.Unmap()
			for b, number, ok := q.next(); ok; b, number, ok = q.next() {
				s.tile = sized(s.tile, count(b.sizes)*src.DType().Size())
				err := ctx.Err()
				if err == nil {
					err = src.read(ctx, s.tile, b, &s)
				}
				if err == nil {
					err = use(ctx, s.tile, b)
				}
				q.finish(number, len(s.tile), err)
			}
		})
	}
	group.Wait()
	return q.err
}

// A queue hands out tiles in the destination's order, until one fails.
type queue struct {
	dst      storage
	tile     []int
	progress func(n int)

	mu             sync.Mutex
	corner         []int // of the next tile; nil after the last
	number, failed int
	err            error
}

func (q *queue) next() (b box, number int, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.corner == nil || q.err != nil {
		return box{}, 0, false
	}
	b = box{slices.Clone(q.corner), make([]int, len(q.tile))}
	for i, size := range q.tile {
		b.sizes[i] = min(size, q.dst.shape[i]-q.corner[i])
	}
	q.number++
	for _, i := range slices.Backward(q.dst.order) {
		if q.corner[i] += b.sizes[i]; q.corner[i] < q.dst.shape[i] {
			return b, q.number, true
		}
		q.corner[i] = 0
	}
	q.corner = nil
	return b, q.number, true
}

func (q *queue) finish(number, size int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case err != nil && (q.err == nil || number < q.failed):
		q.err, q.failed = err, number
	case err == nil && q.progress != nil:
		q.progress(size)
	}
}
