package driver

import (
	"errors"
	"fmt"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/lazy"
	"github.com/ddt/ddt/gpu/internal/program"
)

type clDevice struct {
	api          *clAPI
	platform, id uintptr
	info         Info
	options      string // for the compiler

	context lazy.Value[uintptr]
	service lazy.Value[Queue] // for the driver's own short work
	// launching guards frame and the kernels' arguments, which OpenCL keeps in the kernels.
	launching sync.Mutex
	frame     clFrame
}

// A clFrame holds what the calls of a launch point at.
type clFrame struct {
	arguments      arguments
	buffers        Buffers
	call           program.Call
	threads, group uintptr
}

func (d *clDevice) Info() Info { return d.info }

func (d *clDevice) Context() (uintptr, error) {
	return d.context.Get(func() (context uintptr, err error) {
		var status int32
		properties := []uintptr{clContextPlatform, d.platform, 0}
		keepingSignals(func() { context = d.api.NewContext(&properties[0], 1, &d.id, 0, 0, &status) })
		return context, clCheck("creating a context", status)
	})
}

func (d *clDevice) newBuffer(flags uint64, size int) (uintptr, error) {
	context, err := d.Context()
	if err != nil {
		return 0, err
	}
	var status int32
	buffer := d.api.NewBuffer(context, flags, uintptr(size), 0, &status)
	return buffer, clCheck(fmt.Sprintf("allocating %d bytes", size), status)
}

func (d *clDevice) Alloc(size int) (Memory, error) {
	buffer, err := d.newBuffer(clReadWrite, size)
	return Memory{Base: buffer}, err
}

func (d *clDevice) Fill(m Memory, src []byte) error {
	q, err := d.service.Get(d.NewQueue)
	if err != nil {
		return err
	}
	return fill(d, q, m, src)
}

func (d *clDevice) Free(m Memory) error { return clCheck("freeing memory", d.api.FreeBuffer(m.Base)) }

func (d *clDevice) KindOf(uintptr) (Kind, error) {
	return HostMemory, fmt.Errorf("%w: OpenCL has buffer objects, not pointers", errors.ErrUnsupported)
}

// Adopt places a sub-buffer in its parent, so that an overlap is seen.
func (d *clDevice) Adopt(buffer uintptr, _ int) (Memory, int, error) {
	var context, parent, offset, size uintptr
	query := d.api.BufferFact
	err := clCheck("asking about a buffer", ask(query, buffer, clBufferContext, &context), ask(query, buffer, clBufferParent, &parent),
		ask(query, buffer, clBufferOffset, &offset), ask(query, buffer, clBufferSize, &size))
	if err == nil {
		err = d.checkContext("buffer", context)
	}
	if parent != 0 {
		buffer = parent
	}
	return Memory{buffer, int(offset)}, int(size), err
}

func (d *clDevice) checkContext(what string, context uintptr) error {
	own, err := d.Context()
	if err == nil && context != own {
		err = fmt.Errorf("%w: the %s was not created in the device's Context", ddt.ErrMismatch, what)
	}
	return err
}

func (d *clDevice) Pin(q Queue, size int) (Pinned, error) {
	buffer, err := d.newBuffer(clReadWrite|clAllocHost, size)
	if err != nil {
		return Pinned{}, err
	}
	var status int32
	first := d.api.Map(q, buffer, 1, clMapReadWrite, 0, uintptr(size), 0, nil, nil, &status)
	if status != 0 {
		return Pinned{}, clCheck("pinning host memory", status, d.api.FreeBuffer(buffer))
	}
	return Pinned{foreignBytes(first, size), buffer}, nil
}

func (d *clDevice) Unpin(q Queue, p Pinned) error {
	return clCheck("freeing pinned memory", d.api.Unmap(q, p.object, &p.Bytes[0], 0, nil, nil), d.api.Finish(q), d.api.FreeBuffer(p.object))
}

func (d *clDevice) NewQueue() (Queue, error) {
	context, err := d.Context()
	if err != nil {
		return 0, err
	}
	var status int32
	q := d.api.NewQueue(context, d.id, 0, &status)
	return q, clCheck("creating a queue", status)
}

