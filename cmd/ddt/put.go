package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/shards"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/pyliteral"
	"github.com/ddt/ddt/internal/store"
)

type putting struct {
	finder    finder
	selector  selector
	converter converter
	sync      bool
}

func newPut() *cobra.Command {
	var p putting
	cmd := &cobra.Command{
		Use:   "put TARGET INDEX IN",
		Short: "Write an array into a part of another, in place",
		Long: `Do TARGET[INDEX] = IN, as NumPy would, in bounded memory at any file size.

` + indexHelp + `

TARGET is a .npy or .safetensors file or a sharded model, and IN may also be an .npz.
Either may be raw: --dtype and --shape describe TARGET if it has no header, and otherwise
IN. A raw IN that they do not describe has the dtype and the shape of TARGET[INDEX].

IN is a file. It must broadcast to the shape of TARGET[INDEX], so that one of a single
number fills it, and must have its dtype in any byte order.
To convert it, give that dtype with --as. Shapes, dtypes and the range of each value
are checked before the first write. After that, Ctrl-C or a failing disk leaves TARGET
changed in part.`,
		Example: `  ddt put volume.npy '10:20, ::2, -1' part.npy
  ddt put volume.npy 0 doubles.npy --as float32
  ddt put particles.npy : masses.npy --fields mass
  ddt put scan.raw -1 last.npy --dtype '>u2' --shape 40,64,64 --offset 512`,
		Args: operandsOfUse,
		RunE: func(_ *cobra.Command, args []string) error { return p.run(args[0], args[1], args[2]) },
	}
	p.finder.addFlags(cmd)
	p.selector.addFlags(cmd)
	p.converter.addFlags(cmd)
	addSync(cmd, &p.sync)
	return cmd
}

func (p *putting) run(targetPath, indexText, inPath string) error {
	if err := p.selector.parse(indexText); err != nil {
		return err
	}
	defer p.finder.close()
	in, err := p.finder.open(inPath)
	if err != nil {
		return err
	}
	targetPath, err = p.shardOf(targetPath)
	if err != nil {
		return err
	}
	t, err := openTarget(targetPath, theInput(in))
	if err != nil {
		return err
	}
	defer t.close()
	part, src, err := p.find(t.contents, in)
	if err != nil {
		return err
	}
	if role := roleOf(t.contents.Info, []precious{theInput(src.File)}); role != "" {
		return fmt.Errorf("the target %s is %s; read from a copy", targetPath, role)
	}
	values, err := p.fit(src.Array, part)
	if err != nil {
		return err
	}
	if err := checkValues(values); err != nil {
		return fmt.Errorf("%w; %s was not changed", withAdvice(err), targetPath)
	}
	return t.change(values.Size(), p.sync, func(ctx context.Context, w io.WriterAt, opts file.Options) error {
		return values.Put(ctx, w, part, opts)
	})
}

// shardOf returns the file of a sharded model that holds the array, and any other file as it is.
func (p *putting) shardOf(path string) (string, error) {
	path, err := store.Locate(path)
	if err != nil || !shards.IsIndex(path) {
		return path, err
	}
	c, err := store.Open(path, p.finder.options())
	if err != nil {
		return "", err
	}
	s, err := p.finder.choose(c, p.finder.given("array"))
	if err != nil {
		return "", err
	}
	return s.File.Name, nil
}

