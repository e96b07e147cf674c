//go:build (linux || darwin) && !android && !ios && (amd64 || arm64)

package driver

import "github.com/ebitengine/purego"

func openLibrary(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func findSymbol(library uintptr, symbol string) (uintptr, error) {
	return purego.Dlsym(library, symbol)
}
