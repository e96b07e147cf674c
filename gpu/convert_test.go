package gpu_test

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/typetest"
)

// reals are those of the host's table that a device converts.
var reals = typesOf(elem.Reals &^ (1<<elem.LongDouble | 1<<elem.Long | 1<<elem.UnsignedLong))

func typesOf(set elem.Set) (types []*ddt.Type) {
	for e := range set.All {
		types = append(types, must(ddt.Parse(e.String())))
	}
	return types
}

// hardValues returns elements whose bits are runs of ones and their neighbours, which is where
// limits, ties, subnormals and NaNs lie, and noise. A long run has every 16-bit value.
func (r *rig) hardValues(element *ddt.Type) (memory []byte) {
	size := element.Size()
	add := func(bits uint64) { memory = append(memory, binary.LittleEndian.AppendUint64(nil, bits)[:size]...) }
	if size == 1 || size == 2 && gputest.Long() {
		for bits := range uint64(1) << (8 * size) {
			add(bits)
		}
		return memory
	}
	for high := range 8*size + 1 {
		for low := range high {
			run := uint64(1)<<high - 1<<low
			if size < 8 || gputest.Long() || r.random.OneIn(8) {
				add(run)
				add(run + 1)
				add(^run)
			}
		}
	}
	for exponent := -152; exponent <= 130 && (element == ddt.Float32 || element == ddt.Float64); exponent++ {
		for _, precision := range []int{1, 2, 3, 4, 5, 7, 8, 9, 11, 12, 15, 16, 17, 23, 24, 25, 32, 33} {
			ulp := math.Ldexp(1, -precision)
			x := math.Ldexp(typetest.Pick(r.random, 1+ulp, 1+3*ulp, 1-ulp, 1-3*ulp, 1), exponent) * typetest.Pick(r.random, 1.0, -1)
			bits := math.Float64bits(x)
			if size == 4 {
				bits = uint64(math.Float32bits(float32(x)))
			}
			add(bits + typetest.Pick[uint64](r.random, 0, 0, 1, math.MaxUint64))
		}
	}
	return append(memory, r.random.Bytes(200*size)...)
}

// convertsAsTheHost converts dense elements on both, and returns the host's error.
func (r *rig) convertsAsTheHost(to, from *ddt.Type, values []byte, c ddt.Conversion) error {
	r.Helper()
	defer r.release()
	count := len(values) / from.Size()
	want := r.random.Bytes(count * to.Size())
	dst := r.upload(want)
	_, err := r.ConvertWith(must(gpu.Bind(dst, to, count)), must(gpu.Bind(r.upload(values), from, count)), c)
	_, hostErr := ddt.ConvertWith(must(ddt.Bind(want, to, count)), must(ddt.Bind(values, from, count)), c)
	r.failsAlike(err, hostErr, from, to, c)
	got := r.read(dst)
	for i := range count {
		if a, b := got[i*to.Size():][:to.Size()], want[i*to.Size():][:to.Size()]; !slices.Equal(a, b) {
			r.Errorf("%v %x to %v with %+v gives %x, and on the host %x", from, values[i*from.Size():][:from.Size()], to, c, a, b)
			break
		}
	}
	return hostErr
}

func (r *rig) failsAlike(err, hostErr error, what ...any) {
	r.Helper()
	for _, sentinel := range []error{nil, ddt.ErrRange, ddt.ErrMismatch, ddt.ErrSplit, ddt.ErrInvalid} {
		if errors.Is(err, sentinel) != errors.Is(hostErr, sentinel) {
			r.Fatalf("%v: got %v, and on the host %v", what, err, hostErr)
		}
	}
}

func TestConvertEveryPair(t *testing.T) {
	conversions := []ddt.Conversion{{}, {Scale: []float64{1.0 / 3}, Offset: []float64{-0.7}}, {Scale: []float64{0}}, {Scale: []float64{-1e30}}, {Offset: []float64{0.5}}}
	sweep(t, func(r *rig) {
		for _, from := range reals {
			values := r.hardValues(from)
			for _, to := range reals {
				for _, c := range []ddt.Conversion{conversions[0], typetest.Pick(r.random, conversions[1:]...)} {
					if !gputest.Long() && !r.random.OneIn(4) {
						continue
					}
					r.agreesOnWhatFits(to, from, values, c)
					c.Saturate = true
					r.ok(r.convertsAsTheHost(to, from, values, c))
				}
			}
		}
	})
}

