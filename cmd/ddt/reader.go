package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/checkpoint"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/store"
)

const modelHelp = `A model is a .safetensors, .npz or .npy file, or a sharded model by its index or its
folder. In a GLOB, * also matches dots.`

// A reader opens the inputs of a command, and keeps them open.
type reader struct {
	noVerify bool
	readsAll bool // the job may read every array of an archive
	inputs   input.Group
}

func (r *reader) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.noVerify, "no-verify", false, "skip the checksum of an array in an .npz, which takes reading all of it")
}

func (r *reader) options() format.Options {
	return format.Options{Inputs: &r.inputs, Once: !r.readsAll, NoVerify: r.noVerify, Warn: warn}
}

func (r *reader) open(path string) (*input.File, error) { return store.OpenInput(&r.inputs, path) }

func (r *reader) openModels(paths ...string) ([]*checkpoint.Source, error) {
	r.readsAll = true
	if err := checkOneStandard(paths); err != nil {
		return nil, err
	}
	var sources []*checkpoint.Source
	for _, path := range paths {
		c, err := store.Open(path, r.options())
		if err != nil {
			return nil, err
		}
		sources = append(sources, checkpoint.Read(c))
	}
	return sources, nil
}

func checkOneStandard(paths []string) error {
	first := slices.Index(paths, input.Standard)
	if first >= 0 && slices.Contains(paths[first+1:], input.Standard) {
		return errors.New("only one IN can be standard input")
	}
	return nil
}

func (r *reader) precious() (files []precious) {
	for _, in := range r.inputs.Files {
		files = append(files, theInput(in))
	}
	return files
}

func (r *reader) close() { r.inputs.Close() }
