package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/render"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/arraytext"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/tile"
)

type showing struct {
	finder      finder
	selector    selector
	json, stats bool
	png         string
	given       func(flag string) bool
}

func newShow() *cobra.Command {
	var s showing
	cmd := &cobra.Command{
		Use:   "show FILE [INDEX]",
		Short: "Print an array's dtype, shape and values, or the arrays of an archive",
		Long: `Print the dtype, shape, order and data offset of the array in FILE, and the values
of FILE[INDEX] as NumPy prints them. Of a model or an archive with several arrays, list
them with their metadata and totals; --stats then scans all, and names those that hold
NaN or infinity.

FILE is a .npy, .npz or .safetensors file, a sharded model by its index or its folder, or
raw data that --dtype and --shape describe.

` + indexHelp,
		Example: `  ddt show volume.npy
  ddt show volume.npy '10, :4, :4'
  ddt show llama/ --stats
  ddt show run.npz --array density --stats --json
  ddt show volume.npy ':, :, 32' --png middle.png`,
		Args: operandsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error { return s.run(cmd.OutOrStdout(), args[0], args[1:]) },
	}
	s.finder.addFlags(cmd)
	s.selector.addFlags(cmd)
	flags := cmd.Flags()
	s.given = flags.Changed
	flags.BoolVar(&s.json, "json", false, "print JSON")
	flags.BoolVar(&s.stats, "stats", false, "read all values, and print their min, max, mean and NaNs in their place")
	flags.StringVar(&s.png, "png", "", "also draw a slice of two axes into `FILE`; \"-\" prints only the picture")
	return cmd
}

func (s *showing) run(stdout io.Writer, path string, indexText []string) error {
	if s.png == input.Standard && (s.json || s.stats) {
		return errors.New("--png - cannot share standard output with --json or --stats")
	}
	for _, text := range indexText {
		if err := s.selector.parse(text); err != nil {
			return err
		}
	}
	defer s.finder.close()
	in, err := s.finder.open(path)
	if err != nil {
		return err
	}
	selects := len(indexText) > 0 || s.given("fields") || s.given("transpose")
	var d description
	src, err := s.find(&d, in, selects || s.given("png"))
	if err != nil {
		return err
	}
	if src != nil {
		if printed, err := s.describe(&d, *src, selects); err != nil || printed {
			return err
		}
	}
	if s.json {
		return printJSON(stdout, d)
	}
	_, err = io.WriteString(stdout, d.text())
	return err
}

// find returns the array to show, or nil if there is only an archive to list.
func (s *showing) find(d *description, in *input.File, needsArray bool) (*source, error) {
	if s.finder.saysRaw() || s.given("array") || needsArray {
		src, err := s.finder.find(in)
		return &src, cmp.Or(err, s.finder.checkNameUsed(src.format))
	}
	s.finder.readsAll = s.stats
	c, err := s.finder.catalog(in)
	if err != nil {
		return nil, err
	}
	if c.Format.IsArchive() {
		if err := d.list(c); err != nil {
			return nil, err
		}
		if len(d.Arrays) != 1 || d.Arrays[0].Unreadable != "" {
			return nil, s.scan(d, c)
		}
	}
	src, err := s.finder.choose(c, false)
	return &src, err
}

// scan reads all of an archive's values for --stats. Otherwise it only sees that a pipe holds them.
func (s *showing) scan(d *description, c *format.Catalog) error {
	if !s.stats {
		if c.Drain == nil {
			return nil
		}
		return c.Drain()
	}
	bar := beginWork(d.Total.Size)
	defer bar.clear()
	opts := bar.options()
	alone := file.Options{Parallel: 1, Budget: 64 << 20 / opts.Parallel, Progress: opts.Progress}
	err := tile.Each(opts.Parallel, len(c.Names), func(i int) (err error) {
		if m := c.Open(i); m.Err() == nil && render.HasStats(m.DType()) {
			d.Arrays[i].Stats, err = render.ReadStats(context.Background(), m.Array, alone)
		}
		return err
	})
	d.NotFinite = []string{}
	for _, a := range d.Arrays {
		if slices.ContainsFunc(a.Stats, func(s render.Stats) bool { return s.NaNs+s.Infinities > 0 }) {
			d.NotFinite = append(d.NotFinite, a.Name)
		}
	}
	return err
}

// describe reads what the flags ask for. It reports whether the picture has taken
// standard output.
func (s *showing) describe(d *description, src source, selects bool) (printed bool, err error) {
	part, err := s.selector.apply(src.Array)
	if err != nil {
		return false, err
	}
	d.facts = new(factsOf(src.Member))
	if selects {
		d.Slice = &form{part.DType().String(), part.Shape(), part.DType().Name()}
	}
	_, showable := render.Shown(part)
	var picture content
	if s.given("png") {
		if picture, err = draw(s.png, part); err != nil {
			return false, fmt.Errorf("--png: %w", err)
		}
	}
	switch {
	case s.stats:
		err = s.readStats(d, part)
	case showable:
		d.Values = new(arraytext.Sample)
		*d.Values, err = render.ReadSample(context.Background(), part)
		d.Abridged = d.Values.IsAbridged()
	}
	if err != nil || !s.given("png") {
		return false, err
	}
	if err := cmp.Or(picture.checkKeeps(s.finder.precious()), checkPictureName(s.png, format.PNG)); err != nil {
		return false, err
	}
	return isStandardOutput(s.png), picture.write(false)
}

func (s *showing) readStats(d *description, a array.Array) error {
	bar := beginWork(int64(a.Size()))
	defer bar.clear()
	stats, err := render.ReadStats(context.Background(), a, bar.options())
	d.Stats = stats
	return err
}

// draw keeps a pipe, as the picture reads it again.
func draw(path string, a array.Array) (content, error) {
	pixels, err := render.Drawn(a)
	if err != nil {
		return content{}, err
	}
	out := format.Output{Path: path, Stream: func(ctx context.Context, w io.Writer, opts file.Options) error {
		picture, err := render.Image(ctx, pixels, opts)
		if err != nil {
			return err
		}
		return png.Encode(w, picture)
	}}
	return content{files: []format.Output{out}, size: 2 * int64(pixels.Size())}, a.Keep(context.Background())
}
