package driver

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
)

// A cudaDevice is a device of CUDA or of HIP.
type cudaDevice struct {
	api             *cudaAPI
	ordinal, handle int32
	info            Info

	context lazy[uintptr]
	kernels lazy[[]uintptr]
}

// A lazy is made on first use. Unlike sync.OnceValues it tries again after an
// error, since memory that was exhausted may have been freed.
type lazy[T any] struct {
	mu    sync.Mutex
	made  bool
	value T
}

func (l *lazy[T]) get(create func() (T, error)) (value T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.made {
		l.value, err = create()
		l.made = err == nil
	}
	return l.value, err
}

func newCUDADevice(api *cudaAPI, ordinal int32) (*cudaDevice, error) {
	d := &cudaDevice{api: api, ordinal: ordinal}
	if err := api.check("finding a device", api.DeviceAt(&d.handle, ordinal)); err != nil {
		return nil, err
	}
	var name [256]byte
	var memory uintptr
	err := api.check("describing a device", api.DeviceName(&name[0], int32(len(name)), d.handle), api.TotalMemory(&memory, d.handle))
	d.info = Info{Name: cString(name[:]), Memory: int(memory), Float64: true}
	return d, err
}

func (d *cudaDevice) Info() Info { return d.info }

func (d *cudaDevice) Context() (uintptr, error) {
	if d.api.isHIP {
		return 0, fmt.Errorf("%w: HIP has devices, not contexts", errors.ErrUnsupported)
	}
	return d.context.get(func() (context uintptr, err error) {
		err = d.api.check("retaining the primary context", d.api.RetainPrimary(&context, d.handle))
		return context, err
	})
}

// within runs f with the device current. That state belongs to an OS thread, which
// goroutines share with each other and with other libraries, so it is put back.
func (d *cudaDevice) within(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	api := d.api
	if api.isHIP {
		var previous int32
		if err := api.check("selecting the device", api.GetDevice(&previous), api.SetDevice(d.ordinal)); err != nil {
			return err
		}
		defer api.SetDevice(previous)
		return f()
	}
	context, err := d.Context()
	if err == nil {
		err = api.check("entering the context", api.PushContext(context))
	}
	if err != nil {
		return err
	}
	defer api.PopContext(&context)
	return f()
}

func (d *cudaDevice) do(doing string, call func() int32) error {
	return d.within(func() error { return d.api.check(doing, call()) })
}

func (d *cudaDevice) Alloc(size int) (m Memory, err error) {
	err = d.do(fmt.Sprintf("allocating %d bytes", size), func() int32 { return d.api.Alloc(&m.Base, uintptr(size)) })
	return m, err
}

func (d *cudaDevice) Free(m Memory) error {
	return d.within(func() error { return d.api.check("freeing memory", d.api.Synchronize(), d.api.Free(m.Base)) })
}

func (d *cudaDevice) KindOf(pointer uintptr) (kind Kind, err error) {
	var memoryType, managed uint32
	err = d.do("asking about a pointer", func() int32 {
		status := d.api.PointerFact(unsafe.Pointer(&memoryType), pointerMemoryType, pointer)
		if status == 0 {
			status = d.api.PointerFact(unsafe.Pointer(&managed), pointerIsManaged, pointer)
		}
		if status == statusInvalidValue {
			return 0 // The driver has never heard of ordinary host memory.
		}
		return status
	})
	switch {
	case managed != 0:
		return ManagedMemory, err
	case memoryType == memoryTypeDevice:
		return DeviceMemory, err
	}
	return HostMemory, err
}

func (d *cudaDevice) Adopt(pointer uintptr) (Memory, int, error) {
	kind, err := d.KindOf(pointer)
	if err != nil {
		return Memory{}, 0, err
	}
	if kind == HostMemory {
		return Memory{}, 0, fmt.Errorf("%w: %#x is not device or managed memory", ddt.ErrInvalid, pointer)
	}
	var start, size uintptr
	var ordinal int32
	err = d.within(func() error {
		const doing = "finding a pointer's allocation"
		api := d.api
		owner := api.PointerFact(unsafe.Pointer(&ordinal), pointerOrdinal, pointer)
		if api.isHIP {
			return api.check(doing, owner, api.AddressRange(&start, &size, pointer))
		}
		return api.check(doing, owner, api.PointerFact(unsafe.Pointer(&start), pointerRangeStart, pointer),
			api.PointerFact(unsafe.Pointer(&size), pointerRangeSize, pointer))
	})
	if err == nil && kind == DeviceMemory && ordinal != d.ordinal {
		err = fmt.Errorf("%w: %#x is memory of device %d, not of device %d", ddt.ErrMismatch, pointer, ordinal, d.ordinal)
	}
	base := start &^ (program.MaxWidth - 1)
	return Memory{base, int(pointer - base)}, int(start + size - pointer), err
}

func (d *cudaDevice) Pin(_ Queue, size int) (Pinned, error) {
	var first *byte
	if err := d.do("pinning host memory", func() int32 { return d.api.AllocHost(&first, uintptr(size), 0) }); err != nil {
		return Pinned{}, err
	}
	return Pinned{Bytes: foreignBytes(first, size)}, nil
}

