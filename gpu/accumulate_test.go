package gpu_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/typetest"
)

var summable = []*ddt.Type{
	ddt.Int8, ddt.Uint16, ddt.Int32, ddt.Uint64, ddt.Long,
	ddt.Float16, ddt.BFloat16, ddt.Float32, ddt.Float64, ddt.Complex64, ddt.Complex128,
}

// withoutNaNs keeps every number finite however it is aligned or swapped, since
// devices differ in the bits of the NaN that a sum gives.
func (r *rig) withoutNaNs(s site) site {
	for i := range s.memory {
		s.memory[i] &^= 0x40
	}
	must(r.Upload(whole(s.buffer), host(s.memory)))
	return s
}

func TestSumMatchesTheHost(t *testing.T) {
	sweep(t, func(r *rig) {
		for round := range rounds(300) {
			// A byte that is named twice could be part of two floats, and make a NaN.
			r.random.Elements = summable
			typ, count := r.random.Layout()
			for !typ.IsDisjoint(count) {
				r.random.Elements = summable[:5]
				if typ, count = r.random.Layout(); typ.Size()*count <= gpu.MaxOrdered {
					break
				}
			}
			dst := r.withoutNaNs(r.place(typ, count))
			var elements []*ddt.Type
			for _, entry := range typetest.MapOf(typ, count).Entries {
				elements = append(elements, entry.Elem)
			}
			src := r.withoutNaNs(r.place(ddt.PackedRecord(elements...), 1))
			if r.random.OneIn(4) {
				src = dst
			}
			off := must(typ.SizeOfElements(r.random.Between(0, len(elements)) * r.random.Between(0, 1)))
			n := dst.view.Size() - off
			to, from := typetest.Pick(r.random, ddt.Native, ddt.BigEndian), typetest.Pick(r.random, ddt.Native, ddt.BigEndian)

			if round < r.compilations()/10 {
				r.device.SpecializeAtOnce()
			}
			must(r.Accumulate(must(dst.view.As(to).Slice(off, n)), must(src.view.As(from).Slice(off, n)), ddt.Sum))
			r.device.SpecializeNever()
			must(ddt.Accumulate(must(dst.onHost().As(to).Slice(off, n)), must(src.onHost().As(from).Slice(off, n)), ddt.Sum))
			r.expect(dst.buffer, dst.memory, count, typ, off, to, from)
			r.release()
		}
	})
}

// sumsAsTheHost adds to each 16-bit pattern the one that lies a distance further. Of a NaN it
// checks only that it is one.
func (r *rig) sumsAsTheHost(element *ddt.Type, distance int) {
	defer r.release()
	e, _ := elem.Named(element.String())
	var held, offered []byte
	for i := range 1 << 16 {
		held = binary.LittleEndian.AppendUint16(held, uint16(i))
		offered = binary.LittleEndian.AppendUint16(offered, uint16(i+distance))
		if e.Size() == 1 { // The first bytes make every pair.
			offered[2*i] = byte(i >> 8)
		}
	}
	dst, n := r.upload(held), len(held)/e.Size()
	must(r.Accumulate(must(gpu.Bind(dst, element, n)), must(gpu.Bind(r.upload(offered), element, n)), ddt.Sum))
	want := slices.Clone(held)
	must(ddt.Accumulate(must(ddt.Bind(want, element, n)), must(ddt.Bind(offered, element, n)), ddt.Sum))
	got, f := r.read(dst), e.Format()
	for i := 0; i < len(got); i += e.Size() {
		if f.Bits(got[i:]) != f.Bits(want[i:]) && (!f.Load(got[i:]).IsNaN() || !f.Load(want[i:]).IsNaN()) {
			r.Fatalf("%v %#x + %#x = %#x, want %#x",
				e, f.Bits(held[i:]), f.Bits(offered[i:]), f.Bits(got[i:]), f.Bits(want[i:]))
		}
	}
}

func TestSumOfEveryNarrowFloat(t *testing.T) {
	sweep(t, func(r *rig) {
		for _, element := range typesOf(elem.Floats) {
			switch element.Size() {
			case 1:
				r.sumsAsTheHost(element, 0)
			case 2:
				for _, distance := range []int{0, 1, 0x8000, 0x8001, 0x400, 0x2c00, 0x83ff, 0x3039} {
					r.sumsAsTheHost(element, distance)
				}
			}
		}
	})
}

func TestAccumulateChecksElements(t *testing.T) {
	sweep(t, func(r *rig) {
		memory := r.random.Bytes(256)
		a, b := r.upload(memory), r.upload(slices.Repeat([]byte{1}, 256))
		on := func(b *gpu.Buffer, text string, count int) gpu.View {
			return must(gpu.Bind(b, must(ddt.Parse(text)), count))
		}
		const pair, flagged = "struct([1, 1], [0, 4], [int32, float32])", "struct([1, 1], [0, 4], [int32, bool])"
		// Its last block of integers is shorter than its longest, and a float follows it.
		const ragged = "struct([1, 1], [0, 200], [indexed([3, 9, 2, 7, 1], [0, 4, 15, 20, 31], int32), float32])"
		for what, c := range map[string]struct {
			dst, src gpu.View
			op       ddt.Op
			want     error
		}{
			"unlike":      {on(a, "int32", 4), on(b, "float32", 4), ddt.Sum, ddt.ErrMismatch},
			"replaced":    {on(a, "int32", 4), on(b, "float32", 4), ddt.Replace, ddt.ErrMismatch},
			"out of step": {must(on(a, pair, 3).Slice(4, 16)), on(b, pair, 2), ddt.Sum, ddt.ErrMismatch},
			"late":        {on(a, "int32", 8), must(gpu.Concat(on(b, "int32", 7), on(b, "uint32", 1))), ddt.Sum, ddt.ErrMismatch},
			"ragged":      {on(a, ragged, 1), on(b, "contiguous(23, int32)", 1), ddt.Sum, ddt.ErrMismatch},
			"longer":      {on(a, "int32", 4), on(b, "int32", 5), ddt.Sum, ddt.ErrMismatch},
			"bytes":       {on(a, "byte", 4), on(b, "byte", 4), ddt.Sum, ddt.ErrMismatch},
			"a bool":      {on(a, flagged, 2), on(b, flagged, 2), ddt.Sum, ddt.ErrMismatch},
			"cut":         {must(on(a, "int32", 4).Slice(2, 8)), on(b, "int32", 2), ddt.Sum, ddt.ErrSplit},
			"long double": {on(a, "long_double", 2), on(b, "long_double", 2), ddt.Sum, errors.ErrUnsupported},
			"product":     {on(a, "int32", 4), on(b, "int32", 4), ddt.Prod, errors.ErrUnsupported},
		} {
			r.fails(what, errorOf(r.Accumulate(c.dst, c.src, c.op)), c.want)
		}
		r.expect(a, memory, "after refusals")

		must(r.Accumulate(on(a, flagged, 1), on(b, flagged, 1), ddt.Replace))
		must(r.Accumulate(must(on(a, flagged, 1).Slice(0, 4)), on(b, "int32", 1), ddt.Sum))
		copy(memory, []byte{2, 2, 2, 2, 1})
		r.expect(a, memory, "after a sum that leaves the bool out")
	})
}