// find returns TARGET[INDEX] and IN. It decides which of them each flag is for.
func (p *putting) find(target, in *input.File) (part array.Array, src source, err error) {
	f := &p.finder
	targetKind, err := store.Identify(target, input.All)
	if err != nil {
		return part, src, err
	}
	if targetKind == format.NPZ || targetKind == format.Zip && !f.saysRaw() {
		return part, src, fmt.Errorf("%s is %s, whose checksums a change in place would break; "+
			"take the array out with ddt slice", target.Name, targetKind)
	}
	inKind, err := store.Identify(in, input.All)
	if err = cmp.Or(err, f.checkNameUsed(targetKind, inKind)); err != nil {
		return part, src, err
	}
	saysRaw := f.saysRaw() && (!f.mayNameVoid() || !targetKind.HoldsArrays() || !inKind.HoldsArrays())
	rawTarget := saysRaw && (!targetKind.HoldsArrays() || inKind.HoldsArrays())
	bothArchives := targetKind.IsArchive() && inKind.IsArchive()

	var whole source
	if rawTarget {
		whole, err = f.findRaw(target)
	} else {
		whole, err = p.findNamed(target, bothArchives, !saysRaw)
	}
	if err == nil {
		part, err = p.selector.apply(whole.Array)
	}
	switch {
	case err != nil:
	case saysRaw && !rawTarget:
		src, err = p.findRawInput(in, part)
	case inKind != format.Raw:
		src, err = p.findNamed(in, bothArchives, !saysRaw)
	default:
		src, err = p.findBareInput(in, part)
	}
	if err == nil && !saysRaw && f.given("dtype") && !f.isDTypeOf(whole) && !f.isDTypeOf(src) {
		_, err = f.nameVoid(src)
	}
	if err == nil && f.given("array") && bothArchives && whole.Key != f.name && src.Key != f.name {
		err = fmt.Errorf("neither %s nor %s has an array %q", target.Name, in.Name, f.name)
	}
	return part, src, err
}

// findNamed takes the only array of a file whatever its name, if the name may be for
// the other file.
func (p *putting) findNamed(in *input.File, nameIsShared, mayBeVoid bool) (source, error) {
	c, err := p.finder.catalog(in)
	if err != nil {
		return source{}, err
	}
	s, err := p.finder.choose(c, p.finder.given("array") && (!nameIsShared || len(c.Names) > 1))
	if err == nil && mayBeVoid {
		s, _ = p.finder.nameVoid(s) // --dtype may be for the other file
	}
	return s, err
}

// findRawInput gives IN the shape of the part, if no other is given and it has as many items.
func (p *putting) findRawInput(in *input.File, part array.Array) (source, error) {
	src, err := p.finder.findRaw(in)
	if err != nil || p.finder.given("shape") {
		return src, err
	}
	shaped := src.Header
	shaped.Shape = part.Shape()
	if size, err := shaped.Size(); err == nil && size == src.Size() {
		src.Member = format.Within(in.Name, in, shaped)
	}
	return src, nil
}

// findBareInput takes IN as what slice would write of the part.
func (p *putting) findBareInput(in *input.File, part array.Array) (source, error) {
	if promised := format.Promised(in.Name); promised != format.Raw {
		return source{}, format.Unreadable(in, format.Raw)
	}
	if p.converter.given("as") {
		return source{}, fmt.Errorf("%s is raw, and --as needs its dtype; give --dtype or, if that describes TARGET, "+
			"a .npy file", in.Name)
	}
	want := int64(part.Size())
	size, err := in.Length(min(want, input.All-1) + 1)
	if err != nil {
		return source{}, err
	}
	if size != want {
		return source{}, fmt.Errorf("%s is raw, and does not have the %d bytes of TARGET[INDEX], "+
			"whose shape is %s and dtype %.200s", in.Name, want, pyliteral.FormatTuple(part.Shape()), part.DType().Name())
	}
	m := format.Within(in.Name, in, array.Header{DType: part.DType(), Shape: part.Shape()})
	return source{m, format.Raw}, m.Err()
}

// fit gives the values the shape and the dtype of the part that they replace.
func (p *putting) fit(values, part array.Array) (array.Array, error) {
	want, fitted := part.DType(), values.Broadcast(part.Shape())
	if err := fitted.Err(); err != nil {
		return fitted, fmt.Errorf("%w of TARGET[INDEX]", err)
	}
	switch as, err := p.converter.target(values.DType()); {
	case err != nil:
		return fitted, err
	case dtype.SameValues(as, want):
	case p.converter.given("as"):
		return fitted, fmt.Errorf("--as is %.200s, but %s holds %.200s, which put cannot change",
			as.Name(), part.Name(), want.Name())
	default:
		return fitted, fmt.Errorf("%s holds %.200s, and %s holds %.200s; to convert, give that dtype with --as",
			values.Name(), as.Name(), part.Name(), want.Name())
	}
	fitted = fitted.As(want, p.converter.scaling)
	return fitted, fitted.Err()
}

// checkValues finds damage, or a value that is out of range, before any is written.
func checkValues(values array.Array) error {
	if !values.MayFail() {
		return values.Keep(context.Background())
	}
	bar := beginWork(int64(values.Size()))
	defer bar.clear()
	return values.Check(context.Background(), bar.options())
}
