package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/shards"
	"github.com/ddt/ddt/internal/input"
)

// Locate returns the index or the file that is the one model in a folder, and any other path as it is.
func Locate(path string) (string, error) {
	info, err := os.Stat(path)
	if path == input.Standard || err != nil || !info.IsDir() {
		return path, nil //nolint:nilerr // Opening it names the cause.
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	var names []string
	for _, e := range entries {
		if !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			names = append(names, e.Name())
		}
	}
	folder := strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
	switch models := modelsAmong(folder, names); {
	case len(models) == 0:
		return "", errs.Markf(ddt.ErrInvalid, "%s is a directory, with no .safetensors, .npz or .npy file in it", path)
	case shards.IsOneOfSeveral(models[0]):
		return "", errs.Markf(fs.ErrNotExist, "%s has the shard %q, but no index that names it", path, models[0])
	case len(models) > 1:
		return "", errs.Markf(ddt.ErrInvalid, "%s is a directory of %d models; name one: %s",
			path, len(models), format.ListNames(models))
	default:
		return folder + models[0], nil
	}
}

// modelsAmong counts other formats only if there are no safetensors, as they often lie beside a model.
func modelsAmong(folder string, names []string) []string {
	var models []string
	inIndex := map[string]bool{}
	for _, name := range names {
		if shards.IsUsualIndex(name) {
			models = append(models, name)
			for _, shard := range shards.Named(folder + name) {
				inIndex[shard] = true
			}
		}
	}
	hasIndex := len(models) > 0
	for _, kind := range []format.Format{format.Safetensors, format.NPZ, format.NPY} {
		models = append(models, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			// Beside an index, a shard that it does not name is left over, or the index is damaged.
			return format.Promised(name) != kind || inIndex[name] || hasIndex && shards.IsOneOfSeveral(name)
		})...)
		if len(models) > 0 {
			break
		}
	}
	return models
}
