// Package checkpoint selects, renames, casts, splits and joins the arrays of a model. It only
// describes the results, and finds every fault that does not lie in a value before any is read.
package checkpoint

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/ddt/ddt/cmd/ddt/internal/quant"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/shards"
	"github.com/ddt/ddt/internal/input"
)

// A Model is a list of arrays with distinct names.
type Model struct {
	Tensors  []Tensor
	Metadata map[string]string
}

// A Tensor is an array of a model.
type Tensor struct {
	Name string
	array.Array
	from *Source
}

// A Source is a model as it lies in a file, or in several.
type Source struct {
	Model
	Name   string // for messages
	Format format.Format
	Config quant.Config

	disputed  map[string]string
	loneShard bool // it is one shard, opened without the rest
}

// Read lists the arrays of an open file.
func Read(c *format.Catalog) *Source {
	s := &Source{Name: c.Name, Format: c.Format, Config: quant.DefaultConfig(), disputed: c.Disputed}
	s.Metadata, s.loneShard = c.Metadata, shards.IsOneOfSeveral(c.Name)
	if c.Name != input.StandardName {
		s.Config = quant.ReadConfig(filepath.Dir(c.Name))
	}
	for i, name := range c.Names {
		s.Tensors = append(s.Tensors, Tensor{name, c.Open(i).Array, s})
	}
	return s
}

// Names returns the names of m's arrays, in their order.
func (m Model) Names() []string {
	names := make([]string, len(m.Tensors))
	for i, t := range m.Tensors {
		names[i] = t.Name
	}
	return names
}

// Size returns the bytes of all of m's arrays.
func (m Model) Size() (size int64) {
	for _, t := range m.Tensors {
		size += int64(t.Size())
	}
	return size
}

// Arrays returns m's arrays by name.
func (m Model) Arrays() map[string]array.Array {
	arrays := make(map[string]array.Array, len(m.Tensors))
	for _, t := range m.Tensors {
		arrays[t.Name] = t.Array
	}
	return arrays
}

// Err returns the error of the first array that cannot be read, such as one of Python objects.
func (m Model) Err() error {
	for _, t := range m.Tensors {
		if err := t.Err(); err != nil {
			return err
		}
	}
	return nil
}

// weights returns the quantised weights of m, by the names of their codes.
func (m Model) weights() map[string]quant.Weight {
	arrays, weights := m.Arrays(), map[string]quant.Weight{}
	maps.DeleteFunc(arrays, func(_ string, a array.Array) bool { return a.Err() != nil })
	for _, t := range m.Tensors {
		if t.Err() != nil {
			continue
		}
		if w, ok := quant.Find(t.Name, arrays, t.from.Config); ok {
			weights[t.Name] = w
		}
	}
	return weights
}

// Union returns the arrays of all sources as one model. stated is metadata that overrides theirs.
func Union(sources []*Source, stated map[string]string) (Model, error) {
	metadata, err := unionOfMetadata(sources, stated)
	m := Model{Metadata: metadata}
	for _, s := range sources {
		m.Tensors = append(m.Tensors, s.Tensors...)
	}
	if err != nil {
		return m, err
	}
	return m, checkDistinct(m.Tensors)
}

func checkDistinct(tensors []Tensor) error {
	seen := make(map[string]int, len(tensors))
	for i, t := range tensors {
		if first, ok := seen[t.Name]; ok {
			return fmt.Errorf("two arrays would have the name %.200q: %s and %s",
				t.Name, tensors[first].Array.Name(), t.Array.Name())
		}
		seen[t.Name] = i
	}
	return nil
}

func unionOfMetadata(sources []*Source, stated map[string]string) (map[string]string, error) {
	union, from := map[string]string{}, map[string]*Source{}
	for _, s := range sources {
		for _, key := range slices.Sorted(maps.Keys(s.Metadata)) {
			_, settled := stated[key]
			if dispute, ok := s.disputed[key]; ok && !settled {
				return nil, fmt.Errorf("the metadata %.100q is %s; choose it with --metadata", key, dispute)
			}
			if earlier, ok := union[key]; ok && earlier != s.Metadata[key] && !settled {
				return nil, fmt.Errorf("the metadata %.100q is %.100q in %s and %.100q in %s; choose it with --metadata",
					key, earlier, from[key].Name, s.Metadata[key], s.Name)
			}
			union[key], from[key] = s.Metadata[key], s
		}
	}
	maps.Copy(union, stated)
	return union, nil
}
