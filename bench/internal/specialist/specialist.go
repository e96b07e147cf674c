// Package specialist drives libraries that are made for images and tensors, each on one
// thread behind a small C++ shim. Nothing here is safe for concurrent use.
package specialist

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/native"
	"github.com/ddt/ddt/bench/internal/workload"
)

var (
	//go:embed shim/common.cc
	common string
	//go:embed shim/onednn.cc
	oneDNN string
	//go:embed shim/opencv.cc
	openCV string
	//go:embed shim/libyuv.cc
	libyuv string
)

// A Library is a loaded specialist.
type Library struct {
	prepare func(op int, shape, dstStrides, srcStrides []int, to, from string, dst, src []byte) uintptr
	run     func(task uintptr, repeats int) string
	free    func(task uintptr)

	Version string
}

// OneDNN loads oneDNN from a prefix, or from the system's places if that is empty. It may
// bring a newer C++ library, so it must be loaded before others that use the system's.
func OneDNN(cc *native.Compiler, prefix string) (*Library, error) {
	flags := []string{"-ldnnl"}
	if prefix != "" {
		prefix, err := filepath.Abs(prefix)
		if err != nil {
			return nil, err
		}
		lib := filepath.Join(prefix, "lib")
		flags = append(flags, "-I"+filepath.Join(prefix, "include"), "-L"+lib, "-Wl,-rpath,"+lib)
	}
	if err := errors.Join(os.Setenv("OMP_NUM_THREADS", "1"), setUnderAVX2("ONEDNN_MAX_CPU_ISA", "AVX2")); err != nil {
		return nil, err
	}
	return open(cc, oneDNN, flags...)
}

// OpenCV loads the system's OpenCV 4.
func OpenCV(cc *native.Compiler) (*Library, error) {
	if err := setUnderAVX2("OPENCV_CPU_DISABLE", "AVX512-SKX"); err != nil {
		return nil, err
	}
	return open(cc, openCV, "-I/usr/include/opencv4", "-lopencv_core")
}

// Libyuv loads the system's libyuv.
func Libyuv(cc *native.Compiler) (*Library, error) { return open(cc, libyuv, "-lyuv") }

// setUnderAVX2 holds a library to AVX2 where ddt has been told to stay there.
func setUnderAVX2(name, value string) error {
	if os.Getenv("DDT_CPU") == "" || ddt.Kernels() != "avx2" {
		return nil
	}
	return os.Setenv(name, value)
}

func open(cc *native.Compiler, shim string, flags ...string) (*Library, error) {
	lib, err := cc.ForCPlusPlus().Load(common+shim, append(flags, "-O2", "-lstdc++")...)
	if err != nil {
		return nil, err
	}
	l := new(Library)
	var version func() string
	if err := errors.Join(
		native.Bind(lib, "shim_version", &version), native.Bind(lib, "shim_prepare", &l.prepare),
		native.Bind(lib, "shim_run", &l.run), native.Bind(lib, "shim_free", &l.free),
	); err != nil {
		return nil, err
	}
	l.Version = version()
	return l, nil
}

// A Task is a job that a Library has set up, so that only the work is timed.
type Task struct {
	library *Library
	handle  uintptr
	pins    runtime.Pinner
}

// Prepare returns nil if the library has no way to do the job. It takes no job that scales.
func (l *Library) Prepare(job workload.Tensor, dst, src []byte) *Task {
	shape := job.Shape()
	to, from := job.Strides()
	t := &Task{library: l, handle: l.prepare(int(job.Op), shape[:], to[:], from[:], job.To.Name(), job.From.Name(), dst, src)}
	if t.handle == 0 {
		return nil
	}
	t.pins.Pin(&dst[0])
	t.pins.Pin(&src[0])
	return t
}

// Run repeats the job inside C++.
func (t *Task) Run(repeats int) error {
	if message := t.library.run(t.handle, repeats); message != "" {
		return fmt.Errorf("the library says: %s", message)
	}
	return nil
}

// Free releases the Task.
func (t *Task) Free() {
	t.library.free(t.handle)
	t.pins.Unpin()
}