func (d *clDevice) CheckQueue(q Queue) error {
	var context uintptr
	var properties uint64
	err := clCheck("asking about a queue", ask(d.api.QueueFact, uintptr(q), clQueueContext, &context),
		ask(d.api.QueueFact, uintptr(q), clQueueProperties, &properties))
	switch {
	case err != nil:
		return err
	case properties&clOutOfOrder != 0:
		return fmt.Errorf("%w: the queue runs out of order", ddt.ErrInvalid)
	}
	return d.checkContext("queue", context)
}

func (d *clDevice) CloseQueue(q Queue) error {
	return clCheck("releasing a queue", d.api.CloseQueue(q))
}

func (d *clDevice) Wait(q Queue) error { return clCheck("waiting for a queue", d.api.Finish(q)) }

func (d *clDevice) WaitAll() error {
	return fmt.Errorf("%w: OpenCL cannot wait for a whole device", errors.ErrUnsupported)
}

func (d *clDevice) Mark(q Queue) (e Event, err error) {
	err = clCheck("recording an event", d.api.Mark(q, 0, nil, &e), d.api.Flush.call(new(arguments), uintptr(q)))
	return e, err
}

func (d *clDevice) Await(e Event) error {
	return clCheck("waiting for an event", d.api.WaitEvents(1, &e), d.api.FreeEvent(e))
}

func (d *clDevice) Write(q Queue, dst Memory, src []byte) error {
	return clCheck("copying to the device", d.api.Write(q, dst.Base, 0, uintptr(dst.Offset), uintptr(len(src)), &src[0], 0, nil, nil))
}

func (d *clDevice) Read(q Queue, dst []byte, src Memory) error {
	return clCheck("copying to the host", d.api.Read(q, src.Base, 0, uintptr(src.Offset), uintptr(len(dst)), &dst[0], 0, nil, nil))
}

func (d *clDevice) Launch(q Queue, k Kernel, buffers Buffers, l program.Launch) error {
	d.launching.Lock()
	defer d.launching.Unlock()
	api, f := d.api, &d.frame
	f.buffers, f.call, f.threads, f.group = buffers, l.Call, uintptr(l.Groups*program.Threads), program.Threads
	var statuses [len(buffers) + 1]int32
	for i := range buffers {
		size, value := sized(&f.buffers[i])
		statuses[i] = api.SetArgument.call(&f.arguments, uintptr(k), uintptr(i), size, uintptr(value))
	}
	size, value := sized(&f.call)
	statuses[len(buffers)] = api.SetArgument.call(&f.arguments, uintptr(k), uintptr(len(buffers)), size, uintptr(value))
	if err := clCheck("passing a kernel its arguments", statuses[:]...); err != nil {
		return err
	}
	return clCheck("launching a kernel",
		api.Launch.call(&f.arguments, uintptr(q), uintptr(k), 1, 0, addressOf(&f.threads), addressOf(&f.group), 0, 0, 0),
		api.Flush.call(&f.arguments, uintptr(q)))
}

func (d *clDevice) Compile(source, name string) (Kernel, error) {
	context, err := d.Context()
	if err != nil {
		return 0, err
	}
	var status int32
	text := terminated(source)
	built := d.api.NewProgram(context, 1, &text, nil, &status)
	if err := clCheck("reading the kernel "+name, status); err != nil {
		return 0, err
	}
	defer d.api.FreeProgram(built) // Its kernel keeps it alive.
	shielded(func() { status = d.api.Build(built, 1, &d.id, d.options, 0, 0) })
	if err := clCheck("compiling the kernel "+name, status); err != nil {
		log := new([1 << 20]byte)
		size, value := sized(log)
		d.api.BuildFact(built, d.id, clBuildLog, size, value, nil)
		return 0, fmt.Errorf("%w: %s", err, cString(log[:]))
	}
	k := d.api.NewKernel(built, name, &status)
	return k, clCheck("finding the kernel "+name, status)
}
