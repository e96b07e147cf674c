package ddt_test

import (
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/inspect"
)

// The tests here bound memory, and never time: each Type is so large that work
// in proportion to its counts would not end.

func allocatesUnder(tb testing.TB, limit int, work func()) {
	tb.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	if got := after.TotalAlloc - before.TotalAlloc; got > uint64(limit) {
		tb.Fatalf("allocated %d bytes, want under %d", got, limit)
	}
}

// doubled nests structs whose two members are one shared Type.
func doubled(levels int, typ *ddt.Type, second func(level, extent int) int) *ddt.Type {
	for level := range levels {
		_, extent := typ.Extent()
		typ = ddt.Struct([]int{1, 1}, []int{0, second(level, extent)}, []*ddt.Type{typ, typ})
	}
	return typ
}

func TestHugeTypesCommitInKilobytes(t *testing.T) {
	skipOn32Bits(t)
	atEveryLevel(t, func(t *testing.T) {
		for name, typ := range map[string]*ddt.Type{
			"vector":       parse(t, "vector(2147483648, 1, 2, int32)"),
			"cyclic":       parse(t, "darray(3, 1, [1000000000], [cyclic], [0], [3], c, float64)"),
			"block-cyclic": parse(t, "darray(3, 0, [1000000000], [cyclic], [7], [3], c, float64)"),
			"36 levels":    doubled(36, ddt.Int32, func(level, extent int) int { return extent + 4*level + 4 }),
		} {
			t.Run(name, func(t *testing.T) { allocatesUnder(t, 400<<10, func() { check(t, typ.Commit()) }) })
		}
	})
}

// askEverything makes every call whose cost should follow the description.
func askEverything(tb testing.TB, typ *ddt.Type) {
	tb.Helper()
	check(tb, typ.Commit())
	text, data := typ.String(), must(typ.MarshalBinary())(tb)
	for _, twin := range []*ddt.Type{parse(tb, text), must(ddt.Decode(data))(tb)} {
		equal(tb, "text", twin.String(), text)
		sameBytes(tb, "description", must(twin.MarshalBinary())(tb), data)
		equal(tb, "measures", [3][2]int{{twin.Size(), twin.Alignment()}, pair(twin.Extent()), pair(twin.TrueExtent())},
			[3][2]int{{typ.Size(), typ.Alignment()}, pair(typ.Extent()), pair(typ.TrueExtent())})
		equal(tb, "same elements", ddt.SameElements(typ, 1, twin, 1), true)
	}
	trueLB, span := typ.TrueExtent()
	if typ.IsDisjoint(1) && typ.Size() > span {
		tb.Fatalf("%d bytes are said to be disjoint within %d", typ.Size(), span)
	}
	elements := 0
	for _, n := range typ.Elements() {
		elements += n
	}
	equal(tb, "size of all elements", must(typ.SizeOfElements(elements))(tb), typ.Size())
	segments := must(typ.NumSegments(1))(tb)
	equal(tb, "offset past the segments", must(typ.SegmentOffset(1, segments))(tb), typ.Size())
	check(tb, errOf(inspect.Explain(typ, 1, inspect.Flavor(ddt.External32))))

	type labelled struct {
		Label *string
		Data  [1 << 12]byte
	}
	_, err := ddt.BindAt(make([]labelled, 1), 8-trueLB, typ, 1)
	if err != nil && !errors.Is(err, ddt.ErrBounds) && !errors.Is(err, ddt.ErrOverflow) {
		tb.Fatal(err)
	}
}

