// A stand-in for NVRTC or, with -DHIP, for hipRTC. It has gcc build a kernel into a
// shared object, which the mock driver loads and runs on the CPU.
//
//	DDT_MOCK_FAIL=compile  makes it fail
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef HIP
#include <hip/hiprtc.h>
#define API(cuda, hip) hiprtcResult hiprtc##hip
#define EITHER(cuda, hip) hip
#else
#include <nvrtc.h>
#define API(cuda, hip) nvrtcResult nvrtc##cuda
#define EITHER(cuda, hip) cuda
#endif
typedef EITHER(nvrtcProgram, hiprtcProgram) handle;
#define FAILED EITHER(NVRTC_ERROR_COMPILATION, HIPRTC_ERROR_COMPILATION)

// The driver sets the variable mock_place before it runs a thread.
static const char dialect[] =
	"#include <stdbool.h>\n"
	"typedef unsigned long long u64;\n"
	"typedef long long i64;\n"
	"struct { unsigned thread, group, groups; void (*barrier)(void); } mock_place;\n"
	"#define KERNEL void\n"
	"#define INLINE static inline\n"
	"#define GLOBAL\n"
	"#define LOCAL\n"
	"#define SHARED static\n"
	"#define TABLE static const\n"
	"#define THREAD mock_place.thread\n"
	"#define GROUP ((u64)mock_place.group)\n"
	"#define GROUPS ((u64)mock_place.groups)\n"
	"#define BARRIER() mock_place.barrier()\n"
	"#define LEADING_ZEROS __builtin_clzll\n"
	"#define ATOMIC_MIN(p, x) (*(p) = *(p) < (x) ? *(p) : (x))\n"
	"#define MUL_HIGH32(a, b) ((u32)((u64)(a) * (b) >> 32))\n"
	"#define MUL_HIGH64(a, b) ((u64)((unsigned __int128)(a) * (b) >> 64))\n";

// A misaligned access, which a CPU would let pass, traps as it does on a GPU.
static const char command[] =
	"gcc -x c - -pipe -shared -fPIC -nostdlib -Og -fno-strict-aliasing -ffp-contract=off "
	"-fsanitize=alignment,shift -fsanitize-undefined-trap-on-error -o %s";

typedef struct { char *source, *code; size_t size; } program;

API(CreateProgram, CreateProgram)(handle *h, const char *source, const char *name, int count,
		EITHER(const char *const, const char *) *texts, EITHER(const char *const, const char *) *names) {
	program *p = calloc(1, sizeof *p);
	return p->source = strdup(source), *h = (handle)p, 0;
}

API(CompileProgram, CompileProgram)(handle h, int count, EITHER(const char *const, const char *) *options) {
	const char *fail = getenv("DDT_MOCK_FAIL");
	if (fail && !strcmp(fail, "compile")) return FAILED;
	if (count == 0 || strcmp(options[0], EITHER("--gpu-architecture=sm_90", "--offload-arch=gfx90a:xnack-"))) return FAILED;
	program *p = (program *)h;
	char path[] = "/tmp/ddt-kernel-XXXXXX", line[sizeof command + sizeof path];
	close(mkstemp(path));
	sprintf(line, command, path);
	FILE *gcc = popen(line, "we");
	fprintf(gcc, "%s%s", dialect, p->source);
	struct stat file;
	if (pclose(gcc) == 0 && stat(path, &file) == 0) {
		FILE *code = fopen(path, "re");
		p->size = fread(p->code = malloc(file.st_size), 1, file.st_size, code);
		fclose(code);
	}
	unlink(path);
	return p->size ? 0 : FAILED;
}

API(GetProgramLogSize, GetProgramLogSize)(handle h, size_t *size) { return *size = 0, 0; }
API(GetProgramLog, GetProgramLog)(handle h, char *log) { return 0; }
API(GetCUBINSize, GetCodeSize)(handle h, size_t *size) { return *size = ((program *)h)->size, 0; }
API(GetCUBIN, GetCode)(handle h, char *code) { return memcpy(code, ((program *)h)->code, ((program *)h)->size), 0; }

API(DestroyProgram, DestroyProgram)(handle *h) {
	program *p = (program *)*h;
	return free(p->source), free(p->code), free(p), 0;
}

const char *EITHER(nvrtcGetErrorString, hiprtcGetErrorString)(EITHER(nvrtcResult, hiprtcResult) status) { return "COMPILATION"; }

#ifndef HIP
// No real release has this version, so none shares an entry of the cache on disk.
nvrtcResult nvrtcVersion(int *major, int *minor) { return *major = 12, *minor = 99, 0; }
nvrtcResult nvrtcGetNumSupportedArchs(int *count) { return *count = 2, 0; }
nvrtcResult nvrtcGetSupportedArchs(int *archs) { return archs[0] = 70, archs[1] = 90, 0; }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram h, size_t *size) { return FAILED; }
nvrtcResult nvrtcGetPTX(nvrtcProgram h, char *text) { return FAILED; }
#endif
