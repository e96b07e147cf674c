package workload

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/ddt/ddt"
)

// A Permutation is a dense tensor whose axes go in a new order into a dense result. It is cast, or added.
type Permutation struct {
	Name        string
	Shape, Axes []int
	From, To    *ddt.Type
	Adds        bool
}

// Permutations returns the rows of the tensors table.
func Permutations() []Permutation {
	f16, bf16, f32, u8, fp8 := ddt.Float16, ddt.BFloat16, ddt.Float32, ddt.Uint8, ddt.Float8E4M3FN
	row := func(name string, shape, axes []int, from, to *ddt.Type) Permutation {
		return Permutation{name, shape, axes, from, to, false}
	}
	turn, flat := []int{1, 0}, []int{0}
	return []Permutation{
		row("heads", []int{4, 128, 12, 64}, []int{0, 2, 1, 3}, f16, f16),
		row("keys", []int{4, 128, 12, 64}, []int{0, 2, 3, 1}, f16, f16),
		row("conv-weights", []int{256, 256, 3, 3}, []int{2, 3, 1, 0}, f32, f32),
		row("patches", []int{3, 14, 16, 14, 16}, []int{1, 3, 2, 4, 0}, f32, f32),
		row("pixel-shuffle", []int{16, 2, 2, 90, 120}, []int{0, 3, 1, 4, 2}, f32, f32),
		row("six-axes", []int{7, 9, 5, 11, 6, 13}, []int{4, 2, 5, 0, 3, 1}, f32, f32),
		row("short-axes", []int{2, 3, 4, 2, 2, 3, 4, 2, 4, 3, 2, 4}, []int{9, 4, 11, 1, 6, 10, 3, 8, 0, 5, 7, 2}, f32, f32),
		row("big-reverse", []int{160, 300, 400}, []int{2, 1, 0}, f32, f32),
		row("hwc-chw-f16", []int{360, 640, 3}, []int{2, 0, 1}, u8, f16),
		row("chw-hwc-u8", []int{3, 360, 640}, []int{1, 2, 0}, f32, u8),
		row("turn-bf16-f32", []int{768, 1024}, turn, bf16, f32),
		row("turn-f32-f16", []int{768, 1024}, turn, f32, f16),
		row("big-turn-bf16-f16", []int{4096, 4096}, turn, bf16, f16),
		row("bf16-f16", []int{524288}, flat, bf16, f16),
		row("fp8-bf16", []int{524288}, flat, fp8, bf16),
		row("bf16-fp8", []int{524288}, flat, bf16, fp8),
		{"add-turned", []int{1024, 1024}, turn, f32, f32, true},
		{"add-nhwc", []int{4, 56, 56, 48}, []int{0, 3, 1, 2}, f32, f32, true},
	}
}

// Count returns the number of elements.
func (p Permutation) Count() int {
	count := 1
	for _, n := range p.Shape {
		count *= n
	}
	return count
}

// Strided returns the shape of the result, with the strides in elements that its axes have in the source.
func (p Permutation) Strided() (shape, strides []int) {
	for _, axis := range p.Axes {
		stride := 1
		for _, n := range p.Shape[axis+1:] {
			stride *= n
		}
		shape, strides = append(shape, p.Shape[axis]), append(strides, stride)
	}
	return shape, strides
}

// Tensors returns a source, a result as it is before the job, and that as it must be after. Their values are
// whole numbers of four significant bits, which every element has.
func (p Permutation) Tensors() (source, before, after []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() float32 { return float32(8+random.IntN(8)) * float32(int(1)<<random.IntN(4)) }
	values := make([]float32, p.Count())
	for i := range values {
		values[i] = draw()
		source = appendValue(source, p.From, values[i])
	}
	shape, strides := p.Strided()
	var visit func(axis, at int)
	visit = func(axis, at int) {
		if axis < len(shape) {
			for i := range shape[axis] {
				visit(axis+1, at+i*strides[axis])
			}
			return
		}
		held, value := draw(), values[at]
		if p.Adds {
			value += held
		}
		before, after = appendValue(before, p.To, held), appendValue(after, p.To, value)
	}
	visit(0, 0)
	return append(Alloc(len(source), 0)[:0], source...), before, after
}

// appendValue takes a positive, normal number that the element has exactly.
func appendValue(p []byte, element *ddt.Type, x float32) []byte {
	bits := math.Float32bits(x)
	switch element {
	case ddt.Uint8:
		return append(p, uint8(x))
	case ddt.Float8E4M3FN:
		return append(p, uint8(bits>>20-(127-7)<<3))
	case ddt.Float16:
		return binary.NativeEndian.AppendUint16(p, uint16(bits>>13-(127-15)<<10))
	case ddt.BFloat16:
		return binary.NativeEndian.AppendUint16(p, uint16(bits>>16))
	}
	return binary.NativeEndian.AppendUint32(p, bits)
}
