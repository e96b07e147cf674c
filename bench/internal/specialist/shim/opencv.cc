// OpenCV's core module. Each Mat is a header over the caller's memory, of just the size
// and type that the call would allocate, so the call writes there.

#include <map>
#include <opencv2/core.hpp>

static std::string version() { return CV_VERSION; }

static std::vector<cv::Mat> planes_at(const Job &job, int depth, uint8_t *memory) {
	std::vector<cv::Mat> planes;
	for (int i = 0; i < job.c; i++) planes.emplace_back(job.h, job.w, depth, memory + i * job.h * job.w * CV_ELEM_SIZE(depth));
	return planes;
}

// Many planes are better merged as a matrix with a row for each.
static Task merge_by_transposing(const Job &job, int depth) {
	const int pixels = job.h * job.w, image = pixels * job.c * CV_ELEM_SIZE(depth);
	return [=] {
		for (int i = 0; i < job.n; i++) {
			cv::Mat dst(pixels, job.c, depth, job.dst + i * image);
			cv::transpose(cv::Mat(job.c, pixels, depth, job.src + i * image), dst);
		}
	};
}

static Task split_and_convert(const Job &job, const cv::Mat &src, int to) {
	return [=, planes = planes_at(job, to, job.dst), unconverted = std::vector<cv::Mat>(job.c)]() mutable {
		cv::split(src, unconverted.data());
		for (int i = 0; i < job.c; i++) unconverted[i].convertTo(planes[i], to);
	};
}

static Task prepare(const Job &job) {
	static const std::map<std::string, int> depths = {
	    {"uint8", CV_8U}, {"int16", CV_16S}, {"float16", CV_16F}, {"float32", CV_32F}, {"float64", CV_64F}};
	if (!depths.count(job.to) || !depths.count(job.from)) return {};
	cv::setNumThreads(0);
	const int to = depths.at(job.to), from = depths.at(job.from);
	if (job.op == MERGE && job.c > 4 && to == from) return merge_by_transposing(job, to);
	if (job.n > 1) return {};

	const bool turned = job.op == TRANSPOSE;
	cv::Mat dst(turned ? job.w : job.h, turned ? job.h : job.w, CV_MAKETYPE(to, job.c), job.dst);
	cv::Mat src(job.h, job.w, CV_MAKETYPE(from, job.c + (job.op == DROP_CHANNEL)), job.src);
	if (job.op == KEEP) return [=]() mutable { src.convertTo(dst, to); };
	if (to != from) return job.op == SPLIT ? split_and_convert(job, src, to) : Task();

	std::vector<int> kept;
	for (int i = 0; i < job.c; i++) kept.insert(kept.end(), {i, i});
	switch (job.op) {
	case SPLIT:
		return [=, planes = planes_at(job, to, job.dst)]() mutable { cv::split(src, planes.data()); };
	case MERGE:
		return [=, planes = planes_at(job, from, job.src)]() mutable { cv::merge(planes.data(), job.c, dst); };
	case DROP_CHANNEL:
		return [=]() mutable { cv::mixChannels(&src, 1, &dst, 1, kept.data(), job.c); };
	default:
		return [=]() mutable { cv::transpose(src, dst); };
	}
}
