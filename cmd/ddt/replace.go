package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/internal/input"
)

func addForce(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force", false, "replace an archive even if arrays that it holds are lost")
}

// checkNothingLost refuses to replace an archive that holds other arrays than those written.
func (out output) checkNothingLost(written []string) error {
	if out.stream != nil {
		return nil
	}
	lost := slices.DeleteFunc(arraysIn(out.path), func(name string) bool { return slices.Contains(written, name) })
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("%s holds %s that would be lost: %s; choose another name, or give --force",
		out.path, plural(len(lost), "array"), listNames(lost))
}

// arraysIn returns the names in an archive, and none for any other file.
func arraysIn(path string) []string {
	in, err := input.Open(path)
	if err != nil {
		return nil
	}
	defer in.Close()
	c, err := readCatalog(in)
	if err != nil || !c.format.IsArchive() {
		return nil
	}
	return c.names()
}
