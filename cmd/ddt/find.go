package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/store"
)

// A finder holds the flags that say where a file's array is: its name in an archive,
// or the description of raw data.
type finder struct {
	reader
	name         string
	dtype, shape string
	order        ddt.Order
	offset       int64
	given        func(flag string) bool
}

// A source is a whole array that has been found in a file.
type source struct {
	format.Member
	format format.Format
}

func (f *finder) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.given = flags.Changed
	flags.StringVar(&f.name, "array", "", "`name` of the array in an .npz or .safetensors file")
	flags.StringVar(&f.dtype, "dtype", "", "NumPy `dtype` of raw data, such as float32 or '>i2', or what a void such as V2 holds")
	flags.StringVar(&f.shape, "shape", "-1", "`sizes` of raw data's axes, such as 100,200; one may be -1 for as many as it holds")
	addChoice(cmd, &f.order, "order", map[string]ddt.Order{"c": ddt.RowMajor, "f": ddt.ColumnMajor, "fortran": ddt.ColumnMajor},
		"`order` of raw data's axes: c (the default) or fortran")
	flags.Var(number[int64]{&f.offset}, "offset", "bytes before raw data")
	f.reader.addFlags(cmd)
}

// mayNameVoid reports whether --dtype stands alone, as it does to say what a void holds.
func (f *finder) mayNameVoid() bool {
	return f.given("dtype") && !slices.ContainsFunc([]string{"shape", "order", "offset"}, f.given)
}

func (f *finder) isDTypeOf(s source) bool {
	d, err := dtype.Parse(f.dtype)
	return err == nil && d.String() == s.DType().String()
}

// nameVoid gives an array of voids the dtype of --dtype. NumPy saves bfloat16 and its like as
// voids. With an error, it returns s.
func (f *finder) nameVoid(s source) (source, error) {
	if !f.given("dtype") || f.isDTypeOf(s) {
		return s, nil
	}
	d, err := dtype.Parse(f.dtype)
	if err != nil {
		return s, fmt.Errorf("--dtype: %w", err)
	}
	if held := s.DType(); held.Kind() != dtype.Void || held.Size() != d.Size() || d.IsPacked() {
		return s, fmt.Errorf("%s: it is %s, which describes itself, and holds %.200s; --dtype is for raw data "+
			"or a void of its size, and --as converts", s.Name(), s.format, held.Name())
	}
	s.Array, s.Header.DType = s.View(d), d
	return s, nil
}

func (f *finder) saysRaw() bool {
	return slices.ContainsFunc([]string{"dtype", "shape", "order", "offset"}, f.given)
}

// checkNameUsed refuses an --array that none of the files takes.
func (f *finder) checkNameUsed(formats ...format.Format) error {
	if f.given("array") && !slices.ContainsFunc(formats, format.Format.IsArchive) {
		return errors.New("--array is for an .npz or .safetensors file, and there is none")
	}
	return nil
}

// find returns the array in in, by the flags or by what the file says of itself.
func (f *finder) find(in *input.File) (source, error) {
	if f.saysRaw() {
		if !f.mayNameVoid() {
			return f.findRaw(in)
		}
		if kind, err := store.Identify(in, input.All); err != nil || !kind.HoldsArrays() {
			return f.findRaw(in)
		}
	}
	c, err := f.catalog(in)
	if err != nil {
		return source{}, err
	}
	s, err := f.choose(c, f.given("array"))
	if err != nil {
		return s, err
	}
	return f.nameVoid(s)
}

func (f *finder) catalog(in *input.File) (*format.Catalog, error) {
	c, err := store.List(in, f.options())
	if errors.Is(err, format.ErrRaw) {
		err = fmt.Errorf("%s: it is not a .npy file; for raw data, give --dtype and --shape", in.Name)
	}
	return c, err
}

