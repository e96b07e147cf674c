package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/checkpoint"
	"github.com/ddt/ddt/cmd/ddt/internal/render"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/store"
)

const formatHelp = `OUT is in C order. Its name chooses the format: .npy, .npz, .safetensors or .csv,
or raw bytes for .raw, .bin, .dat, .data, .pcm and a name with no extension.`

// A saver holds the flags that say how arrays are written to new files.
type saver struct {
	chosen      format.Format // empty unless --format is given
	sync, force bool
	metadata    pairList
	shardSize   byteSize
}

func (s *saver) addFlags(cmd *cobra.Command) {
	s.addFileFlags(cmd, map[string]format.Format{
		"npy": format.NPY, "npz": format.NPZ, "safetensors": format.Safetensors, "csv": format.CSV, "raw": format.Raw,
	}, "npy, npz, safetensors, csv or raw")
}

// addArchiveFlags is addFlags for a command that writes only models.
func (s *saver) addArchiveFlags(cmd *cobra.Command) {
	s.addFileFlags(cmd, map[string]format.Format{"npz": format.NPZ, "safetensors": format.Safetensors}, "safetensors or npz")
	s.addModelFlags(cmd)
}

func (s *saver) addFileFlags(cmd *cobra.Command, formats map[string]format.Format, list string) {
	addChoice(cmd, &s.chosen, "format", formats, "`format` of OUT, whatever its name: "+list)
	addSync(cmd, &s.sync)
	cmd.Flags().BoolVar(&s.force, "force", false, "replace an archive even if arrays that it holds are lost")
}

func (s *saver) addModelFlags(cmd *cobra.Command) {
	s.metadata = pairList{}
	cmd.Flags().Var(s.metadata, "metadata", "set metadata by `KEY=VALUE`; may be repeated")
	cmd.Flags().Var(&s.shardSize, "shard-size", "write shards of at most this `size`, such as 5GB, and their index")
}

func (s *saver) formatOf(path string) format.Format {
	switch promised := store.FormatOf(path); {
	case s.chosen != "":
		return s.chosen
	case promised.HoldsArrays(), promised == format.CSV:
		return promised
	}
	return format.Raw
}

// writeArray writes a file of one array. name is its name in an archive.
func (s *saver) writeArray(path, name string, a array.Array, keep []precious) error {
	if err := a.Err(); err != nil {
		return err
	}
	c := content{files: []format.Output{format.Flat(path, nil, a)}, size: int64(a.Size())}
	var names []string
	var err error
	switch kind := s.formatOf(path); {
	case kind == format.CSV:
		c.files[0], c.isText = format.Output{Path: path}, true
		c.files[0].Stream, err = render.CSV(a)
	case kind != format.Raw:
		if kind.IsArchive() {
			names = []string{cmp.Or(name, store.SoleName)}
		}
		c.files, err = store.Plan(kind, format.Request{Path: path, Arrays: []format.Named{{Name: name, Array: a}}})
	case s.chosen == "":
		err = checkRawName(path)
	}
	if err == nil {
		err = cmp.Or(c.checkKeeps(keep), s.checkNothingLost(c.files, names))
	}
	// A damaged input is found before a stream has been given anything.
	if err == nil && !a.HasPipe() {
		err = a.Keep(context.Background())
	}
	if err != nil {
		return err
	}
	return c.write(s.sync)
}

// writeModels writes each model to its path: all of them, or none.
func (s *saver) writeModels(paths []string, models []checkpoint.Model, keep []precious) error {
	var c content
	for i, m := range models {
		files, err := s.plan(paths[i], m)
		if err == nil {
			err = cmp.Or(content{files: files}.checkKeeps(keep), s.checkNothingLost(files, m.Names()))
		}
		if err != nil {
			return err
		}
		c.files, c.size = append(c.files, files...), c.size+m.Size()
	}
	err := inFolders(paths, func() error { return c.write(s.sync) })
	if err == nil && len(models[0].Metadata) > 0 && !s.formatOf(paths[0]).HoldsMetadata() {
		warn("%s cannot hold the metadata", paths[0])
	}
	return err
}

func (s *saver) plan(path string, m checkpoint.Model) ([]format.Output, error) {
	kind := s.formatOf(path)
	if !kind.HoldsArrays() {
		return nil, fmt.Errorf("%s: name it .safetensors or .npz, or give --format", path)
	}
	request := format.Request{Path: path, Metadata: m.Metadata, ShardSize: int64(s.shardSize)}
	if !kind.HoldsMetadata() {
		request.Metadata = s.metadata // what was asked for is refused
	}
	for _, t := range m.Tensors {
		request.Arrays = append(request.Arrays, format.Named{Name: t.Name, Array: t.Array})
	}
	return store.Plan(kind, request)
}

// inFolders makes the folders of some paths for write, and removes them again if it fails.
func inFolders(paths []string, write func() error) (err error) {
	var made []string
	defer func() {
		for _, dir := range slices.Backward(made) {
			if err != nil {
				_ = os.Remove(dir) // the first error is the cause
			}
		}
	}()
	for _, path := range paths {
		var absent []string
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			absent = append(absent, dir)
		}
		for _, dir := range slices.Backward(absent) {
			if err := os.Mkdir(dir, 0o777); err != nil {
				return err
			}
			made = append(made, dir)
		}
	}
	return write()
}
