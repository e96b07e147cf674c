package driver

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// load opens the first of the libraries that it can, and fills in each function
// of the struct that api points at from the symbol in its tag of the given key.
func load(api any, key, what string, paths []string) error {
	if err := Supported(); err != nil {
		return err
	}
	var reasons []string
	for _, path := range paths {
		library, err := openLibrary(path)
		if err == nil {
			err = bindAll(reflect.ValueOf(api).Elem(), key, library)
		}
		if err == nil {
			return nil
		}
		reasons = append(reasons, err.Error())
	}
	return fmt.Errorf("%w: install %s (%s)", ErrNoLibrary, what, strings.Join(reasons, "; "))
}

func bindAll(api reflect.Value, key string, library uintptr) error {
	for i := range api.NumField() {
		if symbol := api.Type().Field(i).Tag.Get(key); symbol != "" {
			if err := bind(api.Field(i).Addr().Interface(), library, symbol); err != nil {
				return err
			}
		}
	}
	return nil
}

// inToolkit lists where to look for a library: in the toolkit that an environment
// variable names, wherever the system's loader looks, and in the usual toolkit.
func inToolkit(variable, usual string, names ...string) []string {
	under := func(root string) (paths []string) {
		for _, name := range names {
			for _, dir := range []string{"lib64", "lib", "bin", "bin/x64"} {
				path := filepath.Join(root, dir, name)
				if _, err := os.Stat(path); root != "" && err == nil {
					paths = append(paths, path)
				}
			}
		}
		return paths
	}
	return append(append(under(os.Getenv(variable)), names...), under(usual)...)
}

func cString(text []byte) string {
	text, _, _ = bytes.Cut(text, []byte{0})
	return strings.TrimSpace(string(text))
}

func terminated(text string) *byte { return &append([]byte(text), 0)[0] }
