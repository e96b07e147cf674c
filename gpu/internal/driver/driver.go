// Package driver puts CUDA, HIP and OpenCL behind one interface. It loads their
// libraries at run time, and each binding is a struct of functions whose tags
// name the symbols, so that a test can hold them against the vendors' headers.
package driver

import (
	"errors"
	"runtime"

	"github.com/ddt/ddt/gpu/internal/program"
)

// The errors that package gpu exports.
var (
	ErrNoLibrary   = errors.New("library not available")
	ErrNoDevice    = errors.New("no device")
	ErrOutOfMemory = errors.New("out of memory")
	ErrDevice      = errors.New("device failure")
)

// A Memory is a place in an allocation. Base is a device pointer or a cl_mem,
// aligned to program.MaxWidth, and places with unlike Bases never share a byte.
type Memory struct {
	Base   uintptr
	Offset int
}

// A Queue is a stream or an in-order command queue.
type Queue uintptr

// A Kernel is compiled and loaded until the program ends.
type Kernel uintptr

// Buffers are the Bases of a kernel's pointer parameters, or 0: the destination, the
// source, the table of each, and the scales of a conversion.
type Buffers [5]uintptr

// An Event marks a point in a Queue.
type Event uintptr

// A Kind says what a pointer points at.
type Kind int

// The kinds of memory.
const (
	HostMemory Kind = iota
	DeviceMemory
	ManagedMemory
)

// Info describes a device.
type Info struct {
	Name    string
	Memory  int
	Float64 bool
	// DefersFree says that the driver keeps freed memory until the work on it is done.
	DefersFree bool
}

// Pinned is page-locked host memory.
type Pinned struct {
	Bytes  []byte
	object uintptr
}

// A Device is safe for concurrent use. It makes its context when that is first needed.
type Device interface {
	Info() Info
	Context() (uintptr, error)

	Alloc(size int) (Memory, error)
	// Fill copies src to m and waits for that, but for no other work.
	Fill(m Memory, src []byte) error
	// Free must come after the work on m is done, unless the device DefersFree.
	Free(m Memory) error
	// Adopt finds another library's memory, and the bytes that can be used from there
	// on. It may stop counting once it has found those wanted.
	Adopt(handle uintptr, wanted int) (m Memory, room int, err error)
	KindOf(pointer uintptr) (Kind, error)
	Pin(q Queue, size int) (Pinned, error)
	Unpin(q Queue, p Pinned) error

	NewQueue() (Queue, error)
	// CheckQueue reports whether another library's queue can be used.
	CheckQueue(q Queue) error
	CloseQueue(q Queue) error
	Wait(q Queue) error
	// WaitAll waits for every queue, those of other libraries too.
	WaitAll() error
	Mark(q Queue) (Event, error)
	// Await waits for e and destroys it.
	Await(e Event) error

	// Compile returns the kernel of the given name in source.
	Compile(source, name string) (Kernel, error)

	// Write, Read and Launch queue their work. The bytes must stay until it is done.
	Write(q Queue, dst Memory, src []byte) error
	Read(q Queue, dst []byte, src Memory) error
	// Launch does not allocate.
	Launch(q Queue, k Kernel, buffers Buffers, l program.Launch) error
}

func fill(d Device, q Queue, m Memory, src []byte) error {
	defer runtime.KeepAlive(src)
	if err := d.Write(q, m, src); err != nil {
		return err
	}
	return d.Wait(q)
}
