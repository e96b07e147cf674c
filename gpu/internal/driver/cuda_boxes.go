package driver

import (
	"errors"
	"fmt"
)

// A Box is Depth slices of Height rows of Width bytes, from Start on, in an array whose
// rows are Pitch bytes apart and whose slices are Rows rows apart.
type Box struct{ Start, Width, Height, Depth, Pitch, Rows int }

// These are CUDA_MEMCPY2D and CUDA_MEMCPY3D, with each side as a struct.
type (
	copy2D struct {
		src, dst      side2D
		width, height uintptr
	}
	side2D struct {
		_, _              uintptr
		memoryType        uint32
		_, device, _, row uintptr
	}
	copy3D struct {
		src, dst             side3D
		width, height, depth uintptr
	}
	side3D struct {
		_, _, _, _                 uintptr
		memoryType                 uint32
		_, device, _, _, row, rows uintptr
	}
)

// CopyBox queues the vendor's own copy of a box of src to the start of dst, as
// cudaMemcpyAsync, cudaMemcpy2DAsync or cudaMemcpy3DAsync would. The benchmark
// measures the kernels against it. A pitch that the driver refuses gives [errors.ErrUnsupported].
func CopyBox(device Device, q Queue, dst, src uintptr, b Box) error {
	d, ok := device.(*cudaDevice)
	if !ok || d.api.isHIP {
		return fmt.Errorf("%w: only CUDA copies boxes", ErrDevice)
	}
	src += uintptr(b.Start)
	width, height, pitch := uintptr(b.Width), uintptr(b.Height), uintptr(b.Pitch)
	copyBox := func() int32 {
		switch {
		case b.Depth > 1:
			return d.api.Copy3D(&copy3D{
				side3D{memoryType: memoryTypeDevice, device: src, row: pitch, rows: uintptr(b.Rows)},
				side3D{memoryType: memoryTypeDevice, device: dst, row: width, rows: height},
				width, height, uintptr(b.Depth),
			}, q)
		case b.Height > 1:
			return d.api.Copy2D(&copy2D{
				side2D{memoryType: memoryTypeDevice, device: src, row: pitch},
				side2D{memoryType: memoryTypeDevice, device: dst, row: width},
				width, height,
			}, q)
		}
		return d.api.Copy1D(dst, src, width, q)
	}
	return d.within(func() error {
		status := copyBox()
		if status == statusInvalidValue && b.Height > 1 {
			return fmt.Errorf("%w: the driver refuses rows of %d bytes at a pitch of %d", errors.ErrUnsupported, b.Width, b.Pitch)
		}
		return d.api.check("copying a box", status)
	})
}