func TestSmallDescriptionsCostLittle(t *testing.T) {
	const levels = strconv.IntSize - 12
	unlike := ddt.Record(ddt.Bool, ddt.Long, ddt.Float16)
	// Neither member is a copy of the other, so no loop can stand for a level.
	fibonacci := func(step func(extent int) int) *ddt.Type {
		a, b := unlike, ddt.Int32
		for range levels {
			_, extent := a.TrueExtent()
			a, b = ddt.Struct([]int{1, 1}, []int{0, step(extent)}, []*ddt.Type{a, b}), a
		}
		return a
	}
	comb := ddt.Byte
	for i := range 9_999 {
		comb = ddt.Struct([]int{1, 1}, []int{i % 3, -i}, []*ddt.Type{comb, everyElement[i%len(everyElement)]})
	}
	const many = 1 << (levels / 2)
	for name, typ := range map[string]*ddt.Type{
		"doubled":             doubled(levels, unlike, func(level, extent int) int { return extent + level }),
		"doubled in place":    doubled(levels, unlike, func(level, _ int) int { return level }),
		"subset sums":         doubled(levels, ddt.Byte, func(level, _ int) int { return 1<<(levels+4) - 1<<level }),
		"unlike members":      fibonacci(func(extent int) int { return extent + 1 }),
		"interleaved members": fibonacci(func(extent int) int { return extent/2 + 1 }),
		"members in place":    fibonacci(func(int) int { return 1 }),
		"coprime strides":     ddt.Strided([]int{many, many}, []int{4*many + 1, 4*many + 3}, ddt.Byte),
		"stride zero":         ddt.HVector(math.MaxInt/16, 1, 0, unlike),
		"nothing, very often": ddt.Contiguous(math.MaxInt, ddt.Contiguous(math.MaxInt, ddt.Record())),
		"many axes":           ddt.Strided(slices.Repeat([]int{1}, 20_000), make([]int, 20_000), unlike),
		"deepest":             comb,
	} {
		t.Run(name, func(t *testing.T) {
			allocatesUnder(t, 16<<20+4<<10*len(must(typ.MarshalBinary())(t)), func() { askEverything(t, typ) })
		})
	}
}

func TestHugeElementSequencesCompare(t *testing.T) {
	const n = math.MaxInt / 16
	a, b := ddt.Int32, ddt.Float32
	ab, ba := ddt.Record(a, b), ddt.Record(b, a)
	equal(t, "regrouped", ddt.SameElements(ab, n+1, ddt.Record(a, ddt.Contiguous(n, ba), b), 1), true)
	equal(t, "last two swapped", ddt.SameElements(ab, n+1, ddt.Record(ddt.Contiguous(n, ab), ba), 1), false)
}

func TestPointerProofGivesUp(t *testing.T) {
	type sheet struct {
		Cells [1 << 23]byte
		Name  string
	}
	allocatesUnder(t, 256<<20, func() {
		everyOther := ddt.Vector(1<<22, 1, 2, ddt.Byte)
		wantError(t, errOf(ddt.Bind(make([]sheet, 1), everyOther, 1)), ddt.ErrPointer, "too scattered")
	})
}

func TestNestingLimit(t *testing.T) {
	const limit = 10_000
	deepest := ddt.Byte
	for range limit {
		deepest = ddt.Dup(deepest)
	}
	askEverything(t, deepest)
	wantError(t, ddt.Dup(deepest).Err(), ddt.ErrLimit, "10000")
	wantError(t, errOf(ddt.Parse("t = "+deepest.String()+"; dup(t)")), ddt.ErrLimit, "10000")

	// Reading stops at the limit, however much follows.
	const tooDeep = 1 << 20
	text := strings.Repeat("dup(", tooDeep)
	data := append(binary.AppendUvarint([]byte("ddt\x01"), tooDeep), dupCode, 0)
	for i := range uint64(tooDeep - 1) {
		data = binary.AppendUvarint(append(data, dupCode), 64+i)
	}
	data = sealed(append(data, 64))
	allocatesUnder(t, 16<<20, func() {
		wantError(t, errOf(ddt.Parse(text)), ddt.ErrLimit, "line 1, column 40001")
		wantError(t, errOf(ddt.Decode(data)), ddt.ErrLimit)
	})
}

func TestErrorsStayShort(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, err := range []error{
		errOf(ddt.Parse(long)), errOf(ddt.Parse("contiguous(" + strings.Repeat("9", 1<<20))),
		errOf(ddt.Bind([]byte{}, ddt.Named(long, ddt.Byte), 1)),
	} {
		equal(t, "under 200 bytes", len(err.Error()) < 200, true)
	}
}
