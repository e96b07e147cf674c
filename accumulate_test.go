package ddt_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/typetest"
)

var (
	signedElements   = []*ddt.Type{ddt.Int8, ddt.Int16, ddt.Int24, ddt.Int32, ddt.Int64, ddt.Long}
	integerElements  = append([]*ddt.Type{ddt.Uint8, ddt.Uint16, ddt.Uint24, ddt.Uint32, ddt.Uint64, ddt.UnsignedLong}, signedElements...)
	orderedElements  = append([]*ddt.Type{ddt.Float16, ddt.BFloat16, ddt.Float32, ddt.Float64, ddt.LongDouble}, integerElements...)
	floatingFormatOf = map[*ddt.Type]number.Format{
		ddt.Float16: number.Float16, ddt.BFloat16: number.BFloat16, ddt.Float32: number.Float32, ddt.Float64: number.Float64,
		ddt.LongDouble: number.X87, ddt.Complex64: number.Float32, ddt.Complex128: number.Float64,
		ddt.Float8E4M3FN: number.E4M3FN, ddt.Float8E5M2: number.E5M2, ddt.Float8E4M3FNUZ: number.E4M3FNUZ,
		ddt.Float8E5M2FNUZ: number.E5M2FNUZ, ddt.Float8E8M0FNU: number.E8M0FNU,
	}
)

func elementsSuiting(op ddt.Op) []*ddt.Type {
	switch op {
	case ddt.Replace:
		return everyElement
	case ddt.Sum, ddt.Prod:
		return append([]*ddt.Type{ddt.Complex64, ddt.Complex128}, orderedElements...)
	case ddt.LogicalAnd, ddt.LogicalOr, ddt.LogicalXor:
		return append([]*ddt.Type{ddt.Bool}, integerElements...)
	case ddt.BitAnd, ddt.BitOr, ddt.BitXor:
		return append([]*ddt.Type{ddt.Byte}, integerElements...)
	default:
		return orderedElements
	}
}

// scalarFormat is that of a real element, or of half a complex one.
func scalarFormat(e *ddt.Type) number.Format {
	if format, ok := floatingFormatOf[e]; ok {
		return format
	}
	if slices.Contains(signedElements, e) {
		return number.Int(uint8(e.Size()))
	}
	return number.Uint(uint8(e.Size()))
}

func storeFloat(format number.Format, p []byte, x float64) {
	var word [8]byte
	binary.NativeEndian.PutUint64(word[:], math.Float64bits(x))
	format.Store(p, number.Float64.Load(word[:]))
}

func loadFloat(format number.Format, p []byte) float64 {
	var word [8]byte
	number.Float64.Store(word[:], format.Load(p))
	return math.Float64frombits(binary.NativeEndian.Uint64(word[:]))
}

// modelReduce combines one element. Products and sums of the narrower formats
// round alike whether or not they pass through a float64.
func modelReduce(op ddt.Op, e *ddt.Type, dst, src []byte) {
	format, floating := floatingFormatOf[e]
	half := format.Size()
	switch {
	case op == ddt.Replace:
		if copy(dst, src); e == ddt.Bool {
			dst[0] = min(dst[0], 1)
		}
	case !floating:
		modelReduceIntegers(op, scalarFormat(e), dst, src)
	case e == ddt.LongDouble:
		combine := []func(a, b number.Value) number.Value{ddt.Sum: number.Add, ddt.Prod: number.Mul, ddt.Min: number.Min, ddt.Max: number.Max}
		format.Store(dst, combine[op](format.Load(dst), format.Load(src)))
	case half < e.Size():
		a := complex(loadFloat(format, dst), loadFloat(format, dst[half:]))
		b := complex(loadFloat(format, src), loadFloat(format, src[half:]))
		c := []complex128{ddt.Sum: a + b, ddt.Prod: a * b}[op]
		storeFloat(format, dst, real(c))
		storeFloat(format, dst[half:], imag(c))
	default:
		a, b := loadFloat(format, dst), loadFloat(format, src)
		storeFloat(format, dst, []float64{ddt.Sum: a + b, ddt.Prod: a * b, ddt.Min: min(a, b), ddt.Max: max(a, b)}[op])
	}
}

