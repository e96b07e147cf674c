// Package gotype describes Go types: their layouts, and where they hold pointers.
package gotype

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

type goTypeKey struct {
	goType reflect.Type
	fields string
}

// maxCachedFields bounds the memory that lists of fields keep, since a program can make any number of them.
const maxCachedFields = 4096

var (
	wholeTypes Cache[*layout.Type]
	selections = struct {
		sync.RWMutex
		known  map[goTypeKey]selection
		fields int
	}{known: map[goTypeKey]selection{}}
)

type selection struct {
	layout *layout.Type
	fields int
}

// Of returns the layout of a Go type, or of the named fields of it. The result is cached.
func Of(goType reflect.Type, fields []string) *layout.Type {
	if len(fields) == 0 {
		return *wholeTypes.Get(goType, func() *layout.Type { return newDescriber(goType).typeOf(TreeOf(goType), "") })
	}
	names := make([]byte, 0, 128)
	for _, name := range fields {
		names = append(binary.AppendUvarint(names, uint64(len(name))), name...)
	}
	selections.RLock()
	t := selections.known[goTypeKey{goType, string(names)}].layout
	selections.RUnlock()
	if t != nil {
		return t
	}
	t = newDescriber(goType).namedFields(fields)
	if t.Err() != nil {
		return t
	}
	return remember(goTypeKey{goType, string(names)}, selection{t, len(fields)})
}

// remember returns the layout that the cache now has for a key. It makes room by
// forgetting others at random, which is the order of a map.
func remember(key goTypeKey, s selection) *layout.Type {
	selections.Lock()
	defer selections.Unlock()
	if earlier, ok := selections.known[key]; ok {
		return earlier.layout
	}
	selections.fields += s.fields
	for other, old := range selections.known {
		if selections.fields <= maxCachedFields {
			break
		}
		selections.fields -= old.fields
		delete(selections.known, other)
	}
	selections.known[key] = s
	return s.layout
}

type describer struct {
	root  reflect.Type
	known map[*Tree]*layout.Type
}

func newDescriber(root reflect.Type) *describer { return &describer{root, map[*Tree]*layout.Type{}} }

func (d *describer) fail(sentinel error, complaint string) *layout.Type {
	return layout.Failed(errs.Errorf(sentinel, "Of[%v]: %s", d.root, complaint))
}

func (d *describer) typeOf(tree *Tree, path string) *layout.Type {
	if t := d.known[tree]; t != nil {
		return t
	}
	// What an empty array would hold does not matter.
	t, shape := layout.Element(elem.Byte), tree.Shape
	if empty := slices.Index(shape, 0); empty >= 0 {
		shape = shape[:empty+1]
	} else {
		t = d.itemOf(tree, path)
	}
	for _, count := range slices.Backward(shape) {
		t = layout.Contiguous(count, t)
	}
	d.known[tree] = t
	return t
}

func (d *describer) itemOf(tree *Tree, path string) *layout.Type {
	switch {
	case tree.Kind == Number:
		return layout.Element(tree.Elem)
	case tree.Kind == Pointer && path == "":
		return d.fail(errs.ErrPointer, tree.Item.String()+" holds a pointer")
	case tree.Kind == Pointer:
		return d.fail(errs.ErrPointer, "field "+path+" ("+tree.Item.String()+") holds a pointer")
	case len(tree.Shape) > 0:
		return d.typeOf(TreeOf(tree.Item), path)
	}
	offsets, types := make([]int, len(tree.Fields)), make([]*layout.Type, len(tree.Fields))
	for i, f := range tree.Fields {
		offsets[i], types[i] = f.Offset, d.typeOf(f.Tree, strings.TrimPrefix(path+"."+f.Name, "."))
	}
	return structOf(tree.Item, offsets, types)
}

func structOf(goType reflect.Type, offsets []int, types []*layout.Type) *layout.Type {
	return layout.Resized(0, int(goType.Size()), layout.Struct(slices.Repeat([]int{1}, len(types)), offsets, types))
}

func (d *describer) namedFields(paths []string) *layout.Type {
	offsets, types := make([]int, len(paths)), make([]*layout.Type, len(paths))
	for i, path := range paths {
		goType := d.root
		for name := range strings.SplitSeq(path, ".") {
			if goType.Kind() == reflect.Pointer {
				return d.fail(errs.ErrPointer, "field "+path+" lies behind a pointer")
			}
			if goType.Kind() != reflect.Struct {
				return d.fail(errs.ErrInvalid, "there is no field "+strconv.Quote(path)+": "+goType.String()+" is not a struct")
			}
			field, ok := goType.FieldByName(name)
			if !ok {
				return d.fail(errs.ErrInvalid, "field "+strconv.Quote(path)+" is missing or ambiguous")
			}
			for _, index := range field.Index {
				if goType.Kind() == reflect.Pointer {
					return d.fail(errs.ErrPointer, "field "+path+" lies behind an embedded pointer")
				}
				offsets[i] += int(goType.Field(index).Offset)
				goType = goType.Field(index).Type
			}
		}
		types[i] = d.typeOf(TreeOf(goType), path)
	}
	return structOf(d.root, offsets, types)
}
