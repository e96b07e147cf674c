package npy

import (
	"context"
	"fmt"
	"io"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/store"
	"github.com/ddt/ddt/nd"
)

// Save writes a as a .npy file, in row-major order and this machine's byte order. A path that
// ends in .npz gets an archive of the one array arr_0. A file at path is replaced whole or not at all.
//
// A struct becomes a structured dtype without padding, with the names and tags of [Load].
func Save[E any](path string, a nd.Array[E]) error {
	kind := format.Promised(path)
	switch kind {
	case format.NPZ:
	case format.Safetensors, format.CSV:
		return errorf(ddt.ErrInvalid, "%s: Save writes .npy and .npz files; for %s, see package ndfile or ddt slice", path, kind)
	default:
		kind = format.NPY
	}
	return save(kind, path, NewMember("arr_0", a))
}

// Write is [Save] to a writer.
func Write[E any](w io.Writer, a nd.Array[E]) error {
	return write(format.NPY, w, NewMember("arr_0", a))
}

// SaveNPZ is [Save] for several arrays, as numpy.savez writes them.
func SaveNPZ(path string, members ...Member) error { return save(format.NPZ, path, members...) }

// WriteNPZ is [SaveNPZ] to a writer.
func WriteNPZ(w io.Writer, members ...Member) error { return write(format.NPZ, w, members...) }

// A Member is an array of any element type, with its name in an .npz file.
type Member struct{ named format.Named }

// NewMember returns a as a Member for [SaveNPZ] or [WriteNPZ], which report what is wrong with it.
func NewMember[E any](name string, a nd.Array[E]) Member {
	return Member{format.Named{Name: name, Array: array.Of(a)}}
}

func plan(kind format.Format, path string, members []Member) ([]format.Output, error) {
	r := format.Request{Path: path}
	for i, m := range members {
		switch err := m.named.Err(); {
		case m.named.Name == "":
			return nil, errorf(ddt.ErrInvalid, "array %d has no name", i)
		case err != nil && kind == format.NPZ:
			return nil, fmt.Errorf("the array %q: %w", m.named.Name, err)
		}
		r.Arrays = append(r.Arrays, m.named)
	}
	return store.Plan(kind, r)
}

func save(kind format.Format, path string, members ...Member) error {
	outputs, err := plan(kind, path, members)
	if err != nil {
		return err
	}
	return store.Write(context.Background(), outputs, false, file.Options{})
}

func write(kind format.Format, w io.Writer, members ...Member) error {
	if w == nil {
		return errorf(ddt.ErrInvalid, "the writer is nil")
	}
	outputs, err := plan(kind, "", members)
	if err != nil {
		return err
	}
	return outputs[0].Stream(context.Background(), w, file.Options{})
}
