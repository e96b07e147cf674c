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

var goTypes = struct {
	sync.RWMutex
	known map[goTypeKey]*layout.Type
}{known: map[goTypeKey]*layout.Type{}}

// Of returns the layout of a Go type, or of the named fields of it. The result is cached.
func Of(goType reflect.Type, fields []string) *layout.Type {
	names := make([]byte, 0, 128)
	for _, name := range fields {
		names = append(binary.AppendUvarint(names, uint64(len(name))), name...)
	}
	goTypes.RLock()
	t := goTypes.known[goTypeKey{goType, string(names)}]
	goTypes.RUnlock()
	if t != nil {
		return t
	}
	key := goTypeKey{goType, string(names)}
	d := describer{root: key.goType, known: map[reflect.Type]*layout.Type{}}
	if len(fields) == 0 {
		t = d.typeOf(key.goType, "")
	} else {
		t = d.namedFields(fields)
	}
	if t.Err() != nil {
		return t
	}
	goTypes.Lock()
	defer goTypes.Unlock()
	if goTypes.known[key] == nil {
		goTypes.known[key] = t
	}
	return goTypes.known[key]
}

// Element returns the element for a Go number or bool. Go has no small floats, so modules declare
// them as unsigned integers, and such a type with the name of a float of its size is that float.
func Element(t reflect.Type) (elem.Elem, bool) {
	kind, size := t.Kind(), int(t.Size())
	switch {
	case kind == reflect.Bool:
		return elem.Bool, true
	case reflect.Int <= kind && kind <= reflect.Int64:
		return elem.OfSize(elem.Signed, size)
	case reflect.Uint <= kind && kind <= reflect.Uintptr:
		for e := range elem.Floats.All {
			if size <= 2 && e.Size() == size && strings.EqualFold(unseparated(t.Name()), unseparated(e.String())) {
				return e, true
			}
		}
		return elem.OfSize(elem.Unsigned, size)
	case kind == reflect.Float32 || kind == reflect.Float64:
		return elem.OfSize(elem.Float, size)
	case kind == reflect.Complex64 || kind == reflect.Complex128:
		return elem.OfSize(elem.Complex, size)
	}
	return 0, false
}

func unseparated(name string) string { return strings.ReplaceAll(name, "_", "") }

type describer struct {
	root  reflect.Type
	known map[reflect.Type]*layout.Type
}

func (d *describer) fail(sentinel error, complaint string) *layout.Type {
	return layout.Failed(errs.Errorf(sentinel, "Of[%v]: %s", d.root, complaint))
}

func (d *describer) typeOf(goType reflect.Type, path string) *layout.Type {
	t := d.known[goType]
	e, isElement := Element(goType)
	switch {
	case t != nil:
	case goType.Kind() == reflect.Array && goType.Len() == 0:
		t = layout.Contiguous(0, layout.Element(elem.Byte))
	case goType.Kind() == reflect.Array:
		t = layout.Contiguous(goType.Len(), d.typeOf(goType.Elem(), path))
	case goType.Kind() == reflect.Struct:
		var offsets []int
		var types []*layout.Type
		for field := range goType.Fields() {
			offsets = append(offsets, int(field.Offset))
			types = append(types, d.typeOf(field.Type, strings.TrimPrefix(path+"."+field.Name, ".")))
		}
		t = structOf(goType, offsets, types)
	case isElement:
		t = layout.Element(e)
	case path == "":
		t = d.fail(errs.ErrPointer, goType.String()+" holds a pointer")
	default:
		t = d.fail(errs.ErrPointer, "field "+path+" ("+goType.String()+") holds a pointer")
	}
	d.known[goType] = t
	return t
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
		types[i] = d.typeOf(goType, path)
	}
	return structOf(d.root, offsets, types)
}
