package prove_test

import (
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/plan/prove"
	"github.com/ddt/ddt/internal/typetest"
)

func bytePlan(tb testing.TB, typ *ddt.Type, count int) plan.Plan {
	return check.Must(layout.Of(typ).Plan(count, layout.Bytes))(tb)
}

// Layouts this small are always decided, so the proof is complete on them too.
func disjointMatchesModel(tr *check.Trial) {
	typ, count := tr.Layout()
	tr.Note(typ.String())
	for _, count := range []int{count, count / 2, count + 1} {
		check.Equal(tr, "IsDisjoint", typ.IsDisjoint(count), typetest.MapOf(typ, count).Places(ddt.Native).Disjoint())
	}
}

func TestDisjointMatchesModel(t *testing.T) { check.ForSeeds(t, disjointMatchesModel) }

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
		"block-cyclic":       check.Parse(t, "darray(6, 1, [3001, 3002], [cyclic, cyclic], [7, 5], [2, 3], c, float64)"),
		"shuffled indices":   ddt.IndexedBlock(1, shuffled, ddt.Float32),
		"shuffled records":   ddt.IndexedBlock(1, shuffled, ddt.Record(ddt.Int8, ddt.Float64, ddt.Int16)),
		"shuffled blocks":    ddt.Indexed(lengths, spaced, ddt.Float32),
		"shuffled columns":   ddt.IndexedBlock(1, shuffled, column(9, 3*n)),
		"blocks of columns":  ddt.Indexed(lengths, spaced, column(9, 5*n)),
		"transposed gather":  ddt.HVector(9, 1, 4, ddt.Indexed(lengths, spaced, ddt.Resized(0, 36, ddt.Float32))),
		"records to columns": ddt.Struct([]int{1, 1}, []int{0, 8}, []*ddt.Type{ddt.HVector(n, 1, 12, ddt.Float64), ddt.HVector(n, 1, 12, ddt.Int32)}),
	} {
		check.Equal(t, name, typ.IsDisjoint(1), true)
	}
	shuffled[n-1], spaced[n-1] = shuffled[0], spaced[0]+lengths[0]-1
	for name, typ := range map[string]*ddt.Type{
		"a column too many": ddt.Contiguous(side+1, column(side, side)),
		"a repeated index":  ddt.IndexedBlock(1, shuffled, ddt.Float32),
		"blocks that meet":  ddt.Indexed(lengths, spaced, ddt.Float32),
		"columns that meet": ddt.Indexed(lengths, spaced, column(9, 6*n)),
		"columns that wrap": ddt.Indexed([]int{1, 2}, []int{0, 9}, column(n, 10)),
	} {
		check.Equal(t, name, typ.IsDisjoint(1), false)
	}
}

func proverIsSound(tr *check.Trial) {
	type side struct {
		pieces []plan.Piece
		bytes  map[int]bool
	}
	typ, count := tr.Layout()
	pick := func() side {
		if tr.OneIn(2) {
			typ, count = tr.Layout()
		}
		tr.Note(typ.String())
		p, places, shift := bytePlan(tr, typ, count), typetest.MapOf(typ, count).Places(ddt.Native), tr.Between(-40, 40)
		off := tr.Between(0, len(places))
		n := tr.Between(0, len(places)-off)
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
	var set prove.ByteSet
	for _, x := range a.pieces {
		set.Add(x)
	}
	check.Equal(tr, "exactly apart", !slices.ContainsFunc(b.pieces, set.Meets), want)
	for _, budget := range []int{0, tr.Between(1, 50), 1 << 22} {
		prover, proved := prove.Prover{Budget: budget}, true
		for _, x := range a.pieces {
			for _, y := range b.pieces {
				proved = proved && prover.Apart(x, y)
			}
		}
		if proved || prover.Budget >= 0 {
			check.Equal(tr, "apart", proved, want)
		}
	}
}

func TestProverIsSound(t *testing.T) { check.ForSeeds(t, proverIsSound) }

func residuesMatchModel(tr *check.Trial) {
	typ, count := tr.Layout()
	p, modulus := bytePlan(tr, typ, count), tr.Between(1, typetest.Pick(tr.Source, 64, 5000))
	if p.Root == nil {
		return
	}
	tr.Note(p.String())
	got, want := make([]byte, modulus), make([]byte, modulus)
	for _, place := range typetest.MapOf(typ, count).Places(ddt.Native) {
		want[arith.Mod(place.Disp-p.Disp, modulus)] = 1
	}
	intervals, ok := prove.Residues(p.Root, modulus)
	check.Equal(tr, "within the budget", ok, true)
	for _, iv := range intervals {
		for i := iv.Lo; i < iv.Hi; i++ {
			got[i]++
		}
	}
	check.Bytes(tr, "residues", got, want)
}

func TestResiduesMatchModel(t *testing.T) { check.ForSeeds(t, residuesMatchModel) }
