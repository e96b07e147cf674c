package convert_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/typetest"
)

var allFloat32 = flag.Bool("float32", false, "convert every float32, which takes many minutes")

// levels are those that this CPU can run, or the one that DDT_CPU names.
var levels = func() (names []string) {
	for _, setting := range enginetest.Settings() {
		restore := setting.Apply()
		names = append(names, engine.Kernels().Name)
		restore()
	}
	return slices.Compact(names)
}()

var reals = []elem.Elem{
	elem.Int8, elem.Uint8, elem.Int16, elem.Uint16, elem.Int24, elem.Uint24, elem.Int32, elem.Uint32, elem.Int64, elem.Uint64,
	elem.Float16, elem.BFloat16, elem.Float32, elem.Float64,
	elem.Float8E4M3FN, elem.Float8E5M2, elem.Float8E4M3FNUZ, elem.Float8E5M2FNUZ, elem.Float8E8M0FNU,
}

func appendBits(p []byte, size int, bits uint64) []byte {
	word := binary.NativeEndian.AppendUint64(nil, bits)
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		return append(p, word[8-size:]...)
	}
	return append(p, word[:size]...)
}

// edges returns the numbers of e around each place where some format ends or has a tie.
func edges(e elem.Elem) (numbers []byte) {
	format, size := e.Format(), e.Size()
	around := func(bits uint64) {
		for step := range uint64(3) {
			numbers = appendBits(numbers, size, bits+step-1)
		}
	}
	for _, exponent := range []int{-1074, -150, -149, -134, -133, -127, -126, -25, -24, -15, -14, -1, 0, 1, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 54, 62, 63, 64, 127, 128, 1024} {
		power := number.ValueOf(math.Ldexp(1, exponent))
		for _, bit := range []int{1, 8, 9, 11, 12, 24, 25, 53, exponent, exponent + 1} {
			for _, factor := range []float64{0, -1, 1, 3} {
				x := number.Add(power, number.ValueOf(math.Ldexp(factor, exponent-bit)))
				for _, sign := range []float64{1, -1} {
					var b, rounded [16]byte
					number.X87.Store(rounded[:], x)
					format.Saturate(b[:], number.Mul(number.X87.Load(rounded[:]), number.ValueOf(sign)))
					around(format.Bits(b[:]))
				}
			}
		}
	}
	// For floats, these are NaNs with each bit of the payload.
	for bit := range 8 * size {
		around(math.MaxUint64 << bit)
		around(math.MaxUint64 << bit &^ (1 << (8*size - 1)))
		around(math.MaxUint64<<bit&^(1<<(8*size-2)) | 1<<(bit/2))
		around(math.MaxUint64<<bit | 1<<(bit/2))
	}
	unique := slices.SortedFunc(slices.Chunk(numbers, size), bytes.Compare)
	return bytes.Join(slices.CompactFunc(unique, bytes.Equal), nil)
}

// A run is numbers of one element that are to become another. First is the channel of the first.
type run struct {
	To, From elem.Elem
	First    int
}

// kernelRules returns what the engine would make of some rules, for n numbers.
func (r run) kernelRules(rules elem.Rules, n int) *convert.Rules {
	factor := func(values []float64, neutral float64) convert.Factor {
		if len(values) <= 1 {
			return convert.Factor{Value: append(slices.Clone(values), neutral)[0]}
		}
		singles, doubles := make([]float32, n), make([]float64, n)
		for i := range n {
			doubles[i] = values[(r.First+i)%len(values)]
			singles[i] = float32(doubles[i])
		}
		if elem.Arithmetic(r.To, r.From) == elem.Float32 {
			return convert.Factor{List: unsafe.Pointer(&singles[0])}
		}
		return convert.Factor{List: unsafe.Pointer(&doubles[0])}
	}
	b := rules.Bounds()
	return &convert.Rules{
		Scale: factor(rules.Scale, 1), Offset: factor(rules.Offset, math.Copysign(0, -1)), Scales: rules.Scales(),
		Clamps:      r.To.Format().HasInfinity() && b.MayFail(r.To, r.From),
		SettlesNaNs: b.ScalesByZero(r.To, r.From) && elem.Floats.Has(r.To) && elem.Floats.Has(r.From),
	}
}

