// Package store opens and writes files of arrays, in whichever format they have.
package store

import (
	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/npyfile"
	"github.com/ddt/ddt/internal/format/npz"
	"github.com/ddt/ddt/internal/format/safetensors"
	"github.com/ddt/ddt/internal/format/shards"
	"github.com/ddt/ddt/internal/input"
)

// drivers are tried in this order.
var drivers = []format.Driver{npyfile.Driver{}, npz.Driver{}, safetensors.Driver{}, shards.Driver{}}

func driverOf(kind format.Format) format.Driver {
	for _, d := range drivers {
		if d.Format() == kind {
			return d
		}
	}
	return nil
}

// Identify recognises a file by its start. Of a pipe it takes no more than the job
// would, limit bytes, unless they begin a .npy header.
func Identify(in *input.File, limit int64) (format.Format, error) {
	const magicSize = int64(len(format.NPYMagic))
	if !in.IsPipe() {
		limit = input.All
	}
	head, err := in.Head(min(limit, magicSize))
	if err == nil && len(head) > 0 && string(head) == format.NPYMagic[:len(head)] {
		head, err = in.Head(magicSize)
	}
	if err == nil && string(head) != format.NPYMagic {
		head, err = in.Head(min(limit, format.HeadSize))
	}
	for _, d := range drivers {
		if d.Recognizes(in.Name, head) {
			return d.Format(), err
		}
	}
	return format.Of(head), err
}

// List reads the directory of a file.
func List(in *input.File, opts format.Options) (*format.Catalog, error) {
	kind, err := Identify(in, input.All)
	if err != nil {
		return nil, err
	}
	if kind == format.Zip {
		kind = format.NPZ // its arrays may come after other files
	}
	d := driverOf(kind)
	if d == nil {
		return nil, format.Unreadable(in, kind)
	}
	c, err := d.List(in, opts)
	if err == nil && c.Format == format.Zip {
		err = format.WithName(in.Name, errs.Markf(ddt.ErrSyntax, "it is %s with no arrays in it", c.Format))
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Open is [List] for a path, which may be that of a folder with one model in it.
func Open(path string, opts format.Options) (*format.Catalog, error) {
	in, err := OpenInput(opts.Inputs, path)
	if err != nil {
		return nil, err
	}
	return List(in, opts)
}

// OpenInput opens a file, or the one that stands for the model in a folder.
func OpenInput(inputs *input.Group, path string) (*input.File, error) {
	path, err := Locate(path)
	if err != nil {
		return nil, err
	}
	return inputs.Open(path)
}
