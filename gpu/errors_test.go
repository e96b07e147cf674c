package gpu_test

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
	"github.com/ddt/ddt/internal/typetest"
)

func TestDevicesOrReasons(t *testing.T) {
	for _, b := range []gpu.Backend{gpu.CUDA, gpu.HIP, gpu.OpenCL} {
		devices, err := gpu.Devices(b)
		switch {
		case err == nil && driver.Supported() == nil:
			d := devices[0]
			if d.Backend() != b || d.Name() == "" || d.Memory() <= 0 || !slices.Contains(must(gpu.Devices()), d) {
				t.Errorf("%v lists %v with %d bytes", b, d, d.Memory())
			}
		case !errors.Is(err, gpu.ErrNoLibrary) && !errors.Is(err, gpu.ErrNoDevice) || !strings.Contains(err.Error(), b.String()):
			t.Errorf("%v: got %v", b, err)
		}
	}
	if _, err := gpu.Devices(7); !errors.Is(err, ddt.ErrInvalid) {
		t.Errorf("back end 7: got %v", err)
	}
}

func TestBindChecksAsTheHostDoes(t *testing.T) {
	sweep(t, func(r *rig) {
		memory := make([]byte, 200)
		buffer := r.alloc(len(memory))
		for range 3000 {
			typ := r.random.Tangle(2)
			count := typetest.Pick(r.random, -1, 0, 1, 1, 2, 3, math.MaxInt/8)
			lb, span := typ.TrueExtent()
			origin := typetest.Pick(r.random, 0, 100, -lb, -lb-1, 200-lb-span, 201-lb-span, math.MaxInt, math.MinInt)
			got, err := gpu.BindAt(buffer, origin, typ, count)
			want, hostErr := ddt.BindAt(memory, origin, typ, count)
			for _, sentinel := range []error{nil, ddt.ErrInvalid, ddt.ErrBounds, ddt.ErrOverflow} {
				if errors.Is(err, sentinel) != errors.Is(hostErr, sentinel) || got.Size() != want.Size() {
					r.Fatalf("%d × %v at %d: %v, and on the host %v", count, typ, origin, err, hostErr)
				}
			}
		}
	})
}

