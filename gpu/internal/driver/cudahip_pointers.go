package driver

// Invariant of unsafe in this file: each attribute is written to a variable of the
// size that cuda.h gives for it.

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
)

// pointerInfo is hipPointerAttribute_t.
type pointerInfo struct {
	memoryType uint32
	ordinal    int32
	_, _       uintptr
	managed, _ uint32
}

func (p pointerInfo) kind() Kind {
	switch {
	case p.managed != 0:
		return ManagedMemory
	case p.memoryType == memoryTypeDevice:
		return DeviceMemory
	}
	return HostMemory
}

func (d *cudaDevice) describe(pointer uintptr) (info pointerInfo, err error) {
	api := d.api
	err = d.do("asking about a pointer", func() (status int32) {
		if api.isHIP {
			// hipPointerGetAttribute, the twin of CUDA's call, crashes on host memory before ROCm 6.2.
			status = api.DescribePointer(&info, pointer)
		} else if status = api.PointerFact(unsafe.Pointer(&info.memoryType), pointerMemoryType, pointer); status == 0 {
			status = cmp.Or(api.PointerFact(unsafe.Pointer(&info.managed), pointerIsManaged, pointer),
				api.PointerFact(unsafe.Pointer(&info.ordinal), pointerOrdinal, pointer))
		}
		if status == statusInvalidValue {
			return 0 // The driver has never heard of ordinary host memory.
		}
		return status
	})
	return info, err
}

func (d *cudaDevice) KindOf(pointer uintptr) (Kind, error) {
	info, err := d.describe(pointer)
	return info.kind(), err
}

func (d *cudaDevice) Adopt(pointer uintptr, wanted int) (Memory, int, error) {
	info, err := d.describe(pointer)
	switch {
	case err != nil:
		return Memory{}, 0, err
	case info.kind() == HostMemory:
		return Memory{}, 0, fmt.Errorf("%w: %#x is not device or managed memory", ddt.ErrInvalid, pointer)
	case info.kind() == DeviceMemory && info.ordinal != d.ordinal:
		return Memory{}, 0, fmt.Errorf("%w: %#x is memory of device %d, not of device %d", ddt.ErrMismatch, pointer, info.ordinal, d.ordinal)
	}
	var start, size uintptr
	err = d.do("finding a pointer's allocation", func() int32 {
		api := d.api
		if api.isHIP {
			return api.AddressRange(&start, &size, pointer)
		}
		status := cmp.Or(api.PointerFact(unsafe.Pointer(&start), pointerRangeStart, pointer), api.PointerFact(unsafe.Pointer(&size), pointerRangeSize, pointer))
		size = api.mappedEnd(pointer, min(start+size, pointer+uintptr(wanted))) - start
		return status
	})
	base := start &^ (program.MaxWidth - 1)
	return Memory{base, int(pointer - base)}, int(start + size - pointer), err
}

// mappedEnd follows the mappings from pointer on, until one reaches limit or there is a
// hole. A range of addresses may be reserved whole and mapped in parts, as PyTorch's
// expandable segments are.
func (api *cudaAPI) mappedEnd(pointer, limit uintptr) uintptr {
	for pointer < limit {
		var start, size uintptr
		if api.AddressRange(&start, &size, pointer) != 0 || start+size <= pointer {
			break
		}
		pointer = start + size
	}
	return pointer
}
