package file_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/typetest"
)

// The tests here use real files, which are mapped where the system allows.

func contents(f *os.File) []byte { return must(os.ReadFile(f.Name())) }

func TestRealFiles(t *testing.T) {
	f, _ := tempFile(t, nil)
	for seed := range trials(400) {
		s := typetest.NewSource(uint64(seed))
		typ, count := s.Layout()
		switch seed % 3 {
		case 0:
			typ, count = randomList(s), 1
		case 1:
			typ, count = randomSlice(s, s.Ints(2, 2, 30), typetest.Pick(s, ddt.Bool, ddt.Float32, particle)), 1
		}
		x, opts := newSample(s, typ, count), randomOptions(s)
		// The layout may cross the end of a page or of a mapping, or 4 GiB.
		start := max(typetest.Pick[int64](s, 0, 4*kib, 2*mib, 4*mib, 1<<32)-int64(s.Between(0, len(x.before))), 0)
		x.Offset = start + int64(x.origin)
		noError(t, f.Truncate(0))
		must(f.WriteAt(x.before, start))

		var out bytes.Buffer
		from := x.Layout
		from.Offset -= start
		noError(t, file.Pack(t.Context(), &out, io.NewSectionReader(f, start, 1<<40), from, opts))
		if !bytes.Equal(out.Bytes(), x.stream()) {
			t.Fatalf("seed %d: wrong stream", seed)
		}

		// A file that is too short grows to the layout's end, and no farther.
		want, kept := x.before, typetest.Pick(s, len(x.before), s.Between(0, len(x.before)))
		noError(t, f.Truncate(start+int64(kept)))
		clear(want[kept:])
		stream, done := s.Bytes(out.Len()), 0
		x.places.Unpack(want, x.origin, stream)
		_, end, _ := x.Bounds()
		want = want[:max(int64(kept), end-start)]
		opts.Progress = func(n int) { done += n }
		noError(t, file.Unpack(t.Context(), f, x.Layout, bytes.NewReader(stream), opts))
		if got := must(io.ReadAll(io.NewSectionReader(f, start, 1<<40))); !bytes.Equal(got, want) || done != len(stream) {
			t.Fatalf("seed %d: wrong bytes, or progress of %d for %d", seed, done, len(stream))
		}
	}
}

