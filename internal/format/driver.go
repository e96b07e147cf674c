package format

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/input"
)

// A Driver reads and writes one format. Its arrays need only give boxes, through an
// [array.Medium] or [array.Computed], so they may lie in any number of files or chunks.
type Driver interface {
	Format() Format
	// Recognizes takes the name of a file, and up to HeadSize of its first bytes.
	Recognizes(name string, head []byte) bool
	// List reads the directory of a file.
	List(in *input.File, opts Options) (*Catalog, error)
	// Create checks a Request, and returns the files that it takes. It writes nothing.
	Create(r Request) ([]Output, error)
}

// Options say how arrays are read.
type Options struct {
	// Inputs opens the other files of a model, and keeps what has been inflated.
	Inputs *input.Group
	// Once says that only one array will be read, so that an archive in a pipe need not be kept.
	Once     bool
	NoVerify bool // skips checksums
	// Warn, if it is not nil, is told of bytes that belong to no array.
	Warn func(format string, args ...any)
}

// A Request is what a new file is to hold.
type Request struct {
	Path      string
	Arrays    []Named // valid, and with distinct names
	Metadata  map[string]string
	ShardSize int64
}

// A Named is an array with its name in a file.
type Named struct {
	Name string
	array.Array
}

// An Output is a file that is yet to be written. Progress counts the bytes of arrays.
type Output struct {
	Path string
	Size int64 // that it is sure to have
	// Stream is nil for an old file that has to go.
	Stream func(context.Context, io.Writer, file.Options) error
	// Store, if it is not nil, does the same for a new file, but is free in its order.
	Store func(context.Context, *os.File, file.Options) error
}

// Fill writes the Output to a new file.
func (out Output) Fill(ctx context.Context, f *os.File, opts file.Options) error {
	if out.Store != nil {
		return out.Store(ctx, f, opts)
	}
	return out.Stream(ctx, f, opts)
}

// Flat returns the file that is a header, and then arrays one after another.
func Flat(path string, header []byte, arrays ...array.Array) Output {
	out, end := Output{Path: path}, int64(len(header))
	placements := make([]array.Placement, len(arrays))
	for i, a := range arrays {
		placements[i] = array.Placement{Array: a, Offset: end}
		end += int64(a.Size())
	}
	if !array.AnyPipe(placements) {
		out.Size = end
	}
	out.Stream = func(ctx context.Context, w io.Writer, opts file.Options) error {
		if _, err := w.Write(header); err != nil {
			return err
		}
		for _, a := range arrays {
			if err := a.Stream(ctx, w, opts); err != nil {
				return err
			}
		}
		return nil
	}
	out.Store = func(ctx context.Context, f *os.File, opts file.Options) error {
		if _, err := f.WriteAt(header, 0); err != nil {
			return err
		}
		return array.Store(ctx, f, placements, opts)
	}
	return out
}

// Damaged is the error for an archive that is cut short, or that contradicts itself.
func Damaged(format string, args ...any) error {
	return errs.Markf(ddt.ErrSyntax, "the archive is damaged or cut short: %s", fmt.Sprintf(format, args...))
}

// WithName puts a name before an error that does not begin with it.
func WithName(name string, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), name+": ") {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// ErrRaw is a file of no format that is known.
var ErrRaw = errs.Markf(ddt.ErrSyntax, "it is not a .npy file, nor an archive of arrays")

// Unreadable is the error for a file of a Format that holds no arrays.
func Unreadable(in *input.File, kind Format) error {
	promised := Promised(in.Name)
	size, _ := in.Length(1) // it has been read that far
	var cause string
	switch {
	case size == 0:
		return errs.Markf(ddt.ErrSyntax, "%s is empty", in.Name)
	case kind == LFSPointer:
		cause = fmt.Sprintf("it is only %s; fetch the file with git lfs pull", kind)
	case kind != Raw:
		cause = fmt.Sprintf("it is %s; ddt reads arrays in .npy, .npz and .safetensors files", kind)
	case promised != Raw:
		cause = fmt.Sprintf("its name says that it is %s, but it does not begin as a .npy, .npz or .safetensors file does",
			promised)
	default:
		return fmt.Errorf("%s: %w", in.Name, ErrRaw)
	}
	return errs.Markf(ddt.ErrSyntax, "%s: %s", in.Name, cause)
}
