// What the shims share. A library's own file follows this one, and defines the two
// functions that are only declared here.

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <vector>

enum Op { KEEP, SPLIT, MERGE, DROP_CHANNEL, TRANSPOSE };

struct Job {
	Op op;
	int n, c, h, w;
	std::vector<int64_t> dst_strides, src_strides; // in elements
	std::string to, from;
	uint8_t *dst, *src;
};

using Task = std::function<void()>;

static std::string version();

// prepare returns an empty Task if the library has no way to do the job.
static Task prepare(const Job &job);

extern "C" const char *shim_version() {
	static std::string text = version();
	return text.c_str();
}

extern "C" Task *shim_prepare(long op, const long *shape, const long *dst_strides, const long *src_strides,
                              const char *to, const char *from, uint8_t *dst, uint8_t *src) {
	Task task;
	try {
		task = prepare({Op(op), int(shape[0]), int(shape[1]), int(shape[2]), int(shape[3]),
		                {dst_strides, dst_strides + 4}, {src_strides, src_strides + 4}, to, from, dst, src});
	} catch (...) {
		task = [failure = std::current_exception()] { std::rethrow_exception(failure); };
	}
	return task ? new Task(task) : nullptr;
}

// shim_run returns the text of an error, which is empty if there was none.
extern "C" const char *shim_run(Task *task, long repeats) {
	static std::string message;
	try {
		while (repeats-- > 0) (*task)();
	} catch (const std::exception &e) {
		return (message = e.what()).c_str();
	}
	return "";
}

extern "C" void shim_free(Task *task) { delete task; }
