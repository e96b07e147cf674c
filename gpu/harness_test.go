package gpu_test

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/typetest"
)

// A rig is a device under test, with a stream.
type rig struct {
	testing.TB
	*gpu.Stream
	device *gpu.Device
	spy    *spy
	random *typetest.Source
	// buffers are freed when the test ends, or by release.
	buffers []*gpu.Buffer
}

// A spy notes what reaches a driver.
type spy struct {
	driver.Device
	launched    []string
	allocations int
}

// compiled lets the rigs on one device share their kernels.
var compiled = struct {
	sync.Mutex
	kernels map[compilation]driver.Kernel
	names   map[driver.Kernel]string
}{kernels: map[compilation]driver.Kernel{}, names: map[driver.Kernel]string{}}

type compilation struct {
	device driver.Device
	source string
}

func (s *spy) Compile(source, name string) (driver.Kernel, error) {
	return sharing{s.Device}.Compile(source, name)
}

type sharing struct{ driver.Device }

func (s sharing) Compile(source, name string) (k driver.Kernel, err error) {
	compiled.Lock()
	defer compiled.Unlock()
	key := compilation{s.Device, source}
	if k = compiled.kernels[key]; k == 0 {
		if k, err = s.Device.Compile(source, name); err == nil {
			compiled.kernels[key], compiled.names[k] = k, name
		}
	}
	return k, err
}

func (s *spy) Launch(q driver.Queue, k driver.Kernel, buffers driver.Buffers, l program.Launch) error {
	compiled.Lock()
	s.launched = append(s.launched, compiled.names[k])
	compiled.Unlock()
	return s.Device.Launch(q, k, buffers, l)
}

func (s *spy) Alloc(size int) (driver.Memory, error) {
	s.allocations++
	return s.Device.Alloc(size)
}

// targets are OpenCL and the mocks, or what DDT_GPU_TEST lists, such as "cuda".
func targets() []string {
	if chosen := os.Getenv("DDT_GPU_TEST"); chosen != "" {
		return strings.Split(chosen, ",")
	}
	return []string{"opencl", "mock-cuda", "mock-hip"}
}

var opened = map[string][]*gpu.Device{}

func open(tb testing.TB, target string) []*gpu.Device {
	gputest.NeedLoader(tb)
	if opened[target] != nil {
		return opened[target]
	}
	vendor, isMock := strings.CutPrefix(target, "mock-")
	backend, known := map[string]gpu.Backend{"cuda": gpu.CUDA, "hip": gpu.HIP, "opencl": gpu.OpenCL}[vendor]
	if !known {
		tb.Fatalf("DDT_GPU_TEST names %q, which is not cuda, hip, opencl, mock-cuda or mock-hip", target)
	}
	if isMock {
		opened[target] = openMock(tb, vendor, backend)
		return opened[target]
	}
	devices, err := gpu.Devices(backend)
	if err != nil {
		if os.Getenv("DDT_GPU_TEST") == "" {
			typetest.Missing(tb, "an OpenCL device ("+err.Error()+")", gputest.Installer)
		}
		tb.Fatal(err)
	}
	opened[target] = devices
	return devices
}

func openMock(tb testing.TB, vendor string, backend gpu.Backend) (devices []*gpu.Device) {
	list := driver.CUDA
	if backend == gpu.HIP {
		list = driver.HIP
	}
	for i, d := range must(list(gputest.Mock(tb, vendor))) {
		devices = append(devices, gpu.NewDevice(backend, i, d))
	}
	// The last device is the one tested, as no thread starts with it current. It
	// loads its compiler now, while the environment leads there.
	newRig(tb, devices[len(devices)-1]).upload([]byte{1})
	return devices
}

func newRig(tb testing.TB, d *gpu.Device) *rig {
	r := &rig{TB: tb, spy: &spy{Device: d.Driver()}, random: typetest.NewSource(1)}
	r.device = gpu.NewDevice(d.Backend(), d.Ordinal(), r.spy)
	r.Stream = must(r.device.NewStream())
	tb.Cleanup(func() {
		r.release()
		r.ok(errors.Join(r.Close(), r.device.FreeTables()))
	})
	return r
}

func onEach(t *testing.T, test func(r *rig)) { on(t, targets(), test) }

// sweep is onEach for a test that needs many kernels. Both mocks run the same code, so one
// of them is enough, and a quick run leaves out OpenCL, which compiles slowly.
func sweep(t *testing.T, test func(r *rig)) {
	switch {
	case os.Getenv("DDT_GPU_TEST") != "":
		onEach(t, test)
	case gputest.Long():
		on(t, []string{"opencl", "mock-cuda"}, test)
	default:
		on(t, []string{"mock-cuda"}, test)
	}
}

