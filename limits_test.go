package ddt_test

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
)

// The tests here bound memory, and never time: each Type is so large that work
// in proportion to its counts would not end.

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
			"vector":       check.Parse(t, "vector(2147483648, 1, 2, int32)"),
			"cyclic":       check.Parse(t, "darray(3, 1, [1000000000], [cyclic], [0], [3], c, float64)"),
			"block-cyclic": check.Parse(t, "darray(3, 0, [1000000000], [cyclic], [7], [3], c, float64)"),
			"36 levels":    doubled(36, ddt.Int32, func(level, extent int) int { return extent + 4*level + 4 }),
		} {
			t.Run(name, func(t *testing.T) { check.AllocatesUnder(t, 400<<10, func() { check.OK(t, typ.Commit()) }) })
		}
	})
}

// askEverything makes every call whose cost should follow the description.
func askEverything(tb testing.TB, typ *ddt.Type) {
	tb.Helper()
	check.OK(tb, typ.Commit())
	text, data := typ.String(), check.Must(typ.MarshalBinary())(tb)
	for _, twin := range []*ddt.Type{check.Parse(tb, text), check.Must(ddt.Decode(data))(tb)} {
		check.Equal(tb, "text", twin.String(), text)
		check.Bytes(tb, "description", check.Must(twin.MarshalBinary())(tb), data)
		check.Equal(tb, "measures", [3][2]int{{twin.Size(), twin.Alignment()}, pair(twin.Extent()), pair(twin.TrueExtent())},
			[3][2]int{{typ.Size(), typ.Alignment()}, pair(typ.Extent()), pair(typ.TrueExtent())})
		check.Equal(tb, "same elements", ddt.SameElements(typ, 1, twin, 1), true)
	}
	trueLB, span := typ.TrueExtent()
	if typ.IsDisjoint(1) && typ.Size() > span {
		tb.Fatalf("%d bytes are said to be disjoint within %d", typ.Size(), span)
	}
	elements := 0
	for _, n := range typ.Elements() {
		elements += n
	}
	check.Equal(tb, "size of all elements", check.Must(typ.SizeOfElements(elements))(tb), typ.Size())
	segments := check.Must(typ.NumSegments(1))(tb)
	check.Equal(tb, "offset past the segments", check.Must(typ.SegmentOffset(1, segments))(tb), typ.Size())
	check.OK(tb, check.ErrOf(move.Explain(layout.Of(typ), 1, layout.Encoding(ddt.External32))))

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
			check.AllocatesUnder(t, 16<<20+4<<10*len(check.Must(typ.MarshalBinary())(t)), func() { askEverything(t, typ) })
		})
	}
}

func TestHugeElementSequencesCompare(t *testing.T) {
	const n = math.MaxInt / 16
	a, b := ddt.Int32, ddt.Float32
	ab, ba := ddt.Record(a, b), ddt.Record(b, a)
	check.Equal(t, "regrouped", ddt.SameElements(ab, n+1, ddt.Record(a, ddt.Contiguous(n, ba), b), 1), true)
	check.Equal(t, "last two swapped", ddt.SameElements(ab, n+1, ddt.Record(ddt.Contiguous(n, ab), ba), 1), false)
}

func TestPointerProofGivesUp(t *testing.T) {
	type sheet struct {
		Cells [1 << 23]byte
		Name  string
	}
	check.AllocatesUnder(t, 256<<20, func() {
		everyOther := ddt.Vector(1<<22, 1, 2, ddt.Byte)
		check.Error(t, check.ErrOf(ddt.Bind(make([]sheet, 1), everyOther, 1)), ddt.ErrPointer, "too scattered")
	})
}

func TestNestingLimit(t *testing.T) {
	const limit = 10_000
	deepest := ddt.Byte
	for range limit {
		deepest = ddt.Dup(deepest)
	}
	askEverything(t, deepest)
	check.Error(t, ddt.Dup(deepest).Err(), ddt.ErrLimit, "10000")
	check.Error(t, check.ErrOf(ddt.Parse("t = "+deepest.String()+"; dup(t)")), ddt.ErrLimit, "10000")

	// Reading stops at the limit, however much follows.
	const tooDeep = 1 << 20
	text := strings.Repeat("dup(", tooDeep)
	const dupCode = 12
	data := append(binary.AppendUvarint([]byte("ddt\x01"), tooDeep), dupCode, 0)
	for i := range uint64(tooDeep - 1) {
		data = binary.AppendUvarint(append(data, dupCode), 64+i)
	}
	data = check.Sealed(append(data, 64))
	check.AllocatesUnder(t, 16<<20, func() {
		check.Error(t, check.ErrOf(ddt.Parse(text)), ddt.ErrLimit, "line 1, column 40001")
		check.Error(t, check.ErrOf(ddt.Decode(data)), ddt.ErrLimit)
	})
}

func TestErrorsStayShort(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, err := range []error{
		check.ErrOf(ddt.Parse(long)), check.ErrOf(ddt.Parse("contiguous(" + strings.Repeat("9", 1<<20))),
		check.ErrOf(ddt.Bind([]byte{}, ddt.Named(long, ddt.Byte), 1)),
	} {
		check.Equal(t, "under 200 bytes", len(err.Error()) < 200, true)
	}
}

// A search through the members at each call would take 10^10 steps here.
func TestElementsInAWideStruct(t *testing.T) {
	const pairs = 50_000
	wide := ddt.PackedRecord(slices.Repeat([]*ddt.Type{ddt.Int16, ddt.Contiguous(0, ddt.Byte), ddt.Int8}, pairs)...)
	for n := range 3 * pairs {
		elements, rest, err := wide.ElementsIn(n)
		if want := n/3*2 + n%3/2; err != nil || elements != want || rest != n%3%2 {
			t.Fatalf("%d bytes hold %d elements and %d more, with the error %v", n, elements, rest, err)
		}
	}
}
