package file_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
)

func TestBadArgumentsWriteNothing(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	eight := file.Layout{Type: ddt.Float64, Count: 1}
	at := func(offset int64) file.Layout { return file.Layout{Type: ddt.Float64, Count: 1, Offset: offset} }
	for name, c := range map[string]struct {
		ctx      context.Context
		to, from file.Layout
		opts     *file.Options
		want     error
	}{
		"no type":           {t.Context(), eight, file.Layout{}, nil, ddt.ErrInvalid},
		"negative count":    {t.Context(), packed(-1), eight, nil, ddt.ErrInvalid},
		"no such encoding":  {t.Context(), eight, file.Layout{Type: ddt.Float64, Count: 1, Encoding: -1}, nil, ddt.ErrInvalid},
		"unequal sizes":     {t.Context(), packed(9), eight, nil, ddt.ErrMismatch},
		"before the file":   {t.Context(), at(-1), eight, nil, ddt.ErrBounds},
		"far before":        {t.Context(), eight, file.Layout{Type: ddt.HVector(2, 1, -4, ddt.Int32), Count: 1, Offset: math.MinInt64}, nil, ddt.ErrBounds},
		"past every offset": {t.Context(), at(math.MaxInt64 - 7), eight, nil, ddt.ErrOverflow},
		"short source":      {t.Context(), eight, at(9), nil, io.ErrUnexpectedEOF},
		"negative budget":   {t.Context(), eight, eight, &file.Options{Budget: -1}, ddt.ErrInvalid},
		"cannot read gaps":  {t.Context(), eight, eight, &file.Options{ReadModifyWrite: true}, ddt.ErrInvalid},
		"cancelled":         {cancelled, eight, eight, nil, context.Canceled},
		"no context":        {nil, eight, eight, nil, ddt.ErrInvalid},
	} {
		dst := newMemFile(nil)
		err := file.Copy(c.ctx, writeOnly{dst}, c.to, bytes.NewReader(make([]byte, 16)), c.from, c.opts)
		if !errors.Is(err, c.want) || dst.writes.calls > 0 {
			t.Errorf("%s: got %v after %d writes, want %v", name, err, dst.writes.calls, c.want)
		}
	}
	f := newMemFile(make([]byte, 8))
	broken := must(ddt.Bind(f.data, ddt.Byte, 8)).As(-1)
	for i, err := range []error{
		file.Pack(t.Context(), nil, f, eight, nil), file.Unpack(t.Context(), f, eight, nil, nil), eight.Check(nil),
		file.Pack(t.Context(), io.Discard, f, file.Layout{}, nil), file.Unpack(t.Context(), f, file.Layout{}, new(bytes.Buffer), nil),
		file.Read(t.Context(), broken, f, packed(0), nil), file.Write(t.Context(), f, packed(0), broken, nil),
	} {
		if !errors.Is(err, ddt.ErrInvalid) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}

func tempFile(t testing.TB, data []byte) (f, again *os.File) {
	path := filepath.Join(t.TempDir(), "data")
	noError(t, os.WriteFile(path, data, 0o600))
	f, again = must(os.OpenFile(path, os.O_RDWR, 0)), must(os.Open(path))
	t.Cleanup(func() { noError(t, errors.Join(f.Close(), again.Close())) })
	return f, again
}

// The last stream byte is not the highest, and the padding need not be there.
func TestShortFile(t *testing.T) {
	layout := file.Layout{Type: ddt.Resized(0, -1000, ddt.Int32), Count: 5, Offset: 4000}
	f, _ := tempFile(t, make([]byte, 4003))
	for _, src := range []io.ReaderAt{f, io.NewSectionReader(f, 0, 4003)} {
		var out bytes.Buffer
		err := file.Pack(t.Context(), &out, src, layout, &file.Options{Budget: 1})
		if !errors.Is(err, ddt.ErrBounds) || !strings.Contains(err.Error(), "needs 4004 bytes, and the file has 4003") || out.Len() > 0 {
			t.Errorf("got %v after %d bytes", err, out.Len())
		}
	}
	noError(t, f.Truncate(4004))
	noError(t, layout.Check(f))
}

func TestErrorsNameTheEntry(t *testing.T) {
	for text, want := range map[string]string{
		"indexed_block(1, [0, 900, 2], int32)":                                     "indexed_block is displacements[1] = 900",
		"indexed_block(1, [0, 2, -900], int32)":                                    "displacements[2] = -900",
		"indexed_block(1, [0, -900, 2], resized(0, -4, int32))":                    "displacements[1] = -900",
		"dup(contiguous(2, hindexed([0, 200, 1], [999, 1, 50], byte)))":            "hindexed is displacements[1] = 1",
		"struct([1, 1, 1], [90, 0, 999], [byte, contiguous(200, byte), record()])": "displacements[1] = 0",
		"contiguous(200, byte)":                                                    "the file has 99",
	} {
		err := file.Layout{Type: must(ddt.Parse(text)), Count: 1, Offset: 10}.Check(bytes.NewReader(make([]byte, 99)))
		if !errors.Is(err, ddt.ErrBounds) || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestUnpackReadsExactlyItsStream(t *testing.T) {
	to := file.Layout{Type: ddt.Resized(0, 12, ddt.Int64), Count: 100}
	for _, opts := range []*file.Options{nil, {Budget: 600, Parallel: 2, ReadModifyWrite: true}} {
		src, dst := strings.NewReader(strings.Repeat("x", 803)), newMemFile(nil)
		noError(t, file.Unpack(t.Context(), dst, to, src, opts))
		if want := strings.Repeat("xxxxxxxx\x00\x00\x00\x00", 100); src.Len() != 3 || string(dst.data) != want[:1196] {
			t.Errorf("%d bytes unread, and the new file holds %q", src.Len(), dst.data)
		}
		err := file.Unpack(t.Context(), dst, to, strings.NewReader(strings.Repeat("x", 799)), opts)
		if !errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), "after 799") {
			t.Errorf("a short input gave %v", err)
		}
	}
}

// A faulty file gives its nth call to fail.
type faulty struct {
	left atomic.Int64
	fail func(p []byte) (int, error)
}

func (f *faulty) ReadAt(p []byte, _ int64) (int, error) {
	if f.left.Add(-1) == 0 {
		return f.fail(p)
	}
	return len(p), nil
}

func (f *faulty) WriteAt(p []byte, off int64) (int, error) { return f.ReadAt(p, off) }

func TestFailuresStopEveryWorker(t *testing.T) {
	errDisk := errors.New("disk failure")
	layout := file.Layout{Type: ddt.Resized(0, 12, ddt.Int64), Count: 100000}
	for n := range 40 {
		opts := &file.Options{Budget: 2000, Parallel: 1 + n%3, ReadModifyWrite: n%2 == 0}
		ctx, cancel := context.WithCancel(t.Context())
		for _, c := range []struct {
			fail            func(p []byte) (int, error)
			asSrc, asTarget error
		}{
			{func([]byte) (int, error) { return 0, errDisk }, errDisk, errDisk},
			{func([]byte) (int, error) { return 0, io.EOF }, io.ErrUnexpectedEOF, nil},
			{func(p []byte) (int, error) { return len(p) - 1, nil }, io.ErrNoProgress, io.ErrShortWrite},
		} {
			f := &faulty{fail: c.fail}
			f.left.Store(int64(n + 2))
			if err := file.Pack(ctx, io.Discard, f, layout, opts); !errors.Is(err, c.asSrc) {
				t.Fatalf("read %d: got %v, want %v", n, err, c.asSrc)
			}
			f.left.Store(int64(n + 1))
			if c.asTarget == nil {
				continue
			}
			err := file.Copy(ctx, writeOnly{f}, layout, new(meter), layout, &file.Options{Budget: 2000, Parallel: opts.Parallel})
			if !errors.Is(err, c.asTarget) {
				t.Fatalf("write %d: got %v, want %v", n, err, c.asTarget)
			}
		}

		f := &faulty{fail: func(p []byte) (int, error) { cancel(); return len(p), nil }}
		f.left.Store(int64(n + 1))
		err := file.Copy(ctx, f, layout, new(meter), layout, opts)
		if after := -f.left.Load(); !errors.Is(err, context.Canceled) || opts.Parallel == 1 && after > 0 {
			t.Fatalf("got %v, %d calls after the cancellation", err, after)
		}
		cancel()
	}
}

func TestOneFileOpenedTwice(t *testing.T) {
	f, again := tempFile(t, bytes.Repeat([]byte("ab"), 1000))
	small := &file.Options{Budget: 1000}
	shifted := file.Layout{Type: ddt.Byte, Count: 1999, Offset: 1}
	if err := file.Copy(t.Context(), f, shifted, again, packed(1999), small); !errors.Is(err, ddt.ErrOverlap) {
		t.Errorf("an overlap past the budget gave %v", err)
	}
	// Interleaved layouts are proved apart, and so need no temporary.
	even := file.Layout{Type: ddt.Resized(0, 2, ddt.Byte), Count: 1000}
	odd := even
	odd.Offset = 1
	noError(t, file.Copy(t.Context(), f, odd, again, even, small))
	if got := string(must(io.ReadAll(again))); got != strings.Repeat("a", 2000) {
		t.Errorf("the file holds %q", got)
	}
}

func TestValueOutOfRange(t *testing.T) {
	from := file.Layout{Type: ddt.Long, Count: 1, Encoding: ddt.External32}
	if err := file.Pack(t.Context(), io.Discard, strings.NewReader("too long"), from, nil); !errors.Is(err, ddt.ErrRange) {
		t.Errorf("got %v", err)
	}
}
