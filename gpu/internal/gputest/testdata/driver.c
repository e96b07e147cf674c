// A stand-in for the CUDA driver or, with -DHIP, for the HIP runtime. It is compiled
// against the vendor's header, and runs the kernels that compiler.c builds on the CPU.
//
// It is as strict as a driver may be: a call fails unless the right device is
// current on its thread, queued work is put off until somebody waits for it, and
// memory ends at a guard page. Environment variables, read at each call, steer it:
//
//	DDT_MOCK_FAIL      init, launch, run, pin, pitch or pools: where to fail
//	DDT_MOCK_MANAGED   if set, allocations are managed memory
//	DDT_MOCK_RESERVED  if set, an allocation is pieces of 1 KiB, mapped into a longer range
//	DDT_MOCK_FLUSH     if set, kernels take subnormal numbers for zero
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <xmmintrin.h>

#ifdef HIP
#include <hip/hip_runtime_api.h>
#define API(cuda, hip) hipError_t hip
#define EITHER(cuda, hip) hip
#else
#include <cuda.h>
#define API(cuda, hip) CUresult cuda
#define EITHER(cuda, hip) cuda
#endif
typedef EITHER(CUdeviceptr, void *) pointer;
typedef EITHER(CUstream, hipStream_t) stream;
typedef EITHER(CUevent, hipEvent_t) event;
typedef EITHER(CUmodule, hipModule_t) module;
typedef EITHER(CUfunction, hipFunction_t) function;
#define INVALID EITHER(CUDA_ERROR_INVALID_VALUE, hipErrorInvalidValue)
#define NO_MEMORY EITHER(CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory)
#define WRONG_DEVICE EITHER(CUDA_ERROR_INVALID_CONTEXT, hipErrorInvalidContext)
#define LAUNCH_FAILED EITHER(CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure)

// The kernels. Each thread of a group that has barriers is a coroutine.

typedef unsigned long long u64;
typedef struct { u64 words[CALL_BYTES / 8]; } call;
enum { BUFFERS = 5 };

typedef struct {
	void (*run)(void *, void *, void *, void *, void *, call);
	struct { unsigned thread, group, groups; void (*barrier)(void); } *place;
	bool loops; // over its work, whatever the number of groups
} kernel;

typedef struct work {
	struct work *next;
	stream on;
	u64 number;
	const kernel *kernel; // or else a copy of size bytes from buffers[1] to buffers[0]
	void *buffers[BUFFERS];
	size_t size;
	call call;
} work;

static const work *launched;
static ucontext_t scheduler, threads[THREADS];
static bool finished;

static void barrier(void) { swapcontext(&threads[launched->kernel->place->thread], &scheduler); }

static void run_thread(void) {
	void *const *b = launched->buffers;
	launched->kernel->run(b[0], b[1], b[2], b[3], b[4], launched->call);
	finished = true;
}

