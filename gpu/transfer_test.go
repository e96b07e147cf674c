package gpu_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"weak"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/internal/typetest"
)

func TestConformance(t *testing.T) {
	cases := typetest.Conformance(t)
	sweep(t, func(r *rig) {
		for _, c := range cases {
			s, places := r.place(must(ddt.Parse(c.Type)), c.Count), c.Places()
			for i, p := range s.places(ddt.Native) {
				places[i].IsBool = p.IsBool
			}
			r.roundTrip(s, ddt.Native, places, 0, len(places))
			r.release()
		}
	})
}

func TestRandomRanges(t *testing.T) {
	sweep(t, func(r *rig) {
		for range rounds(500) {
			s, e := r.place(r.random.Layout()), r.anyEncoding()
			places := s.places(e)
			if len(places) <= gpu.MaxOrdered || places.Disjoint() {
				r.roundTrip(s, e, places, 0, len(places))
				off, n := r.anyRange(len(places))
				r.roundTrip(s, e, places, off, n)
			}
			r.release()
		}
	})
}

// A mirrored is a View with its twin over the host's copy of the memory.
type mirrored struct {
	device gpu.View
	host   ddt.View
}

// patchwork concatenates slices of the sites, in any encodings, to size bytes.
func (r *rig) patchwork(sites []site, size int) (m mirrored) {
	for m.device.Size() < size {
		s, e := typetest.Pick(r.random, sites...), r.anyEncoding()
		off, _ := r.anyRange(s.view.Size())
		n := min(s.view.Size()-off, size-m.device.Size())
		m.device = must(gpu.Concat(m.device, must(s.view.As(e).Slice(off, n))))
		m.host = must(ddt.Concat(m.host, must(s.onHost().As(e).Slice(off, n))))
	}
	return m
}

// The two sides often share memory, and name bytes twice.
func TestCopyBetweenPatchworks(t *testing.T) {
	sweep(t, func(r *rig) {
		mixture := r.random.Elements
		for range rounds(250) {
			// A mixture mostly meets unlike elements, which the device must refuse as the host does.
			r.random.Elements = typetest.Pick(r.random, mixture, []*ddt.Type{ddt.Byte, ddt.Uint8},
				[]*ddt.Type{ddt.Bool}, []*ddt.Type{ddt.Int16}, []*ddt.Type{ddt.Float64})
			sites := []site{r.place(r.random.Workload()), r.place(r.random.Workload())}
			size := min(sites[0].view.Size(), sites[1].view.Size(), gpu.MaxOrdered/4) * r.random.Between(1, 4)
			dst, src := r.patchwork(sites[:r.random.Between(1, 2)], size), r.patchwork(sites[r.random.Between(0, 1):], size)
			off, n := r.anyRange(size)
			_, err := r.Copy(must(dst.device.Slice(off, n)), must(src.device.Slice(size-n, n)))
			_, hostErr := ddt.Copy(must(dst.host.Slice(off, n)), must(src.host.Slice(size-n, n)))
			r.failsAlike(err, hostErr, dst.host, src.host, off, n)
			for _, s := range sites {
				r.expect(s.buffer, s.memory, dst.host, src.host, off, n)
			}
			r.release()
		}
	})
}

func transposed(rows, columns int, t *ddt.Type) *ddt.Type {
	return ddt.Strided([]int{columns, rows}, []int{t.Size(), columns * t.Size()}, t)
}

func TestTranspositions(t *testing.T) {
	sweep(t, func(r *rig) {
		for _, element := range []*ddt.Type{ddt.Bool, ddt.Int16, ddt.Float32, ddt.Float64, ddt.Complex128, ddt.Contiguous(3, ddt.Int32)} {
			for _, shape := range [][2]int{{64, 64}, {33, 70}, {2, 700}, {700, 3}, {5, 9}} {
				a := r.place(transposed(shape[0], shape[1], element), 2)
				e := r.anyEncoding()
				off, n := r.anyRange(a.view.Size())
				r.roundTrip(a, e, a.places(e), off, n)
				for _, other := range []*ddt.Type{a.typ, transposed(shape[1], shape[0], element)} {
					b := r.place(other, 2)
					must(r.Copy(b.view, a.view.As(e)))
					b.places(ddt.Native).Unpack(b.memory, b.origin, a.places(e).Pack(a.memory, a.origin))
					r.expect(b.buffer, b.memory, a.typ, other, e)
				}
				r.release()
			}
		}
	})
}

