// Package mpipeer drives real MPI libraries, several in one process, each behind
// its own build of a small shim. Nothing here is safe for concurrent use.
package mpipeer

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ddt/ddt/bench/internal/native"
)

//go:embed shim/shim.c
var shim string

// environment keeps each library to this one process, and away from the signal
// handlers that the Go runtime needs. The user's own settings win.
var environment = map[string]string{
	"UCX_TLS":                         "self",
	"UCX_HANDLE_ERRORS":               "none",
	"UCX_ERROR_SIGNALS":               "",
	"UCX_MEM_EVENTS":                  "no",
	"FI_PROVIDER":                     "shm",
	"HWLOC_COMPONENTS":                "-opencl,-gl",
	"OMPI_MCA_pml":                    "ob1",
	"OMPI_MCA_btl":                    "self",
	"OMPI_MCA_opal_signal":            "",
	"OMPI_MCA_ess_singleton_isolated": "1",
	"OMPI_MCA_oob_tcp_if_include":     "lo",
}

// A status is an MPI error code.
type status int32

func (s status) in(call string) error {
	if s != 0 {
		return fmt.Errorf("%s: MPI error %d", call, s)
	}
	return nil
}

type transfer func(h uintptr, count int, stream []byte, size int, memory *byte, external, repeats int) status

// A Library is an initialised MPI.
type Library struct {
	Version string

	finalize     func() status
	element      func(name string, out *uintptr) status
	derive       func(constructor string, args []int, n int, lists []int32, wide []int, fortran int, members []uintptr, out *uintptr) status
	once         func(constructor string, args []int, n int, lists []int32, wide []int, fortran int, members []uintptr, stream []byte, size int, memory *byte, repeats int) status
	free         func(h uintptr) status
	pack, unpack transfer
}

// Open starts the MPI that is installed under prefix or, if that is empty, the
// one that pkg-config knows as pkg.
func Open(cc *native.Compiler, prefix, pkg string) (*Library, error) {
	flags, err := buildFlags(prefix, pkg)
	if err != nil {
		return nil, err
	}
	for name, value := range environment {
		if _, set := os.LookupEnv(name); !set {
			if err := os.Setenv(name, value); err != nil {
				return nil, err
			}
		}
	}
	lib, err := cc.Load(shim, append(flags, "-O2")...)
	if err != nil {
		return nil, err
	}
	l := new(Library)
	var start func(version []byte, size int) status
	if err := errors.Join(
		native.Bind(lib, "shim_init", &start), native.Bind(lib, "shim_finalize", &l.finalize),
		native.Bind(lib, "shim_element", &l.element), native.Bind(lib, "shim_derive", &l.derive), native.Bind(lib, "shim_once", &l.once),
		native.Bind(lib, "shim_free", &l.free),
		native.Bind(lib, "shim_pack", &l.pack), native.Bind(lib, "shim_unpack", &l.unpack),
	); err != nil {
		return nil, err
	}
	version := make([]byte, 256)
	if err := start(version, len(version)).in("MPI_Init"); err != nil {
		return nil, err
	}
	l.Version = string(regexp.MustCompile(`\d+(\.\d+)+`).Find(version))
	return l, nil
}

func buildFlags(prefix, pkg string) ([]string, error) {
	if prefix == "" {
		out, err := exec.Command("pkg-config", "--cflags", "--libs", pkg).Output()
		if err != nil {
			return nil, fmt.Errorf("pkg-config does not find %s: %w", pkg, err)
		}
		return strings.Fields(string(out)), nil
	}
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return nil, err
	}
	include, lib := filepath.Join(prefix, "include"), filepath.Join(prefix, "lib")
	// Without this, the compiler would fall back on the system's MPI.
	if _, err := os.Stat(filepath.Join(include, "mpi.h")); err != nil {
		return nil, err
	}
	return []string{"-I" + include, "-L" + lib, "-Wl,-rpath," + lib, "-lmpi"}, nil
}

// Close finalises the library.
func (l *Library) Close() error { return l.finalize().in("MPI_Finalize") }