static void start_thread(unsigned i) {
	static char stacks[THREADS][32 << 10];
	getcontext(&threads[i]);
	threads[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
	threads[i].uc_link = &scheduler;
	makecontext(&threads[i], run_thread, 0);
	swapcontext(&scheduler, &threads[i]);
}

// The first thread to run shows whether the group has barriers.
static void run_group(unsigned *thread) {
	finished = false;
	start_thread(*thread = THREADS - 1);
	bool barriers = !finished;
	while ((*thread)-- > 0) barriers ? start_thread(*thread) : run_thread();
	while (!finished)
		for (*thread = THREADS; (*thread)-- > 0;) swapcontext(&scheduler, &threads[*thread]);
}

// Threads run backwards, so that nothing can count on their order.
static void run(const work *w) {
	if (!w->kernel) {
		memcpy(w->buffers[0], w->buffers[1], w->size);
		return;
	}
	launched = w;
	__auto_type place = w->kernel->place;
	place->barrier = barrier;
	unsigned mode = _mm_getcsr(), flushing = 0x8040;
	if (getenv("DDT_MOCK_FLUSH")) _mm_setcsr(mode | flushing);
	for (place->group = place->groups = w->size; place->group-- > 0;) run_group(&place->thread);
	_mm_setcsr(mode);
}

// Devices, and the state of the calling thread.

enum { DEVICES = 2, CAPACITY = 512 << 20, ALLOCATIONS = 2048 };
static __thread int current = EITHER(-1, 0);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void unlock(int *unused) { pthread_mutex_unlock(&mutex); }
#define ENTER() \
	if (current < 0) return WRONG_DEVICE; \
	__attribute__((cleanup(unlock))) int locked = pthread_mutex_lock(&mutex)

static bool fails(const char *where) {
	const char *chosen = getenv("DDT_MOCK_FAIL");
	return chosen && !strcmp(chosen, where);
}

API(cuInit, hipInit)(unsigned flags) { return fails("init") ? EITHER(CUDA_ERROR_NO_DEVICE, hipErrorNoDevice) : flags ? INVALID : 0; }
API(cuDeviceGetCount, hipGetDeviceCount)(int *count) { return *count = DEVICES, 0; }
API(cuDeviceGet, hipDeviceGet)(int *device, int ordinal) { return *device = ordinal, 0; }
API(cuDeviceGetName, hipDeviceGetName)(char *name, int size, int device) { return strncpy(name, "mock", size), 0; }
API(cuDeviceTotalMem, hipDeviceTotalMem)(size_t *size, int device) { return *size = CAPACITY, 0; }

static const char *error_name(int status) { return status == LAUNCH_FAILED ? "LAUNCH_FAILED" : "OTHER"; }

#ifdef HIP
hipError_t hipGetDevice(int *device) { return *device = current, 0; }
hipError_t hipSetDevice(int device) { return current = device, 0; }
hipError_t hipRuntimeGetVersion(int *version) { return *version = 1, 0; }
hipError_t hipGetDeviceProperties(hipDeviceProp_t *p, int device) { return *p = (hipDeviceProp_t){.gcnArchName = "gfx90a:xnack-"}, 0; }
const char *hipGetErrorName(hipError_t status) { return error_name(status); }
#else
static CUcontext context_of(int device) { return (CUcontext)(uintptr_t)(0x1000 + device); }
CUresult cuDriverGetVersion(int *version) { return *version = CUDA_VERSION, 0; }
CUresult cuGetErrorName(CUresult status, const char **name) { return *name = error_name(status), 0; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return *context = context_of(device), 0; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
	*value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
	return *value || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : INVALID;
}

// A context that was left on the thread makes the next push fail.
CUresult cuCtxPushCurrent(CUcontext context) { return current >= 0 ? INVALID : (current = (uintptr_t)context - 0x1000, 0); }
CUresult cuCtxPopCurrent(CUcontext *context) { return *context = context_of(current), current = -1, 0; }
#endif

// Streams and events. A stream holds its device's number.

static work *queued, **last = &queued;
static u64 issued;

static int device_of(stream s) { return s ? *(int *)s : current; }

static int enqueue(work w) {
	if (device_of(w.on) != current) return WRONG_DEVICE;
	w.number = ++issued;
	*last = memcpy(aligned_alloc(16, sizeof w), &w, sizeof w);
	last = &(*last)->next;
	return 0;
}

static int drain(bool all, stream s, u64 up_to) {
	for (last = &queued; *last;) {
		work *w = *last;
		if (all || (w->on == s && w->number <= up_to)) {
			run(w);
			*last = w->next;
			free(w);
		} else {
			last = &w->next;
		}
	}
	return fails("run") ? LAUNCH_FAILED : 0;
}

API(cuStreamCreate, hipStreamCreateWithFlags)(stream *s, unsigned flags) {
	ENTER();
	return *s = memcpy(malloc(sizeof current), &current, sizeof current), 0;
}
API(cuStreamDestroy, hipStreamDestroy)(stream s) { ENTER(); drain(false, s, issued); return free(s), 0; }
API(cuStreamSynchronize, hipStreamSynchronize)(stream s) { ENTER(); return drain(false, s, issued); }
API(cuCtxSynchronize, hipDeviceSynchronize)(void) { ENTER(); return drain(true, 0, 0); }
#ifndef HIP
CUresult cuStreamGetCtx(CUstream s, CUcontext *context) { ENTER(); return *context = context_of(device_of(s)), 0; }
#endif

typedef struct { stream on; u64 after; } mark;
API(cuEventCreate, hipEventCreateWithFlags)(event *e, unsigned flags) { ENTER(); return *e = calloc(1, sizeof(mark)), 0; }
API(cuEventRecord, hipEventRecord)(event e, stream s) { ENTER(); return *(mark *)e = (mark){s, issued}, 0; }
API(cuEventSynchronize, hipEventSynchronize)(event e) { ENTER(); return drain(false, ((mark *)e)->on, ((mark *)e)->after); }
API(cuEventDestroy, hipEventDestroy)(event e) { ENTER(); return free(e), 0; }

// Memory.

typedef struct { char *start, *mapping; size_t size, mapped; int device; bool host, managed, reserved; } allocation;
static allocation allocations[ALLOCATIONS];
static size_t allocated;

static allocation *find(const void *p, size_t size) {
	for (allocation *a = allocations; a < allocations + ALLOCATIONS; a++)
		if ((const char *)p >= a->start && (const char *)p + size <= a->start + a->size) return a;
	return NULL;
}

static bool on_device(const void *p, size_t size) {
	allocation *a = find(p, size);
	return a && !a->host && (a->managed || a->device == current);
}

static int allocate(void **p, size_t size, bool host) {
	allocation *a = allocations;
	while (a < allocations + ALLOCATIONS && a->start) a++;
	if (size == 0) return INVALID;
	if (a == allocations + ALLOCATIONS || size > CAPACITY - allocated) return NO_MEMORY;
	size_t page = getpagesize(), usable = (size + page - 1) / page * page;
	char *mapping = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(mapping + page, usable, PROT_READ | PROT_WRITE);
	*p = mapping + page + ((usable - size) & ~(size_t)15);
	*a = (allocation){*p, mapping, size, usable + 2 * page, current, host, !host && getenv("DDT_MOCK_MANAGED"), getenv("DDT_MOCK_RESERVED")};
	allocated += size;
	return 0;
}

static int release(void *p, bool host) {
	allocation *a = find(p, 1);
	if (!a || a->start != p || a->host != host) return INVALID;
	munmap(a->mapping, a->mapped);
	allocated -= a->size;
	*a = (allocation){0};
	return 0;
}

API(cuMemAlloc, hipMalloc)(pointer *p, size_t size) { ENTER(); return allocate((void **)p, size, false); }
API(cuMemFree, hipFree)(pointer p) { ENTER(); drain(true, 0, 0); return release((void *)p, false); }
#ifndef HIP
CUresult cuMemFreeAsync(CUdeviceptr p, CUstream s) {
	ENTER();
	return fails("pools") ? CUDA_ERROR_NOT_SUPPORTED : release((void *)p, false);
}
#endif
API(cuMemHostAlloc, hipHostMalloc)(void **p, size_t size, unsigned flags) { ENTER(); return fails("pin") ? NO_MEMORY : allocate(p, size, true); }
API(cuMemFreeHost, hipHostFree)(void *p) { ENTER(); return release(p, true); }

API(cuMemcpyHtoDAsync, hipMemcpyHtoDAsync)(pointer dst, EITHER(const void, void) *src, size_t size, stream s) {
	ENTER();
	return on_device((void *)dst, size) ? enqueue((work){.on = s, .buffers = {(void *)dst, (void *)src}, .size = size}) : INVALID;
}

API(cuMemcpyDtoHAsync, hipMemcpyDtoHAsync)(void *dst, pointer src, size_t size, stream s) {
	ENTER();
	return on_device((void *)src, size) ? enqueue((work){.on = s, .buffers = {dst, (void *)src}, .size = size}) : INVALID;
}

#ifndef HIP
// Boxes are copied at once, after what is queued.
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *c, CUstream s) {
	ENTER();
	if (c->srcMemoryType != CU_MEMORYTYPE_DEVICE || c->dstMemoryType != CU_MEMORYTYPE_DEVICE) return INVALID;
	drain(false, s, issued);
	for (size_t z = 0; z < c->Depth; z++)
		for (size_t y = 0; y < c->Height; y++)
			memcpy((char *)c->dstDevice + (z * c->dstHeight + y) * c->dstPitch,
				(char *)c->srcDevice + (z * c->srcHeight + y) * c->srcPitch, c->WidthInBytes);
	return 0;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *c, CUstream s) {
	if (fails("pitch")) return INVALID;
	return cuMemcpy3DAsync(&(CUDA_MEMCPY3D){
		.srcMemoryType = c->srcMemoryType, .srcDevice = c->srcDevice, .srcPitch = c->srcPitch,
		.dstMemoryType = c->dstMemoryType, .dstDevice = c->dstDevice, .dstPitch = c->dstPitch,
		.WidthInBytes = c->WidthInBytes, .Height = c->Height, .Depth = 1}, s);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream s) {
	ENTER();
	return enqueue((work){.on = s, .buffers = {(void *)dst, (void *)src}, .size = size});
}
#endif

