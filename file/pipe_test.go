package file_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/typetest"
)

// unseekable answers as a pipe does.
type unseekable struct{ *bytes.Buffer }

func (unseekable) ReadAt([]byte, int64) (int, error) { return 0, syscall.ESPIPE }

func TestPipesAreReadForwards(t *testing.T) {
	streamed := 0
	for seed := range trials(1500) {
		s := typetest.NewSource(uint64(seed))
		typ, count := s.Layout()
		switch item := typetest.Pick(s, ddt.Byte, ddt.Float64, particle); seed % 3 {
		case 0:
			typ, count = ddt.Subarray([]int{5, 9, 20}, s.Ints(3, 1, 4), s.Ints(3, 0, 1), ddt.RowMajor, item), s.Between(1, 3)
		case 1:
			typ, count = ddt.IndexedBlock(1, runsOf(s, s.Between(1, 99)), ddt.Vector(s.Between(1, 3), 1, 5, item)), s.Between(1, 3)
		}
		x := newSample(s, typ, count)
		x.Offset = int64(x.origin)
		src, size := unseekable{bytes.NewBuffer(x.before)}, len(x.places)
		// The destination's elements begin elsewhere than the source's.
		head := min(size, s.Between(0, 3))
		dst := newSample(s, ddt.Struct([]int{head, (size - head) / 4, (size - head) % 4}, []int{-9, 0, -5}, []*ddt.Type{ddt.Byte, ddt.Int32, ddt.Byte}), 1)
		opts := randomOptions(s)
		err := file.Copy(t.Context(), dst.file, dst.Layout, src, x.Layout, opts)

		var disps []int
		for _, p := range typetest.MapOf(typ, count).Places(ddt.Native) {
			disps = append(disps, p.Disp)
		}
		if !slices.IsSorted(disps) || len(slices.Compact(disps)) < size {
			if !errors.Is(err, syscall.ESPIPE) || src.Len() < len(x.before) || dst.file.writes.calls > 0 {
				t.Fatalf("seed %d: a layout that goes backwards gave %v", seed, err)
			}
			continue
		}
		noError(t, err)
		dst.checkHolds(t, x.stream(), opts)
		if _, end, _ := x.Bounds(); len(x.before)-src.Len() != int(end) {
			t.Fatalf("seed %d: %d bytes were read, and the layout ends at %d", seed, len(x.before)-src.Len(), end)
		}
		streamed++
	}
	if streamed < trials(1000) {
		t.Errorf("only %d layouts read forwards", streamed)
	}
}

func TestPipeEndsEarly(t *testing.T) {
	r, w, err := os.Pipe()
	noError(t, err)
	must(w.WriteString("a.b.c."))
	noError(t, w.Close())
	var out strings.Builder
	noError(t, file.Pack(t.Context(), &out, r, file.Layout{Type: ddt.Resized(0, 2, ddt.Byte), Count: 2}, nil))
	err = file.Pack(t.Context(), &out, r, file.Layout{Type: ddt.Byte, Count: 1, Offset: 9}, nil)
	if want := r.Name() + ": the layout needs 10 bytes, and the input ended after 3"; out.String() != "ab" ||
		!errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %q and %v", &out, err)
	}
	noError(t, r.Close())
}
