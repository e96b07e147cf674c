package main

import (
	"context"
	"fmt"

	"github.com/ddt/ddt/cmd/ddt/internal/checkpoint"
	"github.com/ddt/ddt/cmd/ddt/internal/compare"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/index"
)

// The flags of concat that are for one of its two jobs only.
var (
	arrayFlags = []string{"axis", "stack", "array", "dtype", "shape", "order", "offset", "as", "scale", "shift", "saturate"}
	modelFlags = []string{"metadata", "shard-size"}
)

func checkConcatFlags(given func(flag string) bool) error {
	foreign, message := modelFlags, "--%s is for --along, which joins whole models"
	if given("along") {
		foreign, message = arrayFlags, "--%s does not go with --along, which joins whole models"
	}
	for _, flag := range foreign {
		if given(flag) {
			return fmt.Errorf(message, flag)
		}
	}
	return nil
}

// joinModels is concat --along.
func (j *joining) joinModels(paths []string) error {
	parts, err := j.finder.openModels(paths...)
	if err != nil {
		return err
	}
	model, copies, err := checkpoint.Join(parts, j.rules, j.saver.metadata)
	if err != nil {
		return err
	}
	if err := checkCopies(copies); err != nil {
		return err
	}
	return j.saver.writeModels([]string{j.out}, []checkpoint.Model{model}, j.finder.precious())
}

// checkCopies refuses to keep one array for several, unless they are the same bit for bit.
func checkCopies(copies [][]array.Array) error {
	var size int64
	for _, arrays := range copies {
		size += int64(arrays[0].Size()) * int64(len(arrays)-1)
	}
	bar := beginWork(size)
	defer bar.clear()
	for _, arrays := range copies {
		for _, other := range arrays[1:] {
			d, err := compare.Bits(context.Background(), arrays[0], other, bar.add)
			if err != nil {
				return err
			}
			if d.Count > 0 {
				return fmt.Errorf("%s and %s differ at %s, and no --along says how to join them",
					arrays[0].Name(), other.Name(), index.Format(d.At))
			}
		}
	}
	return nil
}
