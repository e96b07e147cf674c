package gpu_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/gputest"
	"github.com/ddt/ddt/internal/typetest"
)

const particle = "resized(0, 56, struct([3, 1, 1], [0, 32, 48], [float64, int32, uint8]))"

// placeAt is place with the lowest byte at a given offset, and no byte to spare at the end.
func (r *rig) placeAt(t *ddt.Type, count, before int) site {
	lo, span := ddt.Contiguous(count, t).TrueExtent()
	s := site{typ: t, count: count, origin: before - lo, memory: r.random.Bytes(before + span)}
	s.buffer = r.upload(s.memory)
	s.view = must(gpu.BindAt(s.buffer, s.origin, t, count))
	return s
}

// specializedCopy copies a range with a specialized kernel, checks all of the destination
// against the model, and returns the kernel's name.
func (r *rig) specializedCopy(dst, src site, to, from ddt.Encoding, off, n int) string {
	r.Helper()
	r.device.SpecializeAtOnce()
	defer r.device.SpecializeNever()
	r.spy.launched = nil
	must(r.Copy(must(dst.view.As(to).Slice(off, n)), must(src.view.As(from).Slice(off, n))))
	dst.places(to)[off:off+n].Unpack(dst.memory, dst.origin, src.places(from)[off:off+n].Pack(src.memory, src.origin))
	r.expect(dst.buffer, dst.memory, r.spy.launched, dst.count, dst.typ, dst.origin, to, src.count, src.typ, src.origin, from, off, n)
	return strings.Join(r.spy.launched, " ")
}

func TestEachSpecializedKernel(t *testing.T) {
	cases := []struct {
		layout        string
		count, before int
		encoding      ddt.Encoding
		kernel        string
	}{
		// A quick run takes the first of each kind.
		{"strided([132, 260], [1, 132], uint8)", 1, 0, ddt.Native, "tiles1"},
		{particle, 603, 0, ddt.BigEndian, "records"},
		{"vector(40, 201, 333, uint8)", 1, 5, ddt.Native, "rows"},
		{"indexed_block(32, [900, 0, 64, 500, 132], float32)", 40, 0, ddt.Native, "constant_move16"},

		{"strided([70, 134], [2, 140], float16)", 2, 0, ddt.BigEndian, "tiles2"},
		{"strided([67, 71], [1, 67], bool)", 1, 1, ddt.Native, "tiles1"},
		{"strided([65, 130], [4, -260], float32)", 1, 0, ddt.Native, "tiles4"},
		{"strided([3, 2000], [8, 24], float64)", 1, 0, ddt.BigEndian, "tiles8"},
		{"strided([40, 3, 33], [16, 21120, 640], complex128)", 1, 0, ddt.BigEndian, "tiles16"},
		{"strided([70, 90], [3, 210], contiguous(3, uint8))", 1, 0, ddt.Native, "tiles1"},
		{"strided([3, 5001], [1, 3], uint8)", 1, 0, ddt.Native, "records"},
		{"strided([3, 3, 400], [1, 1300, 3], uint8)", 2, 0, ddt.Native, "records"},
		{"resized(0, 3, uint8)", 9001, 2, ddt.Native, "records"},
		{"vector(3001, 1, -2, int16)", 1, 0, ddt.BigEndian, "records"},
		{"struct([1, 1, 1], [4, 0, 9], [int32, bool, int16])", 777, 3, ddt.BigEndian, "records"},
		{"contiguous(4000, int24)", 1, 0, ddt.BigEndian, "constant_move1"},
		{"vector(999, 1, 2, int24)", 1, 0, ddt.BigEndian, "records"},
		{"contiguous(9999, bool)", 1, 3, ddt.Native, "rows"},
		{"hindexed_block(65, [901, 0, 70, 503], uint8)", 9, 0, ddt.Native, "rows"},
		{"vector(3000, 1, 2, float64)", 1, 0, ddt.BigEndian, "constant_move8"},
		{"indexed([100, 3, 201], [900, 0, 50], float32)", 9, 0, ddt.Native, "constant_move4"},
	}
	if !gputest.Long() {
		cases = cases[:4]
	}
	sweep(t, func(r *rig) {
		for _, c := range cases {
			s := r.placeAt(must(ddt.Parse(c.layout)), c.count, c.before)
			packed := r.placeAt(ddt.Byte, s.view.Size(), 0)
			pack := r.specializedCopy(packed, s, ddt.Native, c.encoding, 0, s.view.Size())
			unpack := r.specializedCopy(s, r.placeAt(ddt.Byte, s.view.Size(), 0), c.encoding, ddt.Native, 0, s.view.Size())
			if pack != c.kernel || unpack != c.kernel {
				r.Errorf("%s was packed by %s and unpacked by %s, want %s", c.layout, pack, unpack, c.kernel)
			}
			r.release()
		}
	})
}

// anyNest lays an array of the given shape out with its axes in any order and direction,
// and with gaps. A source may also name bytes twice.
func (r *rig) anyNest(shape []int, item *ddt.Type, isSource bool) *ddt.Type {
	order := r.random.Perm(len(shape))
	if r.random.OneIn(3) {
		slices.Sort(order)
		slices.Reverse(order)
	}
	_, step := item.Extent()
	strides := make([]int, len(shape))
	for _, axis := range order {
		step += typetest.Pick(r.random, 0, 0, 0, 0, 0, 0, 1, 4, step)
		strides[axis] = step * typetest.Pick(r.random, 1, 1, 1, 1, 1, -1)
		step *= shape[axis]
	}
	if isSource && r.random.OneIn(6) {
		strides[order[0]] = r.random.Between(0, 2)
	}
	return ddt.Strided(shape, strides, item)
}

