package gpu_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/driver"
)

// A workload is one layout, as each contender describes it.
type workload struct {
	name string
	typ  *ddt.Type
	box  driver.Box // zero if it is none
	// tensor is for PyTorch: a strided tensor, and indices to select on one axis.
	tensor tensor
}

type tensor struct {
	Element        string
	Shape, Strides []int
	Start          int
	Axis           int
	Indices        []int
}

// workloads are the large table and the faces of an n³ grid, at full size when n is 512.
func workloads(n int) []workload {
	const f = 8
	face := func(x, y, z int) *ddt.Type {
		return ddt.Subarray([]int{n, n, n}, []int{x, y, z}, []int{1 / x, 1 / y, 1 / z}, ddt.RowMajor, ddt.Float64)
	}
	doubles := func(start int, shape, strides []int) tensor {
		return tensor{Element: "float64", Shape: shape, Strides: strides, Start: start}
	}
	var fields, picks []int
	for i := range 49 {
		if i < 24 || i >= 32 && i < 36 || i == 48 {
			fields = append(fields, i)
		}
	}
	for i := range n * n {
		picks = append(picks, i*7919%(4*n*n))
	}
	particle := ddt.Resized(0, 56, ddt.Struct([]int{3, 1, 1}, []int{0, 32, 48}, []*ddt.Type{ddt.Float64, ddt.Int32, ddt.Uint8}))
	side, corner, half := 4*n, min(100, n), n/2
	return []workload{
		{"big-every-2nd", ddt.Vector(side*side, 1, 2, ddt.Float64),
			driver.Box{Width: f, Height: side * side, Pitch: 2 * f}, doubles(0, []int{side * side}, []int{2})},
		{"big-tile", ddt.Subarray([]int{2 * side, 2 * side}, []int{side, side}, []int{corner, corner}, ddt.RowMajor, ddt.Float64),
			driver.Box{Start: corner * (2*side + 1) * f, Width: side * f, Height: side, Pitch: 2 * side * f},
			doubles(corner*(2*side+1), []int{side, side}, []int{2 * side, 1})},
		{"big-particles", ddt.Contiguous(4*n*n, particle), driver.Box{},
			tensor{Element: "uint8", Shape: []int{4 * n * n, 49}, Strides: []int{56, 1}, Axis: 1, Indices: fields}},
		{"big-transpose", transposed(side, side, ddt.Float64), driver.Box{}, doubles(0, []int{side, side}, []int{1, side})},
		{"face-x", face(n, n, 1), driver.Box{Start: f, Width: f, Height: n * n, Pitch: n * f}, doubles(1, []int{n, n}, []int{n * n, n})},
		{"face-y", face(n, 1, n), driver.Box{Start: n * f, Width: n * f, Height: n, Pitch: n * n * f}, doubles(n, []int{n, n}, []int{n * n, 1})},
		{"face-z", face(1, n, n), driver.Box{Start: n * n * f, Width: n * n * f}, doubles(n*n, []int{n * n}, []int{1})},
		{"octant", face(half, half, half), driver.Box{Width: half * f, Height: half, Depth: half, Pitch: n * f, Rows: n},
			doubles(0, []int{half, half, half}, []int{n * n, n, 1})},
		{"rows-of-128", ddt.IndexedBlock(1, picks, ddt.Contiguous(16, ddt.Float64)), driver.Box{},
			tensor{Element: "float64", Shape: []int{4 * n * n, 16}, Strides: []int{16, 1}, Indices: picks}},
	}
}

// A contender runs a workload some times over, and returns how long that took.
type contender struct {
	name string
	run  func(times int) time.Duration
}

func (r *rig) contender(name string, queue func() error) contender {
	return contender{name, func(times int) time.Duration {
		start := time.Now()
		for range times {
			r.ok(queue())
		}
		r.ok(r.Wait())
		return time.Since(start)
	}}
}

