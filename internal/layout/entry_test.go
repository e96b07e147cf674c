package layout_test

import (
	"math"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
)

func TestErrorsNameTheEntry(t *testing.T) {
	memory := make([]int32, 10)
	bind := func(typ *ddt.Type) error { return check.ErrOf(ddt.Bind(memory, typ, 1)) }
	check.Error(t, bind(ddt.IndexedBlock(1, []int{3, 10, 5}, ddt.Int32)), ddt.ErrBounds, "displacements[1] = 10")
	check.Error(t, bind(ddt.Dup(ddt.IndexedBlock(1, []int{3, 9, -1}, ddt.Int32))), ddt.ErrBounds, "displacements[2] = -1")
	check.Error(t, bind(ddt.Indexed([]int{0, 9, 1}, []int{99, 2, 9}, ddt.Int32)), ddt.ErrBounds, "displacements[1] = 2")
	check.Error(t, bind(ddt.Struct([]int{1, 1}, []int{36, 36}, []*ddt.Type{ddt.Int32, ddt.Int64})), ddt.ErrBounds, "displacements[1] = 36")

	check.Error(t, ddt.IndexedBlock(1, []int{3, 4, math.MaxInt / 2, 5}, ddt.Int32).Err(), ddt.ErrOverflow, "displacements[2]")
	check.Error(t, ddt.Indexed([]int{1, math.MaxInt}, []int{7, 0}, ddt.Int32).Err(), ddt.ErrOverflow, "blocklens[1]")
}