// choose takes the array that --array names, or else the only one.
func (f *finder) choose(c *format.Catalog, byName bool) (source, error) {
	name := f.name
	if !byName || !c.Format.IsArchive() {
		name = ""
	}
	if !byName && len(c.Names) > 1 {
		return source{}, fmt.Errorf("%s is %s of %d arrays; choose one with --array: %s",
			c.Name, c.Format, len(c.Names), format.ListNames(c.Names))
	}
	m := c.Member(name)
	return source{m, c.Format}, m.Err()
}

func (f *finder) findRaw(in *input.File) (source, error) {
	h, err := f.rawHeader()
	if f.given("dtype") && err != nil {
		return source{}, err
	}
	if !f.given("dtype") || !f.given("offset") {
		if err := f.checkIsRaw(in, h); err != nil {
			return source{}, err
		}
	}
	if err := fillShape(h, in); err != nil {
		return source{}, fmt.Errorf("%s: %w", in.Name, err)
	}
	if err := f.checkFills(in, h); err != nil {
		return source{}, err
	}
	m := format.Sole(in, h, f.options())
	return source{m, format.Raw}, m.Err()
}

// checkFills refuses a file that is longer than its description, since a wrong --dtype or
// --shape is the likeliest cause. With --offset, the array is known to be only a part of it.
func (f *finder) checkFills(in *input.File, h array.Header) error {
	want, err := h.Size()
	if err != nil || f.given("offset") || in.IsPipe() {
		return format.WithName(in.Name, err)
	}
	size, err := in.Length(input.All)
	if err == nil && size > int64(want) {
		return fmt.Errorf("%s has %d bytes, and --shape and --dtype describe %d; to read only its start, give --offset 0",
			in.Name, size, want)
	}
	return err
}

// checkIsRaw is for flags that may have been given in ignorance of a header.
func (f *finder) checkIsRaw(in *input.File, h array.Header) error {
	limit := int64(input.All)
	if h.DType != nil {
		if size, err := h.Size(); err == nil {
			limit = int64(size)
		}
	}
	switch kind, err := store.Identify(in, limit); {
	case err != nil:
		return err
	case kind.HoldsArrays():
		return fmt.Errorf("%s: it is %s, which describes itself; --dtype, --shape, --order and --offset are for raw data", in.Name, kind)
	case kind != format.Raw && !f.given("dtype"):
		return format.Unreadable(in, kind)
	case kind != format.Raw:
		return fmt.Errorf("%s is %s; to read it as raw data, give the --offset where that begins, even 0", in.Name, kind)
	case !f.given("dtype"):
		return fmt.Errorf("%s: raw data needs --dtype", in.Name)
	}
	return nil
}

func (f *finder) rawHeader() (array.Header, error) {
	item, err := dtype.ParseField(f.dtype)
	if err == nil && item.Shape != nil && f.order == ddt.ColumnMajor {
		err = errors.New("a subarray lies in C order; put its axes first in --shape")
	}
	if err == nil && item.DType.IsPacked() && (f.order == ddt.ColumnMajor || item.Shape != nil) {
		err = errors.New("values that share bytes lie in C order, and in no subarray")
	}
	if err != nil {
		return array.Header{}, fmt.Errorf("--dtype: %w", err)
	}
	shape, err := index.Integers(f.shape)
	if err != nil {
		return array.Header{}, fmt.Errorf("--shape: %w", err)
	}
	return array.Header{DType: item.DType, Shape: append(shape, item.Shape...), Order: f.order, Offset: f.offset}, nil
}

// fillShape replaces a size of -1 by as many as the file holds.
func fillShape(h array.Header, in *input.File) error {
	open := slices.Index(h.Shape, -1)
	if open < 0 {
		return nil
	}
	h.Shape[open] = 1
	if slices.Contains(h.Shape, -1) {
		return errors.New("--shape: only one size may be -1")
	}
	each, err := h.Size()
	if err != nil {
		return err
	}
	size, err := in.Length(input.All)
	if err != nil {
		return err
	}
	held := max(size-h.Offset, 0)
	if each == 0 || held%int64(each) != 0 {
		return fmt.Errorf("its %d bytes of data do not divide into steps of %d along axis %d", held, each, open)
	}
	h.Shape[open], err = asInt(held / int64(each))
	return err
}
