package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/index"
)

const indexHelp = `INDEX is NumPy's basic indexing, with or without the brackets: integers, slices
with any step, "..." and None. One axis may take a list of positions. A list on
its own is [[3, 1, 2]], since [3, 1, 2] names one element.`

// A selector holds the operand INDEX, and the flags that act after it.
type selector struct {
	index             index.Index
	transpose, fields string
	given             func(flag string) bool
}

func (s *selector) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	s.given = flags.Changed
	flags.StringVar(&s.transpose, "transpose", "", "new order of the slice's `axes`, such as 2,0,1")
	flags.StringVar(&s.fields, "fields", "", "`names` of the fields to take, such as id,pos.x,vel[0]; one name gives a plain array")
}

func (s *selector) parse(text string) (err error) {
	s.index, err = index.Parse(text)
	return format.WithName("INDEX", err)
}

// apply is a[INDEX].transpose(...)[fields].
func (s *selector) apply(a array.Array) (array.Array, error) {
	a = a.Index(s.index)
	if err := a.Err(); err != nil {
		return a, fmt.Errorf("INDEX: %w", err)
	}
	if s.given("transpose") {
		order, err := index.Integers(s.transpose)
		a = a.Transpose(order)
		if err = cmp.Or(err, a.Err()); err != nil {
			return a, fmt.Errorf("--transpose: %w", err)
		}
	}
	if s.given("fields") {
		a = a.Fields(s.fields)
	}
	return a, format.WithName("--fields", a.Err())
}

type slicing struct {
	finder    finder
	selector  selector
	converter converter
	saver     saver
}

func newSlice() *cobra.Command {
	var s slicing
	cmd := &cobra.Command{
		Use:   "slice IN INDEX OUT",
		Short: "Cut a part out of an array, or change its format or dtype",
		Long: `Write IN[INDEX] to OUT, as NumPy would, in bounded memory at any file size.

` + indexHelp + `

IN is a .npy, .npz or .safetensors file, a sharded model by its index or its folder, or
raw data that --dtype and --shape describe.
` + formatHelp + `

` + convertHelp + `

` + outputHelp,
		Example: `  ddt slice volume.npy '10:20, ::2, -1' part.npy
  ddt slice volume.npy ... turned.npy --transpose 2,0,1
  ddt slice volume.npy ':, [7, 0, 3]' picked.npy
  ddt slice particles.npy ::100 sample.csv --fields id,pos.x
  ddt slice run.npz 0 first.safetensors --array density
  ddt slice volume.npy ... small.npy --as float32
  ddt slice scan.raw -1 last.npy --dtype '>u2' --shape 40,64,64 --offset 512`,
		Args: operandsOfUse,
		RunE: func(_ *cobra.Command, args []string) error { return s.run(args[0], args[1], args[2]) },
	}
	s.finder.addFlags(cmd)
	s.selector.addFlags(cmd)
	s.converter.addFlags(cmd)
	s.saver.addFlags(cmd)
	return cmd
}

func (s *slicing) run(inPath, indexText, outPath string) error {
	if err := s.selector.parse(indexText); err != nil {
		return err
	}
	defer s.finder.close()
	in, err := s.finder.open(inPath)
	if err != nil {
		return err
	}
	src, err := s.finder.find(in)
	if err != nil {
		return err
	}
	if err := s.finder.checkNameUsed(src.format, s.saver.formatOf(outPath)); err != nil {
		return err
	}
	part, err := s.selector.apply(src.Array)
	if err != nil {
		return err
	}
	to, err := s.converter.target(part.DType())
	if err != nil {
		return err
	}
	result := part.As(to, s.converter.scaling)
	return s.saver.writeArray(outPath, cmp.Or(src.Key, s.finder.name), result, s.finder.precious())
}
