package gpu

import (
	"maps"
	"sync"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/lazy"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/setting"
)

const (
	// A call below minSpecialized bytes takes no longer than its launch.
	minSpecialized = 64 << 10
	// A Shape is hot when it comes again after hotBytes have been moved in it.
	hotBytes = 32 << 20
	// maxSpecialized bounds the kernels that a device compiles for Shapes and keeps loaded,
	// and maxCounted the Shapes whose bytes are being counted.
	maxSpecialized = 256
	maxCounted     = 4096
)

// kernels holds what has been compiled for one device. Its lock is never held while a
// kernel compiles, so only the calls that need that kernel wait for it.
type kernels struct {
	mode setting.JIT // never Default

	mu        sync.Mutex
	general   map[program.General]*lazy.Value[driver.Kernel]
	shapes    map[program.Shape]*specialized
	started   int
	compiling bool // in the background, one at a time
}

// A specialized is the kernel of one Shape. Until it is loaded, and for ever if it
// fails to compile, the general kernel runs.
type specialized struct {
	moved   int
	started bool
	kernel  lazy.Value[loadedKernel]
}

type loadedKernel struct {
	program.Kernel
	handle driver.Kernel
}

// kernelFor returns the best kernel that is ready for l, which moves size bytes between
// the operands, and sets l's groups to suit it.
func (d *Device) kernelFor(l *program.Launch, dst, src program.Operand, size int) (driver.Kernel, error) {
	mode := d.kernels.mode
	if mode == setting.Off || mode == setting.On && size < minSpecialized {
		return d.generalKernel(l.General)
	}
	shape := l.Shape(dst, src)
	s := d.count(&shape, size)
	if s == nil {
		return d.generalKernel(l.General)
	}
	if mode == setting.Eager {
		if err := d.specialize(&shape, s); err != nil {
			return 0, err
		}
	}
	if kernel, ok := s.kernel.Peek(); ok {
		if groups, ok := kernel.Groups(l); ok {
			l.Groups = groups
			return kernel.handle, nil
		}
	}
	return d.generalKernel(l.General)
}

func (d *Device) generalKernel(g program.General) (driver.Kernel, error) {
	k := &d.kernels
	k.mu.Lock()
	slot := k.general[g]
	if slot == nil {
		slot = new(lazy.Value[driver.Kernel])
		k.general[g] = slot
	}
	k.mu.Unlock()
	return slot.Get(func() (driver.Kernel, error) {
		kernel := g.Kernel()
		return d.driver.Compile(kernel.Source, kernel.Name)
	})
}

// count counts size bytes towards a Shape. It returns nil unless the Shape has been granted a kernel.
func (d *Device) count(shape *program.Shape, size int) *specialized {
	k := &d.kernels
	k.mu.Lock()
	defer k.mu.Unlock()
	s := k.shapes[*shape]
	switch {
	case s != nil && s.started:
		return s
	case k.started == maxSpecialized:
		return nil
	case s == nil:
		if len(k.shapes) == maxCounted {
			maps.DeleteFunc(k.shapes, func(_ program.Shape, s *specialized) bool { return !s.started })
		}
		s = new(specialized)
		k.shapes[*shape] = s
	}
	if k.mode == setting.On {
		if s.moved < hotBytes {
			s.moved += min(size, hotBytes)
			return nil
		}
		if k.compiling {
			return nil
		}
		k.compiling = true
		go d.specializeInBackground(*shape, s)
	}
	s.started = true
	k.started++
	return s
}

func (d *Device) specialize(shape *program.Shape, s *specialized) error {
	_, err := s.kernel.Get(func() (loadedKernel, error) {
		kernel := shape.Kernel()
		handle, err := d.driver.Compile(kernel.Source, kernel.Name)
		return loadedKernel{kernel, handle}, err
	})
	return err
}

func (d *Device) specializeInBackground(shape program.Shape, s *specialized) {
	_ = d.specialize(&shape, s) // The general kernel goes on serving.
	k := &d.kernels
	k.mu.Lock()
	defer k.mu.Unlock()
	k.compiling = false
}
