// Calls generated code, which is a leaf that uses no stack but keeps fewer registers than C's ABI asks.

#include "shim.h"

void call_kernel(const ddt_kernel *kernel, void *dst, const void *src) {
#if defined __x86_64__
	uintptr_t entry = kernel->entry, constants = kernel->constants, count = kernel->count;
	register uintptr_t list __asm__("r8") = kernel->list;
	// The return address must not land in the red zone. The caller has saved the vector registers.
	__asm__ volatile("lea -128(%%rsp), %%rsp; call *%%rax; lea 128(%%rsp), %%rsp"
	                 : "+a"(entry), "+D"(dst), "+S"(src), "+d"(count), "+c"(constants), "+r"(list)
	                 :
	                 : "rbx", "r9", "r10", "r11", "r12", "r13", "r15", "cc", "memory");
#elif defined __aarch64__
	// Of the registers that it overwrites, C expects only these to be kept.
	__asm__ volatile("" ::: "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15");
	((void (*)(void *, const void *, int64_t, uintptr_t, uintptr_t))kernel->entry)(dst, src, kernel->count,
	                                                                               kernel->constants, kernel->list);
	__asm__ volatile("" ::: "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15", "memory");
#else
#error "The shim runs on x86-64 and arm64."
#endif
}
