package workload

import (
	"math"
	"math/rand/v2"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/typetest"
)

// An Op says how a Tensor's elements change places.
type Op int

// The operations, numbered as in the specialists' shims. Channels are interleaved but
// where it says planes.
const (
	Keep        Op = iota // nothing moves
	Split                 // to planes
	Merge                 // from planes
	DropChannel           // the source has one more channel, at the end
	Transpose             // rows become columns
)

// A Tensor is a job on a batch of images.
type Tensor struct {
	Name       string
	Op         Op
	N, C, H, W int
	To, From   *ddt.Type

	Conversion ddt.Conversion
	BigEndian  bool // the source is
	// Go, if set, is the plain loop for the job.
	Go func(dst, src []byte)
}

// Images returns the jobs that only move elements.
func Images() []Tensor {
	job := func(name string, op Op, n, c, h, w int, e *ddt.Type) Tensor {
		return Tensor{Name: name, Op: op, N: n, C: c, H: h, W: w, To: e, From: e}
	}
	return []Tensor{
		job("split-rgb", Split, 1, 3, 240, 320, ddt.Uint8),
		job("merge-rgb", Merge, 1, 3, 240, 320, ddt.Uint8),
		job("drop-alpha", DropChannel, 1, 3, 240, 320, ddt.Uint8),
		job("transpose-u8", Transpose, 1, 1, 480, 640, ddt.Uint8),
		job("transpose-rgb", Transpose, 1, 3, 240, 320, ddt.Uint8),
		job("transpose-f32", Transpose, 1, 1, 240, 320, ddt.Float32),
		job("nchw-nhwc", Merge, 2, 64, 28, 28, ddt.Float32),
	}
}

const (
	denseCount = 1 << 16
	side       = 224
)

func dense(name string, to, from *ddt.Type) Tensor {
	return Tensor{Name: name, N: 1, C: 1, H: 1, W: denseCount, To: to, From: from}
}

func floatPlanes(name string) Tensor {
	return Tensor{Name: name, Op: Split, N: 1, C: 3, H: side, W: side, To: ddt.Float32, From: ddt.Uint8}
}

// Conversions returns the jobs that change the kind of element.
func Conversions() []Tensor {
	return []Tensor{
		dense("f32-bf16", ddt.BFloat16, ddt.Float32), dense("f32-f16", ddt.Float16, ddt.Float32), dense("f64-f32", ddt.Float32, ddt.Float64),
		dense("i16-f32", ddt.Float32, ddt.Int16), dense("u8-f32", ddt.Float32, ddt.Uint8), floatPlanes("hwc-chw-f32"),
	}
}

// Scaled returns the conversions that do arithmetic, each with its Go loop.
func Scaled() []Tensor {
	image, pcm24, pcm16 := floatPlanes("normalise-rgb"), dense("pcm24-left-f32", ddt.Float32, ddt.Int24), dense("f32-pcm16", ddt.Int16, ddt.Float32)

	scale, offset := [3]float32{0.0171, 0.0175, 0.0174}, [3]float32{-2.118, -2.036, -1.804}
	for c := range scale {
		image.Conversion.Scale = append(image.Conversion.Scale, float64(scale[c]))
		image.Conversion.Offset = append(image.Conversion.Offset, float64(offset[c]))
	}
	image.Go = func(dst, src []byte) {
		const n = side * side
		planes := As[float32](dst)
		r, g, b := planes[:n], planes[n:2*n], planes[2*n:3*n]
		for i := range n {
			pixel := src[3*i : 3*i+3]
			r[i] = float32(float32(pixel[0])*scale[0]) + offset[0]
			g[i] = float32(float32(pixel[1])*scale[1]) + offset[1]
			b[i] = float32(float32(pixel[2])*scale[2]) + offset[2]
		}
	}

	pcm24.Op, pcm24.BigEndian, pcm24.Conversion.Scale = DropChannel, true, []float64{0x1p-23}
	pcm24.Go = func(dst, src []byte) {
		left := As[float32](dst)[:denseCount]
		for i := range left {
			sample := src[6*i : 6*i+3]
			left[i] = float32(int32(int8(sample[0]))<<16|int32(sample[1])<<8|int32(sample[2])) * 0x1p-23
		}
	}

	pcm16.Conversion = ddt.Conversion{Scale: []float64{32768}, Saturate: true}
	pcm16.Go = func(dst, src []byte) {
		samples := As[int16](dst)[:denseCount]
		for i, x := range As[float32](src)[:denseCount] {
			samples[i] = int16(min(max(int32(math.RoundToEven(float64(x*32768))), math.MinInt16), math.MaxInt16))
		}
	}
	return []Tensor{image, pcm24, pcm16}
}

