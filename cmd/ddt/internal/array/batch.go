package array

import (
	"context"
	"fmt"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/dtype"
)

// maxItem bounds an item that has to be in memory whole.
const maxItem = 4 << 20

func checkItemSize(d *dtype.DType) error {
	if d.Size() > maxItem {
		return fmt.Errorf("an item has %d bytes; one that is converted, joined or shown may have %d", d.Size(), maxItem)
	}
	return nil
}

// EachBatch gives use the items of s in row-major order, many at a time and never
// cut. It is not called for items that have no bytes.
func EachBatch(ctx context.Context, s Source, opts file.Options, use func(items []byte) error) error {
	if err := checkItemSize(s.DType()); err != nil || Size(s) == 0 {
		return err
	}
	return s.Stream(ctx, &batcher{ctx: ctx, itemSize: s.DType().Size(), use: use}, opts)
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
		if b.partial, p = append(b.partial, p[:rest]...), p[rest:]; len(b.partial) < b.itemSize {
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
