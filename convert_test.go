package ddt_test

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/typetest"
)

// scalars returns the numbers of a subject's stream, each as the places of its bytes.
func (s subject) scalars() (numbers []scalar) {
	places := s.places
	for i, c := range s.cells() {
		format := scalarFormat(c.elem)
		for part := range c.elem.Size() / format.Size() {
			numbers = append(numbers, scalar{format, places[:format.Size()], i, part > 0})
			places = places[format.Size():]
		}
	}
	return numbers
}

// A scalar is a real element, or half of a complex one.
type scalar struct {
	format number.Format
	typetest.Places
	element   int
	imaginary bool
}

// channelOf returns what a Conversion does to one number.
func channelOf(c ddt.Conversion, s scalar) (one typetest.Channel) {
	if len(c.Scale) > 0 {
		one.Scale = &c.Scale[s.element%len(c.Scale)]
	}
	if len(c.Offset) > 0 && !s.imaginary {
		one.Offset = &c.Offset[s.element%len(c.Offset)]
	}
	one.Rounded = len(c.Scale)+len(c.Offset) > 0
	return one
}

func (tr *trial) conversion(elements int) ddt.Conversion {
	channels := func(choices ...float64) []float64 {
		n := typetest.Pick(tr.Source, 0, 1, 3, tr.Between(1, 70), elements)
		for n > 0 && elements%n != 0 {
			n--
		}
		values := make([]float64, n)
		for i := range values {
			values[i] = typetest.Pick(tr.Source, choices...)
		}
		return values
	}
	c := ddt.Conversion{Saturate: tr.OneIn(2)}
	if tr.OneIn(2) {
		c.Scale, c.Offset = channels(1, 0.5, 1.0/255, 0.1, 1.1, 0), channels(0, 0.5, 0.1, 3, -0.25)
	}
	tr.Note(fmt.Sprintf("%+.40v", c))
	return c
}

// checkConvert holds ConvertWith against the model, one number at a time.
func checkConvert(tr *trial, dst, src subject) {
	checkConvertWith(tr, dst, src, tr.conversion(len(src.cells())))
}

func checkConvertWith(tr *trial, dst, src subject, c ddt.Conversion) {
	to, from := dst.scalars(), src.scalars()
	want, misfit := bytes.Clone(dst.memory), -1
	// Most cases fit throughout, so that the later elements are reached.
	allowed := typetest.Pick(tr.Source, -1, -1, tr.Between(0, len(from)))
	for i, s := range from {
		p, channel := s.Pack(src.memory, src.origin), channelOf(c, s)
		if tr.OneIn(2) {
			edge := math.Ldexp(typetest.Pick(tr.Source, 1., -1), typetest.Pick(tr.Source, 0, 7, 8, 15, 16, 23, 24, 31, 32, 53, 63, 64, 1024))
			storeFloat(s.format, p, edge+float64(tr.Between(-4, 4))/2)
		}
		result, fits := typetest.Convert(to[i].format, s.format, p, channel)
		if !fits && !c.Saturate && i != allowed || to[i].format.Load(result).IsNaN() {
			storeFloat(s.format, p, float64(tr.Between(0, 200))/2)
			result, fits = typetest.Convert(to[i].format, s.format, p, channel)
		}
		if !fits && !c.Saturate && misfit < 0 {
			misfit = s.element
		}
		s.Unpack(src.memory, src.origin, p)
		to[i].Unpack(want, dst.origin, result)
	}
	tr.mayRecur(dst, func() (int, error) { return ddt.ConvertWith(dst.View, src.View, c) })
	before, source := bytes.Clone(dst.memory), bytes.Clone(src.memory)
	n, err := ddt.ConvertWith(dst.View, src.View, c)
	check.Bytes(tr, "the source", src.memory, source)
	if misfit >= 0 {
		check.Error(tr, err, ddt.ErrRange, fmt.Sprintf("element %d,", misfit))
		check.Bytes(tr, "memory after an error", dst.memory, before)
		return
	}
	check.OK(tr, err)
	check.Equal(tr, "size", n, dst.Size())
	check.Bytes(tr, "ConvertWith", dst.memory, want)
}

func (tr *trial) byteOrder() ddt.Encoding {
	return typetest.Pick(tr.Source, ddt.Native, ddt.Native, ddt.LittleEndian, ddt.BigEndian)
}

