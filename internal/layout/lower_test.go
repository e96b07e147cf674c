package layout_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/typetest"
)

func bytePlan(tb testing.TB, typ *ddt.Type, count int) plan.Plan {
	tb.Helper()
	return check.Must(layout.Of(typ).Plan(count, layout.Bytes))(tb)
}

func TestPlanDump(t *testing.T) {
	for _, c := range []struct {
		flavor     layout.Flavor
		text, want string
	}{
		{layout.Bytes, "vector(0, 1, 2, int)", "empty"},
		{layout.Bytes, "record(int32, float32, int64)", "block 16"},
		{layout.Typed, "record(int32, int32, int64)", "sequence 2|  at 0: block 8 of int32|  at 8: block 8 of int64"},
		{layout.Flavor(ddt.Native), "record(int8, bool)", "sequence 2|  at 0: block 1|  at 1: block 1 of bool"},
		{layout.Flavor(ddt.External32), "contiguous(3, long)", "block 12 of narrow_long"},
		{layout.Bytes, "subarray([8, 8, 8], [8, 8, 1], [0, 0, 7], c, double)", "at 56: loop 64 stride 64|  block 8"},
		{layout.Bytes, "indexed_block(1, [0, 2, 5, 9, 14, 20, 27, 35, 44], byte)", "index 9 at [0 2 5 9 14 20 27 35 ...]|  block 1"},
		{layout.Bytes, "indexed([1, 3], [0, 4], int16)", "ragged 2 at [0 8] first [2 6] bytes of|  block 6"},
		{
			layout.Bytes, "s = strided([3, 2], [9, 2], byte); struct([1, 1, 1], [0, 40, 50], [s, int32, s])",
			"sequence 3|  at 0: #1 = loop 3 stride 9|    loop 2 stride 2|      block 1|  at 40: block 4|  at 50: see #1",
		},
	} {
		dump := check.Must(layout.Of(check.Parse(t, c.text)).Plan(1, c.flavor))(t).String()
		check.Equal(t, c.text, dump, strings.ReplaceAll(c.want, "|", "\n")+"\n")
	}
}

// spellingsShareOnePlan writes one box of a three-dimensional array in many ways.
func spellingsShareOnePlan(tr *check.Trial) {
	elem := typetest.Pick(tr.Source, tr.Elements...)
	size, sizes, box := elem.Size(), tr.Ints(3, 1, 7), make([]int, 3)
	for axis := range box {
		box[axis] = tr.Between(1, sizes[axis])
	}
	var cells, rows, planes []int
	for i := range box[0] {
		planes = append(planes, i*sizes[1]*sizes[2]*size)
		for j := range box[1] {
			rows = append(rows, planes[i]+j*sizes[2]*size)
			for k := range box[2] {
				cells = append(cells, (i*sizes[1]+j)*sizes[2]+k)
			}
		}
	}
	each := func(n int, list []int) []int { return slices.Repeat([]int{n}, len(list)) }
	face, starts := ddt.Vector(box[1], box[2], sizes[2], elem), make([]int, 3)
	subarray := ddt.Subarray(sizes, box, starts, ddt.RowMajor, elem)
	want := bytePlan(tr, subarray, 1).String()
	for _, typ := range []*ddt.Type{
		ddt.Subarray([]int{sizes[2], sizes[1], sizes[0]}, []int{box[2], box[1], box[0]}, starts, ddt.ColumnMajor, elem),
		ddt.HVector(box[0], 1, sizes[1]*sizes[2]*size, face),
		ddt.Contiguous(box[0], ddt.Resized(0, sizes[1]*sizes[2]*size, ddt.Dup(face))),
		ddt.Strided(box, []int{sizes[1] * sizes[2] * size, sizes[2] * size, size}, elem),
		ddt.IndexedBlock(1, cells, elem),
		ddt.Indexed(each(1, cells), cells, elem),
		ddt.HIndexed(each(box[2], rows), rows, elem),
		ddt.HIndexedBlock(1, planes, face),
		ddt.Struct(each(box[2], rows), rows, slices.Repeat([]*ddt.Type{elem}, len(rows))),
		ddt.Struct(each(1, planes), planes, slices.Repeat([]*ddt.Type{face}, len(planes))),
	} {
		check.Equal(tr, subarray.String()+" as "+typ.String(), bytePlan(tr, typ, 1).String(), want)
	}
}

func TestSpellingsShareOnePlan(t *testing.T) { check.ForSeeds(t, spellingsShareOnePlan) }

func TestNestingLeavesThePlanAlone(t *testing.T) {
	typ := ddt.Vector(100, 1, 3, ddt.Float64)
	for range 1000 {
		typ = ddt.Contiguous(1, ddt.Struct([]int{0, 1}, []int{5, 0}, []*ddt.Type{ddt.Byte, ddt.Vector(1, 1, 7, typ)}))
	}
	check.Equal(t, "plan", bytePlan(t, typ, 1).String(), "loop 100 stride 24\n  block 8\n")
}
