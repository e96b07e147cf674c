package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"weak"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/lazy"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/setting"
)

// A Backend is a vendor's interface to its devices.
type Backend int

// The back ends.
const (
	CUDA Backend = iota
	HIP
	OpenCL
)

var backendNames = []string{CUDA: "CUDA", HIP: "HIP", OpenCL: "OpenCL"}

// String returns the name of b's constant.
func (b Backend) String() string { return nameOf(backendNames, int(b)) }

func nameOf(names []string, i int) string {
	if i < 0 || i >= len(names) {
		return fmt.Sprint(i)
	}
	return names[i]
}

// A Device is one device of one back end. It is safe for concurrent use, and
// keeps its context and its compiled kernels until the program ends.
type Device struct {
	driver  driver.Device
	backend Backend
	ordinal int
	tables  tables
	kernels kernels
}

func newDevice(b Backend, ordinal int, d driver.Device, mode setting.JIT) *Device {
	device := &Device{driver: d, backend: b, ordinal: ordinal}
	device.tables.sent = map[weak.Pointer[program.Program]]*lazy.Value[*Buffer]{}
	device.kernels.mode = mode
	device.kernels.general = map[program.General]*lazy.Value[driver.Kernel]{}
	device.kernels.shapes = map[program.Shape]*specialized{}
	return device
}

var listers = []func() ([]*Device, error){
	CUDA:   lister(CUDA, func() ([]driver.Device, error) { return driver.CUDA() }),
	HIP:    lister(HIP, func() ([]driver.Device, error) { return driver.HIP() }),
	OpenCL: lister(OpenCL, driver.OpenCL),
}

func lister(b Backend, list func() ([]driver.Device, error)) func() ([]*Device, error) {
	return sync.OnceValues(func() (devices []*Device, err error) {
		found, err := list()
		if err != nil {
			return nil, fmt.Errorf("gpu: %v: %w", b, err)
		}
		for i, d := range found {
			devices = append(devices, newDevice(b, i, d, cmp.Or(setting.ReadJIT(), setting.On)))
		}
		return devices, nil
	})
}

// Devices lists the devices of the given back ends, or of all three, in that order.
// It fails only if it finds none, with each back end's reason. Every call returns
// the same Devices.
func Devices(backends ...Backend) ([]*Device, error) {
	if len(backends) == 0 {
		backends = []Backend{CUDA, HIP, OpenCL}
	}
	var all []*Device
	var reasons []error
	for _, b := range backends {
		if b < CUDA || b > OpenCL {
			return nil, errorf(ddt.ErrInvalid, "there is no back end %d", b)
		}
		devices, err := listers[b]()
		all, reasons = append(all, devices...), append(reasons, err)
	}
	if all == nil {
		return nil, errors.Join(reasons...)
	}
	return all, nil
}

// Backend returns the back end that drives d.
func (d *Device) Backend() Backend { return d.backend }

// Ordinal returns the place of d among the devices of its back end. For CUDA and
// HIP, other libraries know it by the same number.
func (d *Device) Ordinal() int { return d.ordinal }

// Name returns the vendor's name for d.
func (d *Device) Name() string { return d.driver.Info().Name }

// Memory returns the bytes of memory that d has in all.
func (d *Device) Memory() int { return d.driver.Info().Memory }

// String returns the back end, the ordinal and the name.
func (d *Device) String() string {
	return fmt.Sprintf("%v device %d (%s)", d.backend, d.ordinal, d.Name())
}

func (d *Device) check() error {
	if d == nil || d.driver == nil {
		return errorf(ddt.ErrInvalid, "the Device does not come from Devices")
	}
	return nil
}

// Context returns d's primary CUcontext, or the cl_context in which another
// library must create the buffers and queues that it shares. HIP has none.
func (d *Device) Context() (uintptr, error) {
	if err := d.check(); err != nil {
		return 0, err
	}
	context, err := d.driver.Context()
	return context, d.blame(err)
}

// A MemoryKind says what a pointer points at.
type MemoryKind int

// The kinds of memory.
const (
	HostMemory MemoryKind = iota // pinned or not
	DeviceMemory
	ManagedMemory
)

var memoryKinds = [...]MemoryKind{driver.HostMemory: HostMemory, driver.DeviceMemory: DeviceMemory, driver.ManagedMemory: ManagedMemory}

var memoryKindNames = []string{HostMemory: "host", DeviceMemory: "device", ManagedMemory: "managed"}

// String returns "host", "device" or "managed".
func (k MemoryKind) String() string { return nameOf(memoryKindNames, int(k)) }

// KindOf asks d's driver what a pointer points at. OpenCL has no pointers, so there
// it fails with [errors.ErrUnsupported].
func (d *Device) KindOf(pointer uintptr) (MemoryKind, error) {
	if err := d.check(); err != nil {
		return HostMemory, err
	}
	kind, err := d.driver.KindOf(pointer)
	return memoryKinds[kind], d.blame(err)
}
