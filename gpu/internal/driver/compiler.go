package driver

import (
	"fmt"
	"path/filepath"
	"runtime"
)

// A Compiler is NVRTC or hipRTC. It needs no device.
type Compiler struct {
	Create   func(program *uintptr, source, name string, headers int32, texts, names **byte) int32 `cuda:"nvrtcCreateProgram" hip:"hiprtcCreateProgram"`
	Build    func(program uintptr, count int32, options **byte) int32                              `cuda:"nvrtcCompileProgram" hip:"hiprtcCompileProgram"`
	LogSize  func(program uintptr, size *uintptr) int32                                            `cuda:"nvrtcGetProgramLogSize" hip:"hiprtcGetProgramLogSize"`
	Log      func(program uintptr, log *byte) int32                                                `cuda:"nvrtcGetProgramLog" hip:"hiprtcGetProgramLog"`
	CodeSize func(program uintptr, size *uintptr) int32                                            `cuda:"nvrtcGetCUBINSize" hip:"hiprtcGetCodeSize"`
	Code     func(program uintptr, code *byte) int32                                               `cuda:"nvrtcGetCUBIN" hip:"hiprtcGetCode"`
	Destroy  func(program *uintptr) int32                                                          `cuda:"nvrtcDestroyProgram" hip:"hiprtcDestroyProgram"`
	Describe func(status int32) string                                                             `cuda:"nvrtcGetErrorString" hip:"hiprtcGetErrorString"`
}

// oldestCUDA is the first major version whose libraries are looked for.
const oldestCUDA = 12

// LoadNVRTC loads the newest NVRTC whose code a driver of that major version runs.
func LoadNVRTC(major int) (*Compiler, error) {
	pattern := "libnvrtc.so.%d"
	if runtime.GOOS == "windows" {
		pattern = "nvrtc64_%d0_0.dll"
	}
	var names []string
	for ; major >= oldestCUDA; major-- {
		names = append(names, fmt.Sprintf(pattern, major))
	}
	paths := inToolkit("CUDA_PATH", "/usr/local/cuda", names...)
	c := new(Compiler)
	if err := load(c, "cuda", "NVRTC from the CUDA toolkit, or set CUDA_PATH", paths); err != nil {
		return nil, err
	}
	// NVRTC opens its built-ins by name alone, which works off the loader's path
	// only if they are loaded already. If this fails, compiling says so.
	if filepath.IsAbs(paths[0]) {
		builtins, _ := filepath.Glob(filepath.Join(filepath.Dir(paths[0]), "*nvrtc-builtins[.6][s4]*"))
		for _, path := range builtins {
			_, _ = openLibrary(path)
		}
	}
	return c, nil
}

// LoadHIPRTC loads hipRTC.
func LoadHIPRTC() (*Compiler, error) {
	c := new(Compiler)
	return c, load(c, "hip", "hipRTC from ROCm 6 or later, or set ROCM_PATH", inROCm("libhiprtc"))
}

func inROCm(library string) []string {
	return inToolkit("ROCM_PATH", "/opt/rocm", library+".so.7", library+".so.6")
}

// Compile returns the machine code of source, and what the compiler had to say.
func (c *Compiler) Compile(source string, options ...string) (code []byte, log string, err error) {
	var program uintptr
	status := c.Create(&program, source, "kernels.cu", 0, nil, nil)
	if status == 0 {
		defer c.Destroy(&program)
		list := make([]*byte, len(options)+1)
		for i, option := range options {
			list[i] = terminated(option)
		}
		keepingSignals(func() { status = c.Build(program, int32(len(options)), &list[0]) })
		text, _ := output(program, c.LogSize, c.Log)
		log = cString(text)
	}
	if status == 0 {
		code, status = output(program, c.CodeSize, c.Code)
	}
	if status != 0 {
		return nil, log, fmt.Errorf("%w: compiling the kernels with %q: %s: %s", ErrDevice, options, c.Describe(status), log)
	}
	return code, log, nil
}

func output(program uintptr, measure func(uintptr, *uintptr) int32, get func(uintptr, *byte) int32) ([]byte, int32) {
	var size uintptr
	if status := measure(program, &size); status != 0 || size == 0 {
		return nil, status
	}
	out := make([]byte, size+1)
	return out[:size], get(program, &out[0])
}
