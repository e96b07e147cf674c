// Package gputest finds the vendors' toolkits for tests, and builds a mock driver.
package gputest

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/typetest"
)

var (
	//go:embed testdata/driver.c
	mockDriver string
	//go:embed testdata/compiler.c
	mockCompiler string
)

// Installer is what to run for anything that these tests miss.
const Installer = "it with .ci/gpu install"

// NeedLoader skips a test on the platforms that cannot load libraries.
func NeedLoader(tb testing.TB) {
	tb.Helper()
	if err := driver.Supported(); err != nil {
		tb.Skip(err)
	}
}

// Tool returns the path of a file that .ci/gpu installs.
func Tool(tb testing.TB, path string) string {
	tb.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		tb.Skip("the toolkits are installed for linux/amd64 only")
	}
	path = filepath.Join(cmp.Or(os.Getenv("DDT_TOOLS"), "/opt/ddt"), path)
	if _, err := os.Stat(path); err != nil {
		typetest.Missing(tb, path, Installer)
	}
	return path
}

// Flags returns what a C compiler needs to find the headers of "cuda", "hip" or "opencl".
func Flags(tb testing.TB, vendor string) []string {
	tb.Helper()
	switch vendor {
	case "cuda":
		return []string{"-isystem", Tool(tb, "cuda/targets/x86_64-linux/include")}
	case "hip":
		return []string{"-isystem", Tool(tb, "hip-headers/include"), "-D__HIP_PLATFORM_AMD__", "-DHIP"}
	}
	return []string{"-isystem", Tool(tb, "opencl-headers/include"), "-DCL_TARGET_OPENCL_VERSION=120"}
}

// Long reports whether the long sweeps run, as they do in .ci/gpu.
func Long() bool { return os.Getenv("DDT_GPU_LONG") != "" && !testing.Short() }

// GCC compiles source in dir.
func GCC(tb testing.TB, dir, source string, flags ...string) error {
	tb.Helper()
	if _, err := exec.LookPath("gcc"); err != nil {
		typetest.Missing(tb, "gcc", "gcc")
	}
	if err := os.WriteFile(filepath.Join(dir, "source.c"), []byte(source), 0o600); err != nil {
		tb.Fatal(err)
	}
	gcc := exec.Command("gcc", append(flags, "source.c")...)
	gcc.Dir = dir
	if output, err := gcc.CombinedOutput(); err != nil {
		return fmt.Errorf("gcc: %w\n%s", err, output)
	}
	return nil
}

// Mock builds the mock driver of "cuda" or "hip", and returns its path. Until the
// test ends, the environment leads to the mock compiler that goes with it.
func Mock(tb testing.TB, vendor string) string {
	tb.Helper()
	root := tb.TempDir()
	if vendor == "cuda" {
		MockCompiler(tb, vendor, filepath.Join(root, "lib", "libnvrtc.so.12"))
		tb.Setenv("CUDA_PATH", root)
	} else {
		MockCompiler(tb, vendor, filepath.Join(root, "lib", "libhiprtc.so.6"))
		tb.Setenv("ROCM_PATH", root)
	}
	path := filepath.Join(root, "driver.so")
	buildLibrary(tb, vendor, mockDriver, path)
	return path
}

// MockCompiler builds the mock of NVRTC or hipRTC at path.
func MockCompiler(tb testing.TB, vendor, path string) {
	tb.Helper()
	buildLibrary(tb, vendor, mockCompiler, path)
}

func buildLibrary(tb testing.TB, vendor, source, path string) {
	tb.Helper()
	flags := append(Flags(tb, vendor), "-shared", "-fPIC", "-pthread", "-Wl,-Bsymbolic", "-o", path,
		fmt.Sprint("-DTHREADS=", program.Threads), fmt.Sprint("-DCALL_BYTES=", reflect.TypeFor[program.Call]().Size()))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := GCC(tb, tb.TempDir(), source, flags...); err != nil {
		tb.Fatal(err)
	}
}
