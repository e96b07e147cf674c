package nd_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/nd"
)

// These tests are about the route of a move, at the sizes where it changes. Their numbers are 0 to 8, which
// every element has exactly, so the model is a table. Other tests see to the rounding.

// numerals are those numbers as elements.
type numerals[E comparable] [9]E

func plain[E uint8 | int16 | int32 | int64 | float32 | float64]() (n numerals[E]) {
	for i := range n {
		n[i] = E(i)
	}
	return n
}

func short[E interface {
	~uint8 | ~uint16
	Float32() float32
}]() (n numerals[E]) {
	for i := range n {
		for n[i].Float32() != float32(i) {
			n[i]++
		}
	}
	return n
}

func (n *numerals[E]) valueOf(x E) int { return slices.Index(n[:], x) }

// A rig is memory between guard pages, for both sides.
type rig struct {
	*check.Trial
	*rand.Rand
	dst, src typetest.Guarded
	// most bounds the elements of a shape.
	most int
}

const rigSize = 24 << 20

// fill returns count numbers from 0 to 3, against a guard page.
func (n *numerals[E]) fill(r *rig, in typetest.Guarded, count int) []E {
	place := in.Last
	if r.IntN(3) == 0 {
		place = in.First
	}
	memory := unsafe.Slice((*E)(unsafe.Pointer(&place(count * int(unsafe.Sizeof(n[0])))[0])), count)
	for i := range memory {
		memory[i] = n[r.Uint32()%4]
	}
	return memory
}

func (r *rig) shape() []int {
	shape, left := make([]int, 1+r.IntN(4)), r.most/2+r.IntN(r.most/2)
	for i, axis := range r.Perm(len(shape)) {
		even := 1
		for rest := len(shape) - i; power(even+1, rest) <= left && rest > 1; {
			even++
		}
		switch shape[axis] = even; {
		case i == len(shape)-1:
			shape[axis] = left
		case r.IntN(3) == 0:
			shape[axis] = min(2+r.IntN(7), left)
		}
		left /= shape[axis]
	}
	return shape
}

func power(x, n int) int {
	if n == 0 {
		return 1
	}
	return x * power(x, n-1)
}

// model returns one that fits the rig.
func (r *rig) model(shape []int) model {
	for {
		if m := randomModel(r.Rand, r.IntN(3), shape); 16*(m.end+1) <= rigSize {
			return m
		}
	}
}

// shifted returns m moved up, by nothing, a few elements, or some turns of an axis.
func (r *rig) shifted(m model) model {
	stride := m.strides[r.IntN(len(m.strides))]
	by := min([]int{0, 1 + r.IntN(4), max(stride, -stride) * (1 + r.IntN(2))}[r.IntN(3)], m.end)
	m.offset, m.end, m.places = m.offset+by, m.end+by, slices.Clone(m.places)
	for i := range m.places {
		m.places[i] += by
	}
	return m
}

// within copies, reduces and scales in one slice.
func within[E comparable](n numerals[E]) func(*rig) {
	return func(r *rig) {
		shape := r.shape()
		dst, src := r.model(shape), r.model(shape)
		from := []E(nil)
		switch r.IntN(4) {
		case 0:
			src = r.shifted(dst)
		case 1:
			src, dst = dst, r.shifted(dst)
		case 2:
			from = n.fill(r, r.src, src.end)
		}
		to := n.fill(r, r.dst, max(dst.end, src.end))
		if from == nil {
			from = to
		}
		before, want := slices.Clone(from), slices.Clone(to)
		call, combine := nd.Copy[E], func(_, x int) int { return x }
		switch op := r.IntN(4); {
		case op == 0 && !slices.Contains(dst.strides, 0):
			call = func(dst, src nd.Array[E]) error { return nd.Accumulate(dst, src, ddt.Sum) }
			combine = func(held, x int) int { return held + x }
		case op <= 1:
			call = func(dst, src nd.Array[E]) error { return nd.Accumulate(dst, src, ddt.Max) }
			combine = func(held, x int) int { return max(held, x) }
		case op == 2:
			c := nd.Conversion{Scale: nd.Of([]float64{2}), Offset: nd.Of([]float64{1}), Saturate: r.IntN(2) == 0}
			call = func(dst, src nd.Array[E]) error { return nd.ConvertWith(dst, src, c) }
			combine = func(_, x int) int { return 2*x + 1 }
		}
		for k, p := range dst.places {
			want[p] = n[combine(n.valueOf(want[p]), n.valueOf(before[src.places[k]]))]
		}
		check.OK(r, call(over(to, dst), over(from, src)))
		same(r, fmt.Sprintf("%T %v, strides %v from %v", to, shape, dst.strides, src.strides), to, want)
	}
}

// between converts, with or without a scale along one axis.
func between[D, S comparable](d numerals[D], s numerals[S]) func(*rig) {
	return func(r *rig) {
		shape := r.shape()
		dst, src := r.model(shape), r.model(shape)
		to, from := d.fill(r, r.dst, dst.end), s.fill(r, r.src, src.end)
		c, scales, inside := nd.Conversion{Saturate: r.IntN(2) == 0}, []float64{1}, 1
		if axis := r.IntN(2*len(shape) + 1); axis <= len(shape) {
			narrow := slices.Repeat([]int{1}, len(shape))
			if scales[0] = 2; axis < len(shape) {
				scales, narrow[axis] = make([]float64, shape[axis]), shape[axis]
				for i := range scales {
					scales[i] = float64(1 + r.IntN(2))
				}
				for _, n := range shape[axis+1:] {
					inside *= n
				}
			}
			c.Scale = nd.Of(scales, narrow...)
		}
		want := slices.Clone(to)
		for k, p := range dst.places {
			want[p] = d[s.valueOf(from[src.places[k]])*int(scales[k/inside%len(scales)])]
		}
		check.OK(r, nd.ConvertWith(over(to, dst), over(from, src), c))
		same(r, fmt.Sprintf("%T from %T %v, strides %v from %v", to, from, shape, dst.strides, src.strides), to, want)
	}
}