func TestOneLaunchOfTheWidestKernel(t *testing.T) {
	sweep(t, func(r *rig) {
		memory, packed := r.alloc(1<<17), r.alloc(1<<17)
		for text, want := range map[string]string{
			"contiguous(999, byte)":                                "move16",
			"vector(9, 32, 64, float32)":                           "move16",
			"vector(9, 1, 2, float64)":                             "move8",
			"indexed([1, 3, 2], [9, 0, 5], float32)":               "move4",
			"struct([1, 1], [0, 16], [float64, int16])":            "move2",
			"strided([40, 50], [4, 160], float32)":                 "transpose4",
			"strided([3, 40, 5, 7], [1, 3, 1000, 120], uint8)":     "transpose1",
			"strided([4, 20, 30], [9600, 16, 320], complex128)":    "transpose16",
			"strided([20, 30], [128, 2560], contiguous(8, int64))": "move16",
			"indexed_block(1, [3, 0, 3], int32)":                   "ordered1",
		} {
			r.spy.launched = nil
			must(r.Unpack(must(gpu.Bind(memory, must(ddt.Parse(text)), 1)), packed))
			if !slices.Equal(r.spy.launched, []string{want}) {
				r.Errorf("%s launched %v, want %s", text, r.spy.launched, want)
			}
		}
	})
}

func TestPlanTravelsOnce(t *testing.T) {
	onEach(t, func(r *rig) {
		memory, packed := r.alloc(1000), r.alloc(1000)
		ragged, regular := ddt.Indexed([]int{1, 3, 2}, []int{9, 0, 5}, ddt.Int32), ddt.Vector(3, 1, 2, ddt.Int32)
		before := r.spy.allocations
		for count := range 5 {
			must(r.Pack(packed, must(gpu.Bind(memory, ragged, count))))
			must(r.Unpack(must(gpu.Bind(memory, ragged, count)), packed))
			must(r.Pack(packed, must(gpu.Bind(memory, regular, count))))
		}
		if sent := r.spy.allocations - before; sent != 1 {
			r.Errorf("%d tables were sent, want one for the ragged Type", sent)
		}
	})
}

// The mocks run out of memory after 2048 allocations.
func TestTablesOfDeadTypesAreFreed(t *testing.T) {
	sweep(t, func(r *rig) {
		memory, packed := r.alloc(1000), r.alloc(1000)
		for i := range 2500 {
			must(r.Pack(packed, must(gpu.Bind(memory, ddt.Indexed([]int{1, 3, 2}, []int{9, 0, 5}, ddt.Int32), 1))))
			if i%100 == 0 {
				runtime.GC()
			}
		}
	})
}

func TestATypeThatWasUsedIsCollected(t *testing.T) {
	sweep(t, func(r *rig) {
		memory, packed := r.alloc(1000), r.alloc(1000)
		use := func(t *ddt.Type) weak.Pointer[ddt.Type] {
			v := must(gpu.Bind(memory, t, 1))
			must(r.Pack(packed, v))
			must(r.Unpack(v, packed))
			return weak.Make(t)
		}
		used := []weak.Pointer[ddt.Type]{
			use(ddt.Indexed([]int{1, 3, 2}, []int{9, 0, 5}, ddt.Int32)),
			use(ddt.IndexedBlock(1, []int{9, 0, 5, 20}, ddt.Int32)),
			use(ddt.Vector(5, 1, 2, ddt.Int32)),
		}
		must(r.Pack(packed, must(gpu.Bind(memory, ddt.Int32, 1))))
		for range 3 {
			runtime.GC()
		}
		for _, w := range used {
			if alive := w.Value(); alive != nil {
				r.Errorf("%v is still alive", alive)
			}
		}
	})
}

func TestHaloExchangeNeedsNoTemporary(t *testing.T) {
	onEach(t, func(r *rig) {
		face := func(x int) *ddt.Type {
			return ddt.Subarray([]int{10, 10, 10}, []int{8, 8, 1}, []int{1, 1, x}, ddt.RowMajor, ddt.Float64)
		}
		memory := r.random.Bytes(8000)
		grid := r.upload(memory)
		r.spy.launched = nil
		must(r.Copy(must(gpu.Bind(grid, face(9), 1)), must(gpu.Bind(grid, face(1), 1))))
		must(ddt.Copy(must(ddt.Bind(memory, face(9), 1)), must(ddt.Bind(memory, face(1), 1))))
		if r.expect(grid, memory); len(r.spy.launched) != 1 {
			r.Errorf("launched %v", r.spy.launched)
		}
	})
}

func TestDeepAndSharedPlans(t *testing.T) {
	sweep(t, func(r *rig) {
		deep := ddt.Int16
		for i := range 3000 {
			_, extent := deep.Extent()
			deep = ddt.Struct([]int{1, 1}, []int{0, extent + 2}, []*ddt.Type{deep, typetest.Pick(r.random, ddt.Bool, ddt.Int16)})
			if i < 7 {
				deep = ddt.Vector(2, 1, 2+i%2, deep)
			}
		}
		s := r.place(deep, 1)
		r.roundTrip(s, ddt.BigEndian, s.places(ddt.BigEndian), 0, s.view.Size())

		// The stream doubles at each level, to far past 32 bits, in a few bytes of memory.
		shared := ddt.Int32
		for range strconv.IntSize - 10 {
			shared = ddt.Struct([]int{1, 1, 1}, []int{4, 0, 1}, []*ddt.Type{shared, ddt.Uint8, shared})
		}
		r.packsAsTheHost(r.place(shared, 3))
	})
}

