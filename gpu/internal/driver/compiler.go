package driver

import (
	"fmt"
)

// rtcAPI is NVRTC or hipRTC.
type rtcAPI struct {
	Create   func(program *uintptr, source, name string, headers int32, texts, names **byte) int32 `cuda:"nvrtcCreateProgram" hip:"hiprtcCreateProgram"`
	Build    func(program uintptr, count int32, options **byte) int32                              `cuda:"nvrtcCompileProgram" hip:"hiprtcCompileProgram"`
	LogSize  func(program uintptr, size *uintptr) int32                                            `cuda:"nvrtcGetProgramLogSize" hip:"hiprtcGetProgramLogSize"`
	Log      func(program uintptr, log *byte) int32                                                `cuda:"nvrtcGetProgramLog" hip:"hiprtcGetProgramLog"`
	CodeSize func(program uintptr, size *uintptr) int32                                            `cuda:"nvrtcGetCUBINSize" hip:"hiprtcGetCodeSize"`
	Code     func(program uintptr, code *byte) int32                                               `cuda:"nvrtcGetCUBIN" hip:"hiprtcGetCode"`
	Destroy  func(program *uintptr) int32                                                          `cuda:"nvrtcDestroyProgram" hip:"hiprtcDestroyProgram"`
	Describe func(status int32) string                                                             `cuda:"nvrtcGetErrorString" hip:"hiprtcGetErrorString"`

	Version   func(major, minor *int32) int32            `cuda:"nvrtcVersion"`
	ArchCount func(count *int32) int32                   `cuda:"nvrtcGetNumSupportedArchs"`
	Archs     func(archs *int32) int32                   `cuda:"nvrtcGetSupportedArchs"`
	PTXSize   func(program uintptr, size *uintptr) int32 `cuda:"nvrtcGetPTXSize"`
	PTX       func(program uintptr, text *byte) int32    `cuda:"nvrtcGetPTX"`
}

// A Compiler is NVRTC or hipRTC, set up for one architecture. It needs no device.
type Compiler struct {
	api     *rtcAPI
	name    string // with the version
	options []string
	ptx     bool // the driver finishes the compilation
}

// String returns all that the code depends on, apart from the source.
func (c *Compiler) String() string { return fmt.Sprint(c.name, " ", c.options) }

// LoadHIPRTC loads hipRTC for an architecture such as "gfx90a:xnack-". The version is
// the runtime's, because hipRTC reports the same one in every release.
func LoadHIPRTC(version int, arch string) (*Compiler, error) {
	c := &Compiler{api: new(rtcAPI), name: fmt.Sprint("hipRTC ", version), options: []string{"--offload-arch=" + arch, "-ffp-contract=off"}}
	return c, load(c.api, "hip", "hipRTC from ROCm 6 or later, or set ROCM_PATH", rocmPaths("libhiprtc"))
}

// Cached is Compile through the cache on disk.
func (c *Compiler) Cached(source string) ([]byte, error) {
	return userCache().get(c.String()+"\n"+source, func() ([]byte, error) { return c.Compile(source) })
}

// Compile returns the code of source, as the driver loads it.
func (c *Compiler) Compile(source string) ([]byte, error) {
	api := c.api
	var program uintptr
	var code, log []byte
	status := api.Create(&program, source, "kernel.cu", 0, nil, nil)
	if status == 0 {
		defer api.Destroy(&program)
		options := make([]*byte, len(c.options))
		for i, option := range c.options {
			options[i] = terminated(option)
		}
		shielded(func() { status = api.Build(program, int32(len(options)), &options[0]) })
		log, _ = output(program, api.LogSize, api.Log)
	}
	switch {
	case status == 0 && c.ptx:
		code, status = output(program, api.PTXSize, api.PTX)
	case status == 0:
		code, status = output(program, api.CodeSize, api.Code)
	}
	if status != 0 {
		return nil, fmt.Errorf("%w: compiling a kernel with %v: %s: %s", ErrDevice, c, api.Describe(status), cString(log))
	}
	return code, nil
}

func output(program uintptr, measure func(uintptr, *uintptr) int32, get func(uintptr, *byte) int32) ([]byte, int32) {
	var size uintptr
	if status := measure(program, &size); status != 0 || size == 0 {
		return nil, status
	}
	out := make([]byte, size+1)
	return out[:size], get(program, &out[0])
}
