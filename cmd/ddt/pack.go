package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/store"
)

// packing holds the flags that pack and unpack share.
type packing struct {
	count    countOrAll
	offset   int64
	encoding ddt.Encoding
	sync     bool
	// exclusive is for unpack alone.
	exclusive bool
	given     func(flag string) bool
}

func (p *packing) addFlags(cmd *cobra.Command, scattered, all string) {
	p.count.n, p.given = 1, cmd.Flags().Changed
	cmd.Flags().Var(&p.count, "count", `number of instances of TYPE; "all" is as many as `+all)
	cmd.Flags().Var(number[int64]{&p.offset}, "offset", "byte of "+scattered+" at which displacement 0 lies")
	addEncoding(cmd, &p.encoding)
	addSync(cmd, &p.sync)
}

// begin reads the operands TYPE and IN.
func (p *packing) begin(typeArg, inPath string) (file.Layout, *input.File, error) {
	if typeArg == "@"+input.Standard && inPath == input.Standard {
		return file.Layout{}, nil, errors.New("TYPE and IN cannot both be standard input")
	}
	t, err := readType(typeArg)
	if err != nil {
		return file.Layout{}, nil, err
	}
	if p.count.all && t.Size() == 0 {
		return file.Layout{}, nil, errors.New("--count all has no end: TYPE holds no data")
	}
	in, err := input.Open(inPath)
	return file.Layout{Type: t, Count: p.count.n, Offset: p.offset, Encoding: p.encoding}, in, err
}

const encodingHelp = `--encoding describes the packed file. The scattered file is taken to be in this
machine's byte order; for an array in another, see --as in "ddt help slice".`

func newPack() *cobra.Command {
	var p packing
	cmd := &cobra.Command{
		Use:   "pack TYPE IN OUT",
		Short: "Gather the bytes that a layout names into a packed file",
		Long: `Gather the bytes of IN that TYPE names, and write them to OUT one after another.
IN may be larger than memory. See "ddt help" for TYPE.

An IN that begins with the header of an array needs an --offset.

` + encodingHelp + `

` + outputHelp,
		Example: `  # Column 3 of a 1000 x 1000 matrix
  ddt pack 'vector(1000, 1, 1000, float64)' matrix.bin column.bin --offset 24

  # The left channel of raw 16-bit stereo, made big-endian
  ddt pack 'resized(0, 4, int16)' stereo.pcm left.pcm --count all --encoding big

  # The same of a WAV file. Other chunks may follow its samples, so count them:
  # in a 44-byte header, the last four bytes give their size.
  frames=$(( $(od -An -tu4 -j40 -N4 song.wav) / 4 ))
  ddt pack 'resized(0, 4, int16)' song.wav left.pcm --offset 44 --count $frames`,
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
	defer in.Close()
	if err := p.checkNoHeader(in, from); err != nil {
		return err
	}
	out, size, err := p.packed(in, from)
	if err = cmp.Or(err, checkPackedName(outPath)); err != nil {
		return err
	}
	out.Path = outPath
	return content{files: []format.Output{out}, size: int64(size)}.write(p.sync, theInput(in), typeFile(typeArg))
}

// checkNoHeader refuses a file of arrays, unless --offset says where to begin.
func (p *packing) checkNoHeader(in *input.File, from file.Layout) error {
	if p.given("offset") {
		return nil
	}
	_, end, _ := from.Bounds() // a bad layout is refused later
	if p.count.all {
		end = input.All
	}
	if f, err := store.Identify(in, end); err == nil && f.HasHeader() {
		return headerError(in, f, "ddt slice")
	}
	return nil
}

// packed returns the stream of a layout of in, and its size.
func (p *packing) packed(in *input.File, from file.Layout) (out format.Output, size int, err error) {
	if p.count.all && in.StreamsAll(from.Type) {
		out.Stream = func(_ context.Context, w io.Writer, opts file.Options) error {
			buffered := bufio.NewWriterSize(reporting{w, opts.Progress}, 256<<10)
			if err := in.PackAll(buffered, from); err != nil {
				return err
			}
			return buffered.Flush()
		}
		return out, unknownSize, nil
	}
	if p.count.all {
		if from.Count, err = fitting(from, in); err != nil {
			return out, 0, err
		}
	}
	_, end, err := from.Bounds()
	if err != nil {
		return out, 0, fmt.Errorf("%s: %w", in.Name, err)
	}
	held, settled, err := in.Peek(end)
	if err != nil {
		return out, 0, err
	}
	if settled && held < end {
		return out, 0, tooShortFor(from, in.Name, held, end)
	}
	size, err = from.Size()
	if settled {
		out.Size = int64(size)
	}
	out.Stream = func(ctx context.Context, w io.Writer, opts file.Options) error {
		return in.Transfer(from, func(r io.ReaderAt, from file.Layout) error { return file.Pack(ctx, w, r, from, &opts) })
	}
	out.Store = func(ctx context.Context, w *os.File, opts file.Options) error {
		to := file.Layout{Type: ddt.Byte, Count: size}
		return in.Transfer(from, func(r io.ReaderAt, from file.Layout) error { return file.Copy(ctx, w, to, r, from, &opts) })
	}
	return out, size, err
}

// tooShortFor also names the entry of an index list that lies farthest out.
func tooShortFor(l file.Layout, name string, size, needed int64) error {
	return fmt.Errorf("%w%s", input.TooShort(name, size, needed), layout.Of(l.Type).FarthestEntry(true))
}

// fitting returns how many instances of l's Type lie within in.
func fitting(l file.Layout, in *input.File) (int, error) {
	_, extent := l.Type.Extent()
	if extent == 0 {
		return 0, errors.New("--count all has no end: the extent of TYPE is 0")
	}
	size, err := in.Length(input.All)
	if err != nil || size == l.Offset && extent > 0 {
		return 0, err
	}
	l.Count = 1
	lo, hi, err := l.Bounds()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", in.Name, err)
	}
	if size < hi {
		return 0, tooShortFor(l, in.Name, size, hi)
	}
	if extent < 0 {
		return asInt(1 - lo/int64(extent))
	}
	return asInt(1 + (size-hi)/int64(extent))
}

func asInt(n int64) (int, error) {
	if n > math.MaxInt {
		return 0, fmt.Errorf("%d items are too many for a 32-bit program", n)
	}
	return int(n), nil
}
