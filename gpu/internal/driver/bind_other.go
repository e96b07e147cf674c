//go:build !((linux || darwin || windows) && !android && !ios && (amd64 || arm64))

package driver

import (
	"fmt"
	"runtime"
)

// Supported reports whether libraries can be loaded on this platform.
func Supported() error {
	return fmt.Errorf("%w: GPU libraries load on Linux, macOS and Windows for amd64 and arm64, and this is %s/%s",
		ErrNoLibrary, runtime.GOOS, runtime.GOARCH)
}

func openLibrary(string) (uintptr, error)         { return 0, Supported() }
func findSymbol(uintptr, string) (uintptr, error) { return 0, Supported() }

// Without a library, nothing reaches these.
func bind(any, uintptr)              {}
func callC(uintptr, []uintptr) int32 { return -1 }
