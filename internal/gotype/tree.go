package gotype

import (
	"reflect"
	"strings"

	"github.com/ddt/ddt/internal/elem"
)

// A Kind says what the items of a Tree are.
type Kind uint8

// The kinds of item.
const (
	Number  Kind = iota // or a bool
	Struct              // whose fields may be of any kind
	Pointer             // or what holds one, such as a string or a slice
)

// A Tree is a Go type as an array, often of no axes, of numbers, structs or pointers.
// Trees are shared, and must not be changed.
type Tree struct {
	Shape []int
	Count int // the product of Shape

	Item   reflect.Type // what the array holds
	Kind   Kind
	Elem   elem.Elem // of a Number
	Fields []Field   // all those of a Struct, in order
}

// A Field is a part of a struct.
type Field struct {
	Name   string
	Tag    reflect.StructTag
	Offset int
	*Tree
}

// ItemSize returns the bytes from one item to the next.
func (t *Tree) ItemSize() int { return int(t.Item.Size()) }

var trees Cache[Tree]

// TreeOf takes a Go type apart. The result is cached.
func TreeOf(goType reflect.Type) *Tree {
	return trees.Get(goType, func() Tree { return newTree(goType) })
}

func newTree(goType reflect.Type) Tree {
	t := Tree{Count: 1, Item: goType}
	for ; t.Item.Kind() == reflect.Array; t.Item = t.Item.Elem() {
		t.Shape, t.Count = append(t.Shape, t.Item.Len()), t.Count*t.Item.Len()
	}
	e, isNumber := Element(t.Item)
	switch {
	case isNumber:
		t.Kind, t.Elem = Number, e
	case t.Item.Kind() == reflect.Struct:
		t.Kind = Struct
		for f := range t.Item.Fields() {
			t.Fields = append(t.Fields, Field{f.Name, f.Tag, int(f.Offset), TreeOf(f.Type)})
		}
	default:
		t.Kind = Pointer
	}
	return t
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
