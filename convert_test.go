package ddt_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

// checkConvert holds Convert against package number, which has tests of its own.
func checkConvert(tr *trial, dst, src subject) {
	to, from := dst.cells(), src.cells()
	want, scratch, misfit := bytes.Clone(dst.memory), make([]byte, 16), -1
	// Most cases fit throughout, so that the later elements are reached.
	allowed := typetest.Pick(tr.Source, -1, -1, tr.Between(0, len(from)))
	for i, c := range from {
		in, out := scalarFormat(c.elem), scalarFormat(to[i].elem)
		for p := range slices.Chunk(c.in(src.memory), in.Size()) {
			if tr.OneIn(2) {
				edge := math.Ldexp(typetest.Pick(tr.Source, 1., -1), typetest.Pick(tr.Source, 0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64))
				storeFloat(in, p, edge+float64(tr.Between(-4, 4))/2)
			}
			if x := in.Load(p); x.IsNaN() || i != allowed && !out.Store(scratch, x) {
				storeFloat(in, p, float64(tr.Between(0, 200))/2)
			}
		}
	}
	for i, c := range from {
		in, out := scalarFormat(c.elem), scalarFormat(to[i].elem)
		p, q := c.in(src.memory), to[i].in(want)
		for k := range len(p) / in.Size() {
			if x := in.Load(p[k*in.Size():]); !out.Store(q[k*out.Size():], x) && misfit < 0 {
				misfit = i
			}
		}
		if c.elem == to[i].elem {
			copy(q, p)
		}
	}
	before := bytes.Clone(dst.memory)
	n, err := ddt.Convert(dst.View, src.View)
	if misfit >= 0 {
		check.Error(tr, err, ddt.ErrRange, fmt.Sprintf("element %d,", misfit))
		check.Bytes(tr, "memory after an error", dst.memory, before)
		return
	}
	check.OK(tr, err)
	check.Equal(tr, "size", n, dst.Size())
	check.Bytes(tr, "Convert", dst.memory, want)
}

func conversionsMatchModel(tr *trial) {
	kinds := typetest.Pick(tr.Source, orderedElements, orderedElements, orderedElements, []*ddt.Type{ddt.Complex64, ddt.Complex128})
	n := tr.elementCount()
	to, count := tr.arrangement(typetest.Pick(tr.Source, kinds...), n)
	from := ddt.Vector(n, 1, typetest.Pick(tr.Source, 1, 2, -1), typetest.Pick(tr.Source, kinds...))
	checkConvert(tr, tr.bind(to, count, ddt.Native), tr.bind(from, 1, ddt.Native))
}

func recordConversionsMatchModel(tr *trial) {
	record := func(n int) *ddt.Type {
		fields := make([]*ddt.Type, n)
		for i := range fields {
			fields[i] = typetest.Pick(tr.Source, orderedElements...)
		}
		return ddt.Record(fields...)
	}
	a, b, n := tr.Between(1, 5), tr.Between(1, 5), 1+tr.elementCount()/10
	checkConvert(tr, tr.bind(record(a), b*n, ddt.Native), tr.bind(record(b), a*n, ddt.Native))
}

func TestConversionsMatchModel(t *testing.T)       { forSeeds(t, conversionsMatchModel) }
func TestRecordConversionsMatchModel(t *testing.T) { forSeeds(t, recordConversionsMatchModel) }

func convertTo[D, S any](tb testing.TB, element *ddt.Type, values ...S) string {
	tb.Helper()
	out := make([]D, len(values))
	if _, err := ddt.Convert(check.Must(ddt.Bind(out, element, len(out)))(tb), viewOf(tb, values...)); err != nil {
		return err.Error()
	}
	return fmt.Sprint(out)
}

func TestConvertRounding(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range [][2]string{
		{convertTo[int8](t, ddt.Int8, 0.5, 1.5, 2.5, -2.5, 127.4, -128.5), "[0 2 2 -2 127 -128]"},
		{convertTo[uint8](t, ddt.Uint8, -0.5, 254.5), "[0 254]"},
		{convertTo[float32](t, ddt.Float32, nan, -inf, 1e-50, 0.1), "[NaN -Inf 0 0.1]"},
		{convertTo[float32, int64](t, ddt.Float32, 1<<60+1<<36+1), fmt.Sprint([]float32{1<<60 + 1<<37})},
		{convertTo[uint16](t, ddt.Float16, 1, -2, 65519, 0x1p-24, 0x1p-25, inf, nan), fmt.Sprint([]int{0x3c00, 0xc000, 0x7bff, 1, 0, 0x7c00, 0x7e00})},
		{convertTo[uint16](t, ddt.BFloat16, 1+0x1p-8, 1+0x1p-8+0x1p-40), fmt.Sprint([]int{0x3f80, 0x3f81})},
		{convertTo[int8](t, ddt.Int8, 1, 127.5), "ddt: element 1, the float64 127.5, is out of range for int8"},
		{convertTo[int64](t, ddt.Int64, nan), "ddt: element 0, the float64 NaN, is out of range for int64"},
		{convertTo[uint64](t, ddt.Uint64, int8(-1)), "ddt: element 0, the int8 -1, is out of range for uint64"},
		{convertTo[uint16](t, ddt.Float16, 65520.0), "ddt: element 0, the float64 65520, is out of range for float16"},
		{convertTo[complex64](t, ddt.Complex64, 0, 1e39i), "ddt: element 1, a complex128, is out of range for complex64"},
		{convertTo[float64](t, ddt.Float64, 1i), "ddt: element 0 is complex128 in the source, which does not convert to float64"},
		{convertTo[int8](t, ddt.Int8, true), "ddt: element 0 is bool in the source, which does not convert to int8"},
	} {
		check.Equal(t, "converted", c[0], c[1])
	}
	swapped := check.Must(ddt.Concat(viewOf(t, 1.0).As(ddt.BigEndian), viewOf(t, 1.0).As(ddt.LittleEndian)))(t)
	check.Error(t, check.ErrOf(ddt.Convert(viewOf(t, 1, 2), swapped)), ddt.ErrMismatch, "native")
	check.Error(t, check.ErrOf(ddt.Convert(viewOf(t, 1, 2), ddt.View{})), ddt.ErrMismatch, "2 elements")
}

func TestConvertInPlace(t *testing.T) {
	const n = 20_000
	memory := make([]int16, 2*n)
	for i := range n {
		memory[i] = int16(i)
	}
	wide, got := check.Must(ddt.Bind(memory, ddt.Float32, n))(t), make([]float32, n)
	check.OK(t, check.ErrOf(ddt.Convert(wide, viewOf(t, memory[:n]...))))
	check.OK(t, check.ErrOf(ddt.Copy(viewOf(t, got...), wide)))
	for i, x := range got {
		check.Equal(t, "element", x, float32(i))
	}
}
