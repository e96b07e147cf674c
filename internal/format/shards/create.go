package shards

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/safetensors"
)

// maxShards is as many as five digits can number.
const maxShards = 99_999

// Create takes the path DIR/model.safetensors, or that of its index. It replaces the model of that
// name, in one file or in shards. The index is the last Output.
func (Driver) Create(r format.Request) ([]format.Output, error) {
	whole := trimSuffix(r.Path, indexEnding)
	stem := trimSuffix(whole, ending)
	if stem == whole {
		return nil, errs.Markf(ddt.ErrInvalid, "%s: a model in shards needs a name that ends in %s", r.Path, ending)
	}
	groups := deal(r.Arrays, r.ShardSize)
	if len(groups) > maxShards {
		return nil, errs.Markf(ddt.ErrLimit, "%s would have %d shards, and the limit is %d", r.Path, len(groups), maxShards)
	}
	var index struct {
		Metadata struct {
			Size int64 `json:"total_size"`
		} `json:"metadata"`
		Weights map[string]string `json:"weight_map"`
	}
	index.Weights = make(map[string]string, len(r.Arrays))
	var outputs []format.Output
	for i, arrays := range groups {
		path := fmt.Sprintf("%s-%05d-of-%05d%s", stem, i+1, len(groups), ending)
		shard, err := safetensors.Driver{}.Create(format.Request{Path: path, Arrays: arrays, Metadata: r.Metadata})
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, shard...)
		for _, a := range arrays {
			index.Weights[a.Name] = filepath.Base(path)
			index.Metadata.Size += int64(a.Size())
		}
	}
	text, err := json.Marshal(index, json.Deterministic(true), jsontext.WithIndent("  "))
	outputs = append(outputs, leftOver(whole, stem, shardsOf(index.Weights))...)
	return append(outputs, format.Flat(whole+indexEnding, append(text, '\n'))), err
}

func trimSuffix(name, suffix string) string {
	if cut := len(name) - len(suffix); cut >= 0 && strings.EqualFold(name[cut:], suffix) {
		return name[:cut]
	}
	return name
}

// deal fills each shard in turn. An array that is larger than a shard gets one of its own.
func deal(arrays []format.Named, shardSize int64) (groups [][]format.Named) {
	first, size := 0, int64(0)
	for i, a := range arrays {
		if i > first && shardSize > 0 && int64(a.Size()) > shardSize-size {
			groups, first, size = append(groups, arrays[first:i]), i, 0
		}
		size += int64(a.Size())
	}
	return append(groups, arrays[first:])
}

// leftOver returns the files of the old model that no new one replaces. A loader would prefer a
// single file to the new shards. Shards under other names may be another model's too, and stay.
func leftOver(whole, stem string, kept []string) (removals []format.Output) {
	folder, base := filepath.Split(stem)
	paths := []string{whole}
	for _, name := range Named(whole + indexEnding) {
		_, isKept := slices.BinarySearch(kept, name)
		if at := shardName.FindStringIndex(name); at != nil && name[:at[0]] == base && !isKept {
			paths = append(paths, folder+name)
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			removals = append(removals, format.Output{Path: path})
		}
	}
	return removals
}
