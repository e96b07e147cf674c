package driver

import (
	"fmt"
	"runtime"
	"unsafe"
)

// cudaAPI is CUDA's driver API, and the part of HIP that copies it.
type cudaAPI struct {
	Init        func(flags uint32) int32                   `cuda:"cuInit" hip:"hipInit"`
	Version     func(version *int32) int32                 `cuda:"cuDriverGetVersion" hip:"hipRuntimeGetVersion"`
	DeviceCount func(count *int32) int32                   `cuda:"cuDeviceGetCount" hip:"hipGetDeviceCount"`
	DeviceAt    func(device *int32, ordinal int32) int32   `cuda:"cuDeviceGet" hip:"hipDeviceGet"`
	DeviceName  func(name *byte, size, device int32) int32 `cuda:"cuDeviceGetName" hip:"hipDeviceGetName"`
	TotalMemory func(size *uintptr, device int32) int32    `cuda:"cuDeviceTotalMem_v2" hip:"hipDeviceTotalMem"`
	Synchronize func() int32                               `cuda:"cuCtxSynchronize" hip:"hipDeviceSynchronize"`

	Alloc        func(pointer *uintptr, size uintptr) int32                `cuda:"cuMemAlloc_v2" hip:"hipMalloc"`
	Free         func(pointer uintptr) int32                               `cuda:"cuMemFree_v2" hip:"hipFree"`
	AllocHost    func(pointer **byte, size uintptr, flags uint32) int32    `cuda:"cuMemHostAlloc" hip:"hipHostMalloc"`
	FreeHost     func(pointer *byte) int32                                 `cuda:"cuMemFreeHost" hip:"hipHostFree"`
	AddressRange func(base, size *uintptr, pointer uintptr) int32          `cuda:"cuMemGetAddressRange_v2" hip:"hipMemGetAddressRange"`
	CopyToDevice func(dst uintptr, src *byte, size uintptr, q Queue) int32 `cuda:"cuMemcpyHtoDAsync_v2" hip:"hipMemcpyHtoDAsync"`
	CopyToHost   func(dst *byte, src, size uintptr, q Queue) int32         `cuda:"cuMemcpyDtoHAsync_v2" hip:"hipMemcpyDtoHAsync"`

	NewStream    func(q *Queue, flags uint32) int32 `cuda:"cuStreamCreate" hip:"hipStreamCreateWithFlags"`
	CloseStream  func(q Queue) int32                `cuda:"cuStreamDestroy_v2" hip:"hipStreamDestroy"`
	WaitStream   func(q Queue) int32                `cuda:"cuStreamSynchronize" hip:"hipStreamSynchronize"`
	NewEvent     func(e *Event, flags uint32) int32 `cuda:"cuEventCreate" hip:"hipEventCreateWithFlags"`
	RecordEvent  func(e Event, q Queue) int32       `cuda:"cuEventRecord" hip:"hipEventRecord"`
	WaitEvent    func(e Event) int32                `cuda:"cuEventSynchronize" hip:"hipEventSynchronize"`
	DestroyEvent func(e Event) int32                `cuda:"cuEventDestroy_v2" hip:"hipEventDestroy"`

	LoadModule func(module *uintptr, code *byte) int32                                                                                              `cuda:"cuModuleLoadData" hip:"hipModuleLoadData"`
	Function   func(k *Kernel, module uintptr, name string) int32                                                                                   `cuda:"cuModuleGetFunction" hip:"hipModuleGetFunction"`
	Launch     direct[func(k Kernel, gridX, gridY, gridZ, groupX, groupY, groupZ, shared uint32, q Queue, parameters, extra *unsafe.Pointer) int32] `cuda:"cuLaunchKernel" hip:"hipModuleLaunchKernel"`

	PointerFact   func(value unsafe.Pointer, attribute int32, pointer uintptr) int32 `cuda:"cuPointerGetAttribute"`
	DeviceFact    func(value *int32, attribute, device int32) int32                  `cuda:"cuDeviceGetAttribute"`
	RetainPrimary func(context *uintptr, device int32) int32                         `cuda:"cuDevicePrimaryCtxRetain"`
	PushContext   direct[func(context uintptr) int32]                                `cuda:"cuCtxPushCurrent_v2"`
	PopContext    direct[func(context *uintptr) int32]                               `cuda:"cuCtxPopCurrent_v2"`
	StreamContext func(q Queue, context *uintptr) int32                              `cuda:"cuStreamGetCtx"`
	FreeInOrder   func(pointer uintptr, q Queue) int32                               `cuda:"cuMemFreeAsync"`
	CUDAErrorName func(status int32, name **byte) int32                              `cuda:"cuGetErrorName"`
	Copy1D        func(dst, src, size uintptr, q Queue) int32                        `cuda:"cuMemcpyDtoDAsync_v2"`
	Copy2D        func(c *copy2D, q Queue) int32                                     `cuda:"cuMemcpy2DAsync_v2"`
	Copy3D        func(c *copy3D, q Queue) int32                                     `cuda:"cuMemcpy3DAsync_v2"`

	GetDevice       direct[func(ordinal *int32) int32]             `hip:"hipGetDevice"`
	SetDevice       direct[func(ordinal int32) int32]              `hip:"hipSetDevice"`
	Properties      func(p *hipProperties, ordinal int32) int32    `hip:"hipGetDeviceProperties"`
	DescribePointer func(info *pointerInfo, pointer uintptr) int32 `hip:"hipPointerGetAttributes"`
	HIPErrorName    func(status int32) string                      `hip:"hipGetErrorName"`

	isHIP bool
}