// Shape returns N, C, H and W.
func (t Tensor) Shape() [4]int { return [4]int{t.N, t.C, t.H, t.W} }

// Count returns the elements of the destination.
func (t Tensor) Count() int { return t.N * t.C * t.H * t.W }

// Strides returns those of each axis of Shape, in elements.
func (t Tensor) Strides() (dst, src [4]int) {
	pixels := func(c int) [4]int { return [4]int{t.H * t.W * c, 1, t.W * c, c} }
	dst, src = pixels(t.C), pixels(t.C)
	switch planes := [4]int{t.C * t.H * t.W, t.H * t.W, t.W, 1}; t.Op {
	case Split:
		dst = planes
	case Merge:
		src = planes
	case DropChannel:
		src = pixels(t.C + 1)
	case Transpose:
		dst[2], dst[3] = t.C, t.H*t.C
	}
	return dst, src
}

// Layouts returns both sides as Types. The stream is in the destination's order, unless
// there is a scale for each channel, which must repeat along it.
func (t Tensor) Layouts() (dst, src *ddt.Type) {
	order := []int{0, 2, 3, 1}
	switch {
	case t.Op == Transpose:
		order = []int{0, 3, 2, 1}
	case t.Op == Split && len(t.Conversion.Scale) <= 1:
		order = []int{0, 1, 2, 3}
	}
	layout := func(e *ddt.Type, strides [4]int) *ddt.Type {
		var shape, steps []int
		for _, axis := range order {
			shape, steps = append(shape, t.Shape()[axis]), append(steps, strides[axis]*e.Size())
		}
		return ddt.Strided(shape, steps, e)
	}
	to, from := t.Strides()
	return layout(t.To, to), layout(t.From, from)
}

var formats = map[*ddt.Type]number.Format{
	ddt.Uint8: number.Uint(1), ddt.Int16: number.Int(2), ddt.Int24: number.Int(3),
	ddt.Float16: number.Float16, ddt.BFloat16: number.BFloat16, ddt.Float32: number.Float32, ddt.Float64: number.Float64,
}

// Source returns seeded input. Floats are like a signal that clips now and then.
func (t Tensor) Source() []byte {
	_, strides := t.Strides()
	format, r := formats[t.From], rand.New(rand.NewPCG(1, 2))
	src := Alloc(t.N*strides[0]*format.Size(), 0)
	for at := 0; at < len(src); at += format.Size() {
		x := r.NormFloat64() / 3
		if format.IsInteger() {
			least, most := format.Limits()
			x = float64(least + r.Int64N(int64(most)-least+1))
		}
		format.Store(src[at:], number.ValueOf(x))
	}
	return src
}

// Reference does the job one element at a time, in software.
func (t Tensor) Reference(dst, src []byte) {
	to, from := t.Strides()
	order := ddt.Native
	if t.BigEndian {
		order = ddt.BigEndian
	}
	places, c := typetest.MapOf(t.From, 1).Places(order), t.Conversion
	for i := range t.Count() {
		var d, s int
		for axis, size := range t.Shape() {
			d, s, i = d+i%size*to[axis], s+i%size*from[axis], i/size
		}
		channel := typetest.Channel{Rounded: len(c.Scale) > 0}
		if len(c.Scale) > 0 {
			channel.Scale = &c.Scale[s%len(c.Scale)]
		}
		if len(c.Offset) > 0 {
			channel.Offset = &c.Offset[s%len(c.Offset)]
		}
		result, _ := typetest.Convert(formats[t.To], formats[t.From], places.Pack(src, s*t.From.Size()), channel)
		copy(dst[d*t.To.Size():], result)
	}
}
