package gpu

import (
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/move"
)

// A Stream is a queue of work on one device, done in order. Its transfers return
// their size once they are queued, and [Stream.Wait] waits for them. It is safe for
// concurrent use, one call at a time; work on different Streams is not ordered.
type Stream struct {
	device *Device
	queue  *queue
	owned  bool

	mu      sync.Mutex
	closed  bool
	scratch *Buffer // for a source that overlaps its destination
	staging staging
	scales  scales
	// packedPart saves Pack and Unpack an allocation.
	packedPart [1]part
}

// NewStream returns a new stream on d. On CUDA and HIP it is ordered with the
// default stream.
func (d *Device) NewStream() (*Stream, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	q, err := d.driver.NewQueue()
	if err != nil {
		return nil, d.blame(err)
	}
	return &Stream{device: d, queue: &queue{handle: q}, owned: true}, nil
}

// WrapStream returns a Stream over a queue of d that another library owns, and must keep
// until [Stream.Close]: a CUstream or a hipStream_t, where 0 is the default stream, or an
// in-order cl_command_queue of [Device.Context].
func (d *Device) WrapStream(handle uintptr) (*Stream, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if err := d.driver.CheckQueue(driver.Queue(handle)); err != nil {
		return nil, d.blame(err)
	}
	return &Stream{device: d, queue: &queue{handle: driver.Queue(handle)}}, nil
}

// Handle returns s's CUstream, hipStream_t or cl_command_queue, for other libraries.
func (s *Stream) Handle() uintptr { return uintptr(s.queue.handle) }

// Wait returns when all that is queued on s is done. A kernel that fails while it
// runs is reported here.
func (s *Stream) Wait() error {
	_, err := s.run(func() (int, error) { return 0, s.device.blame(s.device.driver.Wait(s.queue.handle)) })
	return err
}

// Close waits for s, and releases it with its staging memory. A wrapped queue stays
// with its owner. Any later use of s is an error, but for Close.
func (s *Stream) Close() error {
	if s == nil || s.device == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	d := s.device
	err := d.blame(d.driver.Wait(s.queue.handle))
	s.queue.retire()
	err = errors.Join(err, s.releaseStaging(), s.scratch.Free(), s.scales.buffer.Free())
	if s.owned {
		err = errors.Join(err, d.blame(d.driver.CloseQueue(s.queue.handle)))
	}
	return err
}

// run calls f with s to itself, if s and the views can be used together.
func (s *Stream) run(f func() (int, error), views ...View) (int, error) {
	if s == nil || s.device == nil {
		return 0, errorf(ddt.ErrInvalid, "the Stream does not come from NewStream or WrapStream")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return 0, errorf(ddt.ErrInvalid, "the Stream is closed")
	}
	for _, v := range views {
		if err := s.checkUsable(v); err != nil {
			return 0, err
		}
	}
	return f()
}

func (s *Stream) checkUsable(v View) error {
	if v.err != nil {
		return v.err
	}
	for _, p := range v.parts {
		if err := p.buffer.check(); err != nil {
			return err
		}
		if p.buffer.device != s.device {
			return errorf(ddt.ErrMismatch, "memory of %v on a Stream of %v", p.buffer.device, s.device)
		}
	}
	return nil
}

// Pack queues a copy of the whole stream of src to the start of dst. A dst that is
// too short gives [io.ErrShortBuffer].
func (s *Stream) Pack(dst *Buffer, src View) (int, error) {
	return s.run(func() (int, error) {
		packed, err := s.packed(dst, src.size)
		if err != nil {
			return 0, err
		}
		return s.checkAndMove(packed, src)
	}, src)
}

// Unpack is the reverse of [Stream.Pack]. src may be longer than the stream.
func (s *Stream) Unpack(dst View, src *Buffer) (int, error) {
	return s.run(func() (int, error) {
		packed, err := s.packed(src, dst.size)
		if err != nil {
			return 0, err
		}
		return s.checkAndMove(dst, packed)
	}, dst)
}

// packed returns the start of b as a View, which is good until the next call.
func (s *Stream) packed(b *Buffer, size int) (View, error) {
	switch err := b.check(); {
	case err != nil || size == 0:
		return View{}, err
	case size > b.size:
		return View{}, errorf(io.ErrShortBuffer, "the stream has %d bytes, and the Buffer %d", size, b.size)
	}
	s.packedPart[0] = b.bytes(0, size)
	v := View{parts: s.packedPart[:], size: size}
	return v, s.checkUsable(v)
}

// Copy queues a move of the stream of src to dst, as [ddt.Copy] does on the host.
// Both must hold the same elements, unless one is all [ddt.Byte] or [ddt.Uint8].
// It takes one launch, and one more wherever a part of a [Concat] ends.
//
// If the two may share memory, src goes through a temporary of up to 256 MiB. A dst
// that is not proved disjoint is written in stream order by one thread, and past
// 256 KiB refused with [ddt.ErrLimit].
func (s *Stream) Copy(dst, src View) (int, error) {
	return s.run(func() (int, error) {
		if err := move.CheckCopy(dst.unbound, src.unbound); err != nil {
			return 0, err
		}
		return s.checkAndMove(dst, src)
	}, dst, src)
}

func (s *Stream) checkAndMove(dst, src View) (int, error) {
	if err := dst.checkWritable(); err != nil {
		return 0, err
	}
	return moved(dst.size, s.move(dst, src))
}

func moved(size int, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	return size, nil
}

func (s *Stream) move(dst, src View) (err error) {
	if !apart(dst, src) {
		if src, err = s.setAside(src); err != nil {
			return err
		}
	}
	return s.copy(dst, src)
}

// copy queues a move between Views that have been checked, and are apart.
func (s *Stream) copy(dst, src View) error {
	for to, from := range pairs(dst, src) {
		a, b := to.encoded(), from.encoded()
		if err := s.launch(program.Copy(a, b, to.size, to.needsOrder()), to.buffer, from.buffer, a, b, to.size); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stream) launch(l program.Launch, dst, src *Buffer, to, from program.Operand, size int) error {
	// A table is freed once its Program is dead, which must not be before the launch.
	defer runtime.KeepAlive([...]*program.Program{to.Program, from.Program})
	d := s.device
	kernel, err := d.kernelFor(&l, to, from, size)
	if err != nil {
		return d.blame(err)
	}
	used := [len(driver.Buffers{})]*Buffer{dst, src, nil, nil, s.scales.buffer}
	if l.Call.To.ReadsTable() {
		used[2], err = d.tableOf(to.Program)
	}
	if err == nil && l.Call.From.ReadsTable() {
		used[3], err = d.tableOf(from.Program)
	}
	if err != nil {
		return err
	}
	return s.enqueue(kernel, used[:], l)
}

// enqueue keeps the Buffers, of which some may be nil, from being freed until the launch is queued.
func (s *Stream) enqueue(kernel driver.Kernel, used []*Buffer, l program.Launch) error {
	var buffers driver.Buffers
	begun := 0
	defer func() {
		for _, b := range used[:begun] {
			if b != nil {
				b.usage.launching.Done()
			}
		}
	}()
	for i, b := range used {
		if b != nil {
			if !b.usage.begin(s.queue) {
				return errFreed
			}
			buffers[i] = b.memory.Base
		}
		begun++
	}
	return s.device.blame(s.device.driver.Launch(s.queue.handle, kernel, buffers, l))
}