#ifdef HIP
// The numbers of the memory types are those of ROCm 6.
hipError_t hipPointerGetAttributes(hipPointerAttribute_t *info, const void *p) {
	ENTER();
	allocation *a = find(p, 1);
	*info = (hipPointerAttribute_t){.device = -2};
	if (a) *info = (hipPointerAttribute_t){a->managed ? 3 : a->host ? 1 : 2, a->device, .isManaged = a->managed};
	return p ? 0 : INVALID;
}

hipError_t hipMemGetAddressRange(void **start, size_t *size, void *p) {
	ENTER();
	allocation *a = find(p, 1);
	return a ? (*start = a->start, *size = a->size, 0) : INVALID;
}
#else
CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr p) {
	ENTER();
	allocation *a = find((void *)p, 1);
	if (!a) return INVALID;
	switch (attribute) {
	case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return *(unsigned *)value = a->host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE, 0;
	case CU_POINTER_ATTRIBUTE_IS_MANAGED: return *(unsigned *)value = a->managed, 0;
	case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return *(int *)value = a->device, 0;
	case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return *(void **)value = a->start, 0;
	case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return *(size_t *)value = a->reserved ? 2 * a->size : a->size, 0;
	default: return INVALID;
	}
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr p) {
	ENTER();
	allocation *a = find((void *)p, 1);
	if (!a) return CUDA_ERROR_NOT_FOUND;
	size_t piece = a->reserved ? 1024 : a->size, before = ((char *)p - a->start) / piece * piece;
	*start = (CUdeviceptr)a->start + before;
	return *size = a->size - before < piece ? a->size - before : piece, 0;
}
#endif

