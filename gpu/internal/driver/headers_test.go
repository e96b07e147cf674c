package driver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
)

var includes = map[string]string{
	"cuda":   "#include <cuda.h>\n#include <nvrtc.h>\n",
	"hip":    "#include <hip/hip_runtime_api.h>\n#include <hip/hiprtc.h>\n",
	"opencl": "#include <CL/cl.h>\n",
}

// A header is a vendor's declarations, as gcc reads them.
type header struct {
	t          *testing.T
	vendor     string
	prototypes string
}

func readHeader(t *testing.T, vendor string) header {
	dir := t.TempDir()
	if err := gputest.GCC(t, dir, includes[vendor], append(gputest.Flags(t, vendor), "-c", "-aux-info", "prototypes")...); err != nil {
		t.Fatal(err)
	}
	prototypes, err := os.ReadFile(filepath.Join(dir, "prototypes"))
	if err != nil {
		t.Fatal(err)
	}
	return header{t, vendor, string(prototypes)}
}

// verify has gcc evaluate conditions, each with a message.
func (h header) verify(conditions map[string]string) error {
	source := includes[h.vendor]
	for message, condition := range conditions {
		source += fmt.Sprintf("_Static_assert(%s, %q);\n", condition, message)
	}
	return gputest.GCC(h.t, h.t.TempDir(), source, append(gputest.Flags(h.t, h.vendor), "-fsyntax-only")...)
}

// signature returns the condition for symbol to have the Go type function.
func (h header) signature(symbol string, function reflect.Type) string {
	match := regexp.MustCompile(`extern (.*?) ?\b` + symbol + ` \((.*)\);`).FindStringSubmatch(h.prototypes)
	if match == nil {
		return "0"
	}
	// The commas inside a callback's type separate no parameters.
	list := regexp.MustCompile(`void \(\*\) \([^)]*\)`).ReplaceAllString(match[2], "void *")
	parameters := strings.Split(list, ", ")
	if list == "void" {
		parameters = nil
	}
	if len(parameters) != function.NumIn() {
		return "0"
	}
	condition := passesAs(match[1], function.Out(0))
	for i, parameter := range parameters {
		condition += " && " + passesAs(parameter, function.In(i))
	}
	return condition
}

// passesAs returns the condition for a C type and a Go type to be passed alike, and
// to point at as many bytes.
func passesAs(c string, t reflect.Type) string {
	const pointerClass, realClass = 5, 8
	value := "(" + c + ")0"
	isPointer := fmt.Sprintf("__builtin_classify_type(%s) == %d", value, pointerClass)
	switch t.Kind() {
	case reflect.UnsafePointer:
		return isPointer
	case reflect.String:
		return fmt.Sprintf("__builtin_types_compatible_p(%s, const char *)", c)
	case reflect.Pointer:
		return fmt.Sprintf("%s && sizeof(*%s) == %d", isPointer, value, t.Elem().Size())
	}
	return fmt.Sprintf("__builtin_classify_type(%s) < %d && sizeof(%s) == %d", value, realClass, c, t.Size())
}

func TestBindingsMatchHeaders(t *testing.T) {
	for vendor := range includes {
		t.Run(vendor, func(t *testing.T) {
			h, conditions := readHeader(t, vendor), map[string]string{}
			for _, binding := range driver.Bindings {
				for field := range binding.Fields() {
					if symbol := field.Tag.Get(vendor); symbol != "" {
						function := field.Type
						if function.Kind() == reflect.Struct { // a direct call
							function = function.Field(0).Type.Elem()
						}
						conditions[symbol] = h.signature(symbol, function)
					}
				}
			}
			for expression, value := range driver.Constants[vendor] {
				conditions[expression] = fmt.Sprintf("(long)(%s) == %d", expression, value)
			}
			if err := h.verify(conditions); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestWrongBindingsAreCaught(t *testing.T) {
	h := readHeader(t, "cuda")
	for _, c := range []struct {
		symbol   string
		function reflect.Type
	}{
		{"cuMemAlloc", reflect.TypeFor[func(*uintptr, uintptr) int32]()}, // superseded
		{"cuMemAlloc_v2", reflect.TypeFor[func(*uintptr, uint32) int32]()},
		{"cuMemAlloc_v2", reflect.TypeFor[func(*uint32, uintptr) int32]()},
		{"cuMemAlloc_v2", reflect.TypeFor[func(*uintptr) int32]()},
		{"cuMemAlloc_v2", reflect.TypeFor[func(*uintptr, uintptr) int64]()},
	} {
		if h.verify(map[string]string{c.symbol: h.signature(c.symbol, c.function)}) == nil {
			t.Errorf("%s passed as %v", c.symbol, c.function)
		}
	}
}
