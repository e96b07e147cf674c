package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt/cmd/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/input"
)

// maxOpen is how many inputs stay open, well within any system's limit. The rest are
// opened for each read.
const maxOpen = 32

type joining struct {
	finder    finder
	converter converter
	saver     saver
	out, axis string
	stack     bool
	sort      sorting

	inputs []*input.File
	member string // the name of the first array that has one
	spool  input.Spool
}

func newConcat() *cobra.Command {
	var j joining
	cmd := &cobra.Command{
		Use:   "concat IN... -o OUT",
		Short: "Join arrays along an axis, or along a new one",
		Long: `Join the arrays in the order given, as NumPy's concatenate or stack would, in bounded
memory at any size and number. Names that a shell has sorted against their numbers, such
as rank1 rank10 rank2, need --sort.

Each IN is a .npy, .npz or .safetensors file, or all are raw data that --dtype and
--shape describe. They may differ in order and byte order, and with --as in dtype.
` + formatHelp + `

` + outputHelp,
		Example: `  ddt concat rank*.npy --sort number -o whole.npy
  ddt concat left.npy right.npy -o both.npy --axis 1
  ddt concat step*.npz -o movie.npy --array density --stack --as float32`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch first := slices.Index(args, input.Standard); {
			case len(args) == 0:
				return fmt.Errorf("IN is missing; usage: ddt %s", cmd.Use)
			case !cmd.Flags().Changed("output"):
				return fmt.Errorf("-o OUT is missing; usage: ddt %s", cmd.Use)
			case first >= 0 && slices.Contains(args[first+1:], input.Standard):
				return errors.New("only one IN can be standard input")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return j.run(args) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&j.out, "output", "o", "", "the `OUT` to write")
	flags.StringVar(&j.axis, "axis", "0", "the `axis` of OUT along which the arrays follow each other; -1 is the last")
	flags.BoolVar(&j.stack, "stack", false, "join along a new axis")
	j.sort.addFlag(cmd)
	j.finder.addFlags(cmd)
	j.converter.addFlags(cmd)
	j.saver.addFlags(cmd)
	return cmd
}

func (j *joining) run(paths []string) error {
	limitMemory()
	axis, err := index.Integers(j.axis)
	if err != nil || len(axis) != 1 {
		return fmt.Errorf("--axis: %q is not a whole number", j.axis)
	}
	if err := j.sort.apply(paths); err != nil {
		return err
	}
	defer j.close()
	kind := j.saver.formatOf(j.out)
	parts, keep, formats := []array.Array{}, []precious{}, []format.Format{kind}
	for _, path := range paths {
		in, src, err := j.open(path)
		if err != nil {
			return err
		}
		parts, keep, formats = append(parts, src.Array), append(keep, theInput(in)), append(formats, src.format)
	}
	if err := j.finder.checkNameUsed(formats...); err != nil {
		return err
	}
	joined, err := array.Join(parts, axis[0], j.stack)
	if err != nil {
		return err
	}
	to, err := j.dtype(parts)
	if err != nil {
		return err
	}
	if joined, err = joined.As(j.saver.storedDType(j.out, to), j.converter.scaling); err != nil {
		return err
	}
	c, err := contentOf(joined, kind, cmp.Or(j.member, j.finder.name))
	if err != nil {
		return err
	}
	return j.saver.write(j.out, c, keep...)
}

// open finds and checks an array, and leaves it ready to be read in any order.
func (j *joining) open(path string) (*input.File, *source, error) {
	in, err := input.Open(path)
	if err != nil {
		return nil, nil, err
	}
	j.inputs = append(j.inputs, in)
	src, err := j.finder.find(in)
	if err != nil {
		return nil, nil, err
	}
	j.member = cmp.Or(j.member, src.member)
	// A stored member is at hand with all of its archive.
	if src.zipped == nil || src.isCompressed() {
		if err := src.in.Share(&j.spool, src.end); err != nil {
			return nil, nil, err
		}
	}
	if err := src.verify(j.finder.noVerify); err != nil {
		return nil, nil, err
	}
	if src.isCompressed() {
		src.in.Suspend() // drops the decompressor
	}
	if len(j.inputs) > maxOpen {
		in.Suspend()
	}
	return in, src, nil
}

func (j *joining) close() {
	for _, in := range j.inputs {
		in.Close()
	}
	j.spool.Close()
}

// dtype is that of the parts, in the host's byte order if theirs differ, or what --as
// makes of it.
func (j *joining) dtype(parts []array.Array) (*dtype.DType, error) {
	first := parts[0]
	common := first.DType()
	if slices.ContainsFunc(parts, func(a array.Array) bool { return a.DType().String() != common.String() }) {
		common = common.WithOrder(cpu.IsBigEndian)
	}
	to, err := j.converter.target(common)
	if err != nil || j.converter.namesDType() {
		return to, err
	}
	for _, part := range parts {
		if !dtype.SameValues(part.DType(), common) {
			return nil, fmt.Errorf("%s holds %.200s, and %s holds %.200s; choose the dtype of OUT with --as",
				first.Name(), first.DType().Name(), part.Name(), part.DType().Name())
		}
	}
	return to, nil
}
