package file_test

import (
	"bytes"
	"io"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/typetest"
)

// A traffic counts the calls of one direction.
type traffic struct{ calls, bytes, longest int }

func (t *traffic) add(n int) { t.calls, t.bytes, t.longest = t.calls+1, t.bytes+n, max(t.longest, n) }

// A memFile is a file in memory that counts its calls and marks the bytes that
// are written. Its data begins at file offset start.
type memFile struct {
	mu            sync.Mutex
	start         int64
	data          []byte
	written       []bool
	reads, writes traffic
}

func newMemFile(data []byte) *memFile {
	return &memFile{data: bytes.Clone(data), written: make([]bool, len(data))}
}

func (f *memFile) ReadAt(p []byte, off int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reads.add(len(p))
	return bytes.NewReader(f.data).ReadAt(p, off-f.start)
}

func (f *memFile) WriteAt(p []byte, off int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.writes.add(len(p))
	at := int(off - f.start)
	if more := at + len(p) - len(f.data); more > 0 {
		f.data, f.written = append(f.data, make([]byte, more)...), append(f.written, make([]bool, more)...)
	}
	for i := range p {
		f.written[at+i] = true
	}
	return copy(f.data[at:], p), nil
}

// writeOnly hides a file's ReadAt.
type writeOnly struct{ io.WriterAt }

// A sample is a layout in a file of noise, with its naive model.
type sample struct {
	file.Layout
	places typetest.Places
	origin int
	before []byte
	file   *memFile
}

func newSample(s *typetest.Source, t *ddt.Type, count int) sample {
	encoding := typetest.Pick(s, ddt.Native, ddt.Native, ddt.LittleEndian, ddt.BigEndian, ddt.External32)
	m := typetest.MapOf(t, count)
	lb, extent := m.TrueExtent()
	margin := s.Between(0, 9)
	x := sample{places: m.Places(encoding), origin: margin - lb, before: s.Bytes(margin + extent + s.Between(0, 2))}
	x.file = newMemFile(x.before)
	x.file.start = typetest.Pick[int64](s, 0, 1<<32-40, 5<<40)
	x.Layout = file.Layout{Type: t, Count: count, Offset: x.file.start + int64(x.origin), Encoding: encoding}
	return x
}

func (x sample) stream() []byte { return x.places.Pack(x.before, x.origin) }

// checkHolds compares the file with the model after a stream was written, and
// resets it.
func (x sample) checkHolds(t *testing.T, stream []byte, opts *file.Options) {
	t.Helper()
	want := bytes.Clone(x.before)
	x.places.Unpack(want, x.origin, stream)
	if !bytes.Equal(x.file.data, want) {
		t.Fatalf("wrong bytes in %+v with %+v", x.Layout, opts)
	}
	for _, p := range x.places {
		x.file.written[x.origin+p.Disp] = false
	}
	for at, written := range x.file.written {
		if written && !opts.ReadModifyWrite {
			t.Fatalf("gap byte %d was written in %+v with %+v", at, x.Layout, opts)
		}
	}
	copy(x.file.data, x.before)
	clear(x.file.written)
}

func randomOptions(s *typetest.Source) *file.Options {
	return &file.Options{
		Budget:          typetest.Pick(s, 1, 300, 700, 2000, 9000, 70000, 0),
		Parallel:        typetest.Pick(s, 0, 1, 2, 3),
		ReadModifyWrite: s.OneIn(2),
	}
}

// randomSlice returns a NumPy-like slice with permuted axes, one of which may be
// an index list, and the number of its items.
func randomSlice(s *typetest.Source, shape []int, item *ddt.Type) *ddt.Type {
	_, stride := item.Extent()
	strides := make([]int, len(shape))
	for _, i := range s.Perm(len(shape)) {
		strides[i] = stride * typetest.Pick(s, 1, 1, 1, -1, 2, -3)
		stride = max(strides[i], -strides[i]) * (shape[i] + typetest.Pick(s, 0, 0, 1, 9))
	}
	t, listed := item, s.Between(0, 2*len(shape))
	for i := len(shape) - 1; i >= 0; i-- {
		if i != listed {
			t = ddt.HVector(shape[i], 1, strides[i], t)
			continue
		}
		indices := typetest.Pick(s, s.Perm(shape[i]), s.Ints(shape[i], 0, shape[i]-1), runsOf(s, shape[i]))
		t = ddt.IndexedBlock(1, indices, ddt.Resized(0, strides[i], t))
	}
	return t
}

// runsOf returns n rising indices, most of them consecutive.
func runsOf(s *typetest.Source, n int) []int {
	indices := make([]int, n)
	for i := 1; i < n; i++ {
		indices[i] = indices[i-1] + typetest.Pick(s, 1, 1, 1, 1, 1, 2)
	}
	return indices
}

func trials(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func packed(size int) file.Layout { return file.Layout{Type: ddt.Byte, Count: size} }
