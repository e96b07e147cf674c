package gpu_test

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
	"github.com/ddt/ddt/gpu/internal/program"
)

// A recorder is a device without memory. It keeps the kernel of the last launch.
type recorder struct {
	driver.Device
	allocations uintptr
	kernels     []program.Kernel
	last        program.Kernel
	threads     int
}

func (r *recorder) Alloc(int) (driver.Memory, error) {
	r.allocations++
	return driver.Memory{Base: r.allocations}, nil
}

func (r *recorder) Compile(source, name string) (driver.Kernel, error) {
	r.kernels = append(r.kernels, program.Kernel{Name: name, Source: source})
	return driver.Kernel(len(r.kernels)), nil
}

func (r *recorder) Launch(_ driver.Queue, k driver.Kernel, _ driver.Buffers, l program.Launch) error {
	r.last, r.threads = r.kernels[k-1], l.Groups*program.Threads
	return nil
}

func (*recorder) Info() driver.Info                               { return driver.Info{Float64: true} }
func (*recorder) NewQueue() (driver.Queue, error)                 { return 0, nil }
func (*recorder) Write(driver.Queue, driver.Memory, []byte) error { return nil }
func (*recorder) Fill(driver.Memory, []byte) error                { return nil }
func (*recorder) Wait(driver.Queue) error                         { return nil }

func record() (*recorder, *gpu.Device, *gpu.Stream) {
	r := new(recorder)
	d := gpu.NewDevice(gpu.CUDA, 0, r)
	return r, d, must(d.NewStream())
}

func nvrtcForHopper(t *testing.T) *driver.Compiler {
	t.Setenv("CUDA_PATH", gputest.Tool(t, "cuda"))
	return must(driver.LoadNVRTC(13000, 90))
}

func TestVendorsCompileEveryKindOfKernel(t *testing.T) {
	t.Setenv("ROCM_PATH", gputest.Tool(t, "hip"))
	compilers := map[elf.Machine]*driver.Compiler{elf.EM_CUDA: nvrtcForHopper(t), elf.EM_AMDGPU: must(driver.LoadHIPRTC(0, "gfx90a:xnack-"))}
	r, d, stream := record()
	a, b := must(d.Alloc(1<<20)), must(d.Alloc(1<<20))
	on := func(b *gpu.Buffer, layout string, count int) gpu.View {
		return must(gpu.Bind(b, must(ddt.Parse(layout)), count))
	}
	if gputest.Long() {
		must(stream.Pack(a, on(b, "vector(99, 1, 2, complex128)", 1)))
		must(stream.Pack(a, on(b, "strided([99, 99], [4, 396], float32)", 1)))
		must(stream.Unpack(on(b, "resized(0, 0, byte)", 9), a))
		must(stream.Accumulate(on(a, "float16", 9), on(b, "float16", 9), ddt.Sum))
		must(stream.ConvertWith(on(a, "float16", 9), on(b, "int24", 9), ddt.Conversion{Saturate: true}))
		d.SpecializeAtOnce()
		must(stream.ConvertWith(on(a, "float16", 9), on(b, "float32", 9), ddt.Conversion{Saturate: true}))
		must(stream.Pack(a, on(b, "vector(99, 1, 2, complex128)", 1)))
		must(stream.Pack(a, on(b, "strided([100, 100], [1, 100], uint8)", 1)))
		must(stream.Pack(a, on(b, "vector(99, 99, 101, uint8)", 1)))
	}
	d.SpecializeAtOnce()
	must(stream.Pack(a, on(b, particle, 99)))
	for machine, compiler := range compilers {
		for _, k := range r.kernels {
			file := must(elf.NewFile(bytes.NewReader(must(compiler.Compile(k.Source)))))
			if file.Machine != machine || !slices.ContainsFunc(must(file.Symbols()), func(s elf.Symbol) bool { return s.Name == k.Name }) {
				t.Errorf("%v made code for %v, or without the kernel %s", compiler, file.Machine, k.Name)
			}
		}
	}
}

// An H100 SXM. Each multiprocessor starts, in a cycle, 32 threads' loads or stores and
// 64 threads' integer instructions. A copy both reads and writes each byte.
const (
	cyclesPerSecond      = 132 * 1.755e9
	accessesPerCycle     = 32
	instructionsPerCycle = 64
	copiedPerSecond      = 3.35e12 / 2
)

var opcode = regexp.MustCompile(`(?m)^\s+/\*[0-9a-f]{4}\*/\s+(?:@!?U?P\w+\s+)?([A-Z]\w+)`)

// TestInstructionsAllowMemorySpeed gives a bound, and no measurement. It charges every
// thread with every instruction of its kernel, taken or not; none of these kernels repeats any.
func TestInstructionsAllowMemorySpeed(t *testing.T) {
	if !gputest.Long() {
		t.Skip("set DDT_GPU_LONG to count instructions")
	}
	compiler, disassembler := nvrtcForHopper(t), gputest.Tool(t, "nvdisasm/bin/nvdisasm")
	for _, w := range workloads(512) {
		t.Run(w.name, func(t *testing.T) {
			r, d, stream := record()
			d.SpecializeAtOnce()
			v, packed := must(gpu.Bind(must(d.Alloc(w.reach())), w.typ, 1)), must(d.Alloc(w.typ.Size()))
			count := func(direction string) {
				path := filepath.Join(t.TempDir(), "cubin")
				check(os.WriteFile(path, must(compiler.Compile(r.last.Source)), 0o600))
				var accesses, others float64
				for _, match := range opcode.FindAllStringSubmatch(string(must(exec.Command(disassembler, "-c", path).Output())), -1) {
					switch name := match[1]; {
					case name == "LDL" || name == "STL":
						t.Errorf("%s, %s: the kernel spills registers", w.name, direction)
					case strings.HasPrefix(name, "LD") && name != "LDC" || strings.HasPrefix(name, "ST"):
						accesses++
					case name != "NOP":
						others++
					}
				}
				perByte := float64(r.threads) / float64(w.typ.Size())
				bound := cyclesPerSecond / max(accesses*perByte/accessesPerCycle, (accesses+others)*perByte/instructionsPerCycle) / copiedPerSecond
				t.Logf("%-22s %-6s %-16s %5.2f instructions a byte, %4.2f of them accesses: at most %4.1f× a copy",
					w.name, direction, r.last.Name, (accesses+others)*perByte, accesses*perByte, bound)
				if bound < 0.8 || accesses == 0 {
					t.Errorf("%s, %s: the instructions do not allow 0.8× a copy", w.name, direction)
				}
			}
			must(stream.Pack(packed, v))
			count("pack")
			must(stream.Unpack(v, packed))
			count("unpack")
		})
	}
}