func modelReduceIntegers(op ddt.Op, format number.Format, dst, src []byte) {
	if op == ddt.Min || op == ddt.Max {
		if (number.Compare(format.Load(src), format.Load(dst)) < 0) == (op == ddt.Min) {
			copy(dst, src)
		}
		return
	}
	// The low bytes of a native uint64 wrap around as the element does.
	var word [8]byte
	low := word[:len(dst)]
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		low = word[8-len(dst):]
	}
	copy(low, dst)
	a := binary.NativeEndian.Uint64(word[:])
	copy(low, src)
	b := binary.NativeEndian.Uint64(word[:])
	p, q := min(a, 1), min(b, 1)
	binary.NativeEndian.PutUint64(word[:], []uint64{
		ddt.Sum: a + b, ddt.Prod: a * b, ddt.BitAnd: a & b, ddt.BitOr: a | b, ddt.BitXor: a ^ b,
		ddt.LogicalAnd: p & q, ddt.LogicalOr: p | q, ddt.LogicalXor: p ^ q,
	}[op])
	copy(dst, low)
}

// A cell is an element in a subject's memory.
type cell struct {
	elem *ddt.Type
	at   int
}

func (c cell) in(memory []byte) []byte { return memory[c.at:][:c.elem.Size()] }

func (s subject) cells() []cell {
	var cells []cell
	for _, e := range typetest.MapOf(s.typ, s.count).Entries {
		cells = append(cells, cell{e.Elem, s.origin + e.Disp})
	}
	return cells
}

// plantOperands replaces noise by numbers of like size, whose sum depends on their
// order, and by zeros and special values.
func (tr *trial) plantOperands(op ddt.Op, memory []byte, cells []cell) {
	rarity := typetest.Pick(tr.Source, 10, 1<<20)
	for _, c := range cells {
		p := c.in(memory)
		format, floating := floatingFormatOf[c.elem]
		switch x := float64(tr.Between(-9000, 9000)) / 700; {
		case !floating:
			if tr.OneIn(3) {
				clear(p[:tr.Between(len(p)/2, len(p))])
			}
		case format.Size() < len(p):
			// A real or an imaginary factor leaves nothing to a fused multiply-add.
			z := complex(x, float64(tr.Between(-9000, 9000))/700)
			if op == ddt.Prod {
				z = typetest.Pick(tr.Source, complex(x, 0), complex(0, x))
			}
			storeFloat(format, p, real(z))
			storeFloat(format, p[format.Size():], imag(z))
		case tr.OneIn(rarity):
			storeFloat(format, p, typetest.Pick(tr.Source, 0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e-40, 3e38))
		default:
			storeFloat(format, p, x)
		}
	}
}

// arrangement lays n elements out in one of the ways that have kernels of their own.
func (tr *trial) arrangement(e *ddt.Type, n int) (*ddt.Type, int) {
	blocklen := tr.Between(1, typetest.Pick(tr.Source, 1, 4, 70))
	for n%blocklen != 0 {
		blocklen--
	}
	blocks := n / blocklen
	switch tr.Between(0, 7) {
	case 4, 5:
		// A record of unlike blocks, or all of them in one ragged list.
		size := typetest.Pick(tr.Source, blocklen, blocklen, n)
		var lengths, starts []int
		end := 0
		for left := size; left > 0; left -= lengths[len(lengths)-1] {
			length, gap := min(tr.Between(1, 5), left), tr.Between(0, 3)
			lengths, starts, end = append(lengths, length), append(starts, end+gap), end+gap+length
		}
		return ddt.Resized(0, (end+tr.Between(0, 1))*e.Size(), ddt.Indexed(lengths, starts, e)), n / size
	case 0:
		return ddt.Vector(blocks, blocklen, blocklen*typetest.Pick(tr.Source, 2, 2, 3, 4, -2, 0)+tr.Between(0, 1), e), 1
	case 1:
		return ddt.Resized(0, blocklen*e.Size()+tr.Between(1, 9), ddt.Contiguous(blocklen, e)), blocks
	case 2:
		return ddt.IndexedBlock(blocklen, tr.Ints(blocks, 0, typetest.Pick(tr.Source, 3, 40, 2*n)), e), 1
	case 3:
		return ddt.IndexedBlock(1, tr.Perm(2 * blocks)[:blocks], ddt.Contiguous(blocklen, e)), 1
	default:
		return e, n
	}
}

