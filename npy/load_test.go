package npy_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ddt/ddt"
	verify "github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/npy"
)

type point struct{ X, Y int16 }

type star struct {
	StarID uint32
	Cache  int64   `npy:"-"`
	Mass   float64 `npy:"m"`
	Name   [3]byte
	_      int8
	Path   [2]point
	Seen   bool
}

var stars = []star{
	{StarID: 1, Mass: 0.5, Name: [3]byte{'s', 'u', 'n'}, Path: [2]point{{1, 2}, {3, -4}}, Seen: true},
	{StarID: 1 << 31, Mass: -2, Name: [3]byte{'a'}, Path: [2]point{{5, 6}, {7, 8}}},
}

func ramp[E int32 | int64 | float32 | float64](n int) []E {
	s := make([]E, n)
	for i := range s {
		s[i] = E(i)
	}
	return s
}

func runNumPy(t *testing.T, script string) {
	t.Helper()
	if out, err := exec.Command(typetest.Python(t, "numpy"), "-c", "import numpy as np\n"+script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func is[E any](t *testing.T, name string, a nd.Array[E], want []E, shape ...int) {
	t.Helper()
	if !reflect.DeepEqual(a.Data(), want) || !reflect.DeepEqual(a.Shape(), append([]int{}, shape...)) {
		t.Errorf("%s: got the shape %v and %v, want %v and %v", name, a.Shape(), a.Data()[:min(len(a.Data()), 30)], shape, want[:min(len(want), 30)])
	}
}

// loads reads a file by its path, and through a reader that cannot tell its length.
func loads[E any](t *testing.T, path string, want []E, shape ...int) {
	t.Helper()
	is(t, path, verify.Must(npy.Load[E](path))(t), want, shape...)
	rest := bytes.NewBuffer(append(must(os.ReadFile(path)), "next"...))
	is(t, path+" as a stream", verify.Must(npy.Read[E](iotest.HalfReader(rest)))(t), want, shape...)
	verify.Equal(t, "what follows", rest.String(), "next")
}

func TestLoadWhatNumPySaves(t *testing.T) {
	t.Chdir(t.TempDir())
	runNumPy(t, `
a = np.arange(24).reshape(2, 3, 4)
np.save("big", a.astype(">f4"))
np.save("fortran", np.asfortranarray(a.astype(">i2")))
np.save("long", np.asfortranarray(np.arange(300000, dtype="<i4").reshape(-1, 3)))
np.save("half", a.astype("<f2"))
np.save("scalar", np.array(1 + 2j, ">c8"))
np.save("empty", np.zeros((0, 3), "f8"))
np.save("words", np.asfortranarray(np.array([[b"ab", b"c"], [b"de", b"fg"]])))
d = np.dtype([("seen", "?"), ("extra", "U2"), ("m", ">f4"), ("star_id", "<u4"), ("name", "S3"), ("path", [("y", ">i2"), ("x", "i1")], 2)], align=True)
s = np.array([(True, "x", 0.5, 1, b"sun", [(2, 1), (-4, 3)]), (False, "y", -2, 1 << 31, b"a", [(6, 5), (8, 7)])], d)
np.save("stars", s)
np.save("mixed", np.array([(1, 2)], [("X", "<i2"), ("Y", ">i2")]))
np.savez("two", a=a.astype("i4"), s=s)
np.savez_compressed("one", a.astype("i4"))
`)
	loads(t, "big.npy", ramp[float32](24), 2, 3, 4)
	loads(t, "big.npy", ramp[float64](24), 2, 3, 4)
	loads(t, "fortran.npy", ramp[int64](24), 2, 3, 4)
	loads(t, "fortran.npy", [][3][4]int16{{{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}}, {{12, 13, 14, 15}, {16, 17, 18, 19}, {20, 21, 22, 23}}}, 2)
	loads(t, "long.npy", ramp[int32](300000), 100000, 3)
	loads(t, "long.npy", ramp[float64](300000), 100000, 3)
	loads(t, "half.npy", ramp[float32](24), 2, 3, 4)
	loads(t, "scalar.npy", []complex128{1 + 2i})
	loads(t, "empty.npy", []float64{}, 0, 3)
	loads(t, "words.npy", [][2]byte{{'a', 'b'}, {'c', 0}, {'d', 'e'}, {'f', 'g'}}, 2, 2)
	loads(t, "stars.npy", stars, 2)
	loads(t, "mixed.npy", []point{{1, 2}}, 1)
	is(t, "one", must(npy.Load[int32]("one.npz")), ramp[int32](24), 2, 3, 4)
	is(t, "a", must(npy.LoadNPZ[int32]("two.npz", "a")), ramp[int32](24), 2, 3, 4)
	is(t, "s", must(npy.LoadNPZ[star]("two.npz", "s.npy")), stars, 2)

	verify.Error(t, verify.ErrOf(npy.Load[int32]("two.npz")), ddt.ErrInvalid, `"a", "s"`)
	verify.Error(t, verify.ErrOf(npy.LoadNPZ[int32]("two.npz", "b")), ddt.ErrInvalid, `no array "b"`)
	verify.Error(t, verify.ErrOf(npy.Load[int32]("big.npy")), ddt.ErrMismatch, "big.npy", "int32", ">f4")
	verify.Error(t, verify.ErrOf(npy.Load[float32]("long.npy")), ddt.ErrMismatch, "float32", "<i4")
	verify.Error(t, verify.ErrOf(npy.Load[uint64]("long.npy")), ddt.ErrMismatch, "uint64", "<i4")
	verify.Error(t, verify.ErrOf(npy.Load[[2]int32]("long.npy")), ddt.ErrMismatch, "does not end in [2]")
	verify.Error(t, verify.ErrOf(npy.Load[point]("long.npy")), ddt.ErrMismatch, "no fields")
	verify.Error(t, verify.ErrOf(npy.Load[point]("stars.npy")), ddt.ErrMismatch, `no field "X"`)
	verify.Error(t, verify.ErrOf(npy.Load[float64]("stars.npy")), ddt.ErrMismatch, "star_id")
	verify.Error(t, verify.ErrOf(npy.Load[struct{ Name [4]byte }]("stars.npy")), ddt.ErrMismatch, `"name"`)
	verify.Error(t, verify.ErrOf(npy.Load[struct{ Name string }]("stars.npy")), ddt.ErrPointer, "Name")
}

func TestNumPyLoadsWhatIsSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	a := nd.Of(ramp[float32](24), 2, 3, 4).Index("::-1, 1:").Transpose()
	verify.OK(t, npy.Save("a.npy", a))
	verify.OK(t, npy.Save("a.npz", a))
	verify.OK(t, npy.SaveNPZ("all.npz", npy.NewMember("stars", nd.Of(stars, 2).Index("::-1")), npy.NewMember("größe", nd.Of([][2]uint8{{1, 2}}, 1))))
	runNumPy(t, `
import io
a = np.arange(24, dtype="f4").reshape(2, 3, 4)[::-1, 1:].T
saved = io.BytesIO()
order = np.load("a.npy").dtype.str[0]  # under an emulator it is not Python's own
np.save(saved, np.ascontiguousarray(a, order + "f4"))
assert open("a.npy", "rb").read() == saved.getvalue()
assert np.array_equal(np.load("a.npz")["arr_0"], a)
z = np.load("all.npz")
assert z["größe"].tolist() == [[1, 2]]
s = z["stars"]
assert s.dtype.names == ("StarID", "m", "Name", "Path", "Seen"), s.dtype
assert s["m"].tolist() == [-2, 0.5] and s["Path"]["Y"].tolist() == [[6, 8], [2, -4]] and s["Seen"].tolist() == [False, True]
`)
	is(t, "stars", must(npy.LoadNPZ[star]("all.npz", "stars")).Index("::-1"), stars, 2)
}

func TestAHeaderThatPromisesTooMuch(t *testing.T) {
	lie, path := append(headerOf("'<f8'", "(100000000,)"), 1, 2, 3), filepath.Join(t.TempDir(), "lie.npy")
	verify.OK(t, os.WriteFile(path, lie, 0o600))
	verify.AllocatesUnder(t, 100<<10, func() {
		for _, err := range []error{
			verify.ErrOf(npy.Load[float64](path)),
			verify.ErrOf(npy.Read[float64](bytes.NewReader(lie))),
			verify.ErrOf(npy.Read[float64](iotest.HalfReader(bytes.NewReader(lie)))),
		} {
			verify.Error(t, err, io.ErrUnexpectedEOF, "has 79 bytes", "takes 800000000")
		}
	})
}

func TestTheEndOfASequenceOfArrays(t *testing.T) {
	var b bytes.Buffer
	verify.OK(t, npy.Write(&b, nd.Of([]int32{7}, 1)))
	verify.OK(t, verify.ErrOf(npy.Read[int32](&b)))
	verify.Error(t, verify.ErrOf(npy.Read[int32](&b)), io.EOF, "empty")
}

func TestReadingASequenceFromAFileOrAPipe(t *testing.T) {
	const n = 100 * 3 * 2000 // A short pipe is read whole at once.
	contents := bytes.NewBuffer(framed(1, "{'descr': '<i4', 'fortran_order': True, 'shape': (100, 3, 2000)}\n"))
	verify.OK(t, binary.Write(contents, binary.LittleEndian, nd.Of(ramp[int32](n), 100, 3, 2000).Transpose().Data()))
	verify.OK(t, npy.Write(contents, nd.Of([]int32{7}, 1)))
	path := filepath.Join(t.TempDir(), "two")
	verify.OK(t, os.WriteFile(path, contents.Bytes(), 0o600))
	f := verify.Must(os.Open(path))(t)
	t.Cleanup(func() { verify.OK(t, f.Close()) })
	for name, r := range map[string]io.Reader{"file": f, "pipe": iotest.HalfReader(contents)} {
		is(t, name, verify.Must(npy.Read[int32](r))(t), ramp[int32](n), 100, 3, 2000)
		is(t, name, verify.Must(npy.Read[int32](r))(t), []int32{7}, 1)
		verify.Error(t, verify.ErrOf(npy.Read[int32](r)), io.EOF)
	}
}

func TestADamagedArchive(t *testing.T) {
	var b bytes.Buffer
	verify.OK(t, npy.WriteNPZ(&b, npy.NewMember("a", nd.Of(ramp[int32](1000), 1000))))
	b.Bytes()[2000]++
	verify.Error(t, verify.ErrOf(npy.ReadNPZ[int32](bytes.NewReader(b.Bytes()), int64(b.Len()), "a")), ddt.ErrSyntax, "checksum")
	verify.Error(t, verify.ErrOf(npy.ReadNPZ[int32](bytes.NewReader(b.Bytes()), 3000, "a")), ddt.ErrSyntax, "cut short")
}

func TestAFailedSaveKeepsTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	a := nd.Of([]int32{7}, 1)
	verify.OK(t, npy.Save("a.npy", a))
	verify.Error(t, npy.Save("a.npy", a.Index("1")), ddt.ErrBounds, "axis 0")
	verify.Error(t, npy.SaveNPZ("a.npy", npy.NewMember("x", a), npy.NewMember("x", a)), ddt.ErrInvalid, `"x"`)
	verify.Error(t, npy.Save("a.SafeTensors", a), ddt.ErrInvalid, "ndfile")
	verify.Error(t, verify.ErrOf(npy.LoadNPZ[int32]("a.npy", "a")), ddt.ErrInvalid, "use Load")
	verify.Error(t, npy.Save("a.npy", nd.Of([]nd.BFloat16{1}, 1)), ddt.ErrMismatch, "NumPy has no dtype bfloat16")
	for _, name := range []string{strings.Repeat("a", 1<<16), "a\x00b", "\xff"} {
		var written bytes.Buffer
		verify.Error(t, npy.WriteNPZ(&written, npy.NewMember("x", a), npy.NewMember(name, a)), ddt.ErrInvalid, "cannot be named")
		verify.Equal(t, "bytes before the error", written.Len(), 0)
	}
	loads(t, "a.npy", []int32{7}, 1)
	verify.Equal(t, "files", len(must(os.ReadDir("."))), 1)
}
