package ndfile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/store"
)

// Options tune [Save]. A nil *Options and zero fields mean the defaults.
type Options struct {
	// Metadata is kept in a safetensors file, and in each shard.
	Metadata map[string]string
	// ShardSize is the most bytes of data in a shard, but for an array that is larger on its
	// own. 0 writes one file.
	ShardSize int64
	// Progress is told how many bytes of the arrays have been written. Calls may come from any
	// goroutine, but never overlap.
	Progress func(done, total int64)
	// Parallel is how many goroutines may work. The default is the cores, up to 8.
	Parallel int
	// Budget bounds the bytes of all buffers together. The default is 64 MiB.
	Budget int
	// Sync waits until the files are on the disk. Files that replace others always are.
	Sync bool
}

// Save writes arrays to a path that ends in .npy, .npz or .safetensors, and holds none of them in
// memory whole. A .npy file takes one array, under any name.
//
// With a ShardSize, DIR/model.safetensors stands for DIR/model-00001-of-0000N.safetensors and so
// on, and DIR/model.safetensors.index.json. They replace the model of that name, in one file or in shards.
//
// After any error or a cancellation, what was at the path is as it was. The arrays may come from
// the files that they replace.
func Save(ctx context.Context, path string, arrays map[string]Array, opts *Options) error {
	if opts == nil {
		opts = new(Options)
	}
	request := format.Request{Path: path, Metadata: opts.Metadata, ShardSize: opts.ShardSize}
	var done, total int64
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		a := arrays[name].a
		if err := a.Err(); err != nil {
			return fmt.Errorf("the array %.100q: %w", name, err)
		}
		request.Arrays, total = append(request.Arrays, format.Named{Name: name, Array: a}), total+int64(a.Size())
	}
	outputs, err := store.Plan(store.FormatOf(path), request)
	if err != nil {
		return err
	}
	work := file.Options{Parallel: opts.Parallel, Budget: opts.Budget}
	if opts.Progress != nil {
		work.Progress = func(n int) {
			done += int64(n)
			opts.Progress(done, total)
		}
	}
	work, err = array.Settled(ctx, work)
	if err != nil {
		return err
	}
	return store.Write(ctx, outputs, opts.Sync, work)
}
