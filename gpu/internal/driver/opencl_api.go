package driver

import (
	"fmt"
	"runtime"
	"unsafe"
)

// A clQuery is any of the clGet...Info functions that take one object.
type clQuery func(object uintptr, name uint32, size uintptr, value unsafe.Pointer, needed *uintptr) int32

// clAPI is the part of OpenCL 1.2 that is used.
type clAPI struct {
	Platforms  func(room uint32, platforms *uintptr, count *uint32) int32                                             `opencl:"clGetPlatformIDs"`
	Devices    func(platform uintptr, kinds uint64, room uint32, devices *uintptr, count *uint32) int32               `opencl:"clGetDeviceIDs"`
	DeviceFact clQuery                                                                                                `opencl:"clGetDeviceInfo"`
	NewContext func(properties *uintptr, count uint32, devices *uintptr, notify, data uintptr, status *int32) uintptr `opencl:"clCreateContext"`

	NewBuffer  func(context uintptr, flags uint64, size, host uintptr, status *int32) uintptr                                                         `opencl:"clCreateBuffer"`
	FreeBuffer func(buffer uintptr) int32                                                                                                             `opencl:"clReleaseMemObject"`
	BufferFact clQuery                                                                                                                                `opencl:"clGetMemObjectInfo"`
	Map        func(q Queue, buffer uintptr, blocking uint32, flags uint64, offset, size uintptr, count uint32, after, e *Event, status *int32) *byte `opencl:"clEnqueueMapBuffer"`
	Unmap      func(q Queue, buffer uintptr, mapped *byte, count uint32, after, e *Event) int32                                                       `opencl:"clEnqueueUnmapMemObject"`
	Write      func(q Queue, buffer uintptr, blocking uint32, offset, size uintptr, src *byte, count uint32, after, e *Event) int32                   `opencl:"clEnqueueWriteBuffer"`
	Read       func(q Queue, buffer uintptr, blocking uint32, offset, size uintptr, dst *byte, count uint32, after, e *Event) int32                   `opencl:"clEnqueueReadBuffer"`

	NewQueue   func(context, device uintptr, properties uint64, status *int32) Queue `opencl:"clCreateCommandQueue"`
	CloseQueue func(q Queue) int32                                                   `opencl:"clReleaseCommandQueue"`
	QueueFact  clQuery                                                               `opencl:"clGetCommandQueueInfo"`
	Flush      direct[func(q Queue) int32]                                           `opencl:"clFlush"`
	Finish     func(q Queue) int32                                                   `opencl:"clFinish"`
	Mark       func(q Queue, count uint32, after, e *Event) int32                    `opencl:"clEnqueueMarkerWithWaitList"`
	WaitEvents func(count uint32, events *Event) int32                               `opencl:"clWaitForEvents"`
	FreeEvent  func(e Event) int32                                                   `opencl:"clReleaseEvent"`

	NewProgram  func(context uintptr, count uint32, texts **byte, sizes *uintptr, status *int32) uintptr                                 `opencl:"clCreateProgramWithSource"`
	Build       func(program uintptr, count uint32, devices *uintptr, options string, notify, data uintptr) int32                        `opencl:"clBuildProgram"`
	BuildFact   func(program, device uintptr, name uint32, size uintptr, value unsafe.Pointer, needed *uintptr) int32                    `opencl:"clGetProgramBuildInfo"`
	FreeProgram func(program uintptr) int32                                                                                              `opencl:"clReleaseProgram"`
	NewKernel   func(program uintptr, name string, status *int32) Kernel                                                                 `opencl:"clCreateKernel"`
	SetArgument direct[func(k Kernel, index uint32, size uintptr, value unsafe.Pointer) int32]                                           `opencl:"clSetKernelArg"`
	Launch      direct[func(q Queue, k Kernel, dimensions uint32, offset, threads, group *uintptr, count uint32, after, e *Event) int32] `opencl:"clEnqueueNDRangeKernel"`
}

