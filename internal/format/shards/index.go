package shards

import (
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format/safetensors"
	"github.com/ddt/ddt/internal/input"
)

const (
	ending      = ".safetensors"
	indexEnding = ".index.json"
	// maxIndex allows as many names as one header may have.
	maxIndex = safetensors.MaxHeader
)

var (
	// Diffusers puts a variant before the last dot, as in model.safetensors.index.fp16.json.
	indexName = regexp.MustCompile(`(?i)\.safetensors\.index(\.[^.]+)?\.json$`)
	shardName = regexp.MustCompile(`(?i)-\d+-of-0*([1-9]\d*)(\.[^.]+)?\.safetensors$`)
)

// IsIndex reports whether a file that was named on its own is taken as an index.
func IsIndex(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// IsUsualIndex reports whether a name is that which the index of a model has.
func IsUsualIndex(name string) bool { return indexName.MatchString(name) }

// IsOneOfSeveral reports whether a name is that of a shard which has others beside it.
func IsOneOfSeveral(name string) bool {
	m := shardName.FindStringSubmatch(name)
	return m != nil && m[1] != "1"
}

// readIndex returns the shard of each tensor.
func readIndex(in *input.File) (map[string]string, error) {
	size, err := in.Length(maxIndex + 1)
	switch {
	case err != nil:
		return nil, err
	case size == 0:
		return nil, errs.Markf(ddt.ErrSyntax, "it is empty")
	case size > maxIndex:
		return nil, errs.Markf(ddt.ErrLimit, "an index may have %d bytes", maxIndex)
	}
	var index struct {
		Weights map[string]string `json:"weight_map"`
	}
	text := transform.NewReader(io.NewSectionReader(in, 0, size), unicode.BOMOverride(transform.Nop))
	if err := json.UnmarshalRead(text, &index); err != nil {
		return nil, errs.Markf(ddt.ErrSyntax, "the index is damaged or cut short: %.300s", err)
	}
	if index.Weights == nil {
		return nil, errs.Markf(ddt.ErrSyntax, "it is JSON, but has no weight_map as the index of a model does")
	}
	for tensor, shard := range index.Weights {
		index.Weights[tensor] = path.Clean(shard)
	}
	return index.Weights, nil
}

func shardsOf(weights map[string]string) []string {
	return slices.Compact(slices.Sorted(maps.Values(weights)))
}

// Named returns the names of the shards of the index at a path, or none if it cannot be read.
func Named(index string) []string {
	if info, err := os.Stat(index); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	in, err := input.Open(index)
	if err != nil {
		return nil
	}
	defer in.Close()
	weights, _ := readIndex(in)
	return shardsOf(weights)
}
