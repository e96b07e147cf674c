package file_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/typetest"
)

// zeros is an endless file that costs next to nothing to read.
type zeros struct{}

func (zeros) ReadAt(p []byte, _ int64) (int, error) { return len(p), nil }

// A countedFile hides that it is an os.File, and so is read by calls.
type countedFile struct {
	io.ReaderAt
	traffic
}

func (f *countedFile) ReadAt(p []byte, off int64) (int, error) {
	f.add(len(p))
	return f.ReaderAt.ReadAt(p, off)
}

// The time for an entry should hardly grow with the list.
func BenchmarkShuffledList(b *testing.B) {
	for _, entries := range []int{100_000, 1_000_000, 3_000_000, 10_000_000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			layout := file.Layout{Type: ddt.IndexedBlock(1, typetest.NewSource(1).Perm(entries), particle), Count: 1}
			f, _ := tempFile(b, make([]byte, 32*entries))
			measure := func(b *testing.B, move func() error) {
				for b.Loop() {
					noError(b, move())
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*entries), "ns/entry")
			}
			b.Run("pack", func(b *testing.B) {
				measure(b, func() error { return file.Pack(b.Context(), io.Discard, f, layout, nil) })
			})
			b.Run("pack-by-calls", func(b *testing.B) {
				src := &countedFile{ReaderAt: f}
				measure(b, func() error { return file.Pack(b.Context(), io.Discard, src, layout, nil) })
				b.ReportMetric(float64(src.bytes)/float64(b.N)/float64(32*entries), "passes")
			})
			b.Run("unpack", func(b *testing.B) {
				measure(b, func() error { return file.Unpack(b.Context(), f, layout, io.NewSectionReader(zeros{}, 0, 1<<40), nil) })
			})
		})
	}
}

// Leaving the gaps alone should take at most twice as long as rewriting them.
func BenchmarkUnpackSmallSegments(b *testing.B) {
	const size = 64 * mib
	for _, c := range []struct {
		name string
		typ  *ddt.Type
	}{
		{"2-of-4", ddt.Vector(size/4, 1, 2, ddt.Int16)},
		{"8-of-32", ddt.Vector(size/32, 1, 4, ddt.Float64)},
		{"8-of-1024", ddt.Vector(size/1024, 1, 128, ddt.Float64)},
		{"fields", ddt.Contiguous(size/32, particle)},
		{"subsample", strided([]int{size / (64 * kib), 512}, 64*kib, 16)},
	} {
		for _, exclusive := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/exclusive=%t", c.name, exclusive), func(b *testing.B) {
				f, _ := tempFile(b, make([]byte, size))
				to, opts := file.Layout{Type: c.typ, Count: 1}, &file.Options{ReadModifyWrite: exclusive}
				b.SetBytes(int64(c.typ.Size()))
				for b.Loop() {
					noError(b, file.Copy(b.Context(), f, to, zeros{}, packed(c.typ.Size()), opts))
				}
			})
		}
	}
}
