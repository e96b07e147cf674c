package ndfile_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ddt/ddt"
	verify "github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/ndfile"
)

type arrays = map[string]ndfile.Array

func ramp[E int16 | int32 | float32 | float64](shape ...int) nd.Array[E] {
	a := nd.New[E](shape...)
	for i := range a.Data() {
		a.Data()[i] = E(i % 30000)
	}
	return a
}

func open(t *testing.T, path string) *ndfile.File {
	t.Helper()
	f := verify.Must(ndfile.Open(path))(t)
	t.Cleanup(func() { verify.OK(t, f.Close()) })
	return f
}

func holds[E any](t *testing.T, a ndfile.Array, want nd.Array[E]) {
	t.Helper()
	got := verify.Must(ndfile.Load[E](t.Context(), a))(t)
	if !slices.Equal(got.Shape(), want.Shape()) || !reflect.DeepEqual(got.Data(), want.Data()) {
		t.Fatalf("got %v of the shape %v, want %v of %v", got, got.Shape(), want, want.Shape())
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	verify.OK(t, os.WriteFile(path, []byte(text), 0o666))
}

func read(t *testing.T, path string) string {
	t.Helper()
	return string(verify.Must(os.ReadFile(path))(t))
}

func snapshot(t *testing.T) map[string]string {
	files := map[string]string{}
	for _, e := range verify.Must(os.ReadDir("."))(t) {
		files[e.Name()] = read(t, e.Name())
	}
	return files
}

func python(t *testing.T, script string) {
	t.Helper()
	interpreter := typetest.Python(t, "numpy", "safetensors", "ml_dtypes")
	const imports = "import json, struct, ml_dtypes, numpy as np, safetensors, safetensors.numpy\n"
	if out, err := exec.Command(interpreter, "-c", imports+script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// A random step is applied to an Array and to its model in memory.
func randomStep(s *typetest.Source, a ndfile.Array, want nd.Array[int32]) (ndfile.Array, nd.Array[int32]) {
	shape := want.Shape()
	switch axis := s.Between(0, len(shape)-1); s.Between(0, 4) {
	case 0:
		expr := strings.Repeat(":, ", axis) + typetest.Pick(s, "::-1", "1:", "::2", ":-1", "None", "::-3")
		return a.Index(expr), want.Index(expr)
	case 1:
		return a.Transpose(), want.Transpose()
	case 2:
		slices.Reverse(shape)
		return a.Reshape(shape...), nd.Of(want.Data(), shape...)
	case 3:
		return a.As(typetest.Pick(s, "float64", ">i4", "float32", "int16")).As("int32"), want
	default:
		shape[axis] *= 2
		joined := nd.New[int32](shape...)
		_ = nd.Concat(joined, axis, want, want) // a wrong model fails the test too
		return ndfile.Concat(axis, a, a), joined
	}
}

func TestRandomChainsMatchTheModel(t *testing.T) {
	t.Chdir(t.TempDir())
	names := []string{"a.npy", "a.npz", "a.safetensors"}
	for seed := range uint64(150) {
		s := typetest.NewSource(seed)
		want := ramp[int32](s.Between(1, 7), s.Between(0, 9), s.Between(1, 6))
		if seed%25 == 0 {
			want = ramp[int32](90, 70, 100)
		}
		path := typetest.Pick(s, names...)
		verify.OK(t, ndfile.Save(t.Context(), path, arrays{"x": ndfile.Of(want)}, nil))
		f := verify.Must(ndfile.Open(path))(t)
		a := typetest.Pick(s, f.Array(""), f.Array(""), ndfile.Of(want))
		for range s.Between(0, 4) {
			a, want = randomStep(s, a, want)
		}
		holds(t, a, want)

		reversed := nd.New[int32](want.Transpose().Shape()...).Transpose()
		verify.OK(t, ndfile.Read(t.Context(), reversed, a))
		holds(t, ndfile.Of(reversed), want)

		// The output may be the input.
		path = typetest.Pick(s, names...)
		opts := &ndfile.Options{Budget: typetest.Pick(s, 0, 64<<10), Parallel: s.Between(0, 3)}
		verify.OK(t, ndfile.Save(t.Context(), path, arrays{"x": a}, opts))
		verify.OK(t, f.Close())
		holds(t, open(t, path).Array(""), want)
	}
}

const allDTypes = `
bits = dict(BOOL=8, F4=4, F6_E2M3=6, F6_E3M2=6, U8=8, I8=8, F8_E5M2=8, F8_E4M3=8, F8_E8M0=8, F8_E4M3FNUZ=8, F8_E5M2FNUZ=8,
            I16=16, U16=16, F16=16, BF16=16, I32=32, U32=32, F32=32, C64=64, F64=64, I64=64, U64=64)
`

func TestTheReferenceOpensEveryDType(t *testing.T) {
	t.Chdir(t.TempDir())
	python(t, allDTypes+`
header, data = {"__metadata__": {"é\"": "\n"}}, b""
for name, width in bits.items():
    for tail, shape in {"": [3, 4], ".empty": [0, 4], ".scalar": [], ".shared": [4, 1]}.items():
        if shape or width >= 8:
            size = int(np.prod(shape)) * width // 8
            header[name + tail] = {"dtype": name, "shape": shape, "data_offsets": [len(data), len(data) + size]}
            data += bytes(i * 7 % (2 if name == "BOOL" else 251) for i in range(size))
text = json.dumps(header).encode()
open("all.safetensors", "wb").write(struct.pack("<Q", len(text)) + text + data)
safetensors.numpy.save_file({"b": np.ones(3, "u1"), "a": np.ones((), "f8"), "é": np.ones((2, 0), "f4"), "c": np.ones(2, "f4")},
                            "plain.safetensors", {"format": "pt"})
`)
	for _, name := range []string{"all", "plain"} {
		f, all := open(t, name+".safetensors"), arrays{}
		for _, name := range f.Names() {
			all[name] = f.Array(name)
		}
		verify.OK(t, ndfile.Save(t.Context(), name+"2.safetensors", all, &ndfile.Options{Metadata: f.Metadata()}))
	}
	verify.Equal(t, "the reference's own bytes", read(t, "plain2.safetensors"), read(t, "plain.safetensors"))

	f := open(t, "all.safetensors")
	f4, f6 := f.Array("F4"), f.Array("F6_E3M2")
	verify.Equal(t, "F4", fmt.Sprint(f4.DType(), f4.Shape()), "float4_e2m1fn[3 4]")
	verify.Error(t, f4.Index(":, 1:").Err(), ddt.ErrInvalid, "share bytes")
	verify.Error(t, f.Array("F4.shared").Index("1:").Err(), ddt.ErrInvalid, "share bytes")
	verify.Error(t, f6.As("float32").Err(), ddt.ErrMismatch, "float6_e3m2fn")
	rows := arrays{"F4": f4.Index("::-2"), "F6_E3M2": ndfile.Concat(0, f6.Index("2:"), f6.Index(":1"))}
	verify.OK(t, ndfile.Save(t.Context(), "rows.safetensors", rows, nil))
	python(t, allDTypes+`
load = lambda name: dict(safetensors.deserialize(open(name + ".safetensors", "rb").read()))
old, new = load("all"), load("all2")
assert old == new and safetensors.safe_open("all2.safetensors", "np").metadata() == {"é\"": "\n"}
for name, t in load("rows").items():
    row = bits[name] // 2
    assert t["shape"] == [2, 4] and t["data"] == old[name]["data"][2 * row:] + old[name]["data"][:row], name
`)
}

func TestSmallFloats(t *testing.T) {
	t.Chdir(t.TempDir())
	python(t, `
a = np.array([1, -2.5, 0.375], "f4")
np.savez_compressed("small", bf16=a.astype(ml_dtypes.bfloat16), e5m2=a.astype(ml_dtypes.float8_e5m2))
`)
	f, want := open(t, "small.npz"), nd.Of([]float32{1, -2.5, 0.375}, 3)
	halves := verify.Must(ndfile.Load[nd.BFloat16](t.Context(), f.Array("bf16")))(t)
	holds(t, ndfile.Of(halves), want)
	holds(t, f.Array("e5m2"), want)
	holds(t, ndfile.Of(want).As("float8_e4m3fn"), want)
	verify.Error(t, verify.ErrOf(ndfile.Load[nd.Float16](t.Context(), ndfile.Of(halves))), ddt.ErrMismatch, "bfloat16")

	large := ndfile.Of(nd.Of([]float32{1, 131072}, 2))
	verify.Error(t, verify.ErrOf(ndfile.Load[float32](t.Context(), large.As("float16"))), ddt.ErrRange, "131072.0 at [1]")
	holds(t, large.AsWith("float16", ddt.Conversion{Saturate: true}), nd.Of([]float32{1, 65504}, 2))
}

func saveModel(t *testing.T, shardSize int64) {
	t.Helper()
	model := arrays{"a": ndfile.Of(ramp[int32](4)), "b": ndfile.Of(ramp[int32](40)), "c": ndfile.Of(ramp[int16](3, 2))}
	opts := &ndfile.Options{ShardSize: shardSize, Metadata: map[string]string{"format": "pt"}}
	verify.OK(t, ndfile.Save(t.Context(), "model.safetensors", model, opts))
}

const (
	index  = "model.safetensors.index.json"
	first  = "model-00001-of-00003.safetensors"
	second = "model-00002-of-00003.safetensors"
)

func TestShardsReplaceTheOldModel(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ size, files int }{{0, 1}, {20, 4}, {176, 3}, {1000, 2}} {
		saveModel(t, int64(c.size))
		verify.Equal(t, "files", len(snapshot(t)), c.files)
		f := open(t, ".")
		verify.Equal(t, "metadata", f.Metadata()["format"], "pt")
		holds(t, f.Array("c"), ramp[int16](3, 2))
	}
	python(t, `
index = json.load(open("`+index+`"))
assert index == {"metadata": {"total_size": 188}, "weight_map": dict.fromkeys("abc", "model-00001-of-00001.safetensors")}
assert safetensors.numpy.load_file(index["weight_map"]["b"])["b"].tolist() == list(range(40))
`)
}

func TestAFailedSaveLeavesTheOldModel(t *testing.T) {
	t.Chdir(t.TempDir())
	saveModel(t, 20)
	before, f := snapshot(t), open(t, index)
	model := arrays{"a": f.Array("a"), "b": f.Array("b"), "c": ndfile.Of(ramp[int32](300)).As("uint8")}
	opts := &ndfile.Options{ShardSize: 20}
	verify.Error(t, ndfile.Save(t.Context(), "model.safetensors", model, opts), ddt.ErrRange, "256")

	model["c"] = f.Array("c")
	for stopAt := range 3 {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		opts.Progress = func(done, total int64) {
			verify.Equal(t, "the last report", done == total, calls == 2)
			if calls++; calls > stopAt {
				cancel()
			}
		}
		verify.Error(t, ndfile.Save(ctx, "model.safetensors", model, opts), context.Canceled)
		cancel()
	}
	verify.Equal(t, "the files", maps.Equal(snapshot(t), before), true)
}

func TestAnIndexAsPeopleSaveIt(t *testing.T) {
	t.Chdir(t.TempDir())
	saveModel(t, 20)
	text := read(t, index)
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	for _, variant := range []string{
		"\uFEFF" + text, windows, "\n " + text + "\n\n", strings.ReplaceAll(text, `"model-`, `"./model-`),
		verify.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))(t),
		verify.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text))(t),
	} {
		write(t, index, variant)
		verify.Equal(t, "names", fmt.Sprint(open(t, ".").Names()), "[a b c]")
	}

	// A Hugging Face cache has only links in a model's folder.
	verify.OK(t, os.Mkdir("snapshot", 0o777))
	for i, name := range verify.Must(filepath.Glob("model*"))(t) {
		verify.OK(t, os.Rename(name, fmt.Sprint("blob", i)))
		if os.Symlink(fmt.Sprint("../blob", i), filepath.Join("snapshot", name)) != nil {
			t.Skip("this system makes no links")
		}
	}
	holds(t, open(t, "snapshot").Array("b"), ramp[int32](40))
}

