package ddt_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/inspect"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/typetest"
)

func bytePlan(tb testing.TB, typ *ddt.Type, count int) plan.Plan {
	tb.Helper()
	return must(inspect.Plan(typ, count, inspect.Bytes))(tb)
}

func TestPlanDump(t *testing.T) {
	for _, c := range []struct {
		flavor     inspect.Flavor
		text, want string
	}{
		{inspect.Bytes, "vector(0, 1, 2, int)", "empty"},
		{inspect.Bytes, "record(int32, float32, int64)", "block 16"},
		{inspect.Typed, "record(int32, int32, int64)", "sequence 2|  at 0: block 8 of int32|  at 8: block 8 of int64"},
		{inspect.Flavor(ddt.Native), "record(int8, bool)", "sequence 2|  at 0: block 1|  at 1: block 1 of bool"},
		{inspect.Flavor(ddt.External32), "contiguous(3, long)", "block 12 of narrow_long"},
		{inspect.Bytes, "subarray([8, 8, 8], [8, 8, 1], [0, 0, 7], c, double)", "at 56: loop 64 stride 64|  block 8"},
		{inspect.Bytes, "indexed_block(1, [0, 2, 5, 9, 14, 20, 27, 35, 44], byte)", "index 9 at [0 2 5 9 14 20 27 35 ...]|  block 1"},
		{inspect.Bytes, "indexed([1, 3], [0, 4], int16)", "ragged 2 at [0 8] first [2 6] bytes of|  block 6"},
		{
			inspect.Bytes, "s = strided([3, 2], [9, 2], byte); struct([1, 1, 1], [0, 40, 50], [s, int32, s])",
			"sequence 3|  at 0: #1 = loop 3 stride 9|    loop 2 stride 2|      block 1|  at 40: block 4|  at 50: see #1",
		},
	} {
		dump := must(inspect.Plan(parse(t, c.text), 1, c.flavor))(t).String()
		equal(t, c.text, dump, strings.ReplaceAll(c.want, "|", "\n")+"\n")
	}
}

// spellingsShareOnePlan writes one box of a three-dimensional array in many ways.
func spellingsShareOnePlan(tr *trial) {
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
		equal(tr, subarray.String()+" as "+typ.String(), bytePlan(tr, typ, 1).String(), want)
	}
}

func TestSpellingsShareOnePlan(t *testing.T) { forSeeds(t, spellingsShareOnePlan) }

func TestNestingLeavesThePlanAlone(t *testing.T) {
	typ := ddt.Vector(100, 1, 3, ddt.Float64)
	for range 1000 {
		typ = ddt.Contiguous(1, ddt.Struct([]int{0, 1}, []int{5, 0}, []*ddt.Type{ddt.Byte, ddt.Vector(1, 1, 7, typ)}))
	}
	equal(t, "plan", bytePlan(t, typ, 1).String(), "loop 100 stride 24\n  block 8\n")
}

// Layouts this small are always decided, so the proof is complete on them too.
func disjointMatchesModel(tr *trial) {
	typ, count := tr.Layout()
	tr.context = append(tr.context, typ.String())
	for _, count := range []int{count, count / 2, count + 1} {
		equal(tr, "IsDisjoint", typ.IsDisjoint(count), typetest.MapOf(typ, count).Places(ddt.Native).Disjoint())
	}
}

func TestDisjointMatchesModel(t *testing.T) { forSeeds(t, disjointMatchesModel) }

