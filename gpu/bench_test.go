package gpu_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/internal/setting"
)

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
	memory := make([]byte, w.reach()) // as pytorch.py fills it
	for i := range min(251, len(memory)) {
		memory[i] = byte(i)
	}
	for n := 251; n < len(memory); n *= 2 {
		copy(memory[n:], memory[:n])
	}
	want := make([]byte, w.typ.Size())
	must(must(ddt.Bind(memory, w.typ, 1)).Pack(want))
	source, packed := r.upload(memory), r.alloc(len(want))
	v := must(gpu.Bind(source, w.typ, 1))

	var all []contender
	enter := func(name string, want []byte, queue func() error) {
		must(r.Upload(whole(packed), host(make([]byte, len(want)))))
		err := queue()
		if errors.Is(err, errors.ErrUnsupported) {
			r.Logf("%s is left out: %v", name, err)
			return
		}
		r.ok(err)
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
	const round = 20 * time.Millisecond
	devices := open(b, targets()[0])
	for _, w := range workloads(512) {
		b.Run(w.name, func(b *testing.B) {
			r := newRig(b, devices[0])
			if setting.ReadJIT() != setting.Off {
				r.device.SpecializeAtOnce()
			}
			all := r.contenders(w)
			calls, best := make([]int, len(all)), make([]float64, len(all))
			for i, c := range all {
				calls[i] = int(round/c.run(1)) + 1
			}
			for b.Loop() {
				for i, c := range all {
					best[i] = max(best[i], float64(w.typ.Size())*float64(calls[i])/float64(c.run(calls[i])))
				}
			}
			b.ReportMetric(0, "ns/op")
			for i, c := range all {
				b.ReportMetric(best[i], c.name+"-GB/s")
				if i > 0 && c.name != "unpack" {
					b.ReportMetric(best[0]/best[i], "x-"+c.name)
				}
			}
		})
	}
}

func TestBenchmarkContendersAgree(t *testing.T) {
	sweep(t, func(r *rig) {
		for _, w := range workloads(8) {
			for _, c := range r.contenders(w) { // which checks each one's bytes
				c.run(1)
			}
			r.release()
		}
		if r.device.Name() == "mock" {
			r.Setenv("DDT_MOCK_FAIL", "pitch")
			for _, c := range r.contenders(workloads(8)[8]) {
				if c.name == "memcpy2D/3D" {
					r.Error("a copy that the driver refuses is still a contender")
				}
			}
		}
	})
}
