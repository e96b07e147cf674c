package array

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/index"
)

// Fields narrows a to the fields in a list such as "id, pos.x, vel[0]". As with
// Python's tuples, "x" is the field itself and "x," a record of one.
func (a Array) Fields(list string) Array {
	if a.node == nil {
		return a
	}
	l, ok := a.node.(*laid)
	if !ok || l.pick != nil {
		l = flatten(a.name, a.node)
	}
	narrowed, err := l.fields(splitPaths(l.dtype, list))
	if err != nil {
		return Failed(err)
	}
	return a.with(narrowed)
}

func (l *laid) fields(paths []string) (*laid, error) {
	if len(paths) == 1 {
		f, within, err := follow(l.dtype, paths[0])
		if err != nil {
			return nil, err
		}
		one := l.withItems(l.items.Nest(0, within))
		one.dtype, one.itemSize, one.listed = f.DType, f.DType.Size(), true
		return one, nil
	}
	if last := len(paths) - 1; paths[last] == "" {
		paths = paths[:last]
	}
	var fields []dtype.Field
	var picks []*ddt.Type
	for _, path := range paths {
		f, within, err := follow(l.dtype, path)
		if err != nil {
			return nil, err
		}
		fields, picks = append(fields, f), append(picks, within.Type(ddt.Contiguous(f.DType.Size(), ddt.Byte)))
	}
	record, err := dtype.PackedRecord(fields)
	if err != nil {
		return nil, err
	}
	picked := *l
	picked.dtype, picked.itemSize = record, record.Size()
	picked.pick = ddt.Struct(slices.Repeat([]int{1}, len(picks)), make([]int, len(picks)), picks)
	return &picked, nil
}

// splitPaths cuts a list at the commas that are not inside an index.
func splitPaths(d *dtype.DType, list string) (paths []string) {
	open := ""
	for part := range strings.SplitSeq(list, ",") {
		path := strings.TrimSpace(open + part)
		if _, err := d.Field(path); err != nil && strings.Count(path, "[") > strings.Count(path, "]") {
			open += part + ","
			continue
		}
		paths, open = append(paths, path), ""
	}
	if open != "" {
		paths = append(paths, strings.TrimSuffix(open, ","))
	}
	return paths
}

// follow returns what a path names, as a field with the path as its name, and where
// its values lie in an item of d.
func follow(d *dtype.DType, path string) (f dtype.Field, within index.Selection, err error) {
	for rest := path; ; {
		if f, err = longestField(d, rest); err != nil {
			return f, within, err
		}
		d, rest = f.DType, rest[len(f.Name):]
		values := index.Whole(f.Shape, ddt.RowMajor, d.Size())
		for strings.HasPrefix(rest, "[") {
			if values, rest, err = applyIndex(values, rest); err != nil {
				return f, within, fmt.Errorf("%s: %w", path, err)
			}
		}
		within = within.Nest(f.Offset, values)
		if rest == "" {
			break
		}
		var dotted bool
		if rest, dotted = strings.CutPrefix(rest, "."); !dotted {
			return f, within, fmt.Errorf(`%s: expected "." or "[" before %q`, path, rest)
		}
	}
	if f.Name != path {
		f = dtype.Field{Name: path, DType: d, Shape: append([]int(nil), within.Shape()...)}
	}
	return f, within, nil
}

// longestField finds the field that a path begins with. A name may itself hold dots
// and brackets.
func longestField(d *dtype.DType, path string) (dtype.Field, error) {
	for {
		f, err := d.Field(path)
		cut := strings.LastIndexAny(path, ".[")
		if err == nil || cut <= 0 {
			return f, err
		}
		path = path[:cut]
	}
}

// applyIndex applies the index in brackets at the start of text.
func applyIndex(values index.Selection, text string) (_ index.Selection, rest string, err error) {
	inside, rest, closed := strings.Cut(text[1:], "]")
	if !closed || strings.Contains(inside, "[") {
		return values, "", errors.New("a field takes integers and slices in one pair of brackets, as in pos[0] or pos[:2]")
	}
	ix, err := index.Parse(inside)
	if err == nil {
		values, err = ix.Apply(values)
	}
	return values, rest, err
}
