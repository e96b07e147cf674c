//go:build amd64 || arm64

package driver

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// openLibrary never searches the working directory.
func openLibrary(path string) (uintptr, error) {
	flags := uintptr(windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if filepath.IsAbs(path) {
		flags |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	library, err := windows.LoadLibraryEx(path, 0, flags)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return uintptr(library), nil
}

func findSymbol(library uintptr, symbol string) (uintptr, error) {
	address, err := windows.GetProcAddress(windows.Handle(library), symbol)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", symbol, err)
	}
	return address, nil
}
