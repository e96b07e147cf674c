// Package gpu moves the layouts of package ddt in the memory of CUDA, HIP and
// OpenCL devices. It loads the vendors' libraries at run time, so it needs no cgo,
// and a program that imports it also runs where there is no GPU.
//
// A [View] is a [ddt.Type] bound to a [Buffer] of device memory, and a [Stream]
// queues transfers between Views:
//
//	face, err := gpu.Bind(grid, faceType, 1) // bounds are checked here, once
//	_, err = stream.Pack(wire, face)         // one launch
//	err = stream.Wait()
//
// General kernels serve every layout from its first call. A move that proves hot
// gets a kernel of its own, which is compiled in the background.
//
// Transfers mean what they mean on the host, and never fall back to it. Errors
// match the sentinels of this package, those of package ddt, [io.ErrShortBuffer] or
// [errors.ErrUnsupported]. A call that fails on its arguments has queued nothing.
//
// The OpenCL back end has run on a CPU, through PoCL. The CUDA and HIP back ends
// have been compiled and run against a mock driver. None has run on a GPU.
package gpu
