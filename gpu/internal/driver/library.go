package driver

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
)

// load binds api to the first of the libraries that has all of it.
func load(api any, key, what string, paths []string) error {
	if err := Supported(); err != nil {
		return err
	}
	var reasons []string
	for _, path := range paths {
		err := bindLibrary(api, key, path)
		if err == nil {
			return nil
		}
		reasons = append(reasons, err.Error())
	}
	return fmt.Errorf("%w: install %s (%s)", ErrNoLibrary, what, strings.Join(reasons, "; "))
}

// bindLibrary fills in each function of the struct that api points at from the symbol
// in its tag of the given key.
func bindLibrary(api any, key, path string) error {
	library, err := openLibrary(path)
	if err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(api).Elem().Fields() {
		symbol := field.Tag.Get(key)
		if symbol == "" {
			continue
		}
		address, err := findSymbol(library, symbol)
		switch {
		case err != nil:
			return err
		case value.Kind() == reflect.Func:
			bind(value.Addr().Interface(), address)
		default:
			value.FieldByName("Address").SetUint(uint64(address))
		}
	}
	return nil
}

// A direct is a C function of type F on the path of a launch. Calling it does not
// allocate, as calling a bound Go function does.
type direct[F any] struct {
	_       [0]F
	Address uintptr
}

// arguments is room on the heap for those of one call.
type arguments [11]uintptr

func (f direct[F]) call(room *arguments, values ...uintptr) int32 {
	return callC(f.Address, room[:copy(room[:], values)])
}

func cString(text []byte) string {
	text, _, _ = bytes.Cut(text, []byte{0})
	return strings.TrimSpace(string(text))
}

func terminated(text string) *byte { return &append([]byte(text), 0)[0] }