func (r run) pair(level string) *convert.Pair { return convert.LevelNamed(level).Pair(r.To, r.From) }

// fits looks at the numbers only if the rules leave that to do.
func (r run) fitsAt(level string, rules elem.Rules, src []byte) bool {
	n, b := len(src)/r.From.Size(), rules.Bounds()
	return !b.MayFail(r.To, r.From) || r.pair(level).Fits(unsafe.Pointer(&src[0]), n, r.kernelRules(rules, n))
}

// A sample is numbers with the model's results for them.
type sample struct {
	run
	rules     elem.Rules
	src, want []byte
	fits      []bool
}

func newSample(r run, rules elem.Rules, src []byte) sample {
	s := sample{run: r, rules: rules, src: src}
	for p := range slices.Chunk(src, r.From.Size()) {
		channel, i := typetest.Channel{Rounded: rules.Scales()}, r.First+len(s.fits)
		if len(rules.Scale) > 0 {
			channel.Scale = &rules.Scale[i%len(rules.Scale)]
		}
		if len(rules.Offset) > 0 {
			channel.Offset = &rules.Offset[i%len(rules.Offset)]
		}
		result, fits := typetest.Convert(r.To.Format(), r.From.Format(), p, channel)
		s.want, s.fits = append(s.want, result...), append(s.fits, fits)
	}
	return s
}

func (s sample) part(first, n int) sample {
	in, out := s.From.Size(), s.To.Size()
	s.First, s.src, s.want, s.fits = s.First+first, s.src[first*in:][:n*in], s.want[first*out:][:n*out], s.fits[first:][:n]
	return s
}

// verify converts the sample into dst at every level, which must all agree.
func (s sample) verify(t *testing.T, dst []byte) {
	t.Helper()
	in, out, format := s.From.Size(), s.To.Size(), s.To.Format()
	if s.To == s.From && !s.rules.Scales() {
		return // That is a copy.
	}
	var lowest []byte
	for _, level := range levels {
		what := fmt.Sprintf("%s, %d × %v to %v, %.4v", level, len(s.fits), s.From, s.To, s.rules)
		for i := range dst {
			dst[i] = ^s.want[i]
		}
		s.pair(level).Convert(unsafe.Pointer(&dst[0]), unsafe.Pointer(&s.src[0]), len(s.fits), s.kernelRules(s.rules, len(s.fits)))
		for i := range s.fits {
			got, want := dst[i*out:][:out], s.want[i*out:][:out]
			if !bytes.Equal(got, want) && (!s.rules.Scales() || !format.Load(got).IsNaN() || !format.Load(want).IsNaN()) {
				t.Fatalf("%s: number %d, %x, gives %x, want %x", what, i, s.src[i*in:][:in], got, want)
			}
		}
		if lowest == nil {
			lowest = bytes.Clone(dst)
		}
		check.Bytes(t, what, dst, lowest)
		misfit := slices.Index(s.fits, false)
		check.Equal(t, what+": all fit", s.fitsAt(level, s.rules, s.src), misfit < 0)
		if misfit > 0 {
			check.Equal(t, what+": those before the first misfit fit", s.fitsAt(level, s.rules, s.src[:misfit*in]), true)
			check.Equal(t, what+": those up to it fit", s.fitsAt(level, s.rules, s.src[:(misfit+1)*in]), false)
		}
	}
}

func forPairs(visit func(r run)) {
	for _, from := range reals {
		for _, to := range reals {
			visit(run{To: to, From: from})
		}
	}
}

func edgesByElement() map[elem.Elem][]byte {
	all := map[elem.Elem][]byte{}
	for _, e := range reals {
		all[e] = edges(e)
	}
	return all
}

func TestEachLevelHasItsKernels(t *testing.T) {
	for _, level := range levels {
		check.Equal(t, "level", convert.LevelNamed(level).Name(), level)
	}
}