// agreesOnWhatFits converts the values that the host accepts together, and some that it
// refuses one by one: those next to an accepted one first.
func (r *rig) agreesOnWhatFits(to, from *ddt.Type, values []byte, c ddt.Conversion) {
	var fitting []byte
	var refused [][]byte
	one, lastFits := must(ddt.Bind(make([]byte, to.Size()), to, 1)), false
	for value := range slices.Chunk(values, from.Size()) {
		_, err := ddt.ConvertWith(one, must(ddt.Bind(value, from, 1)), c)
		if err == nil {
			fitting = append(fitting, value...)
		} else if lastFits {
			refused = append(refused, value)
		}
		lastFits = err == nil
	}
	r.ok(r.convertsAsTheHost(to, from, fitting, c))
	for range min(len(refused), 10) {
		r.fails("a value out of range", r.convertsAsTheHost(to, from, typetest.Pick(r.random, refused...), c), ddt.ErrRange)
	}
}

func TestSaturationKeepsFiniteValuesFinite(t *testing.T) {
	inf := float32(math.Inf(1))
	values := must(binary.Append(nil, binary.LittleEndian, []float32{131072, -131072, inf, -inf, 1}))
	sweep(t, func(r *rig) {
		src := must(gpu.Bind(r.upload(values), ddt.Float32, 5))
		for _, c := range []struct {
			to    *ddt.Type
			scale []float64
			want  string
		}{
			{ddt.Float16, nil, "\xff\x7b\xff\xfb\x00\x7c\x00\xfc\x00\x3c"},
			{ddt.Float16, []float64{1e38}, "\xff\x7b\xff\xfb\x00\x7c\x00\xfc\xff\x7b"},
			{ddt.Float8E5M2, nil, "\x7b\xfb\x7c\xfc\x3c"},
			{ddt.Float8E4M3FN, nil, "\x7e\xfe\x7e\xfe\x38"},
			{ddt.Float8E8M0FNU, nil, "\x90\x00\xfe\x00\x7f"},
		} {
			dst := r.alloc(len(c.want))
			must(r.ConvertWith(must(gpu.Bind(dst, c.to, 5)), src, ddt.Conversion{Scale: c.scale, Saturate: true}))
			r.expect(dst, []byte(c.want), c.to, c.scale)
		}
	})
}

// flushing is the driver of an OpenCL device that has no subnormal float32.
type flushing struct{ driver.Device }

func (f flushing) Compile(source, name string) (driver.Kernel, error) {
	return f.Device.Compile("#define FLUSHES_SUBNORMALS\n"+source, name)
}

func TestSubnormalsSurviveADeviceThatFlushesThem(t *testing.T) {
	on(t, []string{"mock-cuda"}, func(r *rig) {
		r.Setenv("DDT_MOCK_FLUSH", "1")
		r.spy.Device = flushing{r.spy.Device}
		values := r.hardValues(ddt.Float32)
		for _, x := range []float64{1, 0, -0.3, 1e-40, -3e-38, 1e-31, 1e30} {
			for _, c := range []ddt.Conversion{{Scale: []float64{x}}, {Offset: []float64{x}}} {
				c.Saturate = true
				r.ok(r.convertsAsTheHost(ddt.Float32, ddt.Float32, values, c))
			}
		}
		r.sumsAsTheHost(ddt.BFloat16, 1)
		r.sumsAsTheHost(ddt.BFloat16, 0x8001)
	})
}

func TestConvertBetweenLayouts(t *testing.T) {
	sweep(t, func(r *rig) {
		converted := 0
		for round := range rounds(200) {
			r.random.Elements = reals
			if r.random.OneIn(8) {
				r.random.Elements = []*ddt.Type{ddt.Complex64, ddt.Complex128}
			} else if r.random.OneIn(8) {
				r.random.Elements = []*ddt.Type{ddt.Bool, ddt.Byte, ddt.Uint8}[:r.random.Between(1, 3)]
			}
			sites := []site{r.place(r.random.Workload()), r.place(r.random.Layout())}
			if sites[1].view.Size() == 0 {
				sites[1] = sites[0]
			}
			count := r.random.Between(1, min(500, sites[0].view.Size(), sites[1].view.Size())) * 6
			dst, src := r.elementsOf(sites[:r.random.Between(1, 2)], count), r.elementsOf(sites[r.random.Between(0, 1):], count)
			c := ddt.Conversion{Saturate: !r.random.OneIn(8)}
			c.Scale = []float64{0.25, -3, 1e-3}[:r.random.Between(0, 3)*r.random.Between(0, 1)]
			c.Offset = []float64{7.5, -0.1}[:r.random.Between(0, 2)*r.random.Between(0, 1)]
			if round < r.compilations()/10 {
				r.device.SpecializeAtOnce()
			}
			size, err := r.ConvertWith(dst.device, src.device, c)
			r.device.SpecializeNever()
			want, hostErr := ddt.ConvertWith(dst.host, src.host, c)
			if r.failsAlike(err, hostErr, dst.host, src.host, c); size != want {
				r.Fatalf("converted %d bytes, and the host %d", size, want)
			}
			for _, s := range sites {
				r.expect(s.buffer, s.memory, round, dst.host, src.host, c)
			}
			if r.release(); err == nil {
				converted++
			}
		}
		if converted < rounds(200)/2 {
			r.Errorf("only %d conversions succeeded", converted)
		}
	})
}

