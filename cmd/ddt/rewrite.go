package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/checkpoint"
	"github.com/ddt/ddt/cmd/ddt/internal/quant"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
)

type converting struct {
	reader     reader
	saver      saver
	conversion checkpoint.Conversion
	out, as    string
	dequantize bool
	given      func(flag string) bool
}

func newConvert() *cobra.Command {
	var c converting
	cmd := &cobra.Command{
		Use:   "convert IN... -o OUT",
		Short: "Merge, shard, cast, dequantise, prune or rename the arrays of a model",
		Long: `Write the arrays and the metadata of all IN to OUT, in bounded memory at any size.
They are selected first, then dequantised and cast, and renamed last.

` + modelHelp + `

OUT is a .safetensors or .npz file. It appears whole or not at all, shards too, and
may not be IN.`,
		Example: `  ddt convert llama/ -o merged.safetensors
  ddt convert big.safetensors -o small/model.safetensors --as bfloat16 --shard-size 5GB
  ddt convert fp8/ -o bf16/model.safetensors --dequantize --shard-size 5GB
  ddt convert in.safetensors -o out.safetensors --exclude 'lm_head.*' --rename '^module\.='`,
		Args: needs("output"),
		RunE: func(_ *cobra.Command, args []string) error { return c.run(args) },
	}
	flags := cmd.Flags()
	c.given = flags.Changed
	flags.StringVarP(&c.out, "output", "o", "", "the `OUT` to write")
	flags.Var(list[checkpoint.Glob]{&c.conversion.Include, checkpoint.ParseGlob}, "array",
		"take only the arrays that match a `GLOB`; may be repeated")
	flags.Var(list[checkpoint.Glob]{&c.conversion.Exclude, checkpoint.ParseGlob}, "exclude",
		"leave out the arrays that match a `GLOB`; may be repeated")
	flags.Var(list[checkpoint.Rename]{&c.conversion.Renames, checkpoint.ParseRename}, "rename",
		"replace in the names by `REGEXP=TEXT`, where $1 is the first group; may be repeated")
	flags.StringVar(&c.as, "as", "", "convert the arrays of floats to this `dtype`, such as bfloat16")
	flags.BoolVar(&c.conversion.Saturate, "saturate", false, "clamp a value that is out of range, which is otherwise an error")
	flags.BoolVar(&c.dequantize, "dequantize", false,
		"multiply 8-bit and MXFP4 weights by their scales, into bfloat16 or the dtype of --as")
	c.reader.addFlags(cmd)
	c.saver.addArchiveFlags(cmd)
	return cmd
}

func (c *converting) run(paths []string) error {
	if err := c.chooseDTypes(); err != nil {
		return err
	}
	defer c.reader.close()
	sources, err := c.reader.openModels(paths...)
	if err != nil {
		return err
	}
	for _, s := range sources {
		if s.Format == format.NPY {
			s.Tensors[0].Name = strings.TrimSuffix(filepath.Base(s.Name), filepath.Ext(s.Name))
		}
	}
	model, err := checkpoint.Union(sources, c.saver.metadata)
	if err != nil {
		return err
	}
	if model, err = c.conversion.Apply(model); err != nil {
		return err
	}
	if err := c.saver.writeModels([]string{c.out}, []checkpoint.Model{model}, c.reader.precious()); err != nil {
		return err
	}
	if c.dequantize {
		c.warnOfConfig(sources)
	}
	return nil
}

func (c *converting) chooseDTypes() (err error) {
	if c.given("as") {
		if c.conversion.As, err = dtype.Parse(c.as); err != nil {
			return fmt.Errorf("--as: %w", err)
		}
	}
	if !c.dequantize {
		if c.conversion.Saturate && !c.given("as") {
			return errors.New("--saturate is for --as or --dequantize")
		}
		return nil
	}
	usual := "bfloat16"
	if !c.saver.formatOf(c.out).HoldsMetadata() {
		usual = "float32" // NumPy has no bfloat16
	}
	c.conversion.Dequantize, err = dtype.Parse(cmp.Or(c.as, usual))
	return err
}

// warnOfConfig tells of a config.json by which a loader would look for scales that are gone.
func (c *converting) warnOfConfig(sources []*checkpoint.Source) {
	path := quant.ReadConfig(filepath.Dir(c.out)).Path
	for _, s := range sources {
		path = cmp.Or(path, s.Config.Path)
	}
	if path != "" {
		warn("%s still declares quantisation; the config.json for %s must have no quantization_config", path, c.out)
	}
}