func conversionsMatchModel(tr *trial) {
	kinds := typetest.Pick(tr.Source, orderedElements, orderedElements, orderedElements, orderedElements, []*ddt.Type{ddt.Complex64, ddt.Complex128})
	n := tr.elementCount()
	to, count := tr.arrangement(typetest.Pick(tr.Source, kinds...), n)
	from := ddt.Vector(n, 1, typetest.Pick(tr.Source, 1, 1, 2, -1), typetest.Pick(tr.Source, kinds...))
	checkConvert(tr, tr.bind(to, count, tr.byteOrder()), tr.bind(from, 1, tr.byteOrder()))
}

func recordConversionsMatchModel(tr *trial) {
	side := func(elements, count int) subject {
		var fields []*ddt.Type
		for left := elements; left > 0; {
			n := min(left, typetest.Pick(tr.Source, 1, 1, 1, 3, 7))
			fields, left = append(fields, ddt.Contiguous(n, typetest.Pick(tr.Source, orderedElements...))), left-n
		}
		record := typetest.Pick(tr.Source, ddt.Record, ddt.PackedRecord)(fields...)
		if tr.OneIn(3) {
			record, count = ddt.IndexedBlock(1, tr.Perm(count), record), 1
		}
		return tr.bind(record, count, tr.byteOrder())
	}
	a, b := tr.Between(1, 5), tr.Between(1, typetest.Pick(tr.Source, 5, 5, 40))
	n := 1 + typetest.Pick(tr.Source, tr.elementCount(), tr.Between(0, 3000))/(a*b)
	if tr.OneIn(2) {
		a, b = b, a
	}
	checkConvert(tr, side(a, b*n), side(b, a*n))
}

// likeRecordsMatchModel has few kinds of element, so that many fields are alike, and a scale for each field.
func likeRecordsMatchModel(tr *trial) {
	fields, count := tr.Between(2, 8), typetest.Pick(tr.Source, 1, 1, 2, tr.Between(1, 700))
	side := func(usual, other *ddt.Type) subject {
		var members []*ddt.Type
		for range fields {
			members = append(members, typetest.Pick(tr.Source, usual, usual, other))
		}
		return tr.bind(ddt.Record(members...), count, tr.byteOrder())
	}
	c := tr.conversion(fields)
	c.Scale = slices.Repeat([]float64{1, 2, 0.5, 3}, 2)[:typetest.Pick(tr.Source, 0, fields, fields)]
	checkConvertWith(tr, side(ddt.Int16, ddt.Float64), side(ddt.Float64, ddt.Int8), c)
}

// hotConversionsMatchModel keeps a job on harmless values and rules, which must not serve those that follow.
func hotConversionsMatchModel(tr *trial) {
	n := typetest.Pick(tr.Source, tr.elementCount(), 12*tr.Between(1, 30))
	side := func(isSource bool) subject {
		e := typetest.Pick(tr.Source, ddt.Float32, ddt.Int16, typetest.Pick(tr.Source, orderedElements...))
		t, count := tr.arrangement(e, n)
		// The model plants a value in each place of the source.
		for isSource && !typetest.MapOf(t, count).Places(ddt.Native).Disjoint() {
			t, count = tr.arrangement(e, n)
		}
		return tr.bind(t, count, tr.byteOrder())
	}
	dst, src, c := side(false), side(true), tr.conversion(n)
	clear(src.memory)
	first := ddt.Conversion{Scale: slices.Repeat([]float64{1}, len(c.Scale)), Offset: make([]float64, len(c.Offset)), Saturate: c.Saturate}
	for range 45 {
		_, _ = ddt.ConvertWith(dst.View, src.View, first) // One element has no zero.
	}
	checkConvertWith(tr, dst, src, c)
	for i := range c.Scale {
		c.Scale[i] = typetest.Pick(tr.Source, 1, 2, 0, 1e30)
	}
	checkConvertWith(tr, dst, src, c)
	checkConvert(tr, dst, src)
}