func moves() []func(*rig) {
	u8, i16, i32, i64, f32, f64 := plain[uint8](), plain[int16](), plain[int32](), plain[int64](), plain[float32](), plain[float64]()
	f16, bf16, e4m3, e5m2 := short[nd.Float16](), short[nd.BFloat16](), short[nd.Float8E4M3FN](), short[nd.Float8E5M2]()
	c64, c128 := numerals[complex64]{0, 1, 2, 3, 4, 5, 6, 7, 8}, numerals[complex128]{0, 1, 2, 3, 4, 5, 6, 7, 8}
	return []func(*rig){
		within(u8), within(i16), within(i32), within(i64), within(f32), within(f64), within(f16), within(bf16), within(e4m3), within(e5m2),
		between(f32, u8), between(u8, f32), between(f32, i16), between(i32, i64), between(f64, f32), between(f32, f64), between(f64, i32),
		between(f16, u8), between(bf16, f32), between(f32, bf16), between(f16, bf16), between(bf16, e4m3), between(e5m2, f16),
		between(c128, c64), between(c64, c64), between(c64, c128),
	}
}

// movesOf returns the property for shapes of up to so many elements. Each case is three like moves, so that the later
// ones meet what the first has left in the engine.
func movesOf(tb testing.TB, sizes ...int) func(*check.Trial, *rand.Rand) {
	tb.Helper()
	all, dst, src := moves(), typetest.NewGuarded(tb, rigSize), typetest.NewGuarded(tb, rigSize)
	return func(tr *check.Trial, r *rand.Rand) {
		enginetest.Vary(r.IntN(1000))
		move, most, seed := all[r.IntN(len(all))], sizes[r.IntN(len(sizes))], r.Uint64()
		for _, stream := range []uint64{0, 0, 1} {
			move(&rig{tr, rand.New(rand.NewPCG(seed, stream)), dst, src, most})
		}
	}
}

func TestShortMovesAgainstTheModel(t *testing.T) {
	eachSetting(t, 1, movesOf(t, 8, 64, 400, 400, 2000))
}

func TestLongMovesAgainstTheModel(t *testing.T) { eachSetting(t, 4, movesOf(t, 10_000, 50_000)) }

// Small caches bring out the boxes that only a vast move would have.
func TestFarMovesAgainstTheModel(t *testing.T) {
	property := movesOf(t, 200_000)
	eachSetting(t, 20, func(tr *check.Trial, r *rand.Rand) {
		defer enginetest.SetLarge(1 << (16 + r.IntN(8)))()
		property(tr, r)
	})
}

// A hot move keeps its way through the buffers, which only one goroutine at a time may use.
func TestGoroutinesShareAHotConversion(t *testing.T) {
	var group sync.WaitGroup
	for id := range 4 {
		group.Go(func() {
			const side = 150
			src, dst := nd.New[float64](side, side), nd.New[int16](side, side)
			for count := range 2 * side {
				round := count % side
				for i := range side {
					src.Set(float64(id+count+i), i, round)
				}
				err := nd.ConvertWith(dst, src.Transpose(), nd.Conversion{Saturate: true})
				for i := range side {
					if got := dst.At(round, i); err != nil || int(got) != id+count+i {
						t.Errorf("element [%d %d] is %d, want %d: %v", round, i, got, id+count+i, err)
						return
					}
				}
			}
		})
	}
	group.Wait()
}

// Shuffles leave the last rows to another routine, whose table holds fewer rows than those.
func TestRowsThatShufflesLeaveOver(t *testing.T) {
	for _, s := range enginetest.Settings() {
		restore := s.Apply()
		shape, src := []int{23, 23, 3}, make([]uint8, 1700)
		for i := range src {
			src[i] = uint8(i % 251)
		}
		var want []uint8
		for _, i := range indices(shape) {
			want = append(want, src[i[0]+70*i[1]])
		}
		for range 100 {
			got := nd.New[uint8](shape...)
			check.OK(t, nd.Copy(got, nd.Strided(src, 0, shape, []int{1, 70, 0})))
			same(t, s.String(), got.Data(), want)
		}
		restore()
	}
}

func TestScrollingAnImage(t *testing.T) {
	eachSetting(t, 4, func(tr *check.Trial, r *rand.Rand) {
		const side = 120
		image, size := count(side*side), []int{1 + r.IntN(side-4), 1 + r.IntN(side-4)}
		to, from, want := []int{r.IntN(4), r.IntN(4)}, []int{r.IntN(4), r.IntN(4)}, count(side*side)
		for _, i := range indices(size) {
			want[(to[0]+i[0])*side+to[1]+i[1]] = image[(from[0]+i[0])*side+from[1]+i[1]]
		}
		all := nd.Of(image, side, side)
		check.OK(tr, nd.Copy(all.Window(to, size), all.Window(from, size)))
		same(tr, "the image", image, want)
	})
}

func FuzzMoves(f *testing.F) {
	settings, property := enginetest.Settings(), movesOf(f, 8, 64, 400, 2000)
	f.Add(uint8(0), uint64(0))
	f.Fuzz(func(t *testing.T, setting uint8, seed uint64) {
		defer settings[int(setting)%len(settings)].Apply()()
		check.Run(t, fmt.Sprint(seed), typetest.NewSource(seed), func(tr *check.Trial) { property(tr, rand.New(rand.NewPCG(seed, 0))) })
	})
}
