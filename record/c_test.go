package record

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

var cTypes = []struct {
	name  string
	value any
}{
	{"int8_t", int8(0)}, {"int16_t", int16(0)}, {"int32_t", int32(0)}, {"int64_t", int64(0)},
	{"uint8_t", uint8(0)}, {"uint16_t", uint16(0)}, {"uint32_t", uint32(0)}, {"uint64_t", uint64(0)},
	{"_Bool", false}, {"float", float32(0)}, {"double", 0.0}, {"float _Complex", complex64(0)},
}

// randomCStruct returns a Go type and the same in C.
func randomCStruct(r *typetest.Source, depth int) (reflect.Type, string) {
	fields, text := make([]reflect.StructField, r.Between(1, 7)), "struct {"
	for i := range fields {
		choice := r.Between(0, len(cTypes)+depth-1)
		f := reflect.StructField{Name: fmt.Sprint("F", i)}
		var name, suffix string
		if choice < len(cTypes) {
			f.Type, name = reflect.TypeOf(cTypes[choice].value), cTypes[choice].name
		} else {
			f.Type, name = randomCStruct(r, depth-1)
		}
		switch n := r.Between(0, 3); {
		case choice < 8 && r.OneIn(2):
			width := r.Between(2, 8*int(f.Type.Size()))
			f.Tag, suffix = reflect.StructTag(fmt.Sprintf(`ddt:"bits=%d"`, width)), fmt.Sprint(":", width)
			if i > 0 && r.OneIn(5) {
				f.Name, f.PkgPath = "_", "record"
			}
		case r.OneIn(4):
			f.Type, suffix = reflect.ArrayOf(n, f.Type), fmt.Sprintf("[%d]", n)
		case r.OneIn(8):
			f.Type, f.Tag = reflect.TypeFor[string](), reflect.StructTag(fmt.Sprintf(`ddt:"bytes=%d"`, n+1))
			name, suffix = "char", fmt.Sprintf("[%d]", n+1)
		}
		fields[i], text = f, fmt.Sprintf("%s %s %s%s;", text, name, strings.TrimPrefix(f.Name, "_"), suffix)
	}
	return reflect.StructOf(fields), text + " }"
}

// setOnes gives each field of v the value 1, and returns the C statements that do the same.
func setOnes(v reflect.Value, name string) (statements string) {
	switch v.Kind() {
	case reflect.Array:
		for i := range v.Len() {
			statements += setOnes(v.Index(i), fmt.Sprintf("%s[%d]", name, i))
		}
		return statements
	case reflect.Struct:
		for f, value := range v.Fields() {
			if f.Name != "_" {
				statements += setOnes(value, name+"."+f.Name)
			}
		}
		return statements
	case reflect.String:
		v.SetString("\x01")
		name += "[0]"
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Complex64:
		v.SetComplex(1)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
	return name + " = 1; "
}

func TestCCodecAgainstTheCompiler(t *testing.T) {
	target, err := exec.Command("cc", "-dumpmachine").Output()
	switch machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]; {
	case err != nil && os.Getenv("CI") == "true":
		t.Fatal(err)
	case err != nil || machine == "" || !strings.HasPrefix(string(target), machine) || runtime.GOOS == "windows":
		t.Skip("install a C compiler for this architecture, as cc")
	}
	random, source := typetest.NewSource(1), "#include <stdint.h>\n#include <stdio.h>\nint main(void) {\n"
	var declarations, want []string
	for range 300 {
		typ, text := randomCStruct(random, 2)
		v := reflect.New(typ)
		source += fmt.Sprintf("{ static %s s; %s for (size_t i = 0; i < sizeof s; i++) printf(\"%%02x\", ((uint8_t *)&s)[i]); puts(\"\"); }\n",
			text, setOnes(v.Elem(), "s"))
		f := check.Must(formatOf(typ, ddt.Native, true))(t)
		var encode program
		encode.set(f, false)
		wire := random.Bytes(f.wireSize() + 1)
		check.OK(t, encode.run(unsafe.Pointer(&wire[0]), v.UnsafePointer(), 1))
		declarations, want = append(declarations, text), append(want, hex.EncodeToString(wire[:f.wireSize()]))
	}
	binary := filepath.Join(t.TempDir(), "structs")
	compile := exec.Command("cc", "-w", "-x", "c", "-o", binary, "-")
	compile.Stdin = strings.NewReader(source + "}")
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	got := strings.Split(string(check.Must(exec.Command(binary).Output())(t)), "\n")
	for i, text := range declarations {
		if got[i] != want[i] {
			t.Errorf("%s is\n%s in C, and\n%s here", text, got[i], want[i])
		}
	}
}
