package gpu

import (
	"maps"
	"os"
	"sync"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/program"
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

// A jitMode says when kernels are specialized, as DDT_JIT does on the host.
type jitMode int

const (
	jitOn    jitMode = iota // in the background, once hot
	jitOff                  // never
	jitEager                // at the first call, which waits
)

func jitFromEnvironment() jitMode {
	return map[string]jitMode{"off": jitOff, "eager": jitEager}[os.Getenv("DDT_JIT")]
}

// kernels holds what has been compiled for one device.
type kernels struct {
	mode jitMode

	// generalMu is held while a general kernel compiles.
	generalMu sync.Mutex
	general   map[program.General]driver.Kernel

	mu        sync.Mutex
	shapes    map[program.Shape]*specialized
	started   int
	compiling bool // in the background, one at a time
}

// A specialized is the kernel of one Shape. Until it is loaded, and for ever if it
// fails to compile, the general kernel runs.
type specialized struct {
	moved   int
	started bool
	kernel  program.Kernel
	loaded  driver.Kernel
}

// kernelFor returns the best kernel that is ready for l, which moves size bytes between
// the operands, and sets l's groups to suit it.
func (d *Device) kernelFor(l *program.Launch, dst, src program.Operand, size int) (driver.Kernel, error) {
	k := &d.kernels
	if k.mode == jitEager || k.mode == jitOn && size >= minSpecialized {
		shape := l.Shape(dst, src)
		s, err := d.specializedFor(&shape, size)
		if err != nil {
			return 0, err
		}
		if s != nil {
			if groups, ok := s.kernel.Groups(l); ok {
				l.Groups = groups
				return s.loaded, nil
			}
		}
	}
	return d.generalKernel(l.General)
}

func (d *Device) generalKernel(g program.General) (driver.Kernel, error) {
	k := &d.kernels
	k.generalMu.Lock()
	defer k.generalMu.Unlock()
	if loaded, ok := k.general[g]; ok {
		return loaded, nil
	}
	kernel := g.Kernel()
	loaded, err := d.driver.Compile(kernel.Source, kernel.Name)
	if err == nil {
		k.general[g] = loaded
	}
	return loaded, err
}

// specializedFor counts size bytes towards a Shape, and returns its kernel if that is loaded.
func (d *Device) specializedFor(shape *program.Shape, size int) (*specialized, error) {
	k := &d.kernels
	k.mu.Lock()
	defer k.mu.Unlock()
	s := k.shapes[*shape]
	if s == nil {
		if k.started == maxSpecialized {
			return nil, nil
		}
		if len(k.shapes) == maxCounted {
			maps.DeleteFunc(k.shapes, func(_ program.Shape, s *specialized) bool { return !s.started })
		}
		s = new(specialized)
		k.shapes[*shape] = s
	}
	var err error
	switch {
	case s.started || k.started == maxSpecialized:
	case k.mode == jitEager:
		s.kernel = shape.Kernel()
		if s.loaded, err = d.driver.Compile(s.kernel.Source, s.kernel.Name); err != nil {
			return nil, err
		}
		s.started = true
		k.started++
	case s.moved < hotBytes:
		s.moved += min(size, hotBytes)
	case !k.compiling:
		s.started, k.compiling = true, true
		k.started++
		go d.compileInBackground(*shape, s)
	}
	if s.loaded == 0 {
		return nil, nil
	}
	return s, nil
}

func (d *Device) compileInBackground(shape program.Shape, s *specialized) {
	kernel := shape.Kernel()
	loaded, err := d.driver.Compile(kernel.Source, kernel.Name)
	k := &d.kernels
	k.mu.Lock()
	defer k.mu.Unlock()
	if err == nil {
		s.kernel, s.loaded = kernel, loaded
	}
	k.compiling = false
}
