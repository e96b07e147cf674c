// libyuv has a function for each of a few jobs on bytes.

#include <libyuv.h>

static std::string version() { return std::to_string(LIBYUV_VERSION); }

static Task prepare(const Job &job) {
	using namespace libyuv;
	if (job.to != "uint8" || job.from != "uint8" || job.n > 1) return {};
	const int h = job.h, w = job.w, plane = h * w;
	uint8_t *dst = job.dst, *src = job.src;
	if (job.op == TRANSPOSE && job.c == 1) return [=] { TransposePlane(src, w, dst, h, w, h); };
	if (job.c != 3) return {};
	switch (job.op) {
	case SPLIT:
		return [=] { SplitRGBPlane(src, 3 * w, dst, w, dst + plane, w, dst + 2 * plane, w, w, h); };
	case MERGE:
		return [=] { MergeRGBPlane(src, w, src + plane, w, src + 2 * plane, w, dst, 3 * w, w, h); };
	case DROP_CHANNEL:
		return [=] { ARGBToRGB24(src, 4 * w, dst, 3 * w, w, h); };
	default:
		return {};
	}
}
