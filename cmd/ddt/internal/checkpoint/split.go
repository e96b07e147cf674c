package checkpoint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/pyliteral"
)

// Split deals m out to n parts. Each gets all of the arrays that no rule names.
func Split(m Model, n int, rules []Along) ([]Model, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	cuts, err := cutsOf(m, rules)
	if err != nil {
		return nil, err
	}
	lengths := map[string][]int{}
	var uneven error
	for _, t := range m.Tensors {
		if c, ok := cuts[t.Name]; ok {
			length, err := c.pieceLength(t.Array, n)
			lengths[t.Name], uneven = slices.Repeat([]int{length}, n), cmp.Or(uneven, err)
		}
	}
	if uneven != nil {
		return nil, uneven
	}
	if err := checkScales(m, cuts, lengths); err != nil {
		return nil, err
	}
	parts := make([]Model, n)
	for i := range parts {
		parts[i] = Model{slices.Clone(m.Tensors), m.Metadata}
		for j, t := range m.Tensors {
			c, ok := cuts[t.Name]
			if !ok || t.Shape()[c.axis] == 0 {
				continue
			}
			pieces := make([]array.Array, c.groups)
			for group := range pieces {
				pieces[group] = c.piece(t.Array, group*n+i, lengths[t.Name][i])
			}
			parts[i].Tensors[j].Array = array.Concat(c.axis, pieces)
		}
		if err := parts[i].Err(); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// Join undoes [Split]. The parts may differ in their lengths. Of each array that no rule names it
// takes the first part's, and returns those of all parts, which the caller is to find equal.
func Join(parts []*Source, rules []Along, stated map[string]string) (m Model, copies [][]array.Array, err error) {
	byName, err := alike(parts)
	if err != nil {
		return m, nil, err
	}
	cuts, err := cutsOf(parts[0].Model, rules)
	if err != nil {
		return m, nil, err
	}
	lengths := map[string][]int{}
	for _, t := range parts[0].Tensors {
		c, ok := cuts[t.Name]
		if !ok {
			c.axis = -1
			copies = append(copies, byName[t.Name])
		}
		if err := checkJoinable(byName[t.Name], c.axis); err != nil {
			return m, nil, err
		}
		if ok {
			t.Array, lengths[t.Name], err = c.join(byName[t.Name])
		}
		if err != nil {
			return m, nil, err
		}
		m.Tensors = append(m.Tensors, t)
	}
	if err := checkScales(m, cuts, lengths); err != nil {
		return m, nil, err
	}
	m.Metadata, err = unionOfMetadata(parts, stated)
	return m, copies, err
}

// alike checks that the parts have the same names, and returns the arrays of each name.
func alike(parts []*Source) (map[string][]array.Array, error) {
	byName := map[string][]array.Array{}
	for i, part := range parts {
		if err := part.Err(); err != nil {
			return nil, err
		}
		for _, t := range part.Tensors {
			if len(byName[t.Name]) < i {
				return nil, fmt.Errorf("%s has the array %.200q, and %s has not", part.Name, t.Name, parts[0].Name)
			}
			byName[t.Name] = append(byName[t.Name], t.Array)
		}
		for _, t := range parts[0].Tensors {
			if len(byName[t.Name]) <= i {
				return nil, fmt.Errorf("%s has the array %.200q, and %s has not", parts[0].Name, t.Name, part.Name)
			}
		}
	}
	return byName, nil
}

// checkJoinable wants one dtype, and one shape but for an axis, which may be -1 for none.
func checkJoinable(arrays []array.Array, axis int) error {
	first := arrays[0]
	for _, a := range arrays[1:] {
		if !dtype.SameValues(a.DType(), first.DType()) {
			return fmt.Errorf("%s holds %.200s, and %s holds %.200s",
				first.Name(), first.DType().Name(), a.Name(), a.DType().Name())
		}
		shape, why := slices.Clone(a.Shape()), "no --along names it"
		if axis >= 0 {
			why = fmt.Sprintf("only axis %d may differ", axis)
		}
		if axis >= 0 && axis < len(shape) {
			shape[axis] = first.Shape()[axis]
		}
		if !slices.Equal(shape, first.Shape()) {
			return fmt.Errorf("%s has the shape %s, and %s has %s; %s",
				first.Name(), pyliteral.FormatTuple(first.Shape()), a.Name(), pyliteral.FormatTuple(a.Shape()), why)
		}
	}
	return nil
}

func (c cut) join(parts []array.Array) (joined array.Array, lengths []int, err error) {
	for _, part := range parts {
		length, err := c.pieceLength(part, 1)
		if err != nil {
			return joined, nil, err
		}
		lengths = append(lengths, length)
	}
	if slices.Max(lengths) == 0 {
		return parts[0], lengths, nil
	}
	var pieces []array.Array
	for group := range c.groups {
		for i, part := range parts {
			pieces = append(pieces, c.piece(part, group, lengths[i]))
		}
	}
	joined = array.Concat(c.axis, pieces)
	return joined, lengths, joined.Err()
}