func TestADamagedModel(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"
	edit := func(path, old, text string) func(*testing.T) {
		return func(t *testing.T) { write(t, path, strings.Replace(read(t, path), old, text, 1)) }
	}
	for name, c := range map[string]struct {
		damage func(*testing.T)
		is     error
		says   []string
	}{
		"no shard":     {func(t *testing.T) { verify.OK(t, os.Remove(second)) }, fs.ErrNotExist, []string{second, "missing"}},
		"no index":     {func(t *testing.T) { verify.OK(t, os.Remove(index)) }, fs.ErrNotExist, []string{first, "no index"}},
		"short shard":  {func(t *testing.T) { verify.OK(t, os.Truncate(second, 150)) }, ddt.ErrSyntax, []string{second, "cut short"}},
		"empty shard":  {func(t *testing.T) { write(t, second, "") }, ddt.ErrSyntax, []string{second, "empty"}},
		"short index":  {func(t *testing.T) { verify.OK(t, os.Truncate(index, 70)) }, ddt.ErrSyntax, []string{index, "cut short"}},
		"shard in LFS": {func(t *testing.T) { write(t, second, pointer) }, ddt.ErrSyntax, []string{second, "Git LFS"}},
		"index in LFS": {func(t *testing.T) { write(t, index, pointer) }, ddt.ErrSyntax, []string{index, "Git LFS"}},
		"no map":       {edit(index, "weight_map", "Weight_Map"), ddt.ErrSyntax, []string{index, "no weight_map"}},
		"two shards":   {edit(second, `"b"`, `"a"`), ddt.ErrSyntax, []string{`"a" is in two shards`, first, second}},
		"not listed":   {edit(second, `"b"`, `"z"`), ddt.ErrSyntax, []string{second, `has "z"`}},
		"not held":     {edit(index, `"a"`, `"z": "`+first+`", "a"`), ddt.ErrSyntax, []string{first, `"z"`, "lacks"}},
		"outside":      {edit(index, first, "../"+first), ddt.ErrSyntax, []string{"does not lie in the index's folder"}},
		"absolute":     {edit(index, first, "/"+first), ddt.ErrSyntax, []string{"does not lie in the index's folder"}},
		"two models": {
			func(t *testing.T) { write(t, "consolidated.safetensors", read(t, first)) },
			ddt.ErrInvalid, []string{"2 models", index, "consolidated"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			saveModel(t, 20)
			c.damage(t)
			verify.Error(t, verify.ErrOf(ndfile.Open(".")), c.is, c.says...)
		})
	}
}