func TestEdgesAndNoise(t *testing.T) {
	source, inputs := typetest.NewSource(1), edgesByElement()
	forPairs(func(r run) {
		src := slices.Concat(inputs[r.From], source.Bytes(1700*r.From.Size()))
		s := newSample(r, elem.Rules{}, src)
		s.verify(t, make([]byte, len(s.want)))
	})
}

// Each number stands alone among ones, so that the scan must tell it from its neighbours.
func TestScanFindsEachMisfit(t *testing.T) {
	inputs := edgesByElement()
	forPairs(func(r run) {
		s, size := newSample(r, elem.Rules{}, inputs[r.From]), r.From.Size()
		for _, level := range levels {
			// Every element has a 1, where not every one has a zero.
			one := make([]byte, size)
			r.From.Format().Store(one, number.ValueOf(1))
			src := bytes.Repeat(one, 70)
			for i, fits := range s.fits {
				place := src[i%70*size:][:size]
				copy(place, s.src[i*size:])
				if got := r.fitsAt(level, elem.Rules{}, src); got != fits {
					t.Fatalf("%s, %v to %v: that %x fits is %v", level, r.From, r.To, place, got)
				}
				copy(place, one)
			}
		}
	})
}

func TestScaling(t *testing.T) {
	source, inputs := typetest.NewSource(2), edgesByElement()
	values := func(choices ...float64) []float64 {
		list := make([]float64, typetest.Pick(source, 0, 1, 3, 7, 5000))
		for i := range list {
			list[i] = typetest.Pick(source, choices...)
		}
		return list
	}
	forPairs(func(r run) {
		r.First = source.Between(0, 10_000)
		rules := elem.Rules{Scale: values(1.0/255, -0.5, 1, 3, typetest.Pick(source, 0, 1e30, 0.1)), Offset: values(0, 0.5, -128, 0.3)}
		src := slices.Concat(make([]byte, 70*r.From.Size()), source.Bytes(1600*r.From.Size()), inputs[r.From])
		s := newSample(r, rules, src)
		s.verify(t, make([]byte, len(s.want)))
		s = s.part(source.Between(0, len(s.fits)-100), source.Between(1, 100))
		s.verify(t, make([]byte, len(s.want)))
	})
}

func TestLengthsBesideGuardPages(t *testing.T) {
	const longest = 13_000
	source, in, out := typetest.NewSource(3), typetest.NewGuarded(t, 8*longest), typetest.NewGuarded(t, 8*longest)
	forPairs(func(r run) {
		lengths := []int{1, 63, 64, 65, 127, 128, source.Between(129, 300)}
		if source.OneIn(20) {
			lengths = append(lengths, longest)
		}
		for _, rules := range []elem.Rules{{}, {Scale: []float64{0.5, 1, 2}}} {
			all := newSample(r, rules, source.Bytes(slices.Max(lengths)*r.From.Size()))
			for _, n := range lengths {
				for _, place := range []func(typetest.Guarded, int) []byte{typetest.Guarded.First, typetest.Guarded.Last} {
					s := all.part(0, n)
					s.src = append(place(in, len(s.src))[:0], s.src...)
					s.verify(t, place(out, len(s.want)))
				}
			}
		}
	})
}

func TestSwapTriples(t *testing.T) {
	source, memory := typetest.NewSource(4), typetest.NewGuarded(t, 3*13_000)
	for _, level := range levels {
		for _, n := range append(source.Ints(50, 0, 200), 64, 128, 13_000) {
			p := memory.Any(source, 3*n)
			want := bytes.Clone(p)
			for triple := range slices.Chunk(want, 3) {
				slices.Reverse(triple)
			}
			convert.LevelNamed(level).SwapTriples(unsafe.Pointer(unsafe.SliceData(p)), n)
			check.Bytes(t, level, p, want)
		}
	}
}

