package array

import (
	"context"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/ddt/ddt/internal/mapped"
)

// A worker holds what one goroutine reuses from tile to tile.
type worker struct {
	ctx   context.Context
	spare [][]byte
	// mayMap says that enough tiles will follow to pay for a mapping.
	mayMap  bool
	mapping mapped.Mapping
	mapped  *os.File // the file that the mapping was made for
	output  mapped.Mapping
}

// workers keeps the buffers from one small read to the next.
var workers = sync.Pool{New: func() any { return new(worker) }}

func newWorker(ctx context.Context) *worker {
	w := workers.Get().(*worker)
	w.ctx = ctx
	return w
}

func (w *worker) release() {
	w.output.Unmap()
	w.mapping.Unmap()
	*w = worker{spare: slices.DeleteFunc(w.spare, func(buffer []byte) bool { return cap(buffer) > 2*cachedTile })}
	workers.Put(w)
}

// take lends a buffer of n bytes. Buffers are given back in the reverse order, so each level
// of a tree keeps its own.
func (w *worker) take(n int) []byte {
	var buffer []byte
	if last := len(w.spare) - 1; last >= 0 {
		buffer, w.spare[last] = w.spare[last], nil
		w.spare = w.spare[:last]
	}
	if cap(buffer) < n {
		// A multiple of 16 bytes is aligned for any element.
		return make([]byte, n, (n+15)&^15)
	}
	return buffer[:n]
}

func (w *worker) give(buffer []byte) { w.spare = append(w.spare, buffer) }

// mapFile points the mapping at r, and reports whether r can be mapped.
func (w *worker) mapFile(r io.ReaderAt) bool {
	f, ok := r.(*os.File)
	if ok && f != w.mapped {
		w.mapping.Unmap()
		w.mapping, w.mapped = mapped.Source(f), f
	}
	return ok && w.mapping.File != nil
}
