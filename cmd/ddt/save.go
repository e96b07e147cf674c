package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/array"
	"github.com/ddt/ddt/cmd/ddt/internal/render"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/archive"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/npy"
)

const formatHelp = `OUT is in C order. Its name chooses the format: .npy, .npz, .safetensors or .csv,
or raw bytes for .raw, .bin, .dat, .data, .pcm and a name with no extension.`

// A saver holds the flags that say how an array is written to a new file.
type saver struct {
	chosen      format.Format // empty unless --format is given
	sync, force bool
}

func (s *saver) addFlags(cmd *cobra.Command) {
	addChoice(cmd, &s.chosen, "format", map[string]format.Format{
		"npy": format.NPY, "npz": format.NPZ, "safetensors": format.Safetensors, "csv": format.CSV, "raw": format.Raw,
	}, "`format` of OUT, whatever its name: npy, npz, safetensors, csv or raw")
	addSync(cmd, &s.sync)
	addForce(cmd, &s.force)
}

func (s *saver) formatOf(path string) format.Format {
	switch promised := format.Promised(path); {
	case s.chosen != "":
		return s.chosen
	case promised.HoldsArrays(), promised == format.CSV:
		return promised
	}
	return format.Raw
}

// storedDType returns d in the byte order that the output must have.
func (s *saver) storedDType(path string, d *dtype.DType) *dtype.DType {
	if s.formatOf(path) == format.Safetensors {
		return d.WithOrder(false)
	}
	return d
}

func (s *saver) write(path string, c content, keep ...precious) error {
	out, err := openOutput(path, s.sync, keep...)
	if err != nil {
		return err
	}
	if s.chosen == "" && s.formatOf(path) == format.Raw {
		if err := out.checkRawName(); err != nil {
			return err
		}
	}
	if !s.force {
		if err := out.checkNothingLost(c.names); err != nil {
			return err
		}
	}
	return out.write(c)
}

// contentOf returns a file of one array. name is its name in an archive.
func contentOf(a array.Source, kind format.Format, name string) (content, error) {
	c := content{size: array.Size(a)}
	if name == "" {
		name = "arr_0" // as numpy.savez has it
	}
	if kind.IsArchive() {
		c.names = []string{name}
	}
	var header []byte
	var err error
	switch kind {
	case format.CSV:
		c.isText = true
		c.stream, err = render.CSV(a)
		return c, err
	case format.Safetensors:
		header, err = archive.SafetensorsHeader(name, a.DType(), a.Shape())
	case format.NPY, format.NPZ:
		if !a.DType().InNumPy() {
			return c, fmt.Errorf("NumPy has no dtype %.200s; give --as another, or write raw bytes or, for bfloat16, .safetensors", a.DType().Name())
		}
		header, err = npy.Header{DType: (*npy.DType)(a.DType()), Shape: a.Shape()}.MarshalBinary()
	}
	stream := func(ctx context.Context, w io.Writer, opts file.Options) error {
		if _, err := w.Write(header); err != nil {
			return err
		}
		return a.Stream(ctx, w, opts)
	}
	saveAt := func(ctx context.Context, f *os.File, offset int64, opts file.Options) error {
		if _, err := f.WriteAt(header, offset); err != nil {
			return err
		}
		return a.Save(ctx, f, offset+int64(len(header)), opts)
	}
	size := int64(len(header)) + int64(c.size)
	c.reserve, c.stream = size, stream
	if kind != format.NPZ {
		c.save = func(ctx context.Context, f *os.File, opts file.Options) error { return saveAt(ctx, f, 0, opts) }
		return c, err
	}
	c.stream = func(ctx context.Context, w io.Writer, opts file.Options) error {
		return archive.WriteNPZ(w, name, func(w io.Writer) error { return stream(ctx, w, opts) })
	}
	// Reading the output back costs less than the many passes of a transposition in order.
	if !a.IsRowMajor() {
		c.save = func(ctx context.Context, f *os.File, opts file.Options) error {
			return archive.SaveNPZ(f, name, size, func(offset int64) error { return saveAt(ctx, f, offset, opts) })
		}
	}
	return c, err
}