// These have too many segments to be decided by listing them.
func TestOrdinaryLayoutsAreProvedDisjoint(t *testing.T) {
	const n, side = 100_000, 3000
	source := typetest.NewSource(1)
	shuffled, lengths, spaced := source.Perm(3 * n)[:n], source.Ints(n, 1, 4), source.Perm(n)
	for i := range spaced {
		spaced[i] *= 5
	}
	column := func(rows, width int) *ddt.Type { return ddt.Resized(0, 4, ddt.Vector(rows, 1, width, ddt.Float32)) }
	for name, typ := range map[string]*ddt.Type{
		"vector":             ddt.Vector(10*n, 3, 7, ddt.Float64),
		"backward vector":    ddt.Vector(10*n, 3, -3, ddt.Float64),
		"subarray":           ddt.Subarray([]int{400, 400, 400}, []int{399, 398, 3}, []int{1, 1, 9}, ddt.RowMajor, ddt.Int16),
		"transposition":      ddt.Contiguous(side, column(side, side)),
		"permuted axes":      ddt.Strided([]int{50, 60, 70, 80}, []int{1, -50 * 70 * 80, 50, 50 * 70}, ddt.Byte),
		"block-cyclic":       parse(t, "darray(6, 1, [3001, 3002], [cyclic, cyclic], [7, 5], [2, 3], c, float64)"),
		"shuffled indices":   ddt.IndexedBlock(1, shuffled, ddt.Float32),
		"shuffled records":   ddt.IndexedBlock(1, shuffled, ddt.Record(ddt.Int8, ddt.Float64, ddt.Int16)),
		"shuffled blocks":    ddt.Indexed(lengths, spaced, ddt.Float32),
		"shuffled columns":   ddt.IndexedBlock(1, shuffled, column(9, 3*n)),
		"blocks of columns":  ddt.Indexed(lengths, spaced, column(9, 5*n)),
		"transposed gather":  ddt.HVector(9, 1, 4, ddt.Indexed(lengths, spaced, ddt.Resized(0, 36, ddt.Float32))),
		"records to columns": ddt.Struct([]int{1, 1}, []int{0, 8}, []*ddt.Type{ddt.HVector(n, 1, 12, ddt.Float64), ddt.HVector(n, 1, 12, ddt.Int32)}),
	} {
		equal(t, name, typ.IsDisjoint(1), true)
	}
	shuffled[n-1], spaced[n-1] = shuffled[0], spaced[0]+lengths[0]-1
	for name, typ := range map[string]*ddt.Type{
		"a column too many": ddt.Contiguous(side+1, column(side, side)),
		"a repeated index":  ddt.IndexedBlock(1, shuffled, ddt.Float32),
		"blocks that meet":  ddt.Indexed(lengths, spaced, ddt.Float32),
		"columns that meet": ddt.Indexed(lengths, spaced, column(9, 6*n)),
		"columns that wrap": ddt.Indexed([]int{1, 2}, []int{0, 9}, column(n, 10)),
	} {
		equal(t, name, typ.IsDisjoint(1), false)
	}
}

func proverIsSound(tr *trial) {
	type side struct {
		pieces []plan.Piece
		bytes  map[int]bool
	}
	typ, count := tr.Layout()
	pick := func() side {
		if tr.OneIn(2) {
			typ, count = tr.Layout()
		}
		tr.context = append(tr.context, typ.String())
		p, places, shift := bytePlan(tr, typ, count), typetest.MapOf(typ, count).Places(ddt.Native), tr.Between(-40, 40)
		off, n := tr.byteRange(len(places))
		s := side{bytes: map[int]bool{}}
		for _, place := range places[off : off+n] {
			s.bytes[place.Disp+shift] = true
		}
		plan.Walk(p.Root, p.Disp+shift, off, n, func(piece plan.Piece) bool {
			s.pieces = append(s.pieces, piece)
			return true
		})
		return s
	}
	a, b, want := pick(), pick(), true
	for disp := range a.bytes {
		want = want && !b.bytes[disp]
	}
	for _, budget := range []int{0, tr.Between(1, 50), 1 << 22} {
		prover, proved := plan.Prover{Budget: budget}, true
		for _, x := range a.pieces {
			for _, y := range b.pieces {
				proved = proved && prover.Apart(x, y)
			}
		}
		if proved || prover.Budget >= 0 {
			equal(tr, "apart", proved, want)
		}
	}
}

func TestProverIsSound(t *testing.T) { forSeeds(t, proverIsSound) }

func residuesMatchModel(tr *trial) {
	typ, count := tr.Layout()
	p, modulus := bytePlan(tr, typ, count), tr.Between(1, typetest.Pick(tr.Source, 64, 5000))
	if p.Root == nil {
		return
	}
	tr.context = append(tr.context, p.String())
	got, want := make([]byte, modulus), make([]byte, modulus)
	for _, place := range typetest.MapOf(typ, count).Places(ddt.Native) {
		want[plan.Mod(place.Disp-p.Disp, modulus)] = 1
	}
	intervals, ok := p.Root.Residues(modulus)
	equal(tr, "within the budget", ok, true)
	for _, iv := range intervals {
		for i := iv.Lo; i < iv.Hi; i++ {
			got[i]++
		}
	}
	sameBytes(tr, "residues", got, want)
}

func TestResiduesMatchModel(t *testing.T) { forSeeds(t, residuesMatchModel) }
