package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/checkpoint"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/index"
)

type joining struct {
	finder    finder
	converter converter
	saver     saver
	out, axis string
	stack     bool
	sort      sorting
	rules     []checkpoint.Along
}

func newConcat() *cobra.Command {
	var j joining
	cmd := &cobra.Command{
		Use:   "concat IN... -o OUT",
		Short: "Join arrays along an axis, or the parts of a model",
		Long: `Join the arrays in the order given, as NumPy's concatenate or stack would, in bounded
memory at any size and number. Names that a shell has sorted against their numbers, such
as rank1 rank10 rank2, need --sort.

Each IN is a .npy, .npz or .safetensors file, or all are raw data that --dtype and
--shape describe. They may differ in order and byte order, and with --as in dtype.
` + formatHelp + `

With --along, each IN is a part of a model, as ddt split writes them. The arrays that
match are joined, and the others must be the same in every part.

` + outputHelp,
		Example: `  ddt concat rank*.npy --sort number -o whole.npy
  ddt concat left.npy right.npy -o both.npy --axis 1
  ddt concat step*.npz -o movie.npy --array density --stack --as float32
  ddt concat rank*.safetensors --sort number -o whole.safetensors --along '*.o_proj.weight=1'`,
		Args: needs("output"),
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
	addAlong(cmd, &j.rules, "join")
	j.saver.addModelFlags(cmd)
	return cmd
}

func (j *joining) run(paths []string) error {
	if err := cmp.Or(checkConcatFlags(j.finder.given), checkOneStandard(paths), j.sort.apply(paths)); err != nil {
		return err
	}
	defer j.finder.close()
	if j.rules != nil {
		return j.joinModels(paths)
	}
	axis, err := index.Integers(j.axis)
	if err != nil || len(axis) != 1 {
		return fmt.Errorf("--axis: %q is not a whole number", j.axis)
	}
	// To grow its table of descriptors costs the system more than to open small files again.
	j.finder.inputs.MaxOpen = 32
	parts, formats, name := []array.Array{}, []format.Format{j.saver.formatOf(j.out)}, ""
	for _, path := range paths {
		src, err := j.open(path)
		if err != nil {
			return err
		}
		parts, formats, name = append(parts, src.Array), append(formats, src.format), cmp.Or(name, src.Key)
	}
	if err := j.finder.checkNameUsed(formats...); err != nil {
		return err
	}
	if len(parts[0].Shape()) == 0 && !j.stack {
		return fmt.Errorf("%s has no axis to join along; --stack makes one", parts[0].Name())
	}
	common, unlike := array.CommonDType(parts)
	to, err := j.converter.target(common)
	if err != nil {
		return err
	}
	if unlike != nil && !j.converter.namesDType() {
		return fmt.Errorf("%w; choose the dtype of OUT with --as", unlike)
	}
	joined := array.Join{Axis: axis[0], Stack: j.stack, As: to, Conversion: j.converter.scaling}.Of(parts)
	return j.saver.writeArray(j.out, cmp.Or(name, j.finder.name), joined, j.finder.precious())
}

// open finds an array. It reads a pipe through at once, as its writer may be that of the next.
func (j *joining) open(path string) (source, error) {
	in, err := j.finder.open(path)
	if err != nil {
		return source{}, err
	}
	src, err := j.finder.find(in)
	if err != nil || !in.IsPipe() {
		return src, err
	}
	if src.format != format.NPZ { // its directory has taken all of it
		err = in.Share(&j.finder.inputs.Spool, src.End())
		if err == nil {
			err = src.Keep(context.Background())
		}
	}
	in.Suspend()
	return src, err
}