func TestErrorsTravel(t *testing.T) {
	t.Chdir(t.TempDir())
	saveModel(t, 0)
	ctx, f := t.Context(), open(t, "model.safetensors")
	a, absent := f.Array("a"), f.Array("d")
	chained := ndfile.Concat(0, a, absent.Index("0").Transpose().Reshape(-1).As("f4"))
	verify.Equal(t, "form", fmt.Sprint(chained.Shape() == nil, chained.DType() == ""), "true true")
	for _, c := range []struct {
		err, is error
		says    string
	}{
		{chained.Err(), ddt.ErrInvalid, `no array "d", only "a", "b", "c"`},
		{f.Array("").Err(), ddt.ErrInvalid, "3 arrays"},
		{ndfile.Array{}.As("f4").Index(":").Err(), ddt.ErrInvalid, "zero value"},
		{a.Index("4").Err(), ddt.ErrBounds, "axis 0"},
		{a.Index("x").Err(), ddt.ErrSyntax, `"x"`},
		{a.As("real").Err(), ddt.ErrSyntax, "real"},
		{a.Reshape(3, -1).Err(), ddt.ErrMismatch, "4 values"},
		{ndfile.Concat(0, a, f.Array("c").Reshape(-1)).Err(), ddt.ErrMismatch, "int16"},
		{verify.ErrOf(ndfile.Load[float32](ctx, a)), ddt.ErrMismatch, "float32"},
		{ndfile.Read(ctx, nd.New[int32](2, 2), a), ddt.ErrMismatch, "shape"},
		{ndfile.Save(ctx, "x.npz", arrays{"k": chained}, nil), ddt.ErrInvalid, `"k"`},
		{ndfile.Save(ctx, "x.h5", arrays{"k": a}, nil), ddt.ErrInvalid, "must end in"},
		{ndfile.Save(ctx, "x.npy", arrays{"k": a, "l": a}, nil), ddt.ErrInvalid, "one array"},
		{ndfile.Save(ctx, "x.npz", arrays{"k": a.As("bfloat16")}, nil), ddt.ErrMismatch, "bfloat16"},
		{ndfile.Save(ctx, "x.npz", arrays{"k": a}, &ndfile.Options{Metadata: f.Metadata()}), ddt.ErrInvalid, "metadata"},
		{ndfile.Save(ctx, "x.npz", arrays{"k": a}, &ndfile.Options{ShardSize: 1}), ddt.ErrInvalid, "shards"},
		{ndfile.Save(ctx, "x.safetensors", arrays{"__metadata__": a}, nil), ddt.ErrInvalid, "cannot be named"},
	} {
		verify.Error(t, c.err, c.is, c.says)
	}
	verify.Equal(t, "files", len(snapshot(t)), 1)

	verify.OK(t, os.Truncate("model.safetensors", 100))
	verify.Error(t, verify.ErrOf(ndfile.Load[int32](ctx, a)), io.ErrUnexpectedEOF, "shrank")
	verify.OK(t, f.Close())
	verify.Error(t, verify.ErrOf(ndfile.Load[int32](ctx, a)), fs.ErrClosed)
}