func TestBadCallsWriteNothing(t *testing.T) {
	onEach(t, func(r *rig) {
		memory := r.random.Bytes(64)
		buffer, short, freed := r.upload(memory), r.alloc(8), r.alloc(64)
		v, stale := must(gpu.Bind(buffer, ddt.Int64, 8)), whole(freed)
		r.ok(freed.Free())
		closed := must(r.device.NewStream())
		r.ok(closed.Close())
		foreign := newRig(r.TB, r.device).alloc(64)
		repeated := func(n int) gpu.View { return must(gpu.Bind(buffer, ddt.Resized(0, 0, ddt.Byte), n)) }
		huge := repeated(math.MaxInt)
		cut := must(v.Slice(1, 8)).As(ddt.BigEndian)
		floats, hostFloats := must(gpu.Bind(r.alloc(64), ddt.Float64, 8)), must(ddt.Bind(make([]byte, 64), ddt.Float64, 8))
		mostlyLike := must(gpu.Concat(must(v.Slice(0, 56)), must(floats.Slice(0, 8))))
		r.spy.launched = nil

		for _, c := range []struct {
			what      string
			err, want error
		}{
			{"short destination", errorOf(r.Pack(short, v)), io.ErrShortBuffer},
			{"short source", errorOf(r.Unpack(v, short)), io.ErrShortBuffer},
			{"unlike sizes", errorOf(r.Copy(v, whole(short))), ddt.ErrMismatch},
			{"unlike elements", errorOf(r.Copy(v, floats)), ddt.ErrMismatch},
			{"unlike at the end", errorOf(r.Copy(v, mostlyLike)), ddt.ErrMismatch},
			{"unlike upload", errorOf(r.Upload(v, hostFloats)), ddt.ErrMismatch},
			{"unlike download", errorOf(r.Download(hostFloats, v)), ddt.ErrMismatch},
			{"short upload", errorOf(r.Upload(v, host(memory[:9]))), ddt.ErrMismatch},
			{"short download", errorOf(r.Download(host(memory[:9]), v)), ddt.ErrMismatch},
			{"bad host View", errorOf(r.Upload(v, host(memory).As(9))), ddt.ErrInvalid},
			{"freed", errorOf(r.Copy(v, stale)), ddt.ErrInvalid},
			{"freed twice", freed.Free(), nil},
			{"nil Buffer", errorOf(r.Unpack(v, nil)), ddt.ErrInvalid},
			{"nil Type", errorOf(gpu.Bind(buffer, nil, 1)), ddt.ErrInvalid},
			{"nil Stream", (*gpu.Stream)(nil).Wait(), ddt.ErrInvalid},
			{"zero Device", errorOf(new(gpu.Device).Alloc(1)), ddt.ErrInvalid},
			{"closed Stream", errorOf(closed.Copy(v, v)), ddt.ErrInvalid},
			{"other device", errorOf(r.Unpack(v, foreign)), ddt.ErrMismatch},
			{"two devices", errorOf(gpu.Concat(v, whole(foreign))), ddt.ErrMismatch},
			{"slice", errorOf(v.Slice(60, 5)), ddt.ErrBounds},
			{"endless", errorOf(gpu.Concat(huge, v)), ddt.ErrOverflow},
			{"cut element", errorOf(r.Unpack(cut, buffer)), ddt.ErrSplit},
			{"encoding", v.As(9).Err(), ddt.ErrInvalid},
			{"conversion", must(gpu.Bind(buffer, ddt.Long, 1)).As(ddt.External32).Err(), errors.ErrUnsupported},
			{"too long for one thread", errorOf(r.Copy(repeated(gpu.MaxOrdered+1), repeated(gpu.MaxOrdered+1))), ddt.ErrLimit},
			{"negative size", errorOf(r.device.Alloc(-1)), ddt.ErrInvalid},
			{"exhausted", errorOf(r.device.Alloc(4 * r.device.Memory())), gpu.ErrOutOfMemory},
			{"empty", errorOf(r.Copy(gpu.View{}, whole(r.alloc(0)))), nil},
		} {
			r.fails(c.what, c.err, c.want)
		}
		large := must(gpu.Concat(slices.Repeat([]gpu.View{repeated(gpu.MaxOrdered)}, 1025)...))
		r.fails("too large a temporary", errorOf(r.Copy(large, large)), ddt.ErrOverlap)
		if r.expect(buffer, memory); r.spy.launched != nil {
			r.Errorf("launched %v", r.spy.launched)
		}
	})
}

func TestWrap(t *testing.T) {
	onEach(t, func(r *rig) {
		memory := r.random.Bytes(5000)
		owner, skip := r.upload(memory), 3
		if r.device.Backend() == gpu.OpenCL {
			skip = 0
			r.fails("pointers", errorOf(r.device.KindOf(1)), errors.ErrUnsupported)
		} else {
			if device, other := must(r.device.KindOf(owner.Handle()+9)), must(r.device.KindOf(64)); device != gpu.DeviceMemory || other != gpu.HostMemory {
				r.Errorf("the kinds are %v and %v", device, other)
			}
			r.fails("host memory", errorOf(r.device.Wrap(64, 1)), ddt.ErrInvalid)
			r.fails("per-thread stream", errorOf(r.device.WrapStream(2)), ddt.ErrInvalid)
		}
		handle := owner.Handle() + uintptr(skip)
		r.fails("past the end", errorOf(r.device.Wrap(handle, 1<<30)), ddt.ErrBounds)

		// The overlap of a Buffer with its wrapper must be seen.
		wrapped, stream := must(r.device.Wrap(handle, 4990)), must(r.device.WrapStream(r.Handle()))
		must(stream.Unpack(must(whole(owner).Slice(7, 4990)), wrapped))
		copy(memory[7:], memory[skip:skip+4990])
		r.ok(errors.Join(wrapped.Free(), stream.Close()))
		r.expect(owner, memory)
	})
}