const (
	clAllocationFailure = -4
	clOutOfHostMemory   = -6
	clInvalidBufferSize = -61

	clAllDevices         = 0xFFFFFFFF
	clDeviceMemory       = 0x101F
	clDeviceLittleEndian = 0x1026
	clDeviceName         = 0x102B
	clDeviceFloat32      = 0x101b
	clSubnormals         = 1
	clDeviceFloat64      = 0x1032
	clContextPlatform    = 0x1084

	clQueueContext    = 0x1090
	clQueueProperties = 0x1093
	clOutOfOrder      = 1

	clReadWrite     = 1
	clAllocHost     = 1 << 4
	clMapReadWrite  = 3
	clBufferSize    = 0x1102
	clBufferContext = 0x1106
	clBufferParent  = 0x1107
	clBufferOffset  = 0x1108

	clBuildLog = 0x1183
)

// clStatusNames covers what a correct program can meet; OpenCL has no call for it.
var clStatusNames = map[int32]string{
	-2: "CL_DEVICE_NOT_AVAILABLE", -3: "CL_COMPILER_NOT_AVAILABLE", clAllocationFailure: "CL_MEM_OBJECT_ALLOCATION_FAILURE",
	-5: "CL_OUT_OF_RESOURCES", clOutOfHostMemory: "CL_OUT_OF_HOST_MEMORY", -11: "CL_BUILD_PROGRAM_FAILURE",
	-12: "CL_MAP_FAILURE", -14: "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", -30: "CL_INVALID_VALUE",
	-36: "CL_INVALID_COMMAND_QUEUE", -38: "CL_INVALID_MEM_OBJECT", -54: "CL_INVALID_WORK_GROUP_SIZE",
	clInvalidBufferSize: "CL_INVALID_BUFFER_SIZE",
}

// clCheck turns the first status that is not success into an error.
func clCheck(doing string, statuses ...int32) error {
	for _, status := range statuses {
		sentinel := ErrDevice
		switch status {
		case 0:
			continue
		case clAllocationFailure, clOutOfHostMemory, clInvalidBufferSize:
			sentinel = ErrOutOfMemory
		}
		name, known := clStatusNames[status]
		if !known {
			name = "OpenCL error"
		}
		return fmt.Errorf("%w: %s: %s (%d)", sentinel, doing, name, status)
	}
	return nil
}

func ask[T any](query clQuery, object uintptr, name uint32, answer *T) int32 {
	size, value := sized(answer)
	return query(object, name, size, value, nil)
}

// OpenCL lists the little-endian devices of every platform.
func OpenCL() (devices []Device, err error) {
	path := "libOpenCL.so.1"
	switch runtime.GOOS {
	case "windows":
		path = "OpenCL.dll"
	case "darwin":
		path = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	api := new(clAPI)
	if err := load(api, "opencl", "an OpenCL loader and a driver for it", []string{path}); err != nil {
		return nil, err
	}
	keepingSignals(func() { devices = api.devices() })
	if devices == nil {
		return nil, fmt.Errorf("%w: no OpenCL platform offers one", ErrNoDevice)
	}
	return devices, nil
}

// devices passes over a platform that fails, as one without its hardware does.
func (api *clAPI) devices() (devices []Device) {
	for _, platform := range clList(api.Platforms) {
		for _, id := range clList(func(room uint32, ids *uintptr, count *uint32) int32 {
			return api.Devices(platform, clAllDevices, room, ids, count)
		}) {
			var name [1024]byte
			var memory, float32Support, float64Support uint64
			var littleEndian uint32
			err := clCheck("describing a device", ask(api.DeviceFact, id, clDeviceName, &name),
				ask(api.DeviceFact, id, clDeviceFloat32, &float32Support),
				ask(api.DeviceFact, id, clDeviceMemory, &memory), ask(api.DeviceFact, id, clDeviceLittleEndian, &littleEndian))
			hasFloat64 := ask(api.DeviceFact, id, clDeviceFloat64, &float64Support) == 0 && float64Support != 0
			if err == nil && littleEndian != 0 {
				info := Info{Name: cString(name[:]), Memory: int(memory), Float64: hasFloat64, DefersFree: true}
				d := &clDevice{api: api, platform: platform, id: id, info: info, options: "-cl-std=CL1.2"}
				if float32Support&clSubnormals == 0 {
					d.options += " -DFLUSHES_SUBNORMALS"
				}
				devices = append(devices, d)
			}
		}
	}
	return devices
}

func clList(list func(room uint32, ids *uintptr, count *uint32) int32) []uintptr {
	var count uint32
	if list(0, nil, &count) != 0 || count == 0 {
		return nil
	}
	ids := make([]uintptr, count)
	if list(count, &ids[0], nil) != 0 {
		return nil
	}
	return ids
}
