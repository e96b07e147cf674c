// Package ndfile reads and writes arrays in .npy, .npz and safetensors files, and in sharded
// safetensors models, at any size.
//
// An [Array] says where values come from: a file, memory, or a slice, conversion or join of other
// Arrays. Nothing is read before [Load], [Read] or [Save], and then only what they need.
//
// Files need not be trusted. An error names the file, and matches a sentinel of package ddt:
// ErrSyntax for a damaged file, ErrMismatch for a dtype or a shape that does not suit, and ErrRange
// for a value that does not fit. Otherwise it is [io.ErrUnexpectedEOF], or comes from the system.
package ndfile

import (
	"maps"
	"slices"

	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/store"
)

// A File is an open file or model. It is safe for concurrent use.
type File struct {
	catalog *format.Catalog
	inputs  input.Group
}

// Open reads the directory of a file, of a model's *.safetensors.index.json, or of the one model
// in a folder. A file is known by its first bytes.
func Open(path string) (*File, error) {
	if path == input.Standard {
		path = "./" + path // only the command takes this name for standard input
	}
	f := new(File)
	var err error
	f.catalog, err = store.Open(path, format.Options{Inputs: &f.inputs})
	if err == nil && f.inputs.Files[0].IsPipe() {
		_, err = f.inputs.Files[0].Length(input.All) // its arrays may be read many times
	}
	if err != nil {
		f.inputs.Close()
		return nil, err
	}
	return f, nil
}

// Names returns the names of the arrays, in the order of their data. That of a .npy file is "".
func (f *File) Names() []string { return slices.Clone(f.catalog.Names) }

// Metadata returns a copy of a safetensors file's metadata. Where shards disagree, the first counts.
func (f *File) Metadata() map[string]string { return maps.Clone(f.catalog.Metadata) }

// Array returns the array with a name, where "" is the only array. If there is none, the Array
// carries an error that lists the names.
func (f *File) Array(name string) Array { return Array{f.catalog.Member(name).Array} }

// Close releases the files. Their Arrays cannot be read after it.
func (f *File) Close() error {
	f.inputs.Close()
	return nil
}