func TestStreamsPast32Bits(t *testing.T) {
	sweep(t, func(r *rig) {
		rows := ddt.Strided([]int{7, 3, 5}, []int{4, 400, 56}, ddt.Int32)
		for _, count := range []int{math.MaxInt32 / rows.Size(), math.MaxInt32/rows.Size() + 1, math.MaxInt / rows.Size()} {
			r.packsAsTheHost(r.place(ddt.Resized(0, 0, rows), count))
			r.packsAsTheHost(r.place(ddt.HVector(count, 1, 0, rows), 1))
		}
		r.device.SpecializeAtOnce()
		r.packsAsTheHost(r.place(ddt.Resized(0, 0, rows), math.MaxInt/rows.Size()))
	})
}

// packsAsTheHost checks ranges of a stream that is too long for the model.
func (r *rig) packsAsTheHost(s site) {
	want := make([]byte, 5000)
	packed := r.alloc(len(want))
	for _, off := range []int{0, s.view.Size() / 3, s.view.Size() - len(want)} {
		must(s.onHost().ReadAt(want, int64(off)))
		must(r.Pack(packed, must(s.view.Slice(off, len(want)))))
		r.expect(packed, want, s.count, off)
	}
}

func TestStagingOverSeveralChunks(t *testing.T) {
	sweep(t, func(r *rig) {
		const size = 3*gpu.ChunkSize + 12345
		s := r.place(ddt.Vector(size/400+2, 50, 52, ddt.Float64), 1)
		remote, twin := must(s.view.As(ddt.BigEndian).Slice(3, size)), must(s.onHost().As(ddt.BigEndian).Slice(3, size))
		memory := r.random.Bytes(size + size/10)
		local := func(memory []byte) ddt.View {
			return must(must(ddt.Bind(memory, ddt.Resized(0, 1001, ddt.Contiguous(999, ddt.Byte)), size/999+1)).Slice(1, size))
		}

		want := slices.Clone(memory)
		must(ddt.Copy(local(want), twin))
		if must(r.Download(local(memory), remote)); !bytes.Equal(memory, want) {
			r.Error("Download gave other bytes than Copy")
		}

		r.random.Fill(memory)
		must(ddt.Copy(twin, local(memory)))
		must(r.Upload(remote, local(memory)))
		clear(memory)
		r.expect(s.buffer, s.memory, "upload")
	})
}

func TestStreamsInManyGoroutines(t *testing.T) {
	onEach(t, func(r *rig) {
		d := gpu.NewDevice(r.device.Backend(), r.device.Ordinal(), sharing{r.spy.Device})
		layout := ddt.Indexed([]int{100, 3, 20}, []int{50, 0, 7}, ddt.Int32)
		var all sync.WaitGroup
		for i := range 8 {
			all.Go(func() {
				stream, buffer := must(d.NewStream()), must(d.Alloc(600))
				v := must(gpu.Bind(buffer, layout, 1))
				for round := range 30 {
					want, got := bytes.Repeat(fmt.Appendf(nil, "%d:%02d", i, round), v.Size()/4), make([]byte, v.Size())
					must(stream.Upload(v, host(want)))
					runtime.Gosched()
					if must(stream.Download(host(got), v)); !bytes.Equal(got, want) {
						r.Errorf("goroutine %d read %q", i, got)
					}
				}
				r.fails("closing", errors.Join(buffer.Free(), stream.Close()), nil)
			})
		}
		all.Wait()
	})
}

func TestIntegersOf24Bits(t *testing.T) {
	sweep(t, func(r *rig) {
		r.random.Elements = []*ddt.Type{ddt.Int24, ddt.Int24, ddt.Uint24, ddt.Int32}
		for range rounds(100) {
			s, e := r.place(r.random.Workload()), r.anyEncoding()
			if places := s.places(e); len(places) <= gpu.MaxOrdered {
				off, n := r.anyRange(len(places))
				r.roundTrip(s, e, places, off, n)
				r.roundTrip(s, e, places, 0, len(places))
				src := r.place(s.typ, s.count)
				must(r.Accumulate(s.view, src.view.As(e), ddt.Sum))
				must(ddt.Accumulate(s.onHost(), src.onHost().As(e), ddt.Sum))
				r.expect(s.buffer, s.memory, "sum", s.count, s.typ, e)
			}
			r.release()
		}
	})
}
