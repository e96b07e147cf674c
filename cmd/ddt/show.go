package main

import (
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/array"
	"github.com/ddt/ddt/cmd/ddt/internal/render"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/arraytext"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/npy"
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
of FILE[INDEX] as NumPy prints them. Of an archive with several arrays, list them.

FILE is a .npy, .npz or .safetensors file, or raw data that --dtype and --shape describe.

` + indexHelp,
		Example: `  ddt show volume.npy
  ddt show volume.npy '10, :4, :4'
  ddt show model.safetensors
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
	limitMemory()
	if s.png == input.Standard && (s.json || s.stats) {
		return errors.New("--png - cannot share standard output with --json or --stats")
	}
	for _, text := range indexText {
		if err := s.selector.parse(text); err != nil {
			return err
		}
	}
	in, err := input.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	selects := len(indexText) > 0 || s.given("fields") || s.given("transpose")
	d, src, err := s.find(in, selects || s.stats || s.given("png"))
	if err != nil {
		return err
	}
	if src != nil {
		defer src.close()
		if printed, err := s.describe(&d, in, src, selects); err != nil || printed {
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
func (s *showing) find(in *input.File, needsArray bool) (d description, src *source, err error) {
	if s.finder.saysRaw() || s.given("array") || needsArray {
		if src, err = s.finder.find(in); err != nil {
			return d, nil, err
		}
		return d, src, s.finder.checkNameUsed(src.format)
	}
	c, err := readCatalog(in)
	if err != nil {
		return d, nil, err
	}
	if c.format.IsArchive() {
		if d.Arrays, err = listArrays(c); err != nil {
			return d, nil, err
		}
		if len(c.entries) != 1 {
			return d, nil, c.verifyLength()
		}
	}
	src, err = c.open("", false)
	return d, src, err
}

func listArrays(c *catalog) ([]facts, error) {
	list := []facts{}
	for _, e := range c.entries {
		src, err := c.openEntry(e)
		switch {
		case err == nil:
			list = append(list, factsOf(src))
			src.close()
		case errors.Is(err, npy.ErrObject), errors.Is(err, errUnknownDType):
			// One such member is no reason to hide the rest.
			list = append(list, facts{Name: e.name, Unreadable: oneLine(err)})
		default:
			return nil, err
		}
	}
	return list, nil
}

// describe reads what the flags ask for. It reports whether the picture has taken
// standard output.
func (s *showing) describe(d *description, in *input.File, src *source, selects bool) (printed bool, err error) {
	part, err := s.selector.apply(src.Array)
	if err != nil {
		return false, err
	}
	whole := factsOf(src)
	if d.facts = &whole; selects {
		d.Slice = &form{part.DType().String(), part.Shape(), part.DType().Name()}
	}
	_, showable := render.Shown(part)
	var picture content
	if s.given("png") {
		if picture, err = draw(part); err != nil {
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
	if err != nil {
		return false, err
	}
	if err := src.verify(s.finder.noVerify); err != nil || !s.given("png") {
		return false, err
	}
	out, err := openOutput(s.png, false, theInput(in))
	if err != nil {
		return false, err
	}
	if err := out.checkPictureName(format.PNG); err != nil {
		return false, err
	}
	return out.stream == os.Stdout, out.write(picture)
}

func (s *showing) readStats(d *description, a array.Array) error {
	bar := newProgress(array.Size(a))
	defer bar.clear()
	stats, err := render.ReadStats(context.Background(), a, bar.options())
	d.Stats = stats
	return err
}

// draw keeps a pipe, as the picture reads it again.
func draw(a array.Array) (content, error) {
	pixels, err := render.Drawn(a)
	if err != nil {
		return content{}, err
	}
	return content{size: 2 * array.Size(pixels), stream: func(ctx context.Context, w io.Writer, opts file.Options) error {
		picture, err := render.Image(ctx, pixels, opts)
		if err != nil {
			return err
		}
		return png.Encode(w, picture)
	}}, a.Keep()
}