// shiftedConversionsMatchModel converts a layout onto itself or a shift of it, against the same from a copy.
func shiftedConversionsMatchModel(tr *trial) {
	n, seed := typetest.Pick(tr.Source, tr.elementCount(), 60*tr.Between(1, 200)), uint64(tr.Between(0, 1<<30))
	layoutOf := func(e *ddt.Type) (*ddt.Type, int) {
		return (&trial{Trial: &check.Trial{Source: typetest.NewSource(seed)}}).arrangement(e, n)
	}
	to, count := layoutOf(ddt.Float32)
	from, _ := layoutOf(ddt.Int32)
	lo, extent := typetest.MapOf(to, count).TrueExtent()
	memory, c := tr.guarded(extent+64), tr.conversion(n)
	dstOrigin, srcOrigin := 32-lo, 32-lo+typetest.Pick(tr.Source, 0, 4*tr.Between(-8, 8))
	convert := func(dst, src []byte) {
		d, s := check.Must(ddt.BindAt(dst, dstOrigin, to, count))(tr), check.Must(ddt.BindAt(src, srcOrigin, from, count))(tr)
		check.Must(ddt.ConvertWith(d, s, c))(tr)
	}
	want := bytes.Clone(memory)
	convert(want, memory)
	convert(memory, memory)
	check.Bytes(tr, "in place", memory, want)
}

// wideningsMatchModel makes float32s between two nests of loops, which is fused into the move.
func wideningsMatchModel(tr *trial) {
	shape := []int{tr.Between(1, 3), typetest.Pick(tr.Source, 1, 2, 5, tr.Between(60, 200)), typetest.Pick(tr.Source, 1, 2, 3, 4, 6, tr.Between(1, 90))}
	side := func(e *ddt.Type) *ddt.Type {
		strides, step := make([]int, 3), e.Size()*typetest.Pick(tr.Source, 1, 1, 1, 2, 3)
		for _, axis := range typetest.Pick(tr.Source, []int{2, 1, 0}, []int{2, 1, 0}, []int{1, 2, 0}, tr.Perm(3)) {
			strides[axis] = step * typetest.Pick(tr.Source, 1, 1, 1, 1, -1)
			step = step*shape[axis] + typetest.Pick(tr.Source, 0, 0, 1, e.Size())
		}
		return ddt.Strided(shape, strides, e)
	}
	from := typetest.Pick(tr.Source, ddt.Int8, ddt.Uint8, ddt.Int16, ddt.Uint16, ddt.Int24, ddt.Uint24, ddt.Int32, ddt.Float32)
	dst, src := tr.bind(side(ddt.Float32), 1, ddt.Native), tr.bind(side(from), 1, tr.byteOrder())
	// The code for one scale must not serve the next.
	for range tr.Between(1, 3) {
		checkConvert(tr, dst, src)
	}
}

func TestWideningsMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, wideningsMatchModel) }

// imageConversionsMatchModel goes between pixels and planes, with the stream in either order.
func imageConversionsMatchModel(tr *trial) {
	channels, pixels := tr.Between(2, 5), tr.Between(1, 6000)
	sides := [2]*ddt.Type{typetest.Pick(tr.Source, ddt.Uint8, ddt.Int24, ddt.Uint16), typetest.Pick(tr.Source, ddt.Float32, ddt.Float16)}
	if tr.OneIn(2) {
		sides[0], sides[1] = sides[1], sides[0]
	}
	shape, turned := typetest.Pick(tr.Source, []int{channels, pixels}, []int{pixels, channels}), tr.Between(0, 1)
	size := sides[turned].Size()
	sides[turned], sides[1-turned] = ddt.Strided(shape, []int{size, shape[0] * size}, sides[turned]), ddt.Contiguous(channels*pixels, sides[1-turned])
	checkConvert(tr, tr.bind(sides[0], 1, tr.byteOrder()), tr.bind(sides[1], 1, tr.byteOrder()))
}

func TestConversionsMatchModel(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		arenas := newArenas(t)
		check.ForFewerSeeds(t, 4, inArenas(arenas, conversionsMatchModel))
		check.ForFewerSeeds(t, 8, inArenas(arenas, recordConversionsMatchModel))
		check.ForFewerSeeds(t, 4, inArenas(arenas, likeRecordsMatchModel))
		check.ForFewerSeeds(t, 8, inArenas(arenas, hotConversionsMatchModel))
		check.ForFewerSeeds(t, 8, inArenas(arenas, shiftedConversionsMatchModel))
		check.ForFewerSeeds(t, 100, inArenas(arenas, imageConversionsMatchModel))
	})
}

