// Ddt shows data layouts, and looks at, cuts, changes and joins files of any size.
//
//	ddt explain 'vector(3, 2, 5, float64)'
//	ddt slice volume.npy '10:20, ::2, -1' part.npy
//
// Run "ddt help" for the commands, or read docs/command.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
)

const (
	exitFailure     = 1
	exitInterrupted = 130
)

func main() {
	root := newRoot()
	root.SetArgs(arrange(root, os.Args[1:]))
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "ddt:", oneLine(err))
		if errors.Is(err, errInterrupted) {
			os.Exit(exitInterrupted)
		}
		os.Exit(exitFailure)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "ddt",
		Short: "See data layouts, and look at, cut, change and join files of any size",
		Long: `See data layouts, and look at, cut, change and join files of any size.

` + typeHelp,
		Example: `  ddt explain 'vector(3, 2, 5, float64)'
  ddt pack @face.ddt grid.bin face.bin
  ddt show volume.npy --stats
  ddt slice volume.npy '10:20, ::2, -1' part.npy`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	cobra.EnableCommandSorting = false
	root.AddCommand(newExplain(), newSegments(), newBench(), newPack(), newUnpack(), newShow(), newSlice(), newPut(), newConcat())
	for _, cmd := range root.Commands() {
		refuseRepeats(cmd)
	}
	return root
}

func version() string {
	number := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		number = info.Main.Version
	}
	return fmt.Sprintf("%s, %s kernels", number, ddt.Kernels())
}

func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "ddt: warning:", oneLine(fmt.Errorf(format, args...)))
}

// oneLine flattens a message, and drops the prefixes of the packages it came through.
func oneLine(err error) string {
	message := ": " + strings.Join(strings.Fields(err.Error()), " ")
	for _, prefix := range []string{"file", "npy", "ddt"} {
		message = strings.ReplaceAll(message, ": "+prefix+": ", ": ")
	}
	return message[len(": "):]
}
