package driver_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
	"github.com/ddt/ddt/gpu/internal/program"
)

// compileKernels checks that the source compiles to code with every kernel.
func compileKernels(t *testing.T, c *driver.Compiler, machine elf.Machine, options ...string) (log string) {
	code, log, err := c.Compile(program.Source(), options...)
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		t.Fatal(err)
	}
	symbols, err := file.Symbols()
	if err != nil || file.Machine != machine {
		t.Fatalf("code for %v: %v", file.Machine, err)
	}
	for _, name := range program.Kernels {
		if !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name }) {
			t.Errorf("the code has no kernel %s", name)
		}
	}
	if _, _, err := c.Compile("no_such_type x;", options...); !errors.Is(err, driver.ErrDevice) || !strings.Contains(err.Error(), "no_such_type") {
		t.Errorf("a bad source gives %v", err)
	}
	return log
}

func TestNVRTCCompilesForHopper(t *testing.T) {
	t.Setenv("CUDA_PATH", gputest.Tool(t, "cuda"))
	c, err := driver.LoadNVRTC(13)
	if err != nil {
		t.Fatal(err)
	}
	log := compileKernels(t, c, elf.EM_CUDA, "--gpu-architecture=sm_90", "--ptxas-options=-v", "--no-cache")
	// More than a spilled word or two would mean that the call or a batch of units
	// has left the registers.
	if small := regexp.MustCompile(` (0|8|16) bytes stack frame`).FindAllString(log, -1); len(small) != len(program.Kernels) {
		t.Errorf("only %d kernels have small frames:\n%s", len(small), log)
	}
}

func TestHIPRTCCompilesForMI200(t *testing.T) {
	t.Setenv("ROCM_PATH", gputest.Tool(t, "hip"))
	c, err := driver.LoadHIPRTC()
	if err != nil {
		t.Fatal(err)
	}
	compileKernels(t, c, elf.EM_AMDGPU, "--offload-arch=gfx90a")
}

func TestRealHIPRuntimeHasEverySymbol(t *testing.T) {
	t.Setenv("ROCM_PATH", gputest.Tool(t, "hip"))
	if _, err := driver.HIP(); err != nil && !errors.Is(err, driver.ErrNoDevice) {
		t.Error(err)
	}
}

func TestMissingLibrary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent.so")
	for _, list := range []func(...string) ([]driver.Device, error){driver.CUDA, driver.HIP} {
		_, err := list(path)
		if !errors.Is(err, driver.ErrNoLibrary) || driver.Supported() == nil && !strings.Contains(err.Error(), path) {
			t.Errorf("got %v", err)
		}
	}
}

func TestDriverWithoutDeviceOrSymbols(t *testing.T) {
	library := gputest.Mock(t, "cuda")
	if _, err := driver.HIP(library); !errors.Is(err, driver.ErrNoLibrary) || !strings.Contains(err.Error(), "hipInit") {
		t.Errorf("the wrong library gives %v", err)
	}
	t.Setenv("DDT_MOCK_FAIL", "init")
	if _, err := driver.CUDA(library); !errors.Is(err, driver.ErrNoDevice) {
		t.Errorf("no device gives %v", err)
	}
}