// checkAccumulate compares all memory. Which NaN results is left open.
func checkAccumulate(tr *trial, op ddt.Op, dst, src subject, encoding ddt.Encoding) {
	tr.Note(op.String())
	to, from := dst.cells(), src.cells()
	tr.plantOperands(op, dst.memory, to)
	tr.plantOperands(op, src.memory, from)
	want, before := bytes.Clone(dst.memory), bytes.Clone(src.memory)

	stream := typetest.MapOf(src.typ, src.count).Places(encoding).Pack(before, src.origin)
	starts := map[int]cell{}
	var nans []cell
	for _, c := range to {
		modelReduce(op, c.elem, c.in(want), stream[:c.elem.Size()])
		stream, starts[c.at] = stream[c.elem.Size():], c
		format := scalarFormat(c.elem)
		if p := c.in(want); op != ddt.Replace && (format.Load(p).IsNaN() || format.Load(p[len(p)-format.Size():]).IsNaN()) {
			nans = append(nans, c)
		}
	}
	accumulate := func() (int, error) { return ddt.Accumulate(dst.View, src.As(encoding), op) }
	tr.mayRecur(dst, accumulate)
	check.Equal(tr, "size", check.Must(accumulate())(tr), dst.Size())

	for _, c := range nans {
		for at := c.at - 15; at < c.at+c.elem.Size(); at++ {
			if other, ok := starts[at]; ok && other != c && at+other.elem.Size() > c.at {
				return // The bits of a NaN went into another element.
			}
		}
		format := scalarFormat(c.elem)
		for at := c.at; at < c.at+c.elem.Size(); at += format.Size() {
			if format.Load(want[at:]).IsNaN() && format.Load(dst.memory[at:]).IsNaN() {
				copy(want[at:at+format.Size()], dst.memory[at:])
			}
		}
	}
	check.Bytes(tr, "destination", dst.memory, want)
	if len(src.memory) > 0 && &src.memory[0] != &dst.memory[0] {
		check.Bytes(tr, "source", src.memory, before)
	}
}

func (tr *trial) elementwiseOp() ddt.Op { return ddt.Op(tr.Between(int(ddt.Replace), int(ddt.BitXor))) }

// elementCount reaches the tails and the main loops of kernels, and now and then
// passes the size of a relay's buffer.
func (tr *trial) elementCount() int {
	if tr.OneIn(25) {
		return tr.Between(2000, 5000)
	}
	return tr.Between(1, typetest.Pick(tr.Source, 40, 300))
}

func accumulateArrangements(tr *trial, op ddt.Op, e *ddt.Type) {
	n := tr.elementCount()
	to, toCount := tr.arrangement(e, n)
	from, fromCount := tr.arrangement(e, n)
	if tr.OneIn(4) {
		from, fromCount = to, toCount
	}
	dst := tr.bind(to, toCount, ddt.Native)
	src := tr.bind(from, fromCount, ddt.Native)
	if len(src.memory) <= len(dst.memory) && tr.OneIn(6) {
		shift := tr.Between(0, (len(dst.memory)-len(src.memory))/e.Size()) * e.Size()
		src = tr.bindOver(dst.memory, src.origin+shift, from, fromCount, ddt.Native, typetest.MapOf(from, fromCount))
	}
	checkAccumulate(tr, op, dst, src, ddt.Native)
}

func sumsMatchModel(tr *trial) {
	accumulateArrangements(tr, ddt.Sum, typetest.Pick(tr.Source, ddt.Float32, ddt.Float64, ddt.Float32, ddt.Float64, ddt.Int32, ddt.Int64, ddt.Complex64))
}

func reductionsMatchModel(tr *trial) {
	op := tr.elementwiseOp()
	accumulateArrangements(tr, op, typetest.Pick(tr.Source, elementsSuiting(op)...))
}