func on(t *testing.T, targets []string, test func(r *rig)) {
	for _, target := range targets {
		t.Run(target, func(t *testing.T) {
			devices := openCounted(t, target)
			if strings.HasPrefix(target, "mock-") {
				devices = devices[len(devices)-1:]
			}
			test(newRig(t, devices[0]))
		})
	}
}

// must is for calls whose failure leaves nothing to test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) fails(what string, err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func (r *rig) release() {
	for _, b := range r.buffers {
		r.ok(b.Free())
	}
	r.buffers = nil
}

func (r *rig) alloc(size int) *gpu.Buffer {
	r.buffers = append(r.buffers, must(r.device.Alloc(size)))
	return r.buffers[len(r.buffers)-1]
}

func whole(b *gpu.Buffer) gpu.View { return must(gpu.Bind(b, ddt.Byte, b.Size())) }
func host(p []byte) ddt.View       { return must(ddt.Bind(p, ddt.Byte, len(p))) }

func (r *rig) upload(p []byte) *gpu.Buffer {
	b := r.alloc(len(p))
	must(r.Upload(whole(b), host(p)))
	return b
}

// expect reads all of b back with the driver alone, so gaps are checked too.
func (r *rig) expect(b *gpu.Buffer, want []byte, what ...any) {
	r.Helper()
	got := r.read(b)
	if !bytes.Equal(got, want) {
		i := 0
		for got[i] == want[i] {
			i++
		}
		r.Fatalf("%v: byte %d of %d is %#x, want %#x", what, i, len(want), got[i], want[i])
	}
}

func (r *rig) read(b *gpu.Buffer) []byte {
	got := make([]byte, b.Size())
	if len(got) > 0 {
		r.ok(r.spy.Read(driver.Queue(r.Handle()), got, driver.Memory{Base: b.Handle()}))
	}
	r.ok(r.Wait())
	runtime.KeepAlive(got)
	return got
}

// A site is a layout over noise, on the device and in a copy on the host.
type site struct {
	typ           *ddt.Type
	count, origin int
	memory        []byte
	buffer        *gpu.Buffer
	view          gpu.View
}

// place mostly aligns displacement 0, and otherwise starts at any byte.
func (r *rig) place(t *ddt.Type, count int) site {
	lo, span := ddt.Contiguous(count, t).TrueExtent()
	before := lo & 15
	if r.random.OneIn(4) {
		before = r.random.Between(0, 17)
	}
	s := site{typ: t, count: count, origin: before - lo, memory: r.random.Bytes(before + span + typetest.Pick(r.random, 0, 19))}
	s.buffer = r.upload(s.memory)
	s.view = must(gpu.BindAt(s.buffer, s.origin, t, count))
	return s
}

func (s site) places(e ddt.Encoding) typetest.Places { return typetest.MapOf(s.typ, s.count).Places(e) }
func (s site) onHost() ddt.View                      { return must(ddt.BindAt(s.memory, s.origin, s.typ, s.count)) }

// roundTrip packs and unpacks a range of s, against the places of its stream.
func (r *rig) roundTrip(s site, e ddt.Encoding, places typetest.Places, off, n int) {
	r.Helper()
	v, places := must(s.view.As(e).Slice(off, n)), places[off:off+n]
	what := []any{s.count, s.typ, e, off, n}

	want := r.random.Bytes(n + 17)
	packed := r.upload(want)
	copy(want, places.Pack(s.memory, s.origin))
	if got := must(r.Pack(packed, v)); got != n {
		r.Fatalf("%v: packed %d bytes", what, got)
	}
	r.expect(packed, want, "pack", what)

	stream := r.random.Bytes(n)
	places.Unpack(s.memory, s.origin, stream)
	must(r.Unpack(v, r.upload(stream)))
	r.expect(s.buffer, s.memory, "unpack", what)
}

// anyRange returns an offset and a length within size, often aligned.
func (r *rig) anyRange(size int) (off, n int) {
	off = r.random.Between(0, size) &^ typetest.Pick(r.random, 0, 15)
	return off, r.random.Between(0, size-off)
}

func (r *rig) anyEncoding() ddt.Encoding {
	return typetest.Pick(r.random, ddt.Native, ddt.Native, ddt.LittleEndian, ddt.BigEndian, ddt.BigEndian, ddt.External32)
}

func rounds(n int) int {
	if gputest.Long() {
		return n
	}
	return n / 5
}
