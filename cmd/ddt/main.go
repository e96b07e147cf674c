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
	"unicode"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
)

const (
	exitFailure     = 1
	exitTrouble     = 2 // of diff, whose 1 says that the two differ
	exitInterrupted = 130
)

func main() {
	root := newRoot()
	root.SetArgs(arrange(root, os.Args[1:]))
	cmd, err := root.ExecuteC()
	if err != nil && !errors.Is(err, errDiffer) {
		fmt.Fprintln(os.Stderr, "ddt:", oneLine(withAdvice(err)))
	}
	switch {
	case err == nil:
	case errors.Is(err, errInterrupted):
		os.Exit(exitInterrupted)
	case cmd.Name() == "diff" && !errors.Is(err, errDiffer):
		os.Exit(exitTrouble)
	default:
		os.Exit(exitFailure)
	}
}

// withAdvice adds what would help with a value that is out of range. It does so once.
func withAdvice(err error) error {
	if _, ok := errors.AsType[*array.RangeError](err); ok {
		return fmt.Errorf("%v; --saturate would clamp it", err) //nolint:errorlint // The advice is given.
	}
	return err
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
  ddt slice volume.npy '10:20, ::2, -1' part.npy
  ddt convert llama/ -o half.safetensors --as float16`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	cobra.EnableCommandSorting = false
	root.AddCommand(newExplain(), newSegments(), newBench(), newPack(), newUnpack(),
		newShow(), newSlice(), newPut(), newConcat(), newConvert(), newSplit(), newDiff())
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
	// A name from a file must not control the terminal.
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, message[len(": "):])
}
