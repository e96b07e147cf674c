package npy_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/npy"
)

// A savedArray is what testdata/arrays.py says of a file that NumPy wrote.
type savedArray struct {
	Path, Descr, PickedDescr               string
	ItemSize                               int
	Shape, Strides, Sizes, Starts, Offsets []int
	Stream, Box                            string
	Names, Picked                          []string
}

func saveArrays(t *testing.T, dir string) (arrays []savedArray) {
	order := "<"
	if cpu.IsBigEndian {
		order = ">"
	}
	script := exec.Command(typetest.Python(t, "numpy"), filepath.Join("testdata", "arrays.py"), dir, order)
	script.Stderr = os.Stderr
	if err := json.Unmarshal(must(script.Output()), &arrays); err != nil || len(arrays) == 0 {
		t.Fatalf("the script listed %d arrays: %v", len(arrays), err)
	}
	return arrays
}

func TestEveryNameThatNumPyHas(t *testing.T) {
	if cpu.IsBigEndian {
		t.Skip("under an emulator, Python has another byte order")
	}
	script := exec.Command(typetest.Python(t, "numpy"), filepath.Join("testdata", "spellings.py"))
	script.Stderr = os.Stderr
	var descrs map[string]string
	if err := json.Unmarshal(must(script.Output()), &descrs); err != nil || descrs["short"] != "<i2" {
		t.Fatalf("the script listed %v: %v", descrs, err)
	}
	for text, want := range descrs {
		d, err := npy.ParseDType(text)
		if want == "object" && errors.Is(err, npy.ErrObject) {
			continue
		}
		if err != nil || d.String() != want {
			t.Errorf("%q: got %v, %v; want %s", text, d, err, want)
		}
	}
}

func TestAgainstNumPy(t *testing.T) {
	dir := t.TempDir()
	for _, a := range saveArrays(t, dir) {
		t.Run(filepath.Base(a.Path), func(t *testing.T) {
			t.Logf("%.200s %v", a.Descr, a.Shape)
			saved := must(os.ReadFile(a.Path + ".npy"))
			h, offset := checkArray(t, a, saved)
			if got := must(h.MarshalBinary()); !bytes.Equal(got, saved[:offset]) {
				t.Errorf("wrote the header %.300q, and NumPy %.300q", got, saved[:offset])
			}
			checkArray(t, a, must(os.ReadFile(a.Path+".v3.npy")))
			checkFields(t, a, h.DType)
		})
	}
	for name, want := range map[string]error{"objects.npy": npy.ErrObject, "object_field.npy": npy.ErrObject, "archive.npz": npy.ErrNotNPY} {
		if _, _, err := npy.ReadHeader(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, name))))); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func checkArray(t *testing.T, a savedArray, saved []byte) (npy.Header, int64) {
	r := bytes.NewReader(saved)
	h, offset, err := npy.ReadHeader(r)
	if err != nil {
		t.Fatal(err)
	}
	if size := must(h.Size()); r.Len() != size || int(offset)+size != len(saved) {
		t.Errorf("%d bytes of data at %d, with %d of %d unread", size, offset, r.Len(), len(saved))
	}
	if h.DType.Size() != a.ItemSize || !slices.Equal(h.Shape, a.Shape) || a.Strides != nil && !slices.Equal(h.Strides(), a.Strides) {
		t.Errorf("got items of %d bytes, shape %v and strides %v", h.DType.Size(), h.Shape, h.Strides())
	}
	check := func(layout file.Layout, want string) {
		var got bytes.Buffer
		if err := file.Pack(t.Context(), &got, r, layout, nil); err != nil || hex.EncodeToString(got.Bytes()) != want {
			t.Errorf("%.200v: got %.50x, %v; want %.100s", layout.Type, got.Bytes(), err, want)
		}
	}
	check(h.Layout(offset), a.Stream)
	check(h.Box(offset, a.Sizes, a.Starts), a.Box)
	return h, offset
}

func checkFields(t *testing.T, a savedArray, d *npy.DType) {
	if got := must(npy.ParseDType(a.Descr)).String(); got != d.String() || got != strings.Trim(a.Descr, "'") {
		t.Errorf("the dtype reads back as %.200s", got)
	}
	var names []string
	var offsets []int
	for _, f := range d.Fields() {
		names, offsets = append(names, f.Name), append(offsets, f.Offset)
	}
	if !slices.Equal(names, a.Names) || !slices.Equal(offsets, a.Offsets) {
		t.Errorf("got the fields %q at %v", names, offsets)
	}
	if a.Picked == nil {
		return
	}
	picked, _, err := d.Select(a.Picked...)
	// NumPy's side of this comparison has lost the titles.
	if err != nil || strings.Replace(picked.String(), "('a title', 'a')", "'a'", 1) != a.PickedDescr {
		t.Errorf("selected %.200v, %v; want %.200s", picked, err, a.PickedDescr)
	}
}