func (d *cudaDevice) Unpin(_ Queue, p Pinned) error {
	return d.do("freeing pinned memory", func() int32 { return d.api.FreeHost(&p.Bytes[0]) })
}

func (d *cudaDevice) NewQueue() (q Queue, err error) {
	err = d.do("creating a stream", func() int32 { return d.api.NewStream(&q, 0) })
	return q, err
}

func (d *cudaDevice) CheckQueue(q Queue) error {
	// The per-thread default stream is another one whenever a goroutine moves.
	if q == perThreadStream {
		return fmt.Errorf("%w: goroutines cannot use the per-thread default stream", ddt.ErrInvalid)
	}
	if d.api.isHIP {
		return nil
	}
	var context uintptr
	if err := d.do("asking about a stream", func() int32 { return d.api.StreamContext(q, &context) }); err != nil {
		return err
	}
	primary, err := d.Context()
	if err == nil && context != primary {
		err = fmt.Errorf("%w: the stream is not of the primary context of device %d", ddt.ErrMismatch, d.ordinal)
	}
	return err
}

func (d *cudaDevice) CloseQueue(q Queue) error {
	return d.do("destroying a stream", func() int32 { return d.api.CloseStream(q) })
}

func (d *cudaDevice) Wait(q Queue) error {
	return d.do("waiting for a stream", func() int32 { return d.api.WaitStream(q) })
}

func (d *cudaDevice) Mark(q Queue) (e Event, err error) {
	err = d.do("recording an event", func() int32 {
		status := d.api.NewEvent(&e, eventWithoutTiming)
		if status == 0 {
			if status = d.api.RecordEvent(e, q); status != 0 {
				d.api.DestroyEvent(e)
			}
		}
		return status
	})
	return e, err
}

func (d *cudaDevice) Await(e Event) error {
	return d.within(func() error { return d.api.check("waiting for an event", d.api.WaitEvent(e), d.api.DestroyEvent(e)) })
}

func (d *cudaDevice) Write(q Queue, dst Memory, src []byte) error {
	return d.do("copying to the device", func() int32 {
		return d.api.CopyToDevice(dst.Base+uintptr(dst.Offset), &src[0], uintptr(len(src)), q)
	})
}

func (d *cudaDevice) Read(q Queue, dst []byte, src Memory) error {
	return d.do("copying to the host", func() int32 {
		return d.api.CopyToHost(&dst[0], src.Base+uintptr(src.Offset), uintptr(len(dst)), q)
	})
}

func (d *cudaDevice) Launch(q Queue, buffers [4]uintptr, l program.Launch) error {
	parameters := [...]unsafe.Pointer{
		unsafe.Pointer(&buffers[0]), unsafe.Pointer(&buffers[1]), unsafe.Pointer(&buffers[2]), unsafe.Pointer(&buffers[3]),
		unsafe.Pointer(&l.Call),
	}
	return d.within(func() error {
		kernels, err := d.kernels.get(d.compile)
		if err != nil {
			return err
		}
		status := d.api.Launch(kernels[l.Kernel], uint32(l.Groups), 1, 1, program.Threads, 1, 1, 0, q, &parameters[0], nil)
		return d.api.check("launching a kernel", status)
	})
}

// compile runs with the device current.
func (d *cudaDevice) compile() ([]uintptr, error) {
	compiler, options, err := d.compiler()
	if err != nil {
		return nil, err
	}
	code, _, err := compiler.Compile(program.Source(), options...)
	if err != nil {
		return nil, err
	}
	var module uintptr
	if err := d.api.check("loading the kernels", d.api.LoadModule(&module, unsafe.SliceData(code))); err != nil {
		return nil, err
	}
	kernels := make([]uintptr, len(program.Kernels))
	for i, name := range program.Kernels {
		if err := d.api.check("finding the kernel "+name, d.api.Function(&kernels[i], module, name)); err != nil {
			return nil, err
		}
	}
	return kernels, nil
}

func (d *cudaDevice) compiler() (c *Compiler, options []string, err error) {
	api := d.api
	if api.isHIP {
		// Given no architecture, hipRTC takes the current device's.
		c, err = LoadHIPRTC()
		return c, nil, err
	}
	var version, major, minor int32
	err = api.check("asking for the device's architecture", api.Version(&version),
		api.DeviceFact(&major, capabilityMajor, d.handle), api.DeviceFact(&minor, capabilityMinor, d.handle))
	if err != nil {
		return nil, nil, err
	}
	if version/1000 < oldestCUDA {
		return nil, nil, fmt.Errorf("%w: the driver is for CUDA %d, and %d is the oldest that works", ErrNoLibrary, version/1000, oldestCUDA)
	}
	c, err = LoadNVRTC(int(version / 1000))
	return c, []string{fmt.Sprintf("--gpu-architecture=sm_%d%d", major, minor)}, err
}
