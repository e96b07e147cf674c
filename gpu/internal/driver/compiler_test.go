package driver_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
)

const smallKernel = `extern "C" __global__ void one(int *p) { *p = 1; }`

var toolkitVariables = []string{"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"}

func withoutToolkits(t *testing.T) {
	for _, name := range toolkitVariables {
		t.Setenv(name, "")
	}
}

// Each place is tried in a process of its own, since NVRTC's built-ins stay loaded.
func TestNVRTCIsFoundWithItsBuiltins(t *testing.T) {
	if os.Getenv("DDT_TEST_NVRTC") != "" {
		c, err := driver.LoadNVRTC(13000, 90)
		if err == nil {
			_, err = c.Compile(smallKernel)
		}
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	libraries := gputest.Tool(t, "cuda/lib")
	for variable, dir := range map[string]string{
		"CUDA_HOME": "lib64", "CONDA_PREFIX": "lib", "VIRTUAL_ENV": "lib/python3.12/site-packages/nvidia/cu13/lib",
	} {
		root := filepath.Join(t.TempDir(), "a [b] c")
		dir = filepath.Join(root, dir)
		if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o700), os.Symlink(libraries, dir)); err != nil {
			t.Fatal(err)
		}
		withoutToolkits(t)
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "DDT_TEST_NVRTC=1", variable+"="+root)
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("under %s: %v\n%s", variable, err, output)
		}
	}
}

func TestNVRTCSuitsTheDevice(t *testing.T) {
	withoutToolkits(t)
	t.Setenv("CUDA_PATH", gputest.Tool(t, "cuda"))
	load := func(version, arch int, want string) *driver.Compiler {
		t.Helper()
		c, err := driver.LoadNVRTC(version, arch)
		if err != nil || !strings.HasPrefix(c.String(), want) {
			t.Fatalf("CUDA %d and sm_%d get %v, %v; want %s", version, arch, c, err, want)
		}
		return c
	}
	for _, c := range []struct {
		arch         int
		target, code string
	}{{90, "sm_90", "\x7fELF"}, {990, "compute_121", ".target sm_121"}} {
		compiler := load(13000, c.arch, "NVRTC 13.0 [--gpu-architecture="+c.target)
		if code, err := compiler.Compile(smallKernel); err != nil || !bytes.Contains(code, []byte(c.code)) {
			t.Errorf("%v: %v, or no %q in the code", compiler, err, c.code)
		}
		if _, err := compiler.Compile("no_such_type x;"); !errors.Is(err, driver.ErrDevice) || !strings.Contains(err.Error(), "no_such_type") {
			t.Errorf("a bad source gives %v", err)
		}
	}
	if _, err := driver.LoadNVRTC(13000, 20); !errors.Is(err, driver.ErrNoLibrary) || !strings.Contains(err.Error(), "sm_20") {
		t.Errorf("a device that is too old gives %v", err)
	}
	if _, err := driver.LoadNVRTC(11080, 90); !errors.Is(err, driver.ErrNoLibrary) {
		t.Errorf("a driver that is too old gives %v", err)
	}

	older := t.TempDir()
	gputest.MockCompiler(t, "cuda", filepath.Join(older, "lib64", "libnvrtc.so.12"))
	t.Setenv("CUDA_HOME", older)
	load(13000, 70, "NVRTC 12.99 [--gpu-architecture=sm_70")
	load(12040, 90, "NVRTC 12.99 [--gpu-architecture=sm_90")
	// Machine code from a later place goes before PTX from an earlier one.
	t.Setenv("CUDA_PATH", older)
	t.Setenv("CUDA_HOME", gputest.Tool(t, "cuda"))
	load(13000, 100, "NVRTC 13.0 [--gpu-architecture=sm_100")
	if c, err := driver.LoadNVRTC(12040, 990); err == nil && strings.Contains(c.String(), "12.99") {
		t.Errorf("a driver for CUDA 12.4 gets the PTX of %v", c)
	}
}

func TestCacheOnDisk(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	t.Setenv("DDT_GPU_CACHE", dir)
	expect := func(what, key string, wantCompiled bool) {
		t.Helper()
		compiled := false
		code, err := driver.Cached(key, func() ([]byte, error) {
			compiled = true
			return []byte("code of " + key), nil
		})
		if err != nil || string(code) != "code of "+key || compiled != wantCompiled {
			t.Errorf("%s: got %q, %v, compiled: %v", what, code, err, compiled)
		}
	}
	write := func(path string, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect("first", "a", true)
	expect("again", "a", false)
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	whole, _ := os.ReadFile(files[0])
	write(files[0], whole[:len(whole)-1])
	expect("cut short", "a", true)
	expect("mended", "a", false)

	write(filepath.Join(dir, "notes"), nil)
	for i := range driver.MaxCached {
		write(filepath.Join(dir, fmt.Sprint(i, filepath.Ext(files[0]))), nil)
	}
	expect("another", "b", true)
	if left, _ := os.ReadDir(dir); len(left) != driver.MaxCached+1 || left[len(left)-1].Name() != "notes" {
		t.Errorf("%d files are left, want the kernels that fit and the other file", len(left))
	}
	for _, unusable := range []string{"off", filepath.Join(dir, "notes", "below")} {
		t.Setenv("DDT_GPU_CACHE", unusable)
		expect(unusable, "c", true)
		expect(unusable, "c", true)
	}
}