// Constants of both, but for those that only CUDA is asked.
const (
	statusInvalidValue  = 1
	statusOutOfMemory   = 2
	statusNoDevice      = 100
	statusInvalidDevice = 101
	statusNotSupported  = 801

	streamNonBlocking  = 1
	eventWithoutTiming = 2
	perThreadStream    = 2

	pointerMemoryType = 2
	pointerIsManaged  = 8
	pointerOrdinal    = 9
	pointerRangeStart = 11
	pointerRangeSize  = 12
	// HIP has numbered its memory types as CUDA does since ROCm 6.
	memoryTypeDevice = 2

	capabilityMajor = 75
	capabilityMinor = 76
)

// CUDA lists NVIDIA's devices. If paths are given, they replace the usual ones.
func CUDA(paths ...string) ([]Device, error) {
	if paths == nil {
		paths = []string{"libcuda.so.1"}
		if runtime.GOOS == "windows" {
			paths = []string{"nvcuda.dll"}
		}
	}
	api := new(cudaAPI)
	if err := load(api, "cuda", "NVIDIA's driver", paths); err != nil {
		return nil, err
	}
	return api.devices()
}

// HIP lists AMD's devices. If paths are given, they replace the usual ones.
func HIP(paths ...string) ([]Device, error) {
	if paths == nil {
		paths = rocmPaths("libamdhip64")
	}
	api := &cudaAPI{isHIP: true}
	if err := load(api, "hip", "ROCm 6 or later, or set ROCM_PATH", paths); err != nil {
		return nil, err
	}
	return api.devices()
}

func (api *cudaAPI) devices() ([]Device, error) {
	var count int32
	status := api.Init(0)
	if status == 0 {
		status = api.DeviceCount(&count)
	}
	switch {
	case status == statusNoDevice || status == statusInvalidDevice || status == 0 && count == 0:
		return nil, fmt.Errorf("%w: the driver finds none", ErrNoDevice)
	case status != 0:
		return nil, api.check("starting the driver", status)
	}
	devices := make([]Device, count)
	for i := range count {
		d, err := newCUDADevice(api, i)
		if err != nil {
			return nil, err
		}
		devices[i] = d
	}
	return devices, nil
}

// check turns the first status that is not success into an error.
func (api *cudaAPI) check(doing string, statuses ...int32) error {
	for _, status := range statuses {
		if status == 0 {
			continue
		}
		sentinel := ErrDevice
		if status == statusOutOfMemory {
			sentinel = ErrOutOfMemory
		}
		return fmt.Errorf("%w: %s: %s (%d)", sentinel, doing, api.errorName(status), status)
	}
	return nil
}

func (api *cudaAPI) errorName(status int32) string {
	if api.isHIP {
		return api.HIPErrorName(status)
	}
	var name *byte
	if api.CUDAErrorName(status, &name) != 0 {
		return "unknown error"
	}
	return goString(name)
}
