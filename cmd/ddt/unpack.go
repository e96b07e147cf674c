package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/store"
)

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
After that, Ctrl-C or a failing disk leaves TARGET changed in part.

A TARGET that begins with the header of an array needs an --offset.

` + encodingHelp,
		Example: `  # Replace column 3 of a 1000 x 1000 matrix
  ddt unpack 'vector(1000, 1, 1000, float64)' column.bin matrix.bin --offset 24

  # Copy the left channel of raw 16-bit stereo over the right
  ddt pack 'resized(0, 4, int16)' stereo.pcm - --count all |
    ddt unpack 'resized(0, 4, int16)' - stereo.pcm --offset 2 --count all`,
		Args: operandsOfUse,
		RunE: func(_ *cobra.Command, args []string) error { return p.unpack(args[0], args[1], args[2]) },
	}
	p.addFlags(cmd, "TARGET", "IN holds")
	cmd.Flags().BoolVar(&p.exclusive, "exclusive", false,
		"nothing else is writing TARGET, so small gaps may be read and written back; faster where it cannot be mapped")
	return cmd
}

func (p *packing) unpack(typeArg, inPath, targetPath string) error {
	to, in, err := p.begin(typeArg, inPath)
	if err != nil {
		return err
	}
	defer in.Close()
	t, err := openTarget(targetPath, theInput(in), typeFile(typeArg))
	if err != nil {
		return err
	}
	defer t.close()
	if f, err := store.Identify(t.contents, input.All); err == nil && f.HasHeader() && !p.given("offset") {
		return headerError(t.contents, f, "ddt put")
	}
	if p.count.all {
		if to.Count, err = packedInstances(to, in); err != nil {
			return err
		}
	}
	_, end, err := to.Bounds()
	if err != nil {
		return fmt.Errorf("%s: %w", targetPath, err)
	}
	if t.size < end {
		return tooShortFor(to, targetPath, t.size, end)
	}
	size, err := to.Size()
	if err != nil {
		return err
	}
	if err := p.checkPacked(in, size); err != nil {
		return err
	}
	return t.change(size, p.sync, func(ctx context.Context, w io.WriterAt, opts file.Options) error {
		opts.ReadModifyWrite = p.exclusive
		return in.Transfer(file.Layout{Type: ddt.Byte, Count: size}, func(r io.ReaderAt, from file.Layout) error {
			return file.Copy(ctx, w, to, r, from, &opts)
		})
	})
}

// packedInstances returns how many instances of l's Type the stream in in holds.
func packedInstances(l file.Layout, in *input.File) (int, error) {
	l.Count = 1
	each, err := l.Size()
	if err != nil {
		return 0, err
	}
	size, err := in.Length(input.All)
	if err != nil {
		return 0, err
	}
	if size%int64(each) != 0 {
		return 0, fmt.Errorf("%s has %d bytes, which is no whole number of instances of %d bytes", in.Name, size, each)
	}
	return asInt(size / int64(each))
}

// checkPacked checks that in is a stream of just want bytes, and keeps all of a pipe.
func (p *packing) checkPacked(in *input.File, want int) error {
	size, err := in.Length(min(int64(want), input.All-1) + 1)
	if err != nil {
		return err
	}
	// A stream may begin as an array file does, but only a count that fits exactly shows that it is meant.
	if f, err := store.Identify(in, size); err == nil && f.HasHeader() && (p.count.all || size != int64(want)) {
		return fmt.Errorf("%s is %s, not packed bytes; ddt put reads arrays", in.Name, f)
	}
	switch {
	case size > int64(want):
		return fmt.Errorf("%s has more than the %d bytes that the layout takes; is --count right?", in.Name, want)
	case size < int64(want):
		return input.TooShort(in.Name, size, int64(want))
	}
	return nil
}
