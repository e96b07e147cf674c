package driver

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/lazy"
)

// A cudaDevice is a device of CUDA or of HIP.
type cudaDevice struct {
	api             *cudaAPI
	ordinal, handle int32
	info            Info

	context  lazy.Value[uintptr]
	compiler lazy.Value[*Compiler]
	service  lazy.Value[Queue]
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
	return d.context.Get(func() (context uintptr, err error) {
		err = d.api.check("retaining the primary context", d.api.RetainPrimary(&context, d.handle))
		return context, err
	})
}

// A threadFrame holds what the calls of within point at.
type threadFrame struct {
	arguments arguments
	context   uintptr
	ordinal   int32
}

var threadFrames = sync.Pool{New: func() any { return new(threadFrame) }}

// within runs f with the device current. That state belongs to an OS thread, which
// goroutines share with each other and with other libraries, so it is put back.
func (d *cudaDevice) within(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	api, frame := d.api, threadFrames.Get().(*threadFrame)
	defer threadFrames.Put(frame)
	a := &frame.arguments
	if api.isHIP {
		if err := api.check("selecting the device", api.GetDevice.call(a, addressOf(&frame.ordinal)), api.SetDevice.call(a, uintptr(d.ordinal))); err != nil {
			return err
		}
		defer api.SetDevice.call(a, uintptr(frame.ordinal))
		return f()
	}
	context, err := d.Context()
	if err == nil {
		err = api.check("entering the context", api.PushContext.call(a, context))
	}
	if err != nil {
		return err
	}
	defer api.PopContext.call(a, addressOf(&frame.context))
	return f()
}

func (d *cudaDevice) do(doing string, call func() int32) error {
	return d.within(func() error { return d.api.check(doing, call()) })
}

func (d *cudaDevice) Alloc(size int) (m Memory, err error) {
	err = d.do(fmt.Sprintf("allocating %d bytes", size), func() int32 { return d.api.Alloc(&m.Base, uintptr(size)) })
	return m, err
}

// serviceQueue returns a stream for the driver's own short work. It is ordered with no other,
// not even with the default stream.
func (d *cudaDevice) serviceQueue() (Queue, error) {
	return d.service.Get(func() (q Queue, err error) {
		err = d.do("creating a stream", func() int32 { return d.api.NewStream(&q, streamNonBlocking) })
		return q, err
	})
}

func (d *cudaDevice) Fill(m Memory, src []byte) error {
	q, err := d.serviceQueue()
	if err != nil {
		return err
	}
	return fill(d, q, m, src)
}

// Free goes in stream order where it can, because the plain call may wait for the whole device.
func (d *cudaDevice) Free(m Memory) error {
	const doing = "freeing memory"
	q, err := d.serviceQueue()
	if err != nil || d.api.isHIP {
		return d.do(doing, func() int32 { return d.api.Free(m.Base) })
	}
	return d.do(doing, func() int32 {
		status := d.api.FreeInOrder(m.Base, q)
		if status == statusNotSupported {
			return d.api.Free(m.Base)
		}
		return cmp.Or(status, d.api.WaitStream(q)) // Only a wait makes the memory available again.
	})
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

func (d *cudaDevice) WaitAll() error { return d.do("waiting for the device", d.api.Synchronize) }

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
