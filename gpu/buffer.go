package gpu

import (
	"errors"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/program"
)

// A Buffer is a range of device memory. The garbage collector does not free it.
type Buffer struct {
	_      [0]func() // not comparable
	device *Device
	memory driver.Memory
	handle uintptr
	size   int
	room   int // the bytes that may be read: a kernel loads the whole word around a byte
	owned  bool
	usage  usage
}

// Alloc returns size bytes of d's memory, with undefined contents.
func (d *Device) Alloc(size int) (*Buffer, error) {
	if err := d.checkSize(size); err != nil {
		return nil, err
	}
	if size == 0 {
		return &Buffer{device: d}, nil
	}
	room := max(size, (size+program.WordSize-1)&^(program.WordSize-1))
	m, err := d.driver.Alloc(room)
	if err != nil {
		return nil, d.blame(err)
	}
	return &Buffer{device: d, memory: m, handle: m.Base, size: size, room: room, owned: true}, nil
}

// Wrap returns a Buffer over size bytes that another library owns, and must keep
// until the work on them is done. For CUDA and HIP, handle points anywhere into
// managed memory or memory of d. For OpenCL it is a cl_mem of [Device.Context].
// The driver confirms that all size bytes lie in the allocation, and are mapped.
func (d *Device) Wrap(handle uintptr, size int) (*Buffer, error) {
	if err := d.checkSize(size); err != nil {
		return nil, err
	}
	if size == 0 {
		return &Buffer{device: d, handle: handle}, nil
	}
	m, room, err := d.driver.Adopt(handle, size)
	if err != nil {
		return nil, d.blame(err)
	}
	if size > room {
		return nil, errorf(ddt.ErrBounds, "%d bytes at %#x, where the allocation has %d mapped", size, handle, room)
	}
	return &Buffer{device: d, memory: m, handle: handle, size: size, room: room}, nil
}

func (d *Device) checkSize(size int) error {
	if size < 0 {
		return errorf(ddt.ErrInvalid, "the size of a Buffer is negative: %d", size)
	}
	return d.check()
}

// Size returns the length of b in bytes.
func (b *Buffer) Size() int { return b.size }

// Device returns the device that b lies on.
func (b *Buffer) Device() *Device { return b.device }

// Handle returns b's device pointer or cl_mem, for other libraries.
func (b *Buffer) Handle() uintptr {
	b.usage.lent.Store(true)
	return b.handle
}

// Free releases b, once the work that is queued on it is done; wrapped memory stays
// with its owner. Any later use of b or of its Views is an error, but for Free.
//
// It waits for the Streams that have used b, and holds up none. After [Buffer.Handle]
// any stream may have used b, so on CUDA it waits for them all, as it always does on HIP.
func (b *Buffer) Free() (err error) {
	if b == nil || b.device == nil || !b.usage.end() || !b.owned {
		return nil
	}
	d := b.device.driver
	if !d.Info().DefersFree {
		err = b.usage.wait(d)
	}
	return b.device.blame(errors.Join(err, d.Free(b.memory)))
}

var errFreed = errorf(ddt.ErrInvalid, "the Buffer has been freed")

func (b *Buffer) check() error {
	switch {
	case b == nil || b.device == nil:
		return errorf(ddt.ErrInvalid, "the Buffer does not come from Alloc or Wrap")
	case b.usage.ended.Load():
		return errFreed
	}
	return nil
}

// bytes returns a part that is n bytes of b, from offset off on.
func (b *Buffer) bytes(off, n int) part {
	return part{buffer: b, cache: byteCache, typ: ddt.Byte, count: b.size, off: off, size: n}
}
