package gotype

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan/prove"
)

const word = int(unsafe.Sizeof(0))

type row struct {
	ID    int
	Name  string
	Links [2]struct {
		Next   *row
		Weight int
	}
}

func TestPointers(t *testing.T) {
	want := []prove.Interval{{Lo: word, Hi: 4 * word}, {Lo: 5 * word, Hi: 6 * word}}
	if got := Pointers(reflect.TypeFor[row]()); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Pointers(reflect.TypeFor[[9]struct{ A, B complex64 }]()); got != nil {
		t.Errorf("numbers hold the pointers %v", got)
	}
}

func TestOfIsCachedByItsFields(t *testing.T) {
	type pair struct{ A, B, AB int8 }
	of := func(fields ...string) *layout.Type { return Of(reflect.TypeFor[pair](), fields) }
	if first := of("A", "B"); first != of("A", "B") || first.Size() != 2 || of("AB").Size() != 1 || of().Size() != 3 {
		t.Error("lists of fields were mixed up")
	}
}

func TestGuardFollowsTheOrigin(t *testing.T) {
	elem := reflect.TypeFor[row]()
	picked := layout.IndexedBlock(1, []int{0, 5, 2}, Of(elem, []string{"ID"}))
	p, _ := picked.Lower(1, layout.Bytes)
	guard := NewGuard(elem, picked, p.Root)
	for first := range 7 * word {
		allowed := first == 0 || first == 4*word || first >= 6*word
		if err := guard.Check(first, 2); allowed != (err == nil) || !allowed && !errors.Is(err, errs.ErrPointer) {
			t.Errorf("at byte %d, got the error %v", first, err)
		}
	}
}
