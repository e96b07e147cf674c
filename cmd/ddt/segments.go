package main

import (
	"bufio"
	"strconv"

	"github.com/spf13/cobra"
)

func newSegments() *cobra.Command {
	var count int
	cmd := &cobra.Command{
		Use:   "segments TYPE",
		Short: "List the offset and the length of each run of bytes in a layout",
		Long: `List each run of bytes that TYPE names, in stream order and with touching
neighbours merged. A line holds an offset, a tab and a length, both in bytes.
See "ddt help" for TYPE.`,
		Example: `  ddt segments 'vector(3, 2, 5, float64)'
  ddt segments @face.ddt --count 2 | head`,
		Args: operandsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			t, _, err := readInstances(args[0], count)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			for disp, length := range t.Segments(count, 0) {
				line := append(strconv.AppendInt(out.AvailableBuffer(), int64(disp), 10), '\t')
				line = append(strconv.AppendInt(line, int64(length), 10), '\n')
				if _, err := out.Write(line); err != nil {
					return err
				}
			}
			return out.Flush()
		},
	}
	addCount(cmd, &count)
	return cmd
}
