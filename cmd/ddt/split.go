package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/checkpoint"
)

// maxParts is far more than any job has ranks. All parts are open until the last is written.
const maxParts = 1 << 14

type splitting struct {
	reader reader
	saver  saver
	rules  []checkpoint.Along
	parts  int
	out    string
}

func addAlong(cmd *cobra.Command, rules *[]checkpoint.Along, verb string) {
	cmd.Flags().Var(list[checkpoint.Along]{rules, checkpoint.ParseAlong}, "along",
		verb+" the arrays that match, along an axis: `GLOB=AXIS[/GROUPS]`; may be repeated")
}

func newSplit() *cobra.Command {
	var s splitting
	cmd := &cobra.Command{
		Use:   "split IN --parts N --along GLOB=AXIS -o OUT",
		Short: "Split a model into equal parts, as for tensor parallelism",
		Long: `Cut each array that an --along names into N equal parts, and copy the others to every
part. {} in OUT stands for the number of the part, from 0. ddt concat --along undoes it.

With GLOB=AXIS/GROUPS the axis is that many equal groups, as in fused query, key and
value weights, and each group is cut on its own.

` + modelHelp,
		Example: `  ddt split llama/ --parts 4 -o 'rank{}.safetensors' \
    --along '*.qkv_proj.weight=0/3' --along '*.o_proj.weight=1'`,
		Args: needs("parts", "along", "output"),
		RunE: func(_ *cobra.Command, args []string) error { return s.run(args[0]) },
	}
	cmd.Flags().StringVarP(&s.out, "output", "o", "", "the `OUT` to write, with {} for the number of the part")
	cmd.Flags().Var(number[int]{&s.parts}, "parts", "number of parts")
	addAlong(cmd, &s.rules, "cut")
	s.reader.addFlags(cmd)
	s.saver.addArchiveFlags(cmd)
	return cmd
}

func (s *splitting) run(path string) error {
	if s.parts < 1 || s.parts > maxParts {
		return fmt.Errorf("--parts must be from 1 to %d", maxParts)
	}
	if !strings.Contains(s.out, "{}") {
		return errors.New("OUT must have {} for the number of the part, as in 'rank{}.safetensors'")
	}
	defer s.reader.close()
	sources, err := s.reader.openModels(path)
	if err != nil {
		return err
	}
	model, err := checkpoint.Union(sources, s.saver.metadata)
	if err != nil {
		return err
	}
	parts, err := checkpoint.Split(model, s.parts, s.rules)
	if err != nil {
		return err
	}
	paths := make([]string, len(parts))
	for i := range paths {
		paths[i] = strings.ReplaceAll(s.out, "{}", strconv.Itoa(i))
	}
	return s.saver.writeModels(paths, parts, s.reader.precious())
}
