package nd_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/nd"
)

func anyShape(r *rand.Rand) []int {
	if r.IntN(8) == 0 {
		return []int{1 + r.IntN(70), 1 + r.IntN(300)}
	}
	return randomShape(r, []int{0, 1, 2, 2, 3, 3, 4, 7}[r.IntN(8)])
}

// indices lists those of a shape in row-major order.
func indices(shape []int) [][]int {
	all := [][]int{{}}
	for _, n := range shape {
		var next [][]int
		for _, index := range all {
			for i := range n {
				next = append(next, append(slices.Clone(index), i))
			}
		}
		all = next
	}
	return all
}

// narrowed returns a shape that broadcasts to another, and which of its elements each of the other's is.
func narrowed(r *rand.Rand, shape []int) (narrow, picks []int) {
	dropped := r.IntN(len(shape)+1) * r.IntN(2)
	for _, n := range shape[dropped:] {
		narrow = append(narrow, []int{1, n}[r.IntN(2)])
	}
	for _, index := range indices(shape) {
		pick := 0
		for i, n := range narrow {
			pick = pick*n + index[dropped+i]%n
		}
		picks = append(picks, pick)
	}
	return narrow, picks
}

// hasStrides reports whether some offset and strides give places this shape.
func hasStrides(places, shape []int) bool {
	for k, index := range indices(shape) {
		want, inside := places[0], len(places)
		for axis, i := range index {
			if inside /= shape[axis]; i > 0 {
				want += i * (places[inside] - places[0])
			}
		}
		if places[k] != want {
			return false
		}
	}
	return true
}

func TestReshapeAgainstTheModel(t *testing.T) {
	check.ForSeeds(t, func(tr *check.Trial) {
		r := rand.New(rand.NewPCG(1, uint64(tr.Between(0, 1<<30))))
		m := randomModel(r, 2, anyShape(r))
		shape := []int{}
		for left := len(m.places); left != 1 || r.IntN(4) == 0; {
			n := 1 + r.IntN(min(left, 12)+1)
			if left == 0 || n > left {
				n = max(left, 1)
			}
			switch {
			case left == 0:
				shape, left = append(shape, 0), 1
			case left%n == 0:
				shape, left = append(shape, n), left/n
			case r.IntN(4) == 0:
				shape, left = append(shape, left), 1
			}
		}
		asked := slices.Clone(shape)
		if len(m.places) > 0 && len(asked) > 0 && r.IntN(2) == 0 {
			asked[r.IntN(len(asked))] = -1
		}
		got := over(count(m.end), m).Reshape(asked...)
		if !hasStrides(m.places, shape) {
			check.Error(tr, got.Err(), ddt.ErrInvalid, "without a copy")
			return
		}
		check.OK(tr, got.Err())
		same(tr, "the shape", got.Shape(), shape)
		for k, index := range indices(shape) {
			check.Equal(tr, "At", int(got.At(index...)), m.places[k])
		}
	})
}

func TestReductionsAgainstTheModel(t *testing.T) {
	ops := map[ddt.Op]func(a, b float32) float32{
		ddt.Sum: func(a, b float32) float32 { return a + b }, ddt.Replace: func(_, b float32) float32 { return b },
		ddt.Min: func(a, b float32) float32 { return min(a, b) }, ddt.Max: func(a, b float32) float32 { return max(a, b) },
		ddt.Prod: func(a, b float32) float32 { return a * b },
	}
	eachSetting(t, 2, func(tr *check.Trial, r *rand.Rand) {
		shape, op := anyShape(r), []ddt.Op{ddt.Sum, ddt.Sum, ddt.Min, ddt.Max, ddt.Replace, ddt.Prod}[r.IntN(6)]
		narrow, picks := narrowed(r, shape)
		// The sums round, so they show their order.
		memory, dst, src := twoModels(r, narrow, shape, func(n int) float32 { return float32(1+n%9973) / 7777 })
		want := slices.Clone(memory)
		for k, pick := range picks {
			want[dst.places[pick]] = ops[op](want[dst.places[pick]], memory[src.places[k]])
		}
		check.OK(tr, nd.Accumulate(over(memory, dst).Broadcast(shape...), over(memory, src), op))
		same(tr, "Accumulate", memory, want)

		for _, p := range src.places {
			want[p] = 0.25
		}
		check.OK(tr, nd.Fill(over(memory, src), 0.25))
		same(tr, "Fill", memory, want)
	})
}

func TestConvertingStructs(t *testing.T) {
	type narrow struct {
		A int8
		B uint16
		C float32
		D [2]int16
	}
	type wide struct {
		A, B int64
		C    float64
		D    [2]float32
	}
	src, want := make([]narrow, 300), make([]wide, 300)
	for i := range src {
		src[i] = narrow{int8(i), uint16(7 * i), float32(i) / 4, [2]int16{int16(-i), 9}}
		want[i%20*15+i/20] = wide{int64(int8(i)), int64(7 * i), float64(i) / 4, [2]float32{float32(-i), 9}}
	}
	got := nd.New[wide](20, 15)
	check.OK(t, nd.Convert(got, nd.Of(src, 15, 20).Transpose()))
	same(t, "Convert", got.Data(), want)
}

