package driver

import (
	"reflect"
	"unsafe"
)

// Bindings are the structs whose tags name the vendors' functions.
var Bindings = []reflect.Type{reflect.TypeFor[cudaAPI](), reflect.TypeFor[rtcAPI](), reflect.TypeFor[clAPI]()}

const MaxCached = maxCached

func Cached(key string, compile func() ([]byte, error)) ([]byte, error) {
	return userCache().get(key, compile)
}

// Constants gives, for each vendor, the value that is assumed of a C expression.
var Constants = map[string]map[string]int64{
	"cuda": {
		"CUDA_SUCCESS": 0, "NVRTC_SUCCESS": 0, "CU_STREAM_DEFAULT": 0,
		"CUDA_ERROR_INVALID_VALUE": statusInvalidValue, "CUDA_ERROR_OUT_OF_MEMORY": statusOutOfMemory,
		"CUDA_ERROR_NO_DEVICE": statusNoDevice, "CUDA_ERROR_INVALID_DEVICE": statusInvalidDevice,
		"CUDA_ERROR_NOT_SUPPORTED": statusNotSupported, "CU_STREAM_NON_BLOCKING": streamNonBlocking,
		"CU_EVENT_DISABLE_TIMING": eventWithoutTiming, "CU_STREAM_PER_THREAD": perThreadStream,
		"CU_POINTER_ATTRIBUTE_MEMORY_TYPE": pointerMemoryType, "CU_POINTER_ATTRIBUTE_IS_MANAGED": pointerIsManaged,
		"CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL": pointerOrdinal, "CU_POINTER_ATTRIBUTE_RANGE_START_ADDR": pointerRangeStart,
		"CU_POINTER_ATTRIBUTE_RANGE_SIZE": pointerRangeSize, "CU_MEMORYTYPE_DEVICE": memoryTypeDevice,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": capabilityMajor, "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": capabilityMinor,
	},
	"hip": {
		"hipSuccess": 0, "HIPRTC_SUCCESS": 0, "hipStreamDefault": 0, "hipHostMallocDefault": 0,
		"hipErrorInvalidValue": statusInvalidValue, "hipErrorOutOfMemory": statusOutOfMemory,
		"hipErrorNoDevice": statusNoDevice, "hipErrorInvalidDevice": statusInvalidDevice,
		"hipStreamNonBlocking":  streamNonBlocking,
		"hipEventDisableTiming": eventWithoutTiming, "hipStreamPerThread": perThreadStream,
		"__builtin_offsetof(hipDeviceProp_t, gcnArchName)":     int64(unsafe.Offsetof(hipProperties{}.arch)),
		"__builtin_offsetof(hipPointerAttribute_t, device)":    int64(unsafe.Offsetof(pointerInfo{}.ordinal)),
		"__builtin_offsetof(hipPointerAttribute_t, isManaged)": int64(unsafe.Offsetof(pointerInfo{}.managed)),
		// ROCm 6 put hipMemoryTypeUnregistered in front.
		"hipMemoryTypeDevice + (HIP_VERSION_MAJOR < 6)": memoryTypeDevice,
	},
	"opencl": func() map[string]int64 {
		constants := map[string]int64{
			"CL_SUCCESS": 0, "CL_TRUE": 1, "CL_DEVICE_TYPE_ALL": clAllDevices, "CL_DEVICE_GLOBAL_MEM_SIZE": clDeviceMemory,
			"CL_DEVICE_ENDIAN_LITTLE": clDeviceLittleEndian, "CL_DEVICE_NAME": clDeviceName, "CL_DEVICE_DOUBLE_FP_CONFIG": clDeviceFloat64,
			"CL_DEVICE_SINGLE_FP_CONFIG": clDeviceFloat32, "CL_FP_DENORM": clSubnormals,
			"CL_CONTEXT_PLATFORM": clContextPlatform, "CL_QUEUE_CONTEXT": clQueueContext, "CL_QUEUE_PROPERTIES": clQueueProperties,
			"CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE": clOutOfOrder, "CL_MEM_READ_WRITE": clReadWrite, "CL_MEM_ALLOC_HOST_PTR": clAllocHost,
			"CL_MAP_READ | CL_MAP_WRITE": clMapReadWrite, "CL_MEM_SIZE": clBufferSize, "CL_MEM_CONTEXT": clBufferContext,
			"CL_MEM_ASSOCIATED_MEMOBJECT": clBufferParent, "CL_MEM_OFFSET": clBufferOffset, "CL_PROGRAM_BUILD_LOG": clBuildLog,
		}
		for status, name := range clStatusNames {
			constants[name] = int64(status)
		}
		return constants
	}(),
}
