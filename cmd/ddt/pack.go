package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
)

// packing holds the flags that pack and unpack share.
type packing struct {
	count    countOrAll
	offset   int64
	encoding ddt.Encoding
	sync     bool
	// exclusive is for unpack alone.
	exclusive bool
}

func (p *packing) addFlags(cmd *cobra.Command, scattered, all string) {
	p.count.n = 1
	cmd.Flags().Var(&p.count, "count", `number of instances of TYPE; "all" is as many as `+all)
	cmd.Flags().Var(number[int64]{&p.offset}, "offset", "byte of "+scattered+" at which displacement 0 lies")
	addEncoding(cmd, &p.encoding)
	addSync(cmd, &p.sync)
}

// begin reads the operands TYPE and IN.
func (p *packing) begin(typeArg, inPath string) (file.Layout, *input, error) {
	if typeArg == "@"+standardStream && inPath == standardStream {
		return file.Layout{}, nil, errors.New("TYPE and IN cannot both be standard input")
	}
	t, err := readType(typeArg)
	if err != nil {
		return file.Layout{}, nil, err
	}
	if p.count.all && t.Size() == 0 {
		return file.Layout{}, nil, errors.New("--count all has no end: TYPE holds no data")
	}
	in, err := openInput(inPath)
	return file.Layout{Type: t, Count: p.count.n, Offset: p.offset, Encoding: p.encoding}, in, err
}

func newPack() *cobra.Command {
	var p packing
	cmd := &cobra.Command{
		Use:   "pack TYPE IN OUT",
		Short: "Gather the bytes that a layout names into a packed file",
		Long: `Gather the bytes of IN that TYPE names, and write them to OUT one after another.
IN may be larger than memory. See "ddt help" for TYPE.

` + outputHelp,
		Example: `  # Column 3 of a 1000 x 1000 matrix
  ddt pack 'vector(1000, 1, 1000, float64)' matrix.bin column.bin --offset 24

  # The left channel of 16-bit stereo after a 44-byte header, made big-endian
  ddt pack 'resized(0, 4, int16)' song.wav left.pcm --offset 44 --count all --encoding big`,
		Args: operandsOfUse,
		RunE: func(_ *cobra.Command, args []string) error { return p.pack(args[0], args[1], args[2]) },
	}
	p.addFlags(cmd, "IN", "fit in IN")
	return cmd
}

func (p *packing) pack(typeArg, inPath, outPath string) error {
	from, in, err := p.begin(typeArg, inPath)
	if err != nil {
		return err
	}
	defer in.close()
	if p.count.all {
		if from.Count, err = fitting(from, in); err != nil {
			return err
		}
	}
	return extract(outPath, p.sync, nil, in, from)
}

// fitting returns how many instances of l's Type lie within in.
func fitting(l file.Layout, in *input) (int, error) {
	_, extent := l.Type.Extent()
	if extent == 0 {
		return 0, errors.New("--count all has no end: the extent of TYPE is 0")
	}
	size, err := in.length(unlimited)
	if err != nil || size == l.Offset && extent > 0 {
		return 0, err
	}
	l.Count = 1
	if _, err := in.locate(l); err != nil {
		return 0, err
	}
	lo, hi, err := l.Bounds()
	if extent < 0 {
		return asInt(1-lo/int64(extent), err)
	}
	return asInt(1+(size-hi)/int64(extent), err)
}

func asInt(n int64, err error) (int, error) {
	if err == nil && n > math.MaxInt {
		return 0, fmt.Errorf("%d items are too many for a 32-bit program", n)
	}
	return int(n), err
}