// elementsOf concatenates slices of the sites, in any encodings, to count elements.
func (r *rig) elementsOf(sites []site, count int) (m mirrored) {
	for count > 0 {
		s, e := typetest.Pick(r.random, sites...), r.anyEncoding()
		all, _, _ := s.typ.ElementsIn(s.view.Size())
		first := r.random.Between(0, all-1) * r.random.Between(0, 1)
		n := min(count, all-first)
		start, end := must(s.typ.SizeOfElements(first)), must(s.typ.SizeOfElements(first+n))
		m.device = must(gpu.Concat(m.device, must(s.view.As(e).Slice(start, end-start))))
		m.host = must(ddt.Concat(m.host, must(s.onHost().As(e).Slice(start, end-start))))
		count -= n
	}
	return m
}

func TestPixelsBecomeNormalizedPlanes(t *testing.T) {
	sweep(t, func(r *rig) {
		const pixels = 5000
		src := r.placeAt(ddt.Uint8, 3*pixels, 0)
		c := ddt.Conversion{Scale: []float64{1 / 58.4, 1 / 57.1, 1 / 57.4}, Offset: []float64{-2.12, -2.04, -1.8}}
		r.device.SpecializeAtOnce()
		for _, element := range []*ddt.Type{ddt.Float32, ddt.Float16} {
			dst := r.placeAt(ddt.Strided([]int{pixels, 3}, []int{element.Size(), pixels * element.Size()}, element), 1, 0)
			must(r.ConvertWith(dst.view, src.view, c))
			must(ddt.ConvertWith(dst.onHost(), src.onHost(), c))
			r.expect(dst.buffer, dst.memory, element)
		}
	})
}

func TestConvertRefuses(t *testing.T) {
	sweep(t, func(r *rig) {
		memory := r.random.Bytes(64)
		a, b := r.upload(memory), r.upload([]byte{1, 0, 2, 0, 0, 1, 4, 0, 0, 2, 6, 0, 0, 0, 0, 0})
		on := func(b *gpu.Buffer, t *ddt.Type, count int) gpu.View { return must(gpu.Bind(b, t, count)) }
		bytes, shorts := on(a, ddt.Uint8, 6), on(b, ddt.Int16, 6)
		_, err := r.Convert(bytes, shorts)
		if r.fails("range", err, ddt.ErrRange); !strings.Contains(err.Error(), "element 2") {
			r.Errorf("%q does not name the first element that is out of range", err)
		}
		r.fails("counts", errorOf(r.Convert(bytes, on(b, ddt.Int16, 5))), ddt.ErrMismatch)
		r.fails("kinds", errorOf(r.Convert(on(a, ddt.Bool, 6), shorts)), ddt.ErrMismatch)
		r.fails("cut", errorOf(r.Convert(bytes, must(on(b, ddt.Int16, 7).Slice(1, 12)))), ddt.ErrSplit)
		r.fails("long double", errorOf(r.Convert(on(a, ddt.LongDouble, 2), on(b, ddt.Int16, 2))), errors.ErrUnsupported)
		r.expect(a, memory, "after refusals")
		must(r.Convert(must(bytes.Slice(0, 2)), must(shorts.Slice(0, 4))))
		r.expect(a, append([]byte{1, 2}, memory[2:]...), "after a conversion that fits")
		for _, c := range []ddt.Conversion{{Scale: []float64{1, 2, 3, 4}}, {Offset: []float64{math.NaN()}}, {Scale: []float64{math.Inf(1)}}} {
			if r.convertsAsTheHost(ddt.Float32, ddt.Uint8, memory[:6], c) == nil {
				r.Errorf("%+v was accepted", c)
			}
		}
	})
}
