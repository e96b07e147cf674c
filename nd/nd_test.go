package nd_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/nd"
)

func same[E comparable](t testing.TB, what string, got, want []E) {
	t.Helper()
	check.Equal(t, what+": length", len(got), len(want))
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func count(n int) []int32 {
	s := make([]int32, n)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

// A model is a strided array as the list of its places, in row-major order.
type model struct {
	offset, end    int
	shape, strides []int
	places         []int
}

// randomModel lays a shape out from start on: dense, padded, permuted, reversed or repeating.
func randomModel(r *rand.Rand, start int, shape []int) model {
	m := model{offset: start, shape: shape, strides: make([]int, len(shape))}
	order, stride, plain := r.Perm(len(shape)), 1, r.IntN(3) == 0
	if plain || r.IntN(2) == 0 {
		slices.Sort(order)
	}
	for _, i := range slices.Backward(order) {
		if !plain && r.IntN(3) == 0 {
			stride += 1 + r.IntN(2)
		}
		m.strides[i] = stride
		if choice := r.IntN(12); !plain && choice < 2 {
			m.strides[i], m.offset = -stride, m.offset+stride*max(shape[i]-1, 0)
		} else if !plain && choice == 2 {
			m.strides[i] = 0
		}
		stride *= max(shape[i], 1)
	}
	m.end, m.places = start+stride, []int{m.offset}
	for i, n := range shape {
		var next []int
		for _, p := range m.places {
			for j := range n {
				next = append(next, p+j*m.strides[i])
			}
		}
		m.places = next
	}
	return m
}

func randomShape(r *rand.Rand, rank int) []int {
	shape, most := make([]int, rank), []int{4, 4, 9, 20}[r.IntN(4)]
	for i := range shape {
		if rank > 3 {
			most = 3
		}
		shape[i] = min(r.IntN(30), 1) * (1 + r.IntN(most))
	}
	return shape
}

// twoModels returns two arrays in one slice, which overlap in one case of three.
func twoModels[E any](r *rand.Rand, a, b []int, value func(int) E) (memory []E, x, y model) {
	x = randomModel(r, r.IntN(3), a)
	start := x.end
	if r.IntN(3) == 0 {
		start = r.IntN(x.end)
	}
	y = randomModel(r, start, b)
	memory = make([]E, max(x.end, y.end))
	for i := range memory {
		memory[i] = value(r.Int())
	}
	return memory, x, y
}

func over[E any](memory []E, m model) nd.Array[E] {
	return nd.Strided(memory, m.offset, m.shape, m.strides)
}

func eachSetting(t *testing.T, cost int, property func(*check.Trial, *rand.Rand)) {
	for i, s := range enginetest.Settings() {
		t.Run(s.String(), func(t *testing.T) {
			defer s.Apply()()
			check.ForFewerSeeds(t, cost, func(tr *check.Trial) { property(tr, rand.New(rand.NewPCG(uint64(i), uint64(tr.Between(0, 1<<30))))) })
		})
	}
}

func copies[E comparable](tr *check.Trial, r *rand.Rand, value func(int) E) {
	shape := randomShape(r, []int{0, 1, 2, 2, 3, 3, 3, 5, 7}[r.IntN(9)])
	memory, dst, src := twoModels(r, shape, shape, value)
	want, flat := slices.Clone(memory), []E{}
	for i, p := range src.places {
		want[dst.places[i]], flat = memory[p], append(flat, memory[p])
	}
	same(tr, "Data", over(memory, src).Data(), flat)
	check.Bytes(tr, "View", check.Must(check.Must(over(memory, src).View())(tr).Append(nil))(tr), check.Must(check.Must(ddt.BindSlice(flat))(tr).Append(nil))(tr))
	check.OK(tr, nd.Copy(over(memory, dst), over(memory, src)))
	same(tr, "Copy", memory, want)
}

type padded struct {
	A uint8
	B int32
}

func TestCopyAgainstTheModel(t *testing.T) {
	eachSetting(t, 1, func(tr *check.Trial, r *rand.Rand) {
		copies(tr, r, func(n int) uint8 { return uint8(n) })
		copies(tr, r, func(n int) [3]uint16 { return [3]uint16{uint16(n), 1, uint16(n >> 16)} })
		copies(tr, r, func(n int) padded { return padded{uint8(n), int32(n >> 8)} })
	})
}

func picks[E nd.Number, I nd.Integer](tr *check.Trial, r *rand.Rand, rows, picked int, row []int) {
	indices := make([]I, picked)
	for k := range indices {
		indices[k] = I(r.IntN(rows))
	}
	var small [100]E
	for i := range small[1:] {
		small[i+1] = small[i] + 1
	}
	before, table, sequence := twoModels(r, append([]int{rows}, row...), append([]int{picked}, row...), func(n int) E { return small[n%100] })
	taken, put, added, width := slices.Clone(before), slices.Clone(before), slices.Clone(before), len(table.places)/rows
	for k, i := range indices {
		for j := range width {
			inTable, inSequence := table.places[int(i)*width+j], sequence.places[k*width+j]
			taken[inSequence], put[inTable] = before[inTable], before[inSequence]
			added[inTable] += before[inSequence]
		}
	}
	m := slices.Clone(before)
	check.OK(tr, nd.Take(over(m, sequence), over(m, table), indices))
	same(tr, "Take", m, taken)
	copy(m, before)
	check.OK(tr, nd.Put(over(m, table), over(m, sequence), indices))
	same(tr, "Put", m, put)
	copy(m, before)
	check.OK(tr, nd.AddAt(over(m, table), over(m, sequence), indices))
	same(tr, "AddAt", m, added)
}

func TestIndicesAgainstTheModel(t *testing.T) {
	eachSetting(t, 1, func(tr *check.Trial, r *rand.Rand) {
		rows, picked, row := 1+r.IntN(20), r.IntN(12), randomShape(r, r.IntN(3))
		if len(row) < 2 && r.IntN(4) == 0 {
			picked = 100 + r.IntN(200)
		}
		picks[uint8, int8](tr, r, rows, picked, row)
		picks[float32, int](tr, r, rows, picked, row)
		picks[int32, uint8](tr, r, rows, picked, row)
		picks[int64, uint32](tr, r, rows, picked, row)
		picks[complex128, uint64](tr, r, rows, picked, row)
	})
}

// Matrices without gaps, each in a slice of its own, have kernels for each short width.
func TestIndicesOfShortRows(t *testing.T) {
	const rows = 7
	indices := []int16{3, 0, 6, 3, 3, 1, 5, 2, 0, 6, 4, 4, 1, 3, 2, 6, 5, 0, 1}
	for width := 1; width <= 5; width++ {
		table, sequence := make([]float32, rows*width), make([]float32, len(indices)*width)
		for i := range sequence {
			sequence[i], table[i%len(table)] = float32(i), float32(1000+i)
		}
		taken, put, added := make([]float32, len(sequence)), slices.Clone(table), slices.Clone(table)
		for k, x := range sequence {
			i := int(indices[k/width])*width + k%width
			taken[k], put[i], added[i] = table[i], x, added[i]+x
		}
		after := func(call func(dst, src nd.Array[float32], indices []int16) error, dst, src []float32) []float32 {
			dst = slices.Clone(dst)
			check.OK(t, call(nd.Of(dst, -1, width), nd.Of(src, -1, width), indices))
			return dst
		}
		same(t, "Take", after(nd.Take, sequence, table), taken)
		same(t, "Put", after(nd.Put, table, sequence), put)
		same(t, "AddAt", after(nd.AddAt, table, sequence), added)
	}
}

// The offsets of a list have 32 bits. Pages that are not touched cost nothing.
func TestIndicesInATableOfOver2GiB(t *testing.T) {
	if bits.UintSize < 64 || runtime.GOOS == "windows" {
		t.Skip("it takes 3 GiB of addresses")
	}
	const width = 1000
	rows := 3 << 20
	table := nd.Of(typetest.NewGuarded(t, rows*width).First(rows*width), rows, width)
	indices, put, taken := []int{rows - 1, 5, rows / 4 * 3}, nd.New[uint8](3, width), nd.New[uint8](3, width)
	for k := range indices {
		put.Set(uint8(1+k), k, width-1)
	}
	check.OK(t, errors.Join(nd.Put(table, put, indices), nd.AddAt(table, put, indices), nd.Take(taken, table, indices)))
	for k, i := range indices {
		check.Equal(t, "in the table", table.At(i, width-1), uint8(2+2*k))
		check.Equal(t, "taken", taken.At(k, width-1), uint8(2+2*k))
	}
}

func TestLongListsAndLongRows(t *testing.T) {
	eachSetting(t, 150, func(tr *check.Trial, r *rand.Rand) {
		picks[float64, int32](tr, r, 70_000, 9000, nil)
		picks[float32, int32](tr, r, 45_000, 9000, []int{3})
		picks[float32, int](tr, r, 2, 3, []int{40_000})
	})
}

func TestIndicesMayLieInTheDestination(t *testing.T) {
	p := []int{3, 0, 1, 2}
	check.OK(t, nd.Put(nd.Of(p, 4), nd.Of([]int{100, 200, 300, 400}, 4), p))
	same(t, "Put", p, []int{200, 300, 400, 100})
}

func TestAnOverlapPastTheEnginesTemporary(t *testing.T) {
	if !check.Thorough() {
		t.Skip("it takes 600 MiB")
	}
	const n = 257 << 20
	data := make([]byte, n+1)
	data[0], data[n-1] = 1, 2
	a := nd.Of(data, n+1)
	check.OK(t, nd.Copy(a.Index("1:"), a.Index(":-1")))
	same(t, "the ends", slices.Concat(data[:3], data[n-1:]), []byte{1, 1, 0, 0, 2})
}

const numpyIndex = `
import json, sys, numpy as np
a = np.arange(3*4*5).reshape(3, 4, 5)[:, ::-1]
def index(expr):
    try:
        b = eval("a[" + expr + "]")
        return {"Shape": b.shape, "Data": np.ravel(b).tolist()}
    except (IndexError, ValueError):
        return None
json.dump([index(line.strip()) for line in sys.stdin], sys.stdout)
`

func TestIndexAgainstNumPy(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	number := func() string { return []string{"", fmt.Sprint(r.IntN(13) - 6)}[min(r.IntN(3), 1)] }
	var exprs []string
	for range 2000 {
		terms := make([]string, 1+r.IntN(4))
		for i := range terms {
			terms[i] = []string{fmt.Sprint(r.IntN(10) - 5), number() + ":" + number(), number() + ":" + number() + ":" + number(), ":", "None", "..."}[r.IntN(6)]
		}
		exprs = append(exprs, strings.Join(terms, ", "))
	}
	python := exec.Command(typetest.Python(t, "numpy"), "-c", numpyIndex)
	python.Stdin = strings.NewReader(strings.Join(exprs, "\n"))
	var answers []*struct {
		Shape []int
		Data  []int32
	}
	check.OK(t, json.Unmarshal(check.Must(python.Output())(t), &answers))
	a := nd.Of(count(60), 3, 4, 5).Index(":, ::-1")
	for i, expr := range exprs {
		got, want := a.Index(expr), answers[i]
		check.Equal(t, expr+": fails", got.Err() != nil, want == nil)
		if want != nil {
			same(t, expr+": shape", got.Shape(), want.Shape)
			same(t, expr, got.Data(), want.Data)
		}
	}
}

func TestWindowAndTranspose(t *testing.T) {
	a := nd.Of(count(30), 2, 3, 4)
	same(t, "window", a.Window([]int{1, 1, 2}, []int{1, 2, 2}).Data(), []int32{18, 19, 22, 23})
	same(t, "empty window", a.Window([]int{2, 3, 4}, []int{0, 0, 0}).Data(), nil)
	same(t, "reversed", a.Transpose().Index("1").Data(), []int32{1, 13, 5, 17, 9, 21})
	same(t, "permuted", a.Transpose(-1, 0, 1).Index("1").Data(), []int32{1, 5, 9, 13, 17, 21})

	// Copies of an Array of many axes share them.
	deep := nd.Of(count(6), 2, 1, 1, 1, 1, 1, 3)
	same(t, "deep window", deep.Window([]int{0, 0, 0, 0, 0, 0, 1}, []int{2, 1, 1, 1, 1, 1, 1}).Data(), []int32{1, 4})
	same(t, "deep transposition", deep.Transpose().Data(), []int32{0, 3, 1, 4, 2, 5})
	same(t, "deep index", deep.Index("1, ..., ::2").Data(), []int32{3, 5})
	same(t, "the original", deep.Shape(), []int{2, 1, 1, 1, 1, 1, 3})
}

func TestErrors(t *testing.T) {
	data, out := count(12), make([]int32, 12)
	a, b := nd.Of(data, 3, 4), nd.Of(out, 3, 4)
	for _, c := range []struct {
		err, sentinel error
		text          string
	}{
		{nd.Array[int]{}.Index("0").Err(), ddt.ErrInvalid, "zero Array"},
		{nd.Of(data, 3, 5).Transpose().Err(), ddt.ErrBounds, "[3 5] has 15 elements"},
		{nd.Of(data, 3, -2).Err(), ddt.ErrInvalid, "axis 1"},
		{nd.Of(data, 0, math.MaxInt, 2).Err(), ddt.ErrOverflow, "too large"},
		{nd.Of(data, make([]int, 65)...).Err(), ddt.ErrLimit, "65 axes"},
		{nd.Of([]string{""}, 1).Err(), ddt.ErrPointer, "string"},
		{nd.Strided([]struct{ P *int }{{}}, 0, nil, nil).Err(), ddt.ErrPointer, "*int"},
		{nd.Strided(data, 12, nil, nil).Err(), ddt.ErrBounds, "offset 12"},
		{nd.Strided(data, 1, []int{3, 4}, []int{4, 1}).Err(), ddt.ErrBounds, "axis 1"},
		{nd.Strided(data, 7, []int{3}, []int{-4}).Err(), ddt.ErrBounds, "start"},
		{nd.Strided(data, 7, []int{3}, []int{math.MinInt}).Err(), ddt.ErrBounds, "axis 0"},
		{nd.Strided(data, 0, []int{3}, nil).Err(), ddt.ErrInvalid, "0 strides"},
		{a.Index("1, 4").Err(), ddt.ErrBounds, "axis 1"},
		{a.Index("1:x").Err(), ddt.ErrSyntax, `"x"`},
		{a.Index(":, [1, 2]").Err(), ddt.ErrInvalid, "Take"},
		{a.Window([]int{0, 2}, []int{3, 3}).Err(), ddt.ErrBounds, "axis 1"},
		{a.Window([]int{math.MaxInt, 0}, []int{2, 1}).Err(), ddt.ErrBounds, "axis 0"},
		{a.Window([]int{0}, []int{1}).Err(), ddt.ErrInvalid, "2 axes"},
		{a.Transpose(0, -2).Err(), ddt.ErrInvalid, "axis 0 twice"},
		{a.Transpose(0, 2).Err(), ddt.ErrInvalid, "no axis 2"},
		{a.Transpose(0).Err(), ddt.ErrInvalid, "names 1"},
		{check.ErrOf(a.Index("5").View()), ddt.ErrBounds, "axis 0"},
		{nd.Copy(b, a.Index("5")), ddt.ErrBounds, "axis 0"},
		{nd.Copy(b, a.Index(":, 1:")), ddt.ErrMismatch, "axis 1"},
		{nd.Copy(b, a.Index("0")), ddt.ErrMismatch, "2 axes"},
		{nd.Take(b, a, []int{1, 2, 3}), ddt.ErrBounds, "indices[2] is 3"},
		{nd.Put(nd.Of(out, 12), nd.Of(data, 6), []int8{1, 2, 3, 4, 5, -1}), ddt.ErrBounds, "indices[5] is -1"},
		{nd.Put(nd.Of(out, 12), nd.Of(data, 12), []int{1, 2, 3, 4, 5, 6, 7, 12, 0, 0, 0, 0}), ddt.ErrBounds, "indices[7] is 12"},
		{nd.AddAt(b, a, []uint64{1, math.MaxUint64, 0}), ddt.ErrBounds, "indices[1]"},
		{nd.Take(b, a, []int{1}), ddt.ErrMismatch, "1 indices"},
		{nd.Put(b, a.Index(":1, 1:"), []int{1}), ddt.ErrMismatch, "axis 1"},
		{nd.Take(nd.Of(out[:1]), a, []int{1}), ddt.ErrMismatch, "no axes"},
	} {
		check.Error(t, c.err, c.sentinel, c.text)
	}
	same(t, "the destination", out, make([]int32, 12))
}

func TestNothingIsAllocated(t *testing.T) {
	grid, out, at := make([]float32, 64*64*64), make([]float32, 64*64*64), 0
	for name, call := range map[string]func() error{
		"small window on the stack": func() error {
			var box [64]float32
			return nd.Copy(nd.Of(box[:], 4, 4, 4), nd.Of(grid, 64, 64, 64).Window([]int{at, 2, at}, []int{4, 4, 4}))
		},
		"large window": func() error {
			return nd.Copy(nd.Of(out, 32, 32, 32), nd.Of(grid, 64, 64, 64).Window([]int{at, 2, at}, []int{32, 32, 32}))
		},
		"halo": func() error {
			return nd.Copy(nd.Of(grid, 8, 8, 8).Index("..., 0"), nd.Of(grid, 8, 8, 8).Index("..., -2").Transpose())
		},
		"take": func() error { return nd.Take(nd.Of(out, 2, 64), nd.Of(grid, 64, 64), []int{at, 1}) },
		"put":  func() error { return nd.Put(nd.Of(grid, 64, 3), nd.Of(out, 2, 3), []int{at, 1}) },
		"add":  func() error { return nd.AddAt(nd.Of(grid, 64, 8), nd.Of(out, 2, 8), []int{at, 1}) },
	} {
		t.Run(name, func(t *testing.T) {
			check.SettlesWithoutAllocating(t, func() {
				if at = (at + 1) % 32; call() != nil {
					t.Fail()
				}
			})
		})
	}
}

func TestEachPlaceOfAListIsChecked(t *testing.T) {
	table, taken := make([]float32, 50), make([]float32, 77)
	for place := range taken {
		for _, bad := range []int{-1, 50, math.MinInt32, math.MaxInt32} {
			wide, narrow := make([]int, len(taken)), make([]int32, len(taken))
			wide[place], narrow[place], wide[(place+1)%len(wide)] = bad, int32(bad), 49
			named := fmt.Sprintf("indices[%d] is %d", place, bad)
			check.Error(t, nd.Take(nd.Of(taken, len(taken)), nd.Of(table, 50), wide), ddt.ErrBounds, named)
			check.Error(t, nd.Put(nd.Of(table, 50), nd.Of(taken, len(taken)), narrow), ddt.ErrBounds, named)
		}
	}
}