func TestDriverFailures(t *testing.T) {
	onEach(t, func(r *rig) {
		if r.device.Name() != "mock" {
			r.Skip("only a mock fails on request")
		}
		a, b, memory := r.alloc(8), r.alloc(8), []byte("12345678")
		r.Setenv("DDT_MOCK_FAIL", "pin")
		r.fails("pinning", errorOf(r.Upload(whole(a), host(memory))), gpu.ErrOutOfMemory)
		r.Setenv("DDT_MOCK_FAIL", "launch")
		if _, err := r.Pack(a, whole(b)); !errors.Is(err, gpu.ErrDevice) || !strings.Contains(err.Error(), "launching a kernel: LAUNCH_FAILED") {
			r.Errorf("a failed launch gives %v", err)
		}
		r.Setenv("DDT_MOCK_FAIL", "compile")
		r.device.SpecializeAtOnce()
		r.fails("compiling", errorOf(r.Pack(a, must(gpu.Bind(b, ddt.HVector(2, 1, 5, ddt.Int16), 1)))), gpu.ErrDevice)
		r.device.SpecializeNever()
		r.Setenv("DDT_MOCK_FAIL", "run")
		r.fails("waiting", r.Wait(), gpu.ErrDevice)
		r.fails("downloading", errorOf(r.Download(host(memory), whole(a))), gpu.ErrDevice)
		r.Setenv("DDT_MOCK_FAIL", "")
		r.expect(r.upload(memory), []byte("12345678"), "after the failures")

		first := newRig(r.TB, open(r.TB, "mock-"+strings.ToLower(r.device.Backend().String()))[0])
		r.fails("another device's memory", errorOf(r.device.Wrap(first.alloc(8).Handle(), 8)), ddt.ErrMismatch)
		if r.device.Backend() == gpu.CUDA {
			r.fails("another device's stream", errorOf(r.device.WrapStream(first.Handle())), ddt.ErrMismatch)
		}
		r.Setenv("DDT_MOCK_RESERVED", "1")
		mapped := r.alloc(5000).Handle()
		r.fails("several mappings", errorOf(r.device.Wrap(mapped+1000, 4000)), nil)
		r.fails("reserved but not mapped", errorOf(r.device.Wrap(mapped+1000, 4001)), ddt.ErrBounds)
		r.Setenv("DDT_MOCK_MANAGED", "1")
		managed := first.alloc(8).Handle()
		if kind := must(r.device.KindOf(managed)); kind != gpu.ManagedMemory {
			r.Errorf("managed memory is of kind %v", kind)
		}
		r.ok(errorOf(r.device.Wrap(managed, 8)))
	})
}

func TestExamples(t *testing.T) {
	if !gputest.Long() {
		t.Skip("set DDT_GPU_LONG to run the examples")
	}
	if !slices.ContainsFunc(targets(), func(target string) bool { return !strings.HasPrefix(target, "mock-") && open(t, target) != nil }) {
		t.Skip("the examples need a real back end")
	}
	output := must(os.Create(filepath.Join(t.TempDir(), "output")))
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = output
	Example()
	ExampleStream_Pack()
	ExampleStream_Copy()
	ExampleDevice_Wrap()
	ExampleDevices()
	check(output.Close())
	want := "[2 6 10 6 10 14 10 14 18]\n512 bytes\n[4 3 2 1]\n16 bytes\n" + must(gpu.Devices())[0].String()
	if got := string(must(os.ReadFile(output.Name()))); !strings.HasPrefix(got, want) {
		t.Errorf("the examples print %q, want %q", got, want)
	}
}
