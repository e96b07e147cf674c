package checkpoint

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/cmd/ddt/internal/quant"
	"github.com/ddt/ddt/internal/dtype"
)

// A Conversion rewrites a model. It selects first, then dequantises and casts, and renames last.
type Conversion struct {
	Include, Exclude []Glob       // with no Include, all is included
	As               *dtype.DType // of the floats; nil leaves them as they are
	Dequantize       *dtype.DType // of the quantised weights; nil leaves them as they are
	Saturate         bool
	Renames          []Rename
}

// Apply returns what c makes of m.
func (c Conversion) Apply(m Model) (Model, error) {
	weights, names := m.weights(), m.Names()
	used := map[string]bool{} // the scales that dequantising takes up
	if c.Dequantize != nil {
		if len(weights) == 0 {
			return m, errors.New("--dequantize finds no quantised weight with its scales; give the whole model")
		}
		for _, w := range weights {
			names = append(names, w.Name)
			for _, scales := range w.Scales {
				used[scales.Name] = true
			}
		}
	}
	if err := c.checkPatterns(names); err != nil {
		return m, err
	}
	result := Model{Metadata: m.Metadata}
	for _, t := range m.Tensors {
		w, quantised := weights[t.Name]
		dequantise := quantised && c.Dequantize != nil
		stored := t.Name
		if dequantise {
			t.Name = w.Name
		}
		if used[stored] || !c.selects(stored, t.Name) {
			continue
		}
		var err error
		switch {
		case dequantise:
			t.Array, err = w.Dequantize(c.Dequantize, c.Saturate)
		case quantised:
			err = c.checkNotCast(w)
		case t.Err() == nil:
			t, err = c.cast(t)
		}
		if err := cmp.Or(err, t.Err()); err != nil {
			return m, err
		}
		result.Tensors = append(result.Tensors, t)
	}
	if len(result.Tensors) == 0 && len(m.Tensors) > 0 {
		return m, errors.New("--array and --exclude leave no array")
	}
	for _, r := range c.Renames {
		if err := r.apply(result.Tensors); err != nil {
			return m, err
		}
	}
	return result, checkDistinct(result.Tensors)
}

func (c Conversion) checkPatterns(names []string) error {
	var first error
	for _, g := range c.Include {
		first = cmp.Or(first, g.checkMatches("--array", names))
	}
	for _, g := range c.Exclude {
		first = cmp.Or(first, g.checkMatches("--exclude", names))
	}
	return first
}

func (c Conversion) selects(names ...string) bool {
	return (c.Include == nil || matchesAny(c.Include, names...)) && !matchesAny(c.Exclude, names...)
}

// casts reports whether c changes the values of a dtype.
func (c Conversion) casts(d *dtype.DType) bool {
	return c.As != nil && d.Kind() == dtype.Float && !dtype.SameValues(d, c.As)
}

func (c Conversion) cast(t Tensor) (Tensor, error) {
	d := t.DType()
	if c.As == nil || d.Kind() != dtype.Float {
		return t, nil
	}
	if c.casts(d) && d.Size() == 1 && t.from.loneShard {
		return t, fmt.Errorf("%s holds %s, and may have its scales in another shard; give the model's folder or index",
			t.Array.Name(), d.Name())
	}
	t.Array = t.As(c.As, ddt.Conversion{Saturate: c.Saturate})
	return t, nil
}

// checkNotCast refuses to change the codes or the scales of a weight, which only together are its values.
func (c Conversion) checkNotCast(w quant.Weight) error {
	changed := c.casts(w.Codes.DType())
	for _, scales := range w.Scales {
		changed = changed || c.casts(scales.DType())
	}
	if !changed {
		return nil
	}
	if err := w.Check(); err != nil {
		return fmt.Errorf("--as would change a quantised weight, and --dequantize cannot help: %w", err)
	}
	return fmt.Errorf("%s is quantised, with its scales in %.200q, so a cast alone would give wrong values; give --dequantize",
		w.Codes.Array.Name(), w.Scales[0].Name)
}