// twoNests returns short layouts of one shape, which generated code can take.
func (tr *trial) twoNests(to, from *ddt.Type) (dst, src subject) {
	n, block := tr.Between(9, 20), tr.Between(1, 3)
	return tr.bind(ddt.Vector(n, block, block+tr.Between(0, 1), to), 1, ddt.Native), tr.bind(ddt.Vector(n, block, block+1, from), 1, ddt.Native)
}

// Chance leaves out some pair with some step, and generated code has a way of its own for each.
func TestEveryConversion(t *testing.T) {
	short := []*ddt.Type{ddt.Float8E4M3FN, ddt.Float8E5M2, ddt.Float8E4M3FNUZ, ddt.Float8E5M2FNUZ}
	rules := []ddt.Conversion{{}, {Scale: []float64{0.5}}, {Scale: []float64{0.5}, Offset: []float64{3}}}
	atEveryLevel(t, func(t *testing.T) {
		arenas := newArenas(t)
		for _, family := range [][]*ddt.Type{slices.Concat(orderedElements, short), {ddt.Complex64, ddt.Complex128}} {
			for i := range len(family) * len(family) * len(rules) {
				to, from, c := family[i%len(family)], family[i/len(family)%len(family)], rules[i/len(family)/len(family)]
				check.Run(t, fmt.Sprint(i, c), typetest.NewSource(uint64(i)), inArenas(arenas, func(tr *trial) {
					dst, src := tr.twoNests(to, from)
					checkConvertWith(tr, dst, src, c)
				}))
			}
		}
	})
}

func convertTo[D, S any](tb testing.TB, element *ddt.Type, values ...S) string {
	tb.Helper()
	return convertWith[D](tb, element, ddt.Conversion{}, values...)
}

