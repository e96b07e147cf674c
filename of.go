package ddt

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

type goTypeKey struct {
	goType reflect.Type
	fields string
}

var goTypes = struct {
	sync.RWMutex
	known map[goTypeKey]*Type
}{known: map[goTypeKey]*Type{}}

// Of returns the layout of the Go type T: a number, a bool, or arrays and
// structs of them. A struct's extent is its size; padding is a gap, and blank and
// unexported fields are data.
//
// If fields are named, only those are taken, in the order given. "Pos.X" reaches
// inside a field, and the fields of embedded structs are found as in Go. The rest
// of T may hold strings and pointers; taking one is an [ErrPointer].
//
// The result is cached, so calling Of again is cheap.
func Of[T any](fields ...string) *Type {
	goType, names := reflect.TypeFor[T](), make([]byte, 0, 128)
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
	d := describer{root: key.goType, known: map[reflect.Type]*Type{}}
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

// scalarOf returns the element for a number or a bool, and otherwise nil.
func scalarOf(t reflect.Type) *Type {
	switch kind, size := t.Kind(), int(t.Size()); {
	case kind == reflect.Bool:
		return Bool
	case reflect.Int <= kind && kind <= reflect.Int64:
		return ElementOf(ClassInt, size)
	case reflect.Uint <= kind && kind <= reflect.Uintptr:
		return ElementOf(ClassUint, size)
	case kind == reflect.Float32 || kind == reflect.Float64:
		return ElementOf(ClassFloat, size)
	case kind == reflect.Complex64 || kind == reflect.Complex128:
		return ElementOf(ClassComplex, size)
	}
	return nil
}

type describer struct {
	root  reflect.Type
	known map[reflect.Type]*Type
}

func (d *describer) fail(sentinel error, complaint string) *Type {
	return failed(errorf(sentinel, "Of[%v]: %s", d.root, complaint))
}

func (d *describer) typeOf(goType reflect.Type, path string) *Type {
	t := d.known[goType]
	switch {
	case t != nil:
	case goType.Kind() == reflect.Array && goType.Len() == 0:
		t = Contiguous(0, Byte)
	case goType.Kind() == reflect.Array:
		t = Contiguous(goType.Len(), d.typeOf(goType.Elem(), path))
	case goType.Kind() == reflect.Struct:
		var offsets []int
		var types []*Type
		for field := range goType.Fields() {
			offsets = append(offsets, int(field.Offset))
			types = append(types, d.typeOf(field.Type, strings.TrimPrefix(path+"."+field.Name, ".")))
		}
		t = structOf(goType, offsets, types)
	case scalarOf(goType) != nil:
		t = scalarOf(goType)
	case path == "":
		t = d.fail(ErrPointer, goType.String()+" holds a pointer")
	default:
		t = d.fail(ErrPointer, "field "+path+" ("+goType.String()+") holds a pointer")
	}
	d.known[goType] = t
	return t
}

func structOf(goType reflect.Type, offsets []int, types []*Type) *Type {
	return Resized(0, int(goType.Size()), Struct(slices.Repeat([]int{1}, len(types)), offsets, types))
}

func (d *describer) namedFields(paths []string) *Type {
	offsets, types := make([]int, len(paths)), make([]*Type, len(paths))
	for i, path := range paths {
		goType := d.root
		for name := range strings.SplitSeq(path, ".") {
			if goType.Kind() == reflect.Pointer {
				return d.fail(ErrPointer, "field "+path+" lies behind a pointer")
			}
			if goType.Kind() != reflect.Struct {
				return d.fail(ErrInvalid, "there is no field "+strconv.Quote(path)+": "+goType.String()+" is not a struct")
			}
			field, ok := goType.FieldByName(name)
			if !ok {
				return d.fail(ErrInvalid, "field "+strconv.Quote(path)+" is missing or ambiguous")
			}
			for _, index := range field.Index {
				if goType.Kind() == reflect.Pointer {
					return d.fail(ErrPointer, "field "+path+" lies behind an embedded pointer")
				}
				offsets[i] += int(goType.Field(index).Offset)
				goType = goType.Field(index).Type
			}
		}
		types[i] = d.typeOf(goType, path)
	}
	return structOf(d.root, offsets, types)
}