// mixedReductionsMatchModel takes any layout, against itself or its packed form.
func mixedReductionsMatchModel(tr *trial) {
	op := typetest.Pick(tr.Source, ddt.Sum, tr.elementwiseOp())
	switch tr.Elements = elementsSuiting(op); op {
	case ddt.Sum:
		tr.Elements = typetest.Pick(tr.Source, tr.Elements, []*ddt.Type{ddt.Float32}, []*ddt.Type{ddt.Float64})
	case ddt.Prod:
		tr.Elements = orderedElements // Overlaps would spoil the planted complex factors.
	default:
	}
	to, count := tr.Layout()
	for to.Size()*count > 1<<13 {
		to, count = tr.Layout()
	}
	from := typetest.Pick(tr.Source, to, ddt.PackedRecord(elementSequence(to, 1)...))
	if tr.OneIn(2) && from != to {
		to, from = from, to
	}
	encoding := typetest.Pick(tr.Source, ddt.Native, ddt.Native, ddt.Native, ddt.LittleEndian, ddt.BigEndian)
	checkAccumulate(tr, op, tr.bind(to, count, ddt.Native), tr.bind(from, count, ddt.Native), encoding)
}

func TestSumsMatchModel(t *testing.T)       { forSeedsAtEveryLevel(t, sumsMatchModel) }
func TestReductionsMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, reductionsMatchModel) }
func TestMixedReductionsMatchModel(t *testing.T) {
	forSeedsAtEveryLevel(t, mixedReductionsMatchModel)
}

func locationsMatchModel(tr *trial) {
	value, index := typetest.Pick(tr.Source, orderedElements...), typetest.Pick(tr.Source, integerElements...)
	op, n := typetest.Pick(tr.Source, ddt.MinLoc, ddt.MaxLoc), tr.Between(1, typetest.Pick(tr.Source, 80, 80, 900))
	places := typetest.Pick(tr.Source, tr.Ints(n, 0, 20), tr.Perm(n))
	dst := tr.bind(ddt.IndexedBlock(1, places, ddt.ValueIndex(value, index)), 1, ddt.Native)
	src := tr.bind(ddt.PackedRecord(value, index), n, ddt.Native)
	for _, s := range []subject{dst, src} {
		for _, c := range s.cells() {
			// An integer keeps its old value where the new one does not fit.
			clear(c.in(s.memory))
			storeFloat(scalarFormat(c.elem), c.in(s.memory), typetest.Pick(tr.Source, -2, -1, 0, 1, 2, math.NaN()))
		}
	}
	want, to, from := bytes.Clone(dst.memory), dst.cells(), src.cells()
	rank := func(memory []byte, pair []cell) []float64 {
		x := loadFloat(scalarFormat(value), pair[0].in(memory))
		if op == ddt.MaxLoc {
			x = -x
		}
		return []float64{x, loadFloat(scalarFormat(index), pair[1].in(memory))}
	}
	for i := 0; i < 2*n; i += 2 {
		// slices.Compare puts a NaN before any number.
		if slices.Compare(rank(src.memory, from[i:]), rank(want, to[i:])) < 0 {
			copy(to[i].in(want), from[i].in(src.memory))
			copy(to[i+1].in(want), from[i+1].in(src.memory))
		}
	}
	tr.mayRecur(dst, func() (int, error) { return ddt.Accumulate(dst.View, src.View, op) })
	check.OK(tr, check.ErrOf(ddt.Accumulate(dst.View, src.View, op)))
	check.Bytes(tr, op.String(), dst.memory, want)
}

func TestLocationsMatchModel(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) { check.ForFewerSeeds(t, 4, inArenas(newArenas(t), locationsMatchModel)) })
}

// Chance leaves out some operation on some element, and generated code has a way of its own for each.
func TestEveryReduction(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		arenas := newArenas(t)
		for op := ddt.Sum; op <= ddt.BitXor; op++ {
			for i, e := range elementsSuiting(op) {
				check.Run(t, fmt.Sprint(op, e), typetest.NewSource(uint64(100*int(op)+i)), inArenas(arenas, func(tr *trial) {
					to, from := tr.twoNests(e, e)
					checkAccumulate(tr, op, to, from, ddt.Native)
				}))
			}
		}
	})
}