func convertWith[D, S any](tb testing.TB, element *ddt.Type, c ddt.Conversion, values ...S) string {
	tb.Helper()
	out := make([]D, len(values))
	if _, err := ddt.ConvertWith(check.Must(ddt.Bind(out, element, len(out)))(tb), viewOf(tb, values...), c); err != nil {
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

func TestConvertWithRules(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	saturate := ddt.Conversion{Saturate: true}
	scale := func(values ...float64) ddt.Conversion { return ddt.Conversion{Scale: values} }
	offset := func(values ...float64) ddt.Conversion { return ddt.Conversion{Offset: values} }
	for _, c := range [][2]string{
		{convertWith[int8](t, ddt.Int8, saturate, 127.5, -1e9, nan, inf, 2.5), "[127 -128 0 127 2]"},
		{convertWith[uint64](t, ddt.Uint64, saturate, -1, 0x1p64), "[0 18446744073709551615]"},
		{convertWith[float32](t, ddt.Float32, saturate, 1e39, -1e39, nan), "[3.4028235e+38 -3.4028235e+38 NaN]"},
		{convertWith[float32, uint8](t, ddt.Float32, ddt.Conversion{Scale: []float64{1, 2}, Offset: []float64{0, 10, 20}}, 1, 1, 1, 1, 1, 1), "[1 12 21 2 11 22]"},
		{convertWith[float64](t, ddt.Float64, scale(2), math.Copysign(0, -1), inf), "[-0 +Inf]"},
		{convertWith[complex64](t, ddt.Complex64, ddt.Conversion{Scale: []float64{2}, Offset: []float64{1}}, 1+1i), "[(3+2i)]"},
		// Fused, these would leave 2^-24 and 2^-60.
		{convertWith[float32, float32](t, ddt.Float32, ddt.Conversion{Scale: []float64{1 + 0x1p-12}, Offset: []float64{-1 - 0x1p-11}}, 1+0x1p-12), "[0]"},
		{convertWith[float64](t, ddt.Float64, ddt.Conversion{Scale: []float64{1 + 0x1p-30}, Offset: []float64{-1 - 0x1p-29}}, 1+0x1p-30), "[0]"},
		// The arithmetic is float32 for an int16, and float64 for an int32.
		{convertWith[int16, int16](t, ddt.Int16, offset(0.5+0x1p-30), 2), "[2]"},
		{convertWith[int16, int32](t, ddt.Int16, offset(0.5+0x1p-30), 2), "[3]"},

		{convertWith[int16, float32](t, ddt.Int16, scale(32768), 0.5, 1), "ddt: element 1, the float32 1, is out of range for int16 once it is scaled"},
		{convertWith[float32, float32](t, ddt.Float32, scale(1e38), 1, 4), "ddt: element 1, the float32 4, is out of range for float32 once it is scaled"},
		{convertWith[float32](t, ddt.Float32, scale(1, 2), 1., 2, 3), "ddt: Scale has 2 values, which do not divide the 3 elements"},
		{convertWith[float32](t, ddt.Float32, offset(1, 2), 1.), "ddt: Offset has 2 values, which do not divide the 1 elements"},
		{convertWith[float32](t, ddt.Float32, scale(1, nan), 1., 2), "ddt: Scale[1] is NaN, and must be finite"},
		{convertWith[float32](t, ddt.Float32, offset(-inf), 1.), "ddt: Offset[0] is -Inf, and must be finite"},
		{convertWith[float32, int8](t, ddt.Float32, scale(1e39), 0), "ddt: a Scale or an Offset is not finite as a float32, the arithmetic from int8 to float32"},
		{convertWith[bool](t, ddt.Bool, scale(1), true), "ddt: element 0 is a bool, which cannot be scaled"},
	} {
		check.Equal(t, "converted", c[0], c[1])
	}
}

func TestAHotConversionIsStillChecked(t *testing.T) {
	const n = 96
	atEveryLevel(t, func(t *testing.T) {
		for _, scales := range [][]float64{nil, {1, 1, 1}} {
			for _, layout := range []*ddt.Type{
				ddt.Contiguous(n, ddt.Int32), ddt.Vector(n, 1, 2, ddt.Int32),
				ddt.Contiguous(n/4, ddt.Resized(0, 24, ddt.Indexed([]int{1, 3}, []int{0, 2}, ddt.Int32))),
			} {
				dst, src := make([]int16, n), make([]int32, 2*n)
				to, from := check.Must(ddt.BindSlice(dst))(t), check.Must(ddt.Bind(src, layout, 1))(t)
				convert := func() error {
					_, err := ddt.ConvertWith(to, from, ddt.Conversion{Scale: scales})
					return err
				}
				for range 300 {
					check.OK(t, convert())
				}
				src[0], src[2] = 7, 1<<15
				check.Error(t, convert(), ddt.ErrRange, "32768")
				check.Equal(t, "the first element after an error", dst[0], 0)
				if scales != nil {
					src[2], scales[0] = 0, 1e4
					check.Error(t, convert(), ddt.ErrRange, "element 0,")
					scales[0] = math.NaN()
					check.Error(t, convert(), ddt.ErrInvalid, "Scale[0]")
					scales[0] = 1
				}
			}
		}
	})
}

// The fields that need a check are alike, but their scales lie at no stride. So they do not become one row, even
// in a buffer, where a box of one record must not be gathered again and again.
func TestCheckingFieldsThatMakeNoRow(t *testing.T) {
	type wide struct {
		A    float64
		B    int8
		C, D float64
	}
	type narrow struct {
		A    int16
		B    float64
		C, D int16
	}
	defer debug.SetMaxStack(debug.SetMaxStack(4 << 20))
	atEveryLevel(t, func(t *testing.T) {
		for _, n := range []int{1, 2, 1281} {
			dst, src := make([]narrow, n), slices.Repeat([]wide{{1, 1, 1, 1}}, n)
			to, from := check.Must(ddt.BindSlice(dst))(t), check.Must(ddt.BindSlice(src))(t)
			for range 400 {
				check.Must(ddt.ConvertWith(to, from, ddt.Conversion{Scale: []float64{1, 2, 3, 4}}))(t)
			}
			check.Equal(t, "the last record", dst[n-1], narrow{1, 2, 3, 4})
		}
	})
}

func TestConvertEncodedViews(t *testing.T) {
	wire := []byte{0xff, 0xff, 0xfe, 1, 2}
	big, little := check.Must(ddt.Bind(wire, ddt.Int24, 1))(t), check.Must(ddt.Bind(wire[3:], ddt.Uint16, 1))(t)
	both, values := check.Must(ddt.Concat(big.As(ddt.External32), little.As(ddt.LittleEndian)))(t), make([]float64, 2)
	check.OK(t, check.ErrOf(ddt.Convert(viewOf(t, values...), both)))
	check.Equal(t, "read", fmt.Sprint(values), "[-2 513]")
	check.OK(t, check.ErrOf(ddt.Convert(both, viewOf(t, 0x010203, 0x0405))))
	check.Bytes(t, "written", wire, []byte{1, 2, 3, 5, 4})

	long := check.Must(ddt.Bind(make([]int64, 2), ddt.Long, 2))(t)
	check.Error(t, check.ErrOf(ddt.Convert(long.As(ddt.External32), both)), ddt.ErrMismatch, "external32")
}

func TestAVastLongDoubleTimesZero(t *testing.T) {
	vast, got := []byte{7: 0x80, 8: 0xfe, 9: 0xff, 15: 0}, []int8{0}
	src := check.Must(ddt.Bind(vast, ddt.LongDouble, 1))(t)
	check.OK(t, check.ErrOf(ddt.ConvertWith(viewOf(t, got...), src, ddt.Conversion{Scale: []float64{0}, Offset: []float64{3}})))
	check.Equal(t, "the result", got[0], 3)
}

func TestParallelConversionsMatchSerial(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const n = 3 * 100_001
	c := ddt.Conversion{Scale: []float64{1, 0.5, 0.25}, Offset: []float64{1}}
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i % 9973)
	}
	src := viewOf(t, values...)
	for name, bind := range map[string]func([]byte) (ddt.View, error){
		"dense": func(p []byte) (ddt.View, error) { return ddt.Bind(p, ddt.Int24, n) },
		"planes": func(p []byte) (ddt.View, error) {
			return ddt.Bind(p, ddt.Strided([]int{n / 3, 3}, []int{4, 4 * n / 3}, ddt.Float32), 1)
		},
		"records": func(p []byte) (ddt.View, error) {
			return ddt.Bind(p, ddt.Record(ddt.Int16, ddt.Float32, ddt.Int24), n/3)
		},
		"twice": func(p []byte) (ddt.View, error) { return ddt.Bind(p, ddt.Vector(3, n/3, 1, ddt.Int32), 1) },
		"joined": func(p []byte) (ddt.View, error) {
			head := check.Must(ddt.Bind(p, ddt.Record(ddt.Int16, ddt.Int32), n/3))(t)
			return ddt.Concat(check.Must(head.Slice(2, head.Size()-2))(t), check.Must(ddt.Bind(p[3*n:], ddt.Int16, n/3+1))(t))
		},
	} {
		got, want := make([]byte, 4*n), make([]byte, 4*n)
		dst := check.Must(bind(got))(t).As(ddt.BigEndian).Parallel(4)
		check.OK(t, check.ErrOf(ddt.ConvertWith(check.Must(bind(want))(t).As(ddt.BigEndian), src, c)))
		check.OK(t, check.ErrOf(ddt.ConvertWith(dst, src, c)))
		check.Bytes(t, name, got, want)

		misfits := slices.Clone(values)
		misfits[0], misfits[n/2], misfits[n-1] = 5, 1e300, 1e300
		check.Error(t, check.ErrOf(ddt.ConvertWith(dst, viewOf(t, misfits...), c)), ddt.ErrRange, fmt.Sprintf("element %d,", n/2))
		check.Bytes(t, name+" after an error", got, want)
	}
}

