// oneDNN does every job as one reorder between strided descriptors.

#include <dnnl.hpp>
#include <map>

static std::string version() {
	const dnnl_version_t *v = dnnl_version();
	return std::to_string(v->major) + "." + std::to_string(v->minor) + "." + std::to_string(v->patch);
}

static Task prepare(const Job &job) {
	using dnnl::memory;
	using type = memory::data_type;
	static const std::map<std::string, type> types = {
	    {"uint8", type::u8}, {"float16", type::f16}, {"bfloat16", type::bf16}, {"float32", type::f32}, {"float64", type::f64}};
	if (!types.count(job.to) || !types.count(job.from)) return {};

	static dnnl::engine engine(dnnl::engine::kind::cpu, 0);
	const memory::dims shape = {job.n, job.c, job.h, job.w};
	memory dst({shape, types.at(job.to), job.dst_strides}, engine, job.dst);
	memory src({shape, types.at(job.from), job.src_strides}, engine, job.src);
	dnnl::reorder::primitive_desc description(src, dst, {}, /*allow_empty=*/true);
	if (!description) return {};
	return [=, reorder = dnnl::reorder(description), stream = dnnl::stream(engine)]() mutable {
		reorder.execute(stream, src, dst);
		stream.wait();
	};
}
