package driver

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// oldestCUDA is the first major version whose libraries are looked for.
const oldestCUDA = 12

// LoadNVRTC loads an NVRTC for a driver of a version such as 12040, and a device of an
// architecture such as 90. It takes the first that makes machine code for the device,
// or else the first that makes PTX which the driver can compile for it.
func LoadNVRTC(driverVersion, arch int) (*Compiler, error) {
	if driverVersion/1000 < oldestCUDA {
		return nil, fmt.Errorf("%w: the driver is for CUDA %d, and %d is the oldest that works", ErrNoLibrary, driverVersion/1000, oldestCUDA)
	}
	var fallback *Compiler
	var reasons []string
	for _, path := range nvrtcPaths(driverVersion / 1000) {
		n, err := openNVRTC(path)
		if err != nil {
			reasons = append(reasons, err.Error())
			continue
		}
		switch c := n.compilerFor(driverVersion, arch); {
		case c == nil:
			reasons = append(reasons, fmt.Sprintf("%s is %v, for the architectures %v", path, n, n.archs))
		case !c.ptx:
			return c, nil
		case fallback == nil:
			fallback = c
		}
	}
	if fallback != nil {
		return fallback, nil
	}
	return nil, fmt.Errorf("%w: install an NVRTC that compiles for sm_%d and is no newer than the driver's CUDA %d.%d, or set CUDA_PATH (%s)",
		ErrNoLibrary, arch, driverVersion/1000, driverVersion%1000/10, strings.Join(reasons, "; "))
}

// An nvrtc is one installed release.
type nvrtc struct {
	api          *rtcAPI
	major, minor int32
	archs        []int32 // ascending
}

func (n nvrtc) String() string { return fmt.Sprintf("NVRTC %d.%d", n.major, n.minor) }

func openNVRTC(path string) (nvrtc, error) {
	n := nvrtc{api: new(rtcAPI)}
	if err := bindLibrary(n.api, "cuda", path); err != nil {
		return n, err
	}
	var count int32
	if n.api.Version(&n.major, &n.minor) == 0 && n.api.ArchCount(&count) == 0 {
		n.archs = make([]int32, count)
	}
	if count == 0 || n.api.Archs(&n.archs[0]) != 0 {
		return n, fmt.Errorf("%s does not list its architectures", path)
	}
	// NVRTC opens its built-ins by name alone, which works off the loader's path
	// only if they are loaded already. If this fails, compiling says so.
	builtins := "libnvrtc-builtins.so.%d.%d"
	if runtime.GOOS == "windows" {
		builtins = "nvrtc-builtins64_%d%d.dll"
	}
	_, _ = openLibrary(filepath.Join(filepath.Dir(path), fmt.Sprintf(builtins, n.major, n.minor)))
	return n, nil
}

// compilerFor returns nil if n is of no use. A driver runs the machine code of any
// release of its major version, but reads no PTX that is newer than itself.
func (n nvrtc) compilerFor(driverVersion, arch int) *Compiler {
	c := &Compiler{api: n.api, name: n.String()}
	var target string
	switch i, known := slices.BinarySearch(n.archs, int32(arch)); {
	case known:
		target = fmt.Sprint("sm_", arch)
	case i > 0 && int(n.major*1000+n.minor*10) <= driverVersion:
		target, c.ptx = fmt.Sprint("compute_", n.archs[i-1]), true
	default:
		return nil
	}
	c.options = []string{"--gpu-architecture=" + target, "--fmad=false"}
	return c
}
