package driver

// Invariant of unsafe in this file: a launchFrame lies on the heap, where it does not
// move, and is in use until the driver has copied what its addresses point at.

import (
	"sync"
	"unsafe"

	"github.com/ddt/ddt/gpu/internal/program"
)

// hipProperties is hipDeviceProp_t as the symbol without a version fills it, in every release.
type hipProperties struct {
	_    [396]byte
	arch [256]byte
	_    [140]byte
}

func (d *cudaDevice) loadCompiler() (*Compiler, error) {
	const doing = "asking for the device's architecture"
	api := d.api
	var version int32
	if api.isHIP {
		var properties hipProperties
		if err := api.check(doing, api.Version(&version), api.Properties(&properties, d.ordinal)); err != nil {
			return nil, err
		}
		return LoadHIPRTC(int(version), cString(properties.arch[:]))
	}
	var major, minor int32
	err := api.check(doing, api.Version(&version), api.DeviceFact(&major, capabilityMajor, d.handle), api.DeviceFact(&minor, capabilityMinor, d.handle))
	if err != nil {
		return nil, err
	}
	return LoadNVRTC(int(version), int(10*major+minor))
}

func (d *cudaDevice) Compile(source, name string) (k Kernel, err error) {
	compiler, err := d.compiler.Get(d.loadCompiler)
	if err != nil {
		return 0, err
	}
	code, err := compiler.Cached(source)
	if err != nil {
		return 0, err
	}
	err = d.do("loading the kernel "+name, func() int32 {
		var module uintptr
		if status := d.api.LoadModule(&module, unsafe.SliceData(code)); status != 0 {
			return status
		}
		return d.api.Function(&k, module, name)
	})
	return k, err
}

type launchFrame struct {
	arguments  arguments
	buffers    Buffers
	call       program.Call
	parameters [len(Buffers{}) + 1]unsafe.Pointer
}

var launchFrames = sync.Pool{New: func() any {
	f := new(launchFrame)
	for i := range f.buffers {
		f.parameters[i] = unsafe.Pointer(&f.buffers[i])
	}
	f.parameters[len(f.buffers)] = unsafe.Pointer(&f.call)
	return f
}}

func (d *cudaDevice) Launch(q Queue, k Kernel, buffers Buffers, l program.Launch) error {
	f := launchFrames.Get().(*launchFrame)
	defer launchFrames.Put(f)
	f.buffers, f.call = buffers, l.Call
	return d.do("launching a kernel", func() int32 {
		return d.api.Launch.call(&f.arguments, uintptr(k), uintptr(l.Groups), 1, 1, program.Threads, 1, 1, 0, uintptr(q), addressOf(&f.parameters), 0)
	})
}
