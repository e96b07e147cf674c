package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/npy"
)

type slicing struct {
	raw               rawArray
	transpose, fields string
	asNPY, sync       bool
	given             func(flag string) bool
}

func newSlice() *cobra.Command {
	var s slicing
	cmd := &cobra.Command{
		Use:   "slice IN INDEX OUT",
		Short: "Cut a part out of an array in a .npy or raw file",
		Long: `Write IN[INDEX] to OUT, as NumPy would, in bounded memory at any file size.

INDEX is NumPy's basic indexing, with or without the brackets: integers, slices
with any step, "..." and None. One axis may take a list of positions. A list on
its own is [[3, 1, 2]], since [3, 1, 2] names one element.

IN is a .npy file, or raw data that --dtype and --shape describe. OUT is a .npy
file if its name ends so, and otherwise raw. It is in C order, and keeps IN's dtype
and byte order.

` + outputHelp,
		Example: `  ddt slice volume.npy '10:20, ::2, -1' part.npy
  ddt slice volume.npy ... turned.npy --transpose 2,0,1
  ddt slice volume.npy ':, [7, 0, 3]' picked.npy
  ddt slice particles.npy ::100 sample.npy --fields x,y
  ddt slice scan.raw -1 last.npy --dtype '>u2' --shape 40,64,64 --offset 512`,
		Args: operandsOfUse,
		RunE: func(_ *cobra.Command, args []string) error { return s.run(args[0], args[1], args[2]) },
	}
	flags := cmd.Flags()
	s.given = flags.Changed
	flags.StringVar(&s.transpose, "transpose", "", "new order of the slice's `axes`, such as 2,0,1")
	flags.StringVar(&s.fields, "fields", "", "`names` of the fields to keep, such as a,b; one name gives a plain array")
	addChoice(cmd, &s.asNPY, "format", map[string]bool{"npy": true, "raw": false}, "`format` of OUT, whatever its name: npy or raw")
	addSync(cmd, &s.sync)
	s.raw.addFlags(cmd)
	return cmd
}

func (s *slicing) run(inPath, indexText, outPath string) error {
	ix, err := index.Parse(indexText)
	if err != nil {
		return fmt.Errorf("INDEX: %w", err)
	}
	in, err := openInput(inPath)
	if err != nil {
		return err
	}
	defer in.close()
	array, dataOffset, err := s.raw.describe(in, s.given)
	if err != nil {
		return err
	}
	result, layout, err := s.cut(array, ix)
	if err != nil {
		return err
	}
	var header []byte
	if s.asNPY || !s.given("format") && strings.EqualFold(filepath.Ext(outPath), ".npy") {
		if header, err = result.MarshalBinary(); err != nil {
			return err
		}
	}
	return extract(outPath, s.sync, header, in, file.Layout{Type: layout, Count: 1, Offset: dataOffset})
}

// cut returns the header of the slice, and where its bytes lie in the array.
func (s *slicing) cut(array npy.Header, ix index.Index) (npy.Header, *ddt.Type, error) {
	part, err := ix.Apply(index.Whole(array.Shape, array.Order, array.DType.Size()))
	if err != nil {
		return npy.Header{}, nil, fmt.Errorf("INDEX: %w", err)
	}
	if s.given("transpose") {
		var order []int
		if order, err = index.Integers(s.transpose); err == nil {
			part, err = part.Transpose(order)
		}
		if err != nil {
			return npy.Header{}, nil, fmt.Errorf("--transpose: %w", err)
		}
	}
	// Items move as bytes, so that byte order and padding come through unchanged.
	result := npy.Header{DType: array.DType, Shape: part.Shape()}
	item := ddt.Contiguous(array.DType.Size(), ddt.Byte)
	if s.given("fields") {
		if item, err = keepFields(&result, s.fields); err != nil {
			return npy.Header{}, nil, fmt.Errorf("--fields: %w", err)
		}
	}
	return result, part.Type(item), nil
}

// keepFields narrows h to the fields in list, and returns where they lie in an
// item. As with Python's tuples, "x" is the field itself and "x," a record of one.
func keepFields(h *npy.Header, list string) (*ddt.Type, error) {
	names := strings.Split(strings.TrimSuffix(strings.TrimSpace(list), ","), ",")
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	record, item, err := h.DType.Select(names...)
	if err != nil {
		return nil, err
	}
	if h.DType = record; !strings.Contains(list, ",") {
		field := record.Fields()[0]
		h.DType, h.Shape = field.DType, slices.Concat(h.Shape, field.Shape)
	}
	return item, nil
}
