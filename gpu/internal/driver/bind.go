//go:build (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package driver

import "github.com/ebitengine/purego"

// Supported reports whether libraries can be loaded on this platform.
func Supported() error { return nil }

func bind(function any, address uintptr) { purego.RegisterFunc(function, address) }

func callC(address uintptr, values []uintptr) int32 {
	status, _, _ := purego.SyscallN(address, values...)
	return int32(status)
}
