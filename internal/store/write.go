package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/atomicfile"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/shards"
)

// SoleName is the name that the only array of an archive gets if it has none, as in numpy.savez.
const SoleName = "arr_0"

// FormatOf returns the format that a name promises.
func FormatOf(path string) format.Format {
	if shards.IsUsualIndex(path) {
		return format.Sharded
	}
	return format.Promised(path)
}

// Plan checks a Request, and returns the files that it takes.
func Plan(kind format.Format, r format.Request) ([]format.Output, error) {
	if kind == format.Safetensors && r.ShardSize > 0 {
		kind = format.Sharded
	}
	d := driverOf(kind)
	switch {
	case d == nil:
		return nil, errs.Markf(ddt.ErrInvalid, "%s: the name must end in .npy, .npz or .safetensors", r.Path)
	case r.ShardSize < 0:
		return nil, errs.Markf(ddt.ErrInvalid, "the size of a shard is %d", r.ShardSize)
	case r.ShardSize > 0 && kind != format.Sharded:
		return nil, errs.Markf(ddt.ErrInvalid, "%s: only safetensors are written in shards", r.Path)
	case len(r.Metadata) > 0 && !kind.HoldsMetadata():
		return nil, errs.Markf(ddt.ErrInvalid, "%s: %s holds no metadata", r.Path, kind)
	}
	taken := make(map[string]bool, len(r.Arrays))
	for _, a := range r.Arrays {
		if err := a.Err(); err != nil {
			return nil, err
		}
		if taken[a.Name] {
			return nil, errs.Markf(ddt.ErrInvalid, "two arrays have the name %.100q", a.Name)
		}
		taken[a.Name] = true
	}
	if len(r.Arrays) == 1 {
		r.Arrays = []format.Named{{Name: cmp.Or(r.Arrays[0].Name, SoleName), Array: r.Arrays[0].Array}}
	}
	outputs, err := d.Create(r)
	if err != nil {
		return nil, err
	}
	return outputs, nil
}

// Write writes all of the outputs or none. With flush it waits until they are on the disk.
func Write(ctx context.Context, outputs []format.Output, flush bool, opts file.Options) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if i := slices.IndexFunc(outputs, isStream); i >= 0 {
		if len(outputs) > 1 {
			return errs.Markf(ddt.ErrInvalid, "%s is not a regular file, as one of several outputs must be", outputs[i].Path)
		}
		return send(ctx, outputs[0], opts)
	}
	var staged []atomicfile.Staged
	for _, out := range outputs {
		s, err := stage(ctx, out, flush, opts)
		staged = append(staged, s)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			for _, s := range staged {
				s.Discard()
			}
			return err
		}
	}
	return atomicfile.Commit(staged...)
}

// isStream is true of a pipe or a device, which must be written to and not replaced.
func isStream(out format.Output) bool {
	info, err := os.Stat(out.Path)
	return err == nil && !info.Mode().IsRegular()
}

func send(ctx context.Context, out format.Output, opts file.Options) error {
	f, err := os.OpenFile(out.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(out.Stream(ctx, f, opts), f.Close())
}

func stage(ctx context.Context, out format.Output, flush bool, opts file.Options) (atomicfile.Staged, error) {
	if out.Stream == nil {
		return atomicfile.Removal(out.Path), nil
	}
	return atomicfile.Stage(out.Path, out.Size, flush, func(f *os.File) error { return out.Fill(ctx, f, opts) })
}