func TestReadingIntoItsOwnSource(t *testing.T) {
	a := ramp[float32](700, 700)
	verify.OK(t, ndfile.Read(t.Context(), a, ndfile.Of(a).Transpose()))
	holds(t, ndfile.Of(a), ramp[float32](700, 700).Transpose())
}

func TestNoArrayIsHeldWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	const rows, columns = 2048, 4096
	source, dst := ndfile.Of(ramp[float32](columns).Broadcast(rows, columns)), nd.New[float32](rows, columns)
	verify.AllocatesUnder(t, 12<<20, func() {
		verify.OK(t, ndfile.Save(t.Context(), "a.safetensors", arrays{"a": source.As("float64")}, &ndfile.Options{Parallel: 2}))
	})
	a := open(t, "a.safetensors").Array("a").As("float32")
	verify.AllocatesUnder(t, 12<<20, func() { verify.OK(t, ndfile.Read(t.Context(), dst, a)) })
	verify.Equal(t, "the last value", dst.At(rows-1, columns-1), columns-1)
}

func TestManyMembersFromManyGoroutines(t *testing.T) {
	t.Chdir(t.TempDir())
	python(t, `np.savez_compressed("many", **{str(i): np.full((40, 50), i, "i4", "F") for i in range(600)})`)
	f := open(t, "many.npz")
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for i, name := range f.Names() {
				a, err := ndfile.Load[int32](t.Context(), ndfile.Concat(1, f.Array(name), f.Array(name)))
				if err != nil || a.At(39, 99) != int32(i) {
					t.Errorf("array %s: %v", name, err)
				}
			}
		})
	}
	readers.Wait()
}

func TestAHeaderOfManyTensors(t *testing.T) {
	t.Chdir(t.TempDir())
	var header bytes.Buffer
	for i := range 50_000 {
		fmt.Fprintf(&header, `,"%x":{"dtype":"U8","shape":[0],"data_offsets":[0,0]}`, i)
	}
	text := "{" + header.String()[1:] + "}"
	write(t, "a.safetensors", string(binary.LittleEndian.AppendUint64(nil, uint64(len(text))))+text)
	verify.AllocatesUnder(t, 16*len(text), func() { verify.OK(t, open(t, "a.safetensors").Array("c34f").Err()) })
}
