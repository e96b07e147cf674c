package gotype

import (
	"reflect"
	"slices"
	"testing"

	"github.com/ddt/ddt/internal/elem"
)

func TestSmallFloatsGoByName(t *testing.T) {
	type (
		Float16        uint16
		BFloat16       uint16
		Bfloat16       uint16
		Float8E4M3FN   uint8
		Float8e5m2fnuz uint8
		Float8E5M2     uint16 // the wrong size
		Float32        uint32
		Half           uint16
	)
	for value, want := range map[any]elem.Elem{
		Float16(0): elem.Float16, BFloat16(0): elem.BFloat16, Bfloat16(0): elem.BFloat16,
		Float8E4M3FN(0): elem.Float8E4M3FN, Float8e5m2fnuz(0): elem.Float8E5M2FNUZ,
		Float8E5M2(0): elem.Uint16, Float32(0): elem.Uint32, Half(0): elem.Uint16, uint8(0): elem.Uint8,
	} {
		if got, _ := Of(reflect.TypeOf(value), nil).Elem(); got != want {
			t.Errorf("%T is %v, want %v", value, got, want)
		}
	}
}

func TestTreeOf(t *testing.T) {
	tree := TreeOf(reflect.TypeFor[[2][3]struct {
		A [4]int32 `x:"y"`
		B string
	}]())
	a, b := tree.Fields[0], tree.Fields[1]
	if !slices.Equal(tree.Shape, []int{2, 3}) || tree.Count != 6 || tree.Kind != Struct ||
		a.Name != "A" || a.Tag.Get("x") != "y" || a.Count != 4 || a.Kind != Number || a.Elem != elem.Int32 ||
		b.Offset != 16 || b.Kind != Pointer {
		t.Errorf("got %+v, with %+v and %+v", tree, *a.Tree, *b.Tree)
	}
}

func TestListsOfFieldsAreForgotten(t *testing.T) {
	goType, names := reflect.TypeFor[struct{ A, B int32 }](), []string{"A", "B"}
	fields := make([]string, 12)
	for pattern := range 1 << len(fields) {
		for i := range fields {
			fields[i] = names[pattern>>i&1]
		}
		if first := Of(goType, fields); first.Err() != nil || first != Of(goType, fields) {
			t.Fatalf("%v is not cached: %v", fields, first.Err())
		}
	}
	if kept := len(selections.known) * len(fields); kept > 2*maxCachedFields {
		t.Errorf("%d fields are kept", kept)
	}
}
