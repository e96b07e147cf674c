// Package gputest finds the vendors' toolkits for tests, and builds a mock driver.
package gputest

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/typetest"
)

//go:embed testdata/mock.c
var mock string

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

// GCC compiles source in dir, where it can include "kernels.cl".
func GCC(tb testing.TB, dir, source string, flags ...string) error {
	tb.Helper()
	if _, err := exec.LookPath("gcc"); err != nil {
		typetest.Missing(tb, "gcc", "gcc")
	}
	for name, text := range map[string]string{"source.c": source, "kernels.cl": program.Source()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	gcc := exec.Command("gcc", append(flags, "source.c")...)
	gcc.Dir = dir
	if output, err := gcc.CombinedOutput(); err != nil {
		return fmt.Errorf("gcc: %w\n%s", err, output)
	}
	return nil
}

// Mock builds the mock driver of "cuda" or "hip", and returns its path. Until the
// test ends, the environment leads to the compiler that goes with it.
func Mock(tb testing.TB, vendor string) string {
	tb.Helper()
	flags, root := Flags(tb, vendor), tb.TempDir()
	library := filepath.Join(root, "lib", "libhiprtc.so.6")
	if vendor == "cuda" {
		library = filepath.Join(root, "lib", "libcuda.so.1")
		tb.Setenv("CUDA_PATH", Tool(tb, "cuda"))
	} else {
		tb.Setenv("ROCM_PATH", root)
	}
	if err := os.Mkdir(filepath.Dir(library), 0o700); err != nil {
		tb.Fatal(err)
	}
	// A misaligned access, which a CPU would let pass, traps as it does on a GPU.
	if err := GCC(tb, root, mock, append(flags, "-shared", "-fPIC", "-O1", "-fno-strict-aliasing", "-pthread", "-Wl,-Bsymbolic",
		"-fsanitize=alignment,shift", "-fsanitize-undefined-trap-on-error", "-o", library)...); err != nil {
		tb.Fatal(err)
	}
	return library
}