func viewOf[E any](tb testing.TB, values ...E) ddt.View {
	tb.Helper()
	return check.Must(ddt.Bind(values, ddt.Of[E](), len(values)))(tb)
}

func TestAccumulateRefusals(t *testing.T) {
	memory := bytes.Repeat([]byte{1}, 64)
	over := func(text string) ddt.View { return check.Must(ddt.Bind(memory, check.Parse(t, text), 1))(t) }
	for op := ddt.Replace; op <= ddt.MaxLoc; op++ {
		for _, e := range everyElement {
			pairs := ddt.Record(e, e)
			if op >= ddt.MinLoc {
				pairs = ddt.Record(e, ddt.Int32)
			}
			v := check.Must(ddt.Bind(make([]byte, 32), pairs, 1))(t)
			if _, err := ddt.Accumulate(v, v, op); slices.Contains(elementsSuiting(op), e) {
				check.OK(t, err)
			} else {
				check.Error(t, err, ddt.ErrMismatch, op.String(), e.Name())
			}
		}
	}
	cut := check.Must(over("contiguous(2, int32)").Slice(2, 4))(t)
	for _, c := range []struct {
		dst, src ddt.View
		op       ddt.Op
		sentinel error
		message  string
	}{
		{over("int32"), over("int32"), 13, ddt.ErrInvalid, "13"},
		{over("int32"), ddt.View{}, ddt.Sum, ddt.ErrMismatch, "1 elements, and the source 0"},
		{over("int64"), over("long"), ddt.Replace, ddt.ErrMismatch, "int64 in the destination and long"},
		{over("record(int, int, float)"), over("record(int, float, int)"), ddt.Sum, ddt.ErrMismatch, "element 1"},
		{over("record(int, bool)"), over("record(int, bool)"), ddt.Sum, ddt.ErrMismatch, "element 1, a bool"},
		{over("contiguous(3, int)"), over("contiguous(3, int)"), ddt.MinLoc, ddt.ErrMismatch, "follows element 2"},
		{over("record(int, float)"), over("record(int, float)"), ddt.MaxLoc, ddt.ErrMismatch, "follows element 0"},
		{cut, over("int32"), ddt.Sum, ddt.ErrSplit, "bytes 2 to 6"},
		{over("int32"), cut.As(ddt.BigEndian), ddt.Sum, ddt.ErrSplit, "cut an element"},
		{over("long"), over("long").As(ddt.External32), ddt.Sum, ddt.ErrMismatch, "encodings"},
	} {
		check.Error(t, check.ErrOf(ddt.Accumulate(c.dst, c.src, c.op)), c.sentinel, c.message)
	}
	check.Bytes(t, "memory", memory, bytes.Repeat([]byte{1}, 64))
	check.Equal(t, "empty", check.Must(ddt.Accumulate(ddt.View{}, ddt.View{}, ddt.Sum))(t), 0)
}

func TestAccumulateSlicesAndConcats(t *testing.T) {
	type sample struct {
		Valid bool
		Count int16
		Sum   float64
	}
	samples := []sample{{true, 1, 10}, {false, 2, 20}}
	all := viewOf(t, samples...)
	dst := check.Must(ddt.Concat(check.Must(all.Slice(12, 10))(t), check.Must(all.Slice(1, 2))(t)))(t)
	src := check.Must(ddt.Concat(viewOf[int16](t, 5), viewOf(t, 0.5), viewOf[int16](t, math.MaxInt16)))(t)
	check.Equal(t, "size", check.Must(ddt.Accumulate(dst.As(ddt.BigEndian), src.As(ddt.BigEndian), ddt.Sum))(t), 12)
	check.Equal(t, "samples", [2]sample(samples), [2]sample{{true, math.MinInt16, 10}, {false, 7, 20.5}})

	blocks := [][]byte{{1, 2}, {4}}
	check.OK(t, check.ErrOf(ddt.Accumulate(check.Must(ddt.BindSeq(slices.Values(blocks)))(t), check.Must(ddt.BindBuffers([][]byte{{8}, {2, 1}}))(t), ddt.BitXor)))
	check.Bytes(t, "traversal", slices.Concat(blocks...), []byte{9, 0, 5})
}