// contenders returns Pack and then its rivals, each checked against the host.
func (r *rig) contenders(w workload) []contender {
	_, reach := w.typ.Extent()
	memory := make([]byte, reach) // as pytorch.py fills it
	for i := range memory {
		memory[i] = byte(i % 251)
	}
	want := make([]byte, w.typ.Size())
	must(must(ddt.Bind(memory, w.typ, 1)).Pack(want))
	source, packed := r.upload(memory), r.alloc(len(want))
	v := must(gpu.Bind(source, w.typ, 1))

	var all []contender
	enter := func(name string, want []byte, queue func() error) {
		must(r.Upload(whole(packed), host(make([]byte, len(want)))))
		r.ok(queue())
		r.expect(packed, want, w.name, name)
		all = append(all, r.contender(name, queue))
	}
	enter("pack", want, func() error { return errorOf(r.Pack(packed, v)) })
	if r.device.Backend() == gpu.CUDA {
		copyBox := func(b driver.Box) func() error {
			return func() error {
				return driver.CopyBox(r.spy.Device, driver.Queue(r.Handle()), packed.Handle(), source.Handle(), b)
			}
		}
		enter("copy", memory[:len(want)], copyBox(driver.Box{Width: len(want)}))
		if w.box.Width > 0 {
			enter("memcpy2D/3D", want, copyBox(w.box))
		}
	}
	target := r.upload(make([]byte, len(memory)))
	stream, back := r.upload(want), must(gpu.Bind(target, w.typ, 1))
	must(r.Unpack(back, stream))
	must(r.Pack(packed, back))
	r.expect(packed, want, w.name, "unpack")
	all = append(all, r.contender("unpack", func() error { return errorOf(r.Unpack(back, stream)) }))
	if script := os.Getenv("DDT_GPU_PYTORCH"); script != "" {
		all = append(all, r.pyTorch(script, w.tensor, crc32.ChecksumIEEE(want)))
	}
	return all
}

// pyTorch starts gpu/nvidia/pytorch.py, which times itself when it is asked to.
func (r *rig) pyTorch(script string, t tensor, checksum uint32) contender {
	python := exec.Command("python3", script)
	python.Stderr = os.Stderr
	requests, answers := must(python.StdinPipe()), bufio.NewReader(must(python.StdoutPipe()))
	r.ok(python.Start())
	r.Cleanup(func() { r.ok(errors.Join(requests.Close(), python.Wait())) })
	ask := func(request []byte) (answer int64) {
		must(io.WriteString(requests, string(request)+"\n"))
		must(fmt.Fscanln(answers, &answer))
		return answer
	}
	if got := ask(must(json.Marshal(t))); got != int64(checksum) {
		r.Fatalf("PyTorch's bytes have the checksum %#x, want %#x", got, checksum)
	}
	return contender{"pytorch", func(times int) time.Duration { return time.Duration(ask(fmt.Append(nil, times))) }}
}

// BenchmarkLarge reports GB/s of packed bytes, and Pack's speed over each rival's. Each
// iteration is one round of every contender in turn, and each keeps its best.
func BenchmarkLarge(b *testing.B) {
	const callsInRound = 50
	devices := open(b, targets()[0])
	for _, w := range workloads(512) {
		b.Run(w.name, func(b *testing.B) {
			r := newRig(b, devices[0])
			all := r.contenders(w)
			best := slices.Repeat([]time.Duration{math.MaxInt64}, len(all))
			for b.Loop() {
				for i, c := range all {
					best[i] = min(best[i], c.run(callsInRound))
				}
			}
			b.ReportMetric(0, "ns/op")
			for i, c := range all {
				b.ReportMetric(float64(w.typ.Size())*callsInRound/float64(best[i]), c.name+"-GB/s")
				if i > 0 && c.name != "unpack" {
					b.ReportMetric(float64(best[i])/float64(best[0]), "x-"+c.name)
				}
			}
		})
	}
}

func TestBenchmarkContendersAgree(t *testing.T) {
	onEach(t, func(r *rig) {
		for _, w := range workloads(8) {
			for _, c := range r.contenders(w) { // which checks each one's bytes
				c.run(1)
			}
		}
	})
}