// Each writer's gaps are the data of the others, in a file that they all grow.
func TestWritersShareAFile(t *testing.T) {
	const writers, count = 3, 20000
	f, _ := tempFile(t, nil)
	for round := range trials(100) {
		noError(t, f.Truncate(0))
		var all sync.WaitGroup
		for i := range writers {
			all.Go(func() {
				own := must(os.OpenFile(f.Name(), os.O_RDWR, 0))
				var dst io.WriterAt = own
				if i == 0 && round%25 == 0 {
					dst = wrapped{own}
				}
				to := file.Layout{Type: ddt.Resized(0, writers, ddt.Byte), Count: count, Offset: int64(i)}
				stream := bytes.Repeat([]byte{'a' + byte(i)}, count)
				if err := errors.Join(file.Unpack(t.Context(), dst, to, bytes.NewReader(stream), &file.Options{Budget: 20000}), own.Close()); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if got := string(contents(f)); got != strings.Repeat("abc", count) {
			t.Fatalf("round %d: a writer undid the work of another: %d zeros from byte %d on", round, strings.Count(got, "\x00"), strings.IndexByte(got, 0))
		}
	}
}

func TestFlagsOfTheDestinationHold(t *testing.T) {
	to := file.Layout{Type: ddt.Resized(0, 2, ddt.Byte), Count: 20}
	before := strings.Repeat("..", to.Count)
	for flags, want := range map[int]string{
		os.O_WRONLY:             strings.Repeat("x.", to.Count),
		os.O_RDWR | os.O_SYNC:   strings.Repeat("x.", to.Count),
		os.O_RDONLY:             before,
		os.O_RDWR | os.O_APPEND: before,
	} {
		f, _ := tempFile(t, []byte(before))
		dst := must(os.OpenFile(f.Name(), flags, 0))
		err := file.Unpack(t.Context(), dst, to, strings.NewReader(strings.Repeat("x", to.Count)), nil)
		noError(t, dst.Close())
		if got := string(contents(f)); got != want || (err != nil) != (want == before) {
			t.Errorf("flags %#x: the file holds %s after %v", flags, got, err)
		}
	}
}

// wrapped is a file that is not mapped, but still has a name and a length.
type wrapped struct{ *os.File }

func checkShrank(t *testing.T, what string, f *os.File, err error) {
	t.Helper()
	if !errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), f.Name()+": the file shrank") {
		t.Errorf("%s: got %v", what, err)
	}
}

// cutting returns a function that cuts f short at its nth call.
func cutting(t *testing.T, f *os.File, size, nth int) func(int) {
	return func(int) {
		if nth--; nth == 0 {
			if err := f.Truncate(int64(size)); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestDestinationCutShort(t *testing.T) {
	const count = 8000
	for name, to := range map[string]file.Layout{
		"dense":     packed(4 * count),
		"strided":   {Type: ddt.Resized(0, 12, ddt.Int32), Count: count},
		"backwards": {Type: ddt.Resized(0, -12, ddt.Int32), Count: count, Offset: 12 * count},
		"shuffled":  {Type: ddt.IndexedBlock(1, append(typetest.NewSource(1).Perm(2 * count)[:count-1], 2*count), ddt.Int32), Count: 1},
	} {
		_, end, _ := to.Bounds()
		for _, c := range []struct{ before, after int }{{int(end), 0}, {int(end), int(end) / 2}, {int(end), int(end) - 1}, {0, 0}} {
			for _, opts := range []file.Options{{}, {Parallel: 2}, {ReadModifyWrite: true}} {
				// Here one worker may be writing the file's last byte while the other cuts it.
				if opts.Parallel > 1 && (c.before == 0 || name == "backwards") {
					continue
				}
				f, _ := tempFile(t, nil)
				for _, dst := range []io.WriterAt{f, wrapped{f}} {
					noError(t, errors.Join(f.Truncate(0), f.Truncate(int64(c.before))))
					opts.Budget, opts.Progress = 8000, cutting(t, f, c.after, 2)
					err := file.Copy(t.Context(), dst, to, new(meter), packed(4*count), &opts)
					checkShrank(t, fmt.Sprintf("%s, %T, %+v, %+v", name, dst, c, opts), f, err)
				}
			}
		}
	}
}

func TestSourceCutShort(t *testing.T) {
	const count = 8000
	// The highest item comes last, so that even a cut of one byte loses data.
	indices := append(typetest.NewSource(1).Perm(count-1), count-1)
	for name, from := range map[string]file.Layout{
		"dense":    packed(4 * count),
		"shuffled": {Type: ddt.IndexedBlock(1, indices, ddt.Int32), Count: 1},
	} {
		for _, size := range []int{0, 2 * count, 4*count - 1} {
			f, _ := tempFile(t, make([]byte, 4*count))
			err := file.Pack(t.Context(), io.Discard, f, from, &file.Options{Budget: 8000, Progress: cutting(t, f, size, 1)})
			checkShrank(t, fmt.Sprint(name, " cut to ", size), f, err)
		}
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	f, again := tempFile(t, make([]byte, 999))
	shifted := file.Layout{Type: ddt.Byte, Count: 900, Offset: 1}
	for i, err := range []error{
		packed(1000).Check(f),
		file.Pack(t.Context(), io.Discard, f, packed(1000), nil),
		file.Unpack(t.Context(), new(meter), packed(1000), again, nil),
		file.Copy(t.Context(), f, shifted, again, packed(900), &file.Options{Budget: 1000}),
	} {
		if err == nil || !strings.Contains(err.Error(), f.Name()) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}

func TestProgressFollowsTheWrites(t *testing.T) {
	const count = 100000
	var m meter
	var reports []int
	done := 0
	opts := &file.Options{Progress: func(n int) {
		reports = append(reports, n)
		if done += n; done != m.writes.bytes {
			t.Fatalf("%d bytes reported and %d written", done, m.writes.bytes)
		}
	}}
	noError(t, file.Copy(t.Context(), &m, atEnd(strided([]int{count}, 24)), new(meter), packed(8*count), opts))
	if done != 8*count || slices.Max(reports) > done/100 {
		t.Errorf("%d bytes reported, up to %d at once", done, slices.Max(reports))
	}
}