func newUnpack() *cobra.Command {
	var p packing
	cmd := &cobra.Command{
		Use:   "unpack TYPE IN TARGET",
		Short: "Scatter a packed file into a layout of another, in place",
		Long: `Scatter the packed bytes of IN to the places in TARGET that TYPE names.
IN may be "-" for standard input. See "ddt help" for TYPE.

TARGET is changed in place: bytes that TYPE does not name stay as they are, and
so does its length. All that can be checked is checked before the first write:
that TARGET exists and is long enough, and that IN has exactly the right size.
After that, Ctrl-C or a failing disk leaves TARGET changed in part.`,
		Example: `  # Replace column 3 of a 1000 x 1000 matrix
  ddt unpack 'vector(1000, 1, 1000, float64)' column.bin matrix.bin --offset 24

  # Copy the left channel of 16-bit stereo over the right
  ddt pack 'resized(0, 4, int16)' song.wav - --offset 44 --count all |
    ddt unpack 'resized(0, 4, int16)' - song.wav --offset 46 --count all`,
		Args: operandsOfUse,
		RunE: func(_ *cobra.Command, args []string) error { return p.unpack(args[0], args[1], args[2]) },
	}
	p.addFlags(cmd, "TARGET", "IN holds")
	cmd.Flags().BoolVar(&p.exclusive, "exclusive", false,
		"nothing else is writing TARGET, so small gaps may be read and written back, which is faster")
	return cmd
}

func (p *packing) unpack(typeArg, inPath, targetPath string) error {
	to, in, err := p.begin(typeArg, inPath)
	if err != nil {
		return err
	}
	defer in.close()
	target, targetSize, err := openTarget(targetPath, in)
	if err != nil {
		return err
	}
	defer release(target)
	if p.count.all {
		if to.Count, err = packedInstances(to, in); err != nil {
			return err
		}
	}
	_, end, err := to.Bounds()
	if err != nil {
		return fmt.Errorf("%s: %w", targetPath, err)
	}
	if targetSize < end {
		return tooShort(targetPath, targetSize, end)
	}
	from, err := packedStream(to, in)
	if err != nil {
		return err
	}

	bar := newProgress(from.Count)
	defer bar.clear()
	opts := transferOptions(bar)
	opts.ReadModifyWrite = p.exclusive
	err = interruptible(func(ctx context.Context) error { return file.Copy(ctx, target, to, in.data, from, opts) })
	if err != nil {
		return fmt.Errorf("%w; %s may be changed in part", err, targetPath)
	}
	if p.sync {
		err = target.Sync()
	}
	return errors.Join(err, target.Close())
}

func openTarget(path string, in *input) (f *os.File, size int64, err error) {
	if path == standardStream {
		return nil, 0, errors.New("TARGET is changed in place, so it cannot be standard output")
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, 0, fmt.Errorf("%w; unpack changes a file that exists", err)
	case !isSeekable(info):
		return nil, 0, fmt.Errorf("%s is not a regular file, so it cannot be changed in place", path)
	case os.SameFile(info, in.info):
		return nil, 0, fmt.Errorf("the target %s is the input; unpack from a copy", path)
	}
	if f, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, 0, err
	}
	if size, err = f.Seek(0, io.SeekEnd); err != nil {
		release(f)
		return nil, 0, err
	}
	return f, size, nil
}

// packedInstances returns how many instances of l's Type the stream in in holds.
func packedInstances(l file.Layout, in *input) (int, error) {
	l.Count = 1
	each, err := l.Size()
	if err != nil {
		return 0, err
	}
	size, err := in.length(unlimited)
	if err == nil && size%int64(each) != 0 {
		err = fmt.Errorf("%s has %d bytes, which is no whole number of instances of %d bytes", in.name, size, each)
	}
	return asInt(size/int64(each), err)
}

// packedStream returns all of in as a layout, if that is just the stream of to.
func packedStream(to file.Layout, in *input) (file.Layout, error) {
	want, err := to.Size()
	if err != nil {
		return file.Layout{}, err
	}
	size, err := in.length(min(int64(want), unlimited-1) + 1)
	if err == nil && size > int64(want) {
		err = fmt.Errorf("%s has more than the %d bytes that the layout takes; is --count right?", in.name, want)
	}
	if err != nil {
		return file.Layout{}, err
	}
	return in.locate(file.Layout{Type: ddt.Byte, Count: want})
}