func TestConvertCopiesBoolsAndBytes(t *testing.T) {
	const n = 100
	src, got := bytes.Repeat([]byte{7, 8, 9}, n), make([]byte, 4*n)
	from := check.Must(ddt.Bind(src, ddt.Record(ddt.Bool, ddt.Byte, ddt.Uint8), n))(t)
	to := check.Must(ddt.Bind(got, ddt.Record(ddt.Bool, ddt.Byte, ddt.Int16), n))(t)
	check.OK(t, check.ErrOf(ddt.Convert(to.As(ddt.BigEndian), from)))
	check.Bytes(t, "records", got, bytes.Repeat([]byte{1, 8, 0, 9}, n))

	to, from = check.Must(ddt.Bind(got, ddt.Bool, n))(t), check.Must(ddt.Bind(src, ddt.Bool, n))(t)
	check.OK(t, check.ErrOf(ddt.Convert(to, from)))
	check.Bytes(t, "bools", got[:n], bytes.Repeat([]byte{1}, n))

	to, from = check.Must(ddt.Bind(got, ddt.Byte, len(src)))(t), check.Must(ddt.BindSeq(slices.Chunk(src, 7)))(t)
	check.OK(t, check.ErrOf(ddt.Convert(to, from)))
	check.Bytes(t, "a traversal", got[:len(src)], src)
}
