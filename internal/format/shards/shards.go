// Package shards reads and writes a model that is several safetensors files and an index in
// JSON, as the Hugging Face Hub keeps it.
package shards

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/safetensors"
	"github.com/ddt/ddt/internal/input"
)

// Driver is the [format.Driver].
type Driver struct{}

// Format returns [format.Sharded].
func (Driver) Format() format.Format { return format.Sharded }

// Recognizes goes by the name, since an editor may have saved an index in any way.
func (Driver) Recognizes(name string, head []byte) bool {
	return IsIndex(name) && format.Of(head) != format.LFSPointer
}

// A location is where a tensor is among the shards.
type location struct {
	shard *format.Catalog
	i     int
}

// List opens every shard, and checks it against the index.
func (Driver) List(in *input.File, opts format.Options) (*format.Catalog, error) {
	weights, err := readIndex(in)
	if err != nil {
		return nil, format.WithName(in.Name, err)
	}
	c := &format.Catalog{Name: in.Name, Format: format.Sharded, Metadata: map[string]string{}}
	c.Disputed = map[string]string{}
	var locations []location
	var misplaced error
	found := make(map[string]*format.Catalog, len(weights))
	for _, name := range shardsOf(weights) {
		shard, err := listShard(in.Name, name, opts)
		if err != nil {
			return nil, err
		}
		for i, tensor := range shard.Names {
			if other := found[tensor]; other != nil {
				return nil, errs.Markf(ddt.ErrSyntax, "%s: %.100q is in two shards, %s and %s",
					in.Name, tensor, other.Name, shard.Name)
			}
			if weights[tensor] != name && misplaced == nil {
				misplaced = errs.Markf(ddt.ErrSyntax, "%s does not agree with its shards: %s has %.100q, which it does not put there",
					in.Name, shard.Name, tensor)
			}
			found[tensor] = shard
			c.Names, locations = append(c.Names, tensor), append(locations, location{shard, i})
		}
		addMetadata(c, shard)
	}
	if misplaced == nil && len(found) < len(weights) {
		maps.DeleteFunc(weights, func(tensor, _ string) bool { return found[tensor] != nil })
		tensor := slices.Min(slices.Collect(maps.Keys(weights)))
		misplaced = errs.Markf(ddt.ErrSyntax, "%s does not agree with its shards: it puts %.100q in %.100q, which lacks it",
			in.Name, tensor, weights[tensor])
	}
	c.Open = func(i int) format.Member { return locations[i].shard.Open(locations[i].i) }
	return c, misplaced
}

func listShard(index, name string, opts format.Options) (*format.Catalog, error) {
	if !filepath.IsLocal(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, errs.Markf(ddt.ErrSyntax, "%s: the shard %.100q does not lie in the index's folder", index, name)
	}
	// The index's own path is not cleaned, which would change the meaning of "link/..".
	folder, _ := filepath.Split(index)
	path := cmp.Or(folder, "."+string(filepath.Separator)) + name
	// To open a named pipe would wait for ever.
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errs.Markf(fs.ErrNotExist, "%s: its shard %s is missing", index, path)
	}
	if err == nil && !info.Mode().IsRegular() {
		return nil, errs.Markf(ddt.ErrInvalid, "%s: its shard %s is not a regular file", index, path)
	}
	in, err := opts.Inputs.Open(path)
	if err != nil {
		return nil, err
	}
	head, err := in.Head(format.HeadSize)
	if err != nil {
		return nil, err
	}
	if !(safetensors.Driver{}).Recognizes(path, head) {
		return nil, format.Unreadable(in, format.Of(head))
	}
	return safetensors.Driver{}.List(in, opts)
}

// addMetadata lets the first shard that has a key settle it.
func addMetadata(c, shard *format.Catalog) {
	for key, value := range shard.Metadata {
		earlier, ok := c.Metadata[key]
		if !ok {
			c.Metadata[key] = value
		} else if earlier != value {
			c.Disputed[key] = fmt.Sprintf("%.100q in %s and %.100q in an earlier shard", value, shard.Name, earlier)
		}
	}
}