// Modules. The file stays open, because dlopen tells libraries apart by their paths.

API(cuModuleLoadData, hipModuleLoadData)(module *m, const void *code) {
	ENTER();
	const Elf64_Ehdr *header = code;
	if (memcmp(code, ELFMAG, SELFMAG)) return INVALID;
	int file = memfd_create("kernel", MFD_CLOEXEC);
	char path[32];
	sprintf(path, "/proc/self/fd/%d", file);
	if (write(file, code, header->e_shoff + header->e_shnum * header->e_shentsize) < 0) return INVALID;
	return (*m = dlopen(path, RTLD_NOW)) ? 0 : INVALID;
}

API(cuModuleGetFunction, hipModuleGetFunction)(function *f, module m, const char *name) {
	ENTER();
	kernel k = {dlsym(m, name), dlsym(m, "mock_place"), strstr(name, "move") == name || strstr(name, "transpose")};
	return k.run ? (*f = memcpy(malloc(sizeof k), &k, sizeof k), 0) : INVALID;
}

API(cuLaunchKernel, hipModuleLaunchKernel)(function f, unsigned x, unsigned y, unsigned z, unsigned threads_x, unsigned threads_y,
		unsigned threads_z, unsigned shared, stream s, void **parameters, void **extra) {
	ENTER();
	if (fails("launch")) return LAUNCH_FAILED;
	if (x == 0 || y != 1 || z != 1 || threads_x != THREADS || threads_y != 1 || threads_z != 1 || shared || extra) return INVALID;
	// A small grid makes the groups loop, as they do in the largest calls.
	const kernel *k = (const kernel *)f;
	work w = {.on = s, .kernel = k, .size = x > 3 && k->loops ? 3 : x, .call = *(call *)parameters[BUFFERS]};
	for (int i = 0; i < BUFFERS; i++) {
		w.buffers[i] = *(void **)parameters[i];
		if ((i < 2 || w.buffers[i]) && !on_device(w.buffers[i], 1)) return INVALID;
	}
	return enqueue(w);
}
