//go:build !((linux || darwin) && (amd64 || arm64))

package native

import "errors"

var errNoLoader = errors.New("C code is loaded only on Linux and macOS, for amd64 and arm64")

func open(string) (Library, error) { return Library{}, errNoLoader }

// Bind fails, as no Library can be loaded here.
func Bind[F any](Library, string, *F) error { return errNoLoader }
