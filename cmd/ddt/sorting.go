package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/natural"
)

// A sorting is the flag that says in which order inputs are joined.
type sorting int

const (
	unstated sorting = iota
	byNumber
	asGiven
)

func (s *sorting) addFlag(cmd *cobra.Command) {
	addChoice(cmd, s, "sort", map[string]sorting{"number": byNumber, "none": asGiven},
		"`order` of the inputs: number sorts them by the numbers in their names, and none leaves them as given")
}

func (s sorting) apply(paths []string) error {
	switch s {
	case byNumber:
		slices.SortStableFunc(paths, natural.Compare)
	case unstated:
		if first, second, found := natural.Misordered(paths); found {
			return fmt.Errorf("%s comes before %s, as a shell sorts them; give --sort number, or --sort none if that is meant",
				first, second)
		}
	}
	return nil
}
