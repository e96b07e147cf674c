package convert_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/typetest"
)

var allFloat32 = flag.Bool("float32", false, "convert every float32, which takes many minutes")

// levels are those that this CPU can run, or the one that DDT_CPU names.
var levels = func() (names []string) {
	for _, setting := range kernel.Settings() {
		restore := setting.Apply()
		names = append(names, kernel.Level())
		restore()
	}
	return slices.Compact(names)
}()

var reals = []elem.Elem{
	elem.Int8, elem.Uint8, elem.Int16, elem.Uint16, elem.Int24, elem.Uint24, elem.Int32, elem.Uint32, elem.Int64, elem.Uint64,
	elem.Float16, elem.BFloat16, elem.Float32, elem.Float64,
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
	format, size := convert.FormatOf(e), e.Size()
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

// A sample is numbers with the model's results for them.
type sample struct {
	convert.Run
	rules     convert.Rules
	src, want []byte
	fits      []bool
}

func newSample(run convert.Run, rules convert.Rules, src []byte) sample {
	s := sample{Run: run, rules: rules, src: src}
	for p := range slices.Chunk(src, run.From.Size()) {
		channel, i := typetest.Channel{Rounded: rules.Scales()}, run.First+len(s.fits)
		if len(rules.Scale) > 0 {
			channel.Scale = &rules.Scale[i%len(rules.Scale)]
		}
		if len(rules.Offset) > 0 {
			channel.Offset = &rules.Offset[i%len(rules.Offset)]
		}
		result, fits := typetest.Convert(convert.FormatOf(run.To), convert.FormatOf(run.From), p, channel)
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
	in, out, format := s.From.Size(), s.To.Size(), convert.FormatOf(s.To)
	var lowest []byte
	for _, level := range levels {
		what := fmt.Sprintf("%s, %d × %v to %v, %.4v", level, len(s.fits), s.From, s.To, s.rules)
		saturated := s.rules
		saturated.Saturate = true
		c := convert.New(level, saturated)
		for i := range dst {
			dst[i] = ^s.want[i]
		}
		c.Convert(dst, s.src, s.Run)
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
		c.Release()
		c = convert.New(level, s.rules)
		misfit := -1
		if c.MayFail(s.Run) {
			misfit = c.FirstMisfit(s.src, s.Run)
		}
		check.Equal(t, what+": the first misfit", misfit, slices.Index(s.fits, false))
		c.Release()
	}
}

func forPairs(visit func(run convert.Run)) {
	for _, from := range reals {
		for _, to := range reals {
			visit(convert.Run{To: to, From: from})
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
		c := convert.New(level, convert.Rules{})
		check.Equal(t, "level", convert.LevelOf(&c), level)
	}
}

func TestEdgesAndNoise(t *testing.T) {
	source, inputs := typetest.NewSource(1), edgesByElement()
	forPairs(func(run convert.Run) {
		src := slices.Concat(inputs[run.From], source.Bytes(1700*run.From.Size()))
		s := newSample(run, convert.Rules{}, src)
		s.verify(t, make([]byte, len(s.want)))
	})
}

// Each number stands alone among zeros, so that the scan must tell it from its neighbours.
func TestScanFindsEachMisfit(t *testing.T) {
	inputs := edgesByElement()
	forPairs(func(run convert.Run) {
		s, size := newSample(run, convert.Rules{}, inputs[run.From]), run.From.Size()
		for _, level := range levels {
			c, src := convert.New(level, convert.Rules{}), make([]byte, 70*size)
			for i, fits := range s.fits {
				if !c.MayFail(run) {
					break
				}
				place, want := src[i%70*size:][:size], i%70
				if copy(place, s.src[i*size:]); fits {
					want = -1
				}
				if got := c.FirstMisfit(src, run); got != want {
					t.Fatalf("%s, %v to %v: %x gives %d, want %d", level, run.From, run.To, place, got, want)
				}
				clear(place)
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
	forPairs(func(run convert.Run) {
		run.First = source.Between(0, 10_000)
		rules := convert.Rules{Scale: values(1.0/255, -0.5, 1, 3, typetest.Pick(source, 0, 1e30, 0.1)), Offset: values(0, 0.5, -128, 0.3)}
		src := slices.Concat(make([]byte, 70*run.From.Size()), source.Bytes(1600*run.From.Size()), inputs[run.From])
		s := newSample(run, rules, src)
		s.verify(t, make([]byte, len(s.want)))
		s = s.part(source.Between(0, len(s.fits)-100), source.Between(1, 100))
		s.verify(t, make([]byte, len(s.want)))
	})
}

func TestLengthsBesideGuardPages(t *testing.T) {
	const longest = 13_000
	source, in, out := typetest.NewSource(3), typetest.NewGuarded(t, 8*longest), typetest.NewGuarded(t, 8*longest)
	forPairs(func(run convert.Run) {
		lengths := []int{1, 63, 64, 65, 127, 128, source.Between(129, 300)}
		if source.OneIn(20) {
			lengths = append(lengths, longest)
		}
		for _, rules := range []convert.Rules{{}, {Scale: []float64{0.5, 1, 2}}} {
			all := newSample(run, rules, source.Bytes(slices.Max(lengths)*run.From.Size()))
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
			c, p := convert.New(level, convert.Rules{}), memory.Any(source, 3*n)
			want := bytes.Clone(p)
			for triple := range slices.Chunk(want, 3) {
				slices.Reverse(triple)
			}
			c.SwapTriples(p)
			check.Bytes(t, level, p, want)
		}
	}
}

func TestAll16BitInputs(t *testing.T) {
	var src []byte
	for bits := range uint64(1 << 16) {
		src = appendBits(src, 2, bits)
	}
	forPairs(func(run convert.Run) {
		if run.From.Size() == 2 && (!testing.Short() || elem.Floats.Has(run.To)) {
			s := newSample(run, convert.Rules{}, src)
			s.verify(t, make([]byte, len(s.want)))
		}
	})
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
					c := convert.New(level, convert.Rules{})
					if c.Convert(got, src, convert.Run{To: to, From: elem.Float32}); !bytes.Equal(got, want) {
						check.Bytes(t, fmt.Sprintf("%s, from %#x on", level, first), got, want)
					}
					c.Release()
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
	first, _ := typetest.Convert(convert.FormatOf(to), number.Float32, src[:4], typetest.Channel{})
	last, _ := typetest.Convert(convert.FormatOf(to), number.Float32, src[len(src)-4:], typetest.Channel{})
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