func (r *rig) anyItem() *ddt.Type {
	element := func() *ddt.Type {
		return typetest.Pick(r.random, ddt.Uint8, ddt.Uint8, ddt.Bool, ddt.Int16, ddt.Int24, ddt.Float16, ddt.Float32, ddt.Float64, ddt.Complex128)
	}
	switch r.random.Between(0, 5) {
	case 0:
		return ddt.Contiguous(typetest.Pick(r.random, 2, 3, 5, 67, 130), element())
	case 1:
		return ddt.Struct([]int{1, 1, 1}, []int{r.random.Between(36, 40), 0, r.random.Between(16, 20)}, []*ddt.Type{element(), element(), element()})
	}
	return element()
}

func TestSpecializedKernelsOnRandomNests(t *testing.T) {
	sweep(t, func(r *rig) {
		seen := map[string]int{}
		for range r.compilations() {
			item, shape := r.anyItem(), []int(nil)
			for size := item.Size(); len(shape) < 4 && (shape == nil || size < 2000 || r.random.OneIn(2)); {
				n := typetest.Pick(r.random, 2, 3, 4, 12, 64, 65, 130, 132, 259, 1100, 5000)
				if size*n > 100_000 {
					n = 2
				}
				shape, size = append(shape, n), size*n
			}
			before := func() int { return typetest.Pick(r.random, 0, 0, 0, r.random.Between(0, 17)) }
			dst := r.placeAt(r.anyNest(shape, item, false), 1, before())
			src := r.placeAt(r.anyNest(shape, item, true), 1, before())
			size := dst.view.Size()
			if side := typetest.Pick(r.random, &dst, &src, nil); side != nil {
				*side = r.placeAt(ddt.Byte, size, before())
			}
			off, n := 0, size
			switch r.random.Between(0, 5) {
			case 0:
				off, n = r.anyRange(size)
			case 1:
				off, n = size/shape[0], size-size/shape[0]
			}
			name := r.specializedCopy(dst, src, typetest.Pick(r.random, ddt.Native, r.anyEncoding()), typetest.Pick(r.random, ddt.Native, r.anyEncoding()), off, n)
			seen[strings.TrimRight(name, "0123456789")]++
			r.release()
		}
		r.Log(seen)
		for _, kind := range []string{"records", "rows", "tiles", "constant_move", "constant_transpose"} {
			if r.compilations() == manyCompilations && seen[kind] == 0 {
				r.Errorf("%s is not among %v", kind, slices.Sorted(maps.Keys(seen)))
			}
		}
	})
}

const manyCompilations = 100

// compilations is how many kernels a sweep can afford. OpenCL compiles slowest.
func (r *rig) compilations() int {
	switch {
	case !gputest.Long():
		return 2
	case r.device.Backend() != gpu.OpenCL:
		return manyCompilations
	}
	return 10
}

func TestHotShapesAreSpecializedInTheBackground(t *testing.T) {
	sweep(t, func(r *rig) {
		const rows, size = 1 << 10, 1 << 22
		memory := r.random.Bytes(size + 16*rows)
		source, packed := r.upload(memory), r.alloc(size)
		// Each call has a new Type, of another count.
		pack := func(rows int) string {
			r.spy.launched = nil
			must(r.Pack(packed, must(gpu.Bind(source, ddt.Vector(rows, 4096, 4112, ddt.Uint8), 1))))
			return fmt.Sprint(r.spy.launched)
		}
		r.device.SpecializeWhenHot()
		for i := 0; i*size <= gpu.HotBytes+size; i++ {
			if got := pack(rows - i); got != "[move16]" {
				r.Fatalf("call %d launched %s", i, got)
			}
		}
		for r.device.IsCompiling() {
			time.Sleep(time.Millisecond)
		}
		if hot, small := pack(rows), pack(2); hot != "[constant_move16]" || small != "[move16]" {
			r.Errorf("a hot call launched %s, and a small one %s", hot, small)
		}
		want := make([]byte, size)
		must(must(ddt.Bind(memory, ddt.Vector(rows, 4096, 4112, ddt.Uint8), 1)).Pack(want))
		r.expect(packed, want)
	})
}

func TestTransfersDoNotAllocate(t *testing.T) {
	onEach(t, func(r *rig) {
		d := gpu.NewDevice(r.device.Backend(), r.device.Ordinal(), sharing{r.spy.Device})
		stream, memory, packed := must(d.NewStream()), must(d.Alloc(56*603)), must(d.Alloc(29*603))
		v := must(gpu.Bind(memory, must(ddt.Parse(particle)), 603)).As(ddt.BigEndian)
		bytes := whole(packed)
		for _, mode := range []func(){d.SpecializeNever, d.SpecializeAtOnce} {
			mode()
			if n := testing.AllocsPerRun(5, func() {
				must(stream.Pack(packed, v))
				must(stream.Unpack(v, packed))
				must(stream.Copy(bytes, v))
			}); n > 0 {
				r.Errorf("Pack, Unpack and Copy allocate %v times", n)
			}
		}
		r.ok(errors.Join(stream.Close(), memory.Free(), packed.Free(), d.FreeTables()))
	})
}
