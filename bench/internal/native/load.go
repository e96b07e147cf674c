//go:build (linux || darwin) && (amd64 || arm64)

package native

import "github.com/ebitengine/purego"

var errNoLoader error

func open(path string) (Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return Library{handle}, err
}

// Bind makes *fn call the C function of that name. Slices pass as pointers, and
// an int as a long.
func Bind[F any](l Library, name string, fn *F) error {
	address, err := purego.Dlsym(l.handle, name)
	if err == nil {
		purego.RegisterFunc(fn, address)
	}
	return err
}
