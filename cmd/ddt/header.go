package main

import (
	"fmt"
	"strings"

	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/npyfile"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/store"
)

// headerError refuses a file of arrays for a command that takes it as bytes. better is
// the command that knows arrays.
func headerError(in *input.File, kind format.Format, better string) error {
	advice := "give an --offset, even 0"
	if offsets := dataOffsets(in, kind); offsets != nil {
		advice = "for the data give " + strings.Join(offsets, ", ")
	}
	return fmt.Errorf("%s is %s, so displacement 0 is its header; %s, or use %s", in.Name, kind, advice, better)
}

func dataOffsets(in *input.File, kind format.Format) (offsets []string) {
	if h, err := npyfile.ReadHeader(in.From(0)); err == nil {
		return []string{fmt.Sprintf("--offset %d", h.Offset)}
	}
	// The directory of an .npz is at its end.
	if kind == format.NPZ && in.IsPipe() {
		return nil
	}
	c, err := store.List(in, format.Options{Once: true})
	if err != nil {
		return nil
	}
	for i, name := range c.Names[:min(len(c.Names), format.MaxListed)] {
		if m := c.Open(i); m.Err() == nil && !m.Compressed {
			offsets = append(offsets, fmt.Sprintf("--offset %d for %.100q", m.Header.Offset, name))
		}
	}
	return offsets
}