func TestAll16BitInputs(t *testing.T) {
	var src []byte
	for bits := range uint64(1 << 16) {
		src = appendBits(src, 2, bits)
	}
	forPairs(func(r run) {
		if r.From.Size() == 2 && (!testing.Short() || elem.Floats.Has(r.To)) {
			s := newSample(r, elem.Rules{}, src)
			s.verify(t, make([]byte, len(s.want)))
		}
	})
}

func TestAll8BitInputs(t *testing.T) {
	src := make([]byte, 256)
	for i := range src {
		src[i] = byte(i)
	}
	forPairs(func(r run) {
		for _, rules := range []elem.Rules{{}, {Scale: []float64{0.37}}} {
			if r.From.Size() == 1 {
				s := newSample(r, rules, src)
				s.verify(t, make([]byte, len(s.want)))
			}
		}
	})
}

func TestMagnitudesBoundTheValues(t *testing.T) {
	source := typetest.NewSource(5)
	for _, level := range levels {
		for range 300 {
			values := make([]float64, source.Between(1, 300))
			for i := range values {
				values[i] = float64(source.Between(-999, 999)) + 0.3
			}
			values[source.Between(0, len(values)-1)] = typetest.Pick(source, 0, 5e-324, -1e-50, 7e3, -1e38, 1e300, math.Inf(-1))
			least, largest := convert.LevelNamed(level).Magnitudes(values)
			want := (&elem.Rules{Scale: values}).Bounds()
			if least > want.LeastScale || least < want.LeastScale*0.999 || largest < want.LargestScale || largest > want.LargestScale*1.001 {
				t.Fatalf("%s: got %v to %v, want %v to %v", level, least, largest, want.LeastScale, want.LargestScale)
			}
		}
	}
}

func TestAllFloat32Inputs(t *testing.T) {
	if !*allFloat32 {
		t.Skip("run with -float32")
	}
	const n = 1 << 13
	src, want, got := make([]byte, 4*n), make([]byte, 8*n), make([]byte, 8*n)
	for _, to := range slices.DeleteFunc(slices.Clone(reals), func(e elem.Elem) bool { return e == elem.Float32 }) {
		t.Run(to.String(), func(t *testing.T) {
			want, got := want[:n*to.Size()], got[:n*to.Size()]
			for first := uint64(0); first < 1<<32; first += n {
				for i := range n {
					binary.NativeEndian.PutUint32(src[4*i:], uint32(first)+uint32(i))
				}
				if to == elem.Float64 {
					fillByWidening(want, src)
				} else {
					fillByBisection(want, src, to)
				}
				for _, level := range levels {
					r := run{To: to, From: elem.Float32}
					r.pair(level).Convert(unsafe.Pointer(&got[0]), unsafe.Pointer(&src[0]), n, r.kernelRules(elem.Rules{}, n))
					if !bytes.Equal(got, want) {
						check.Bytes(t, fmt.Sprintf("%s, from %#x on", level, first), got, want)
					}
				}
			}
		})
	}
}

func fillByWidening(want, src []byte) {
	for i := range len(src) / 4 {
		binary.NativeEndian.PutUint64(want[8*i:], math.Float64bits(float64(math.Float32frombits(binary.NativeEndian.Uint32(src[4*i:])))))
	}
}

// fillByBisection spares the model most inputs. Rounding keeps numbers in order, so a
// stretch of floats whose ends give one result gives it throughout.
func fillByBisection(want, src []byte, to elem.Elem) {
	size, n := to.Size(), len(src)/4
	first, _ := typetest.Convert(to.Format(), number.Float32, src[:4], typetest.Channel{})
	last, _ := typetest.Convert(to.Format(), number.Float32, src[len(src)-4:], typetest.Channel{})
	switch {
	case bytes.Equal(first, last):
		for done := copy(want, first); done < len(want); {
			done += copy(want[done:], want[:done])
		}
	case n == 2:
		copy(want[copy(want, first):], last)
	default:
		fillByBisection(want[:n/2*size], src[:n/2*4], to)
		fillByBisection(want[n/2*size:], src[n/2*4:], to)
	}
}
