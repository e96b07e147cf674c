//go:build (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package driver

import "github.com/ebitengine/purego"

// Supported reports whether libraries can be loaded on this platform.
func Supported() error { return nil }

func bind(function any, library uintptr, symbol string) error {
	address, err := findSymbol(library, symbol)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}
