package array

import (
	"cmp"
	"context"
	"io"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/tile"
)

// Stream writes the items in row-major order.
func (a Array) Stream(ctx context.Context, w io.Writer, opts file.Options) error {
	opts, err := Settled(ctx, opts)
	if err = cmp.Or(a.Err(), err); err != nil {
		return err
	}
	return stream(ctx, w, a.node, opts)
}

func stream(ctx context.Context, w io.Writer, n node, opts file.Options) error {
	if n.form().size() == 0 {
		return nil
	}
	switch n := n.(type) {
	case *laid:
		if v, ok := n.medium.(viewed); ok && n.isAll(v) {
			return v.writeTo(ctx, w, opts.Progress)
		}
		if n.whole != nil && (n.medium.IsPipe() || n.form().size() > cachedTile) {
			return n.transfer(ctx, func(r io.ReaderAt, from file.Layout) error { return file.Pack(ctx, w, r, from, &opts) })
		}
	case *converted:
		// Package file reads a pipe without a copy, and a transposition in larger bands.
		if l, ok := n.inner.(*laid); ok && (l.medium.IsPipe() || !isRowMajor(l)) {
			use := n.writer(w, opts.Progress)
			opts.Progress = func(int) {}
			return stream(ctx, &batcher{ctx: ctx, itemSize: l.itemSize, use: use}, l, opts)
		}
	case *joined:
		if n.isEndToEnd() {
			for _, part := range n.parts {
				if err := stream(ctx, w, part.node, opts); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return eachTile(ctx, n, densePlace(n.form(), 0).storage(), true, opts, func(items []byte) error {
		_, err := w.Write(items)
		return err
	})
}

// eachTile reads n in tiles that suit a destination, and gives each to use. If inOrder is
// set, the tiles are still read at once, but used one by one in row-major order.
func eachTile(ctx context.Context, n node, dst storage, inOrder bool, opts file.Options, use func([]byte) error) error {
	f := n.form()
	if f.size() == 0 {
		return nil
	}
	grid := newGrid(dst, n.storage(), opts.Budget/buffersOfTile/opts.Parallel, inOrder)
	var gate *tile.Turnstile
	if inOrder {
		gate = tile.NewTurnstile()
	}
	stopped := false // behind the gate: an earlier tile has failed
	finish := func(number int, items []byte, err error) error {
		gate.Enter(number)
		defer gate.Leave()
		if err == nil && !stopped {
			err = use(items)
			opts.Progress(len(items))
		}
		if err != nil && inOrder {
			stopped = true
		}
		return err
	}
	return tile.Run(min(opts.Parallel, 1+f.size()/cachedTile), grid.Next, func(q *tile.Queue[tile.Box]) {
		w := newWorker(ctx)
		defer w.release()
		w.mayMap = f.size() > 4*cachedTile
		for number, b := range q.Tasks {
			items := w.take(tile.Count(b.Sizes) * f.dtype.Size())
			err := ctx.Err()
			if err == nil {
				err = n.read(w, items, b)
			}
			q.Finish(number, finish(number, items, err))
			w.give(items)
		}
	})
}

// EachBatch gives use the items in row-major order, many at a time and never cut. It is
// not called for items that have no bytes.
func (a Array) EachBatch(ctx context.Context, opts file.Options, use func(items []byte) error) error {
	if a.node == nil {
		return a.Err()
	}
	if err := checkItemSize(a.DType()); err != nil {
		return err
	}
	return a.Stream(ctx, &batcher{ctx: ctx, itemSize: a.DType().Size(), use: use}, opts)
}

type batcher struct {
	ctx      context.Context
	itemSize int
	use      func(items []byte) error
	partial  []byte // the start of an item that the last Write cut
}

func (b *batcher) Write(p []byte) (int, error) {
	n := len(p)
	if len(b.partial) > 0 {
		rest := min(b.itemSize-len(b.partial), len(p))
		b.partial, p = append(b.partial, p[:rest]...), p[rest:]
		if len(b.partial) < b.itemSize {
			return n, nil
		}
		if err := b.use(b.partial); err != nil {
			return 0, err
		}
	}
	for len(p) >= b.itemSize {
		size := max(min(len(p), cachedTile)/b.itemSize, 1) * b.itemSize
		if err := b.use(p[:size]); err != nil {
			return 0, err
		}
		p = p[size:]
	}
	b.partial = append(b.partial[:0], p...)
	return n, b.ctx.Err()
}
