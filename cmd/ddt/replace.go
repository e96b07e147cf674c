package main

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/shards"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/store"
)

// checkNothingLost refuses to replace an archive that holds other arrays than those written.
func (s *saver) checkNothingLost(files []format.Output, written []string) error {
	if s.force {
		return nil
	}
	written = slices.Sorted(slices.Values(written))
	for _, f := range files {
		lost := slices.DeleteFunc(arraysIn(f.Path), func(name string) bool {
			_, found := slices.BinarySearch(written, name)
			return found
		})
		if len(lost) > 0 {
			return fmt.Errorf("%s holds %s that would be lost: %s; choose another name, or give --force",
				f.Path, format.Plural(len(lost), "array"), format.ListNames(lost))
		}
	}
	return nil
}

// arraysIn returns the names in an archive, and none for any other file. An index holds none of its own.
func arraysIn(path string) []string {
	if isStream(path) || shards.IsIndex(path) {
		return nil
	}
	var inputs input.Group
	defer inputs.Close()
	c, err := store.Open(path, format.Options{Inputs: &inputs})
	if err != nil || !c.Format.IsArchive() {
		return nil
	}
	return c.Names
}