func converts[S uint8 | int16 | float32](tr *check.Trial, r *rand.Rand) {
	shape := anyShape(r)
	dst, src := randomModel(r, 1, shape), randomModel(r, 3, shape)
	values, got := make([]S, src.end), make([]float32, dst.end)
	for i := range values {
		values[i] = S(r.IntN(100))
	}
	factors := func(neutral float64) (nd.Array[float64], []float64) {
		narrow, picks := narrowed(r, shape)
		m, each := randomModel(r, 0, narrow), slices.Repeat([]float64{neutral}, len(picks))
		if r.IntN(4) == 0 {
			return nd.Array[float64]{}, each
		}
		memory := make([]float64, m.end)
		for i := range memory {
			memory[i] = float64(r.IntN(64)) / 8
		}
		for k, pick := range picks {
			each[k] = memory[m.places[pick]]
		}
		return over(memory, m), each
	}
	scale, scales := factors(1)
	offset, offsets := factors(0)
	want := slices.Clone(got)
	for k, p := range dst.places {
		want[p] = float32(float64(values[src.places[k]])*scales[k] + offsets[k]) // which is exact
	}
	check.OK(tr, nd.ConvertWith(over(got, dst), over(values, src), nd.Conversion{Scale: scale, Offset: offset}))
	same(tr, "ConvertWith", got, want)
}

func TestConvertAgainstTheModel(t *testing.T) {
	eachSetting(t, 2, func(tr *check.Trial, r *rand.Rand) {
		converts[uint8](tr, r)
		converts[int16](tr, r)
		converts[float32](tr, r)
	})
}

func TestConcatAgainstTheModel(t *testing.T) {
	eachSetting(t, 4, func(tr *check.Trial, r *rand.Rand) {
		shape := randomShape(r, 1+r.IntN(3))
		axis, dst := r.IntN(len(shape)), randomModel(r, 0, shape)
		var parts []model
		end := dst.end
		for left := shape[axis]; left > 0 || parts == nil; {
			part := slices.Clone(shape)
			part[axis] = r.IntN(left + 1)
			m := randomModel(r, []int{end, end, r.IntN(end)}[r.IntN(3)], part)
			parts, left, end = append(parts, m), left-part[axis], max(end, m.end)
		}
		memory := count(end)
		want, start := slices.Clone(memory), 0
		var srcs []nd.Array[int32]
		for _, m := range parts {
			for k, index := range indices(m.shape) {
				index[axis] += start
				place := dst.offset
				for i, n := range index {
					place += n * dst.strides[i]
				}
				want[place] = memory[m.places[k]]
			}
			srcs, start = append(srcs, over(memory, m)), start+m.shape[axis]
		}
		check.OK(tr, nd.Concat(over(memory, dst), axis-len(shape)*r.IntN(2), srcs...))
		same(tr, "Concat", memory, want)
	})
}

func TestErrorsOfOperations(t *testing.T) {
	out := make([]int8, 6)
	a, b, wide := nd.Of(out, 2, 3), nd.New[int8](3, 2), nd.Of([]int32{1, 2, 3, 4, 500, 6}, 2, 3)
	for _, c := range []struct {
		err, sentinel error
		texts         []string
	}{
		{nd.Convert(a, wide.Transpose()), ddt.ErrMismatch, []string{"[2 3]", "[3 2]"}},
		{nd.Convert(a, wide), ddt.ErrRange, []string{"element 4", "500"}},
		{nd.Convert(a, nd.New[bool](2, 3)), ddt.ErrMismatch, []string{"bool"}},
		{nd.ConvertWith(a, wide, nd.Conversion{Scale: nd.New[float64](2)}), ddt.ErrMismatch, []string{"Scale", "[2]", "[2 3]"}},
		{nd.ConvertWith(a, wide, nd.Conversion{Offset: nd.New[float64](-3)}), ddt.ErrInvalid, []string{"Offset"}},
		{nd.Accumulate(a, b, ddt.Sum), ddt.ErrMismatch, []string{"[2 3]", "[3 2]"}},
		{nd.Accumulate(a, a, 99), ddt.ErrInvalid, []string{"99"}},
		{nd.Concat(a, 0, b), ddt.ErrMismatch, []string{"[2 3]", "[3 2]"}},
		{nd.Concat(a, 1, a, a), ddt.ErrMismatch, []string{"add up"}},
		{nd.Concat(a, 2, a), ddt.ErrInvalid, []string{"no axis 2"}},
		{nd.Fill(a.Reshape(4), 1), ddt.ErrMismatch, []string{"[2 3]", "[4]"}},
		{a.Reshape(-1, -1).Err(), ddt.ErrInvalid, []string{"only one"}},
		{a.Broadcast(2, 4).Err(), ddt.ErrMismatch, []string{"[2 3]", "[2 4]"}},
		{nd.Of(out).Err(), ddt.ErrInvalid, []string{"Of(data, -1)"}},
	} {
		check.Error(t, c.err, c.sentinel, c.texts...)
	}
	same(t, "the destination", out, make([]int8, 6))
}

func TestSlidingWindowsTakeNoMoreThanTheirSlice(t *testing.T) {
	const n, window = 1 << 14, 512
	data := count(n)
	windows := func(start int) nd.Array[int32] {
		return nd.Strided(data, start, []int{n - window - 1, window}, []int{1, 1})
	}
	if used := check.BytesAllocated(func() { check.OK(t, nd.Copy(windows(1), windows(0))) }); used > 1<<20 {
		t.Errorf("the copy took %d bytes", used)
	}
	same(t, "the start", data[:4], []int32{0, 0, 1, 2})
}

func TestIndexWithNewBoundsDoesNotAllocate(t *testing.T) {
	a, expressions, i := nd.New[uint8](50, 50), []string{"1:5, 2:9", "3:-1:2, 7", "..., None, ::-3"}, 0
	check.SettlesWithoutAllocating(t, func() {
		if i++; a.Index(expressions[i%3]).Err() != nil {
			t.Fail()
		}
	})
}
