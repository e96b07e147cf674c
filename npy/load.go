package npy

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/npyfile"
	"github.com/ddt/ddt/internal/format/npz"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/nd"
)

// readerName is how messages name what has no path.
const readerName = "the input"

// Load reads the array of a .npy file, or the only one of an .npz file. Whatever the file's
// byte order and axis order, the result is native and row-major, so that its Data is no copy.
//
// E must hold every value of the dtype exactly: a float64 holds a float32 or an int32, but not
// an int64. Otherwise the error is [ddt.ErrMismatch]. A struct takes its fields from those of
// the same names, apart from letter case and underscores, and the file may have more. The tag
// npy:"name" gives another name, and npy:"-" leaves a field out. A Go array takes a subarray, a
// string of as many bytes, or, if it is E itself, the last axes.
func Load[E any](path string) (nd.Array[E], error) {
	return fromFile(path, func(in *input.File) (nd.Array[E], error) {
		if beginsWith(in, npyfile.ZipMagic) {
			return loadMember[E](in, "")
		}
		a, _, err := load[E](npyfile.Driver{}, in, "")
		return a, err
	})
}

// LoadNPZ is [Load] for the named array of an .npz file, which may be compressed. The empty
// name takes the only array. If the name is not there, the error lists those that are.
//
// Each call reads the archive's directory. For many arrays, open it once with package ndfile.
func LoadNPZ[E any](path, name string) (nd.Array[E], error) {
	return fromFile(path, func(in *input.File) (nd.Array[E], error) { return loadMember[E](in, name) })
}

// ReadNPZ is [LoadNPZ] for an archive of size bytes.
func ReadNPZ[E any](r io.ReaderAt, size int64, name string) (nd.Array[E], error) {
	if r == nil || size < 0 {
		return nd.Array[E]{}, errorf(ddt.ErrInvalid, "an .npz archive needs a reader of a known size, such as a regular file")
	}
	return loadMember[E](input.OfSection(readerName, r, 0, size), name)
}

// Read is [Load] for the .npy file that r goes on with. It reads not a byte more, so several
// arrays may follow each other. After the last one the error matches [io.EOF].
//
// If r can tell its length, a header that promises more is refused at once. Otherwise memory is
// taken only as the data arrives.
func Read[E any](r io.Reader) (nd.Array[E], error) {
	if r == nil {
		return nd.Array[E]{}, errorf(ddt.ErrInvalid, "the reader is nil")
	}
	in, skip := inputOf(r)
	defer in.Close()
	a, end, err := load[E](npyfile.Driver{}, in, "")
	if err == nil {
		err = skip(end)
	}
	return a, err
}

// inputOf reads by offset the readers whose length is sure. skip then moves them on.
func inputOf(r io.Reader) (in *input.File, skip func(n int64) error) {
	size := int64(-1)
	switch r := r.(type) {
	case *bytes.Buffer:
		skip = func(n int64) error { r.Next(int(n)); return nil }
		return input.OfSection(readerName, bytes.NewReader(r.Bytes()), 0, int64(r.Len())), skip
	case *bytes.Reader:
		size = r.Size()
	case *io.SectionReader:
		size = r.Size()
	case *os.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	if size >= 0 {
		seeker := r.(io.Seeker)
		skip = func(n int64) error { _, err := seeker.Seek(n, io.SeekCurrent); return err }
		if at, err := seeker.Seek(0, io.SeekCurrent); err == nil {
			return input.OfSection(readerName, r.(io.ReaderAt), at, max(size-at, 0)), skip
		}
	}
	return input.OfReader(readerName, r), func(int64) error { return nil }
}

func fromFile[E any](path string, read func(*input.File) (nd.Array[E], error)) (nd.Array[E], error) {
	f, err := os.Open(path)
	if err != nil {
		return nd.Array[E]{}, err
	}
	in, err := input.Of(path, f)
	if err != nil {
		return nd.Array[E]{}, err
	}
	defer in.Close()
	return read(in)
}

func beginsWith(in *input.File, magic string) bool {
	head, _ := in.Head(int64(len(magic))) // the next read names the cause
	return string(head) == magic
}

func loadMember[E any](in *input.File, name string) (nd.Array[E], error) {
	if beginsWith(in, format.NPYMagic) {
		return nd.Array[E]{}, errorf(ddt.ErrInvalid, "%s is a .npy file and no archive; use Load or Read", in.Name)
	}
	a, _, err := load[E](npz.Driver{}, in, name)
	return a, err
}

// load also returns the offset at which the array ends.
func load[E any](d format.Driver, in *input.File, name string) (a nd.Array[E], end int64, err error) {
	var inputs input.Group
	defer inputs.Close()
	c, err := d.List(in, format.Options{Inputs: &inputs, Once: true})
	if err != nil {
		return a, 0, err
	}
	m := c.Member(name)
	a, err = array.Load[E](context.Background(), m.Array)
	return a, m.End(), err
}
