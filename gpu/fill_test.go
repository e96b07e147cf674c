package gpu_test

import (
	"flag"
	"fmt"
	"os"

	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/driver"
)

var (
	fillDir  = flag.String("fill", "", "after the tests, have NVRTC compile their kernels and the benchmark's into this cache")
	fillArch = flag.Int("arch", 90, "the architecture that -fill compiles for")
)

// fillCache spares a machine with a GPU the compilations. The tests are seeded, so they
// ask it for the kernels that they have asked the mock for.
func fillCache() {
	check(os.Setenv("DDT_GPU_CACHE", *fillDir))
	sources := map[string]bool{}
	for c := range compiled.kernels {
		sources[c.source] = true
	}
	r, d, stream := record()
	d.SpecializeAtOnce()
	for _, w := range workloads(512) {
		v, packed := must(gpu.Bind(must(d.Alloc(w.reach())), w.typ, 1)), must(d.Alloc(w.typ.Size()))
		must(stream.Pack(packed, v))
		must(stream.Unpack(v, packed))
	}
	for _, k := range r.kernels {
		sources[k.Source] = true
	}
	compiler := must(driver.LoadNVRTC(13000, *fillArch))
	for source := range sources {
		must(compiler.Cached(source))
	}
	fmt.Printf("%s has %d kernels of %v\n", *fillDir, len(sources), compiler)
}
