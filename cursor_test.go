package ddt_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
)

func cursorsMatchModel(tr *trial) {
	c := tr.smallRegion().encoded().anyView()
	cursor, size, pos := c.Cursor(), c.Size(), 0
	defer func() { check(tr, cursor.Close()) }()
	for range 12 {
		p := tr.Bytes(tr.Between(1, typetest.Pick(tr.Source, 3, 100, size+3)))
		start := min(pos, size)
		part := c.slice(tr, start, min(len(p), size-start))
		n := part.Size()
		switch tr.Between(0, 2) {
		case 0:
			want := slices.Concat(part.stream(), p[n:])
			got, err := cursor.Read(p)
			equal(tr, "read", got, n)
			equal(tr, "Read's error", err, errorIf(n == 0, io.EOF))
			sameBytes(tr, "Read", p, want)
			pos += n
		case 1:
			want := part.after(p)
			got, err := cursor.Write(p)
			equal(tr, "written", got, n)
			equal(tr, "Write's error", err, errorIf(n < len(p), io.ErrShortWrite))
			sameBytes(tr, "Write", c.memory, want)
			pos += n
		default:
			whence, to := tr.Between(io.SeekStart, io.SeekEnd), tr.Between(0, size+2)
			must(cursor.Seek(int64(to-[]int{0, pos, size}[whence]), whence))(tr)
			pos = to
		}
		equal(tr, "position", must(cursor.Seek(0, io.SeekCurrent))(tr), int64(pos))
	}
}

func errorIf(condition bool, err error) error {
	if condition {
		return err
	}
	return nil
}

func TestCursorsMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, cursorsMatchModel) }

func TestCursorIsAnOrdinaryStream(t *testing.T) {
	memory := typetest.NewSource(1).Bytes(900)
	v := must(ddt.Concat(
		must(ddt.Bind(memory, ddt.Vector(20, 3, 5, ddt.Int32), 1))(t).As(ddt.BigEndian),
		must(ddt.BindSeq(slices.Chunk(memory[400:], 7)))(t),
	))(t)
	cursor := v.Cursor()
	check(t, iotest.TestReader(cursor, pack(t, v)))
	check(t, iotest.TestReader(io.NewSectionReader(v, 0, int64(v.Size())), pack(t, v)))

	want := typetest.NewSource(2).Bytes(v.Size())
	source := bytes.NewReader(want)
	must(cursor.Seek(0, io.SeekStart))(t)
	must(io.CopyN(cursor, source, 101))(t)
	must(io.Copy(cursor, iotest.OneByteReader(source)))(t)
	sameBytes(t, "copied in", pack(t, v), want)

	for _, seek := range [][2]int64{{-1, io.SeekStart}, {math.MinInt64, io.SeekEnd}, {math.MaxInt64, io.SeekCurrent}, {0, 3}, {0, -1}} {
		pos, err := cursor.Seek(seek[0], int(seek[1]))
		wantError(t, err, ddt.ErrInvalid)
		equal(t, "position", pos, int64(v.Size()))
	}
	check(t, errors.Join(cursor.Close(), cursor.Close()))
	for _, err := range []error{errOf(cursor.Read(want)), errOf(cursor.Write(want)), errOf(cursor.Seek(0, 0)), errOf(cursor.NextSegments(nil))} {
		wantError(t, err, ddt.ErrInvalid, "closed")
	}
}

// cursorsHoldCutLongs writes elements that External32 converts in pieces of any
// size. Where a Slice cuts one, that must fail.
func cursorsHoldCutLongs(tr *trial) {
	record := ddt.Record(ddt.Byte, ddt.Long, ddt.Int16, ddt.LongDouble, ddt.UnsignedLong)
	const recordSize = 1 + 4 + 2 + 16 + 4
	_, extent := record.Extent()
	isCut := func(off int) bool { return !slices.Contains([]int{0, 1, 5, 6, 7, 23}, off%recordSize) }
	var parts []ddt.View
	var stream []byte
	cut := false
	for range tr.Between(1, 4) {
		all := tr.Bytes(3 * recordSize)
		for at := 7; at < len(all); at += recordSize {
			// A binary128 from 2 to 4 that a long double holds exactly.
			binary.BigEndian.PutUint16(all[at:], 0x4000)
			clear(all[at+8 : at+16])
		}
		off, n := typetest.Pick(tr.Source, 0, 1, 7), 2*recordSize
		if tr.OneIn(3) {
			off, n = tr.byteRange(len(all))
		}
		cut = cut || n > 0 && (isCut(off) || isCut(off+n))
		v := must(ddt.Bind(tr.guarded(3*extent), record, 3))(tr).As(ddt.External32)
		parts, stream = append(parts, must(v.Slice(off, n))(tr)), append(stream, all[off:off+n]...)
	}
	v := must(ddt.Concat(parts...))(tr)
	cursor := v.Cursor()
	var err error
	for piece := range slices.Chunk(stream, tr.Between(1, 20)) {
		if _, err = cursor.Write(piece); err != nil {
			break
		}
	}
	if err = errors.Join(err, cursor.Close()); cut {
		wantError(tr, err, ddt.ErrSplit)
		return
	}
	check(tr, err)
	sameBytes(tr, "stream", pack(tr, v), stream)
}

func TestCursorsHoldCutLongs(t *testing.T) { forSeeds(t, cursorsHoldCutLongs) }

func TestCursorInsideALong(t *testing.T) {
	longs := []int64{7}
	cursor := must(ddt.Bind(longs, ddt.Long, 1))(t).As(ddt.External32).Cursor()
	must(cursor.Write([]byte{1, 2}))(t)
	equal(t, "position", must(cursor.Seek(0, io.SeekCurrent))(t), 2)
	wantError(t, errOf(cursor.Seek(0, io.SeekStart)), ddt.ErrSplit)
	wantError(t, errOf(cursor.Read(make([]byte, 1))), ddt.ErrSplit)
	wantError(t, cursor.Close(), ddt.ErrSplit, "holds 2 bytes")
	equal(t, "memory", longs[0], 7)
}

// A watchedList is a traversal that counts what it does.
type watchedList struct {
	blocks          [][]byte
	visits, running int
}

func (l *watchedList) all(yield func([]byte) bool) {
	l.running++
	defer func() { l.running-- }()
	for _, block := range l.blocks {
		if l.visits++; !yield(block) {
			return
		}
	}
}

func newWatchedList(blocks, length int) *watchedList {
	return &watchedList{blocks: slices.Collect(slices.Chunk(typetest.NewSource(1).Bytes(blocks*length), length))}
}

func TestTraversalsTakeLinearTime(t *testing.T) {
	const blocks, length = 20_000, 40
	other := must(ddt.Bind(make([]byte, 2*blocks*length), ddt.Vector(blocks*length/8, 1, 2, ddt.Int64), 1))(t)
	inSteps := func(step func(*ddt.Cursor) error) func(ddt.View) error {
		return func(v ddt.View) error {
			cursor := v.Cursor()
			for cursor.Segment() < blocks {
				if err := step(cursor); err != nil {
					return err
				}
			}
			return cursor.Close()
		}
	}
	for name, use := range map[string]func(ddt.View) error{
		"Read":         inSteps(func(c *ddt.Cursor) error { return errOf(c.Read(make([]byte, 25))) }),
		"Write":        inSteps(func(c *ddt.Cursor) error { return errOf(c.Write(make([]byte, 25))) }),
		"NextSegments": inSteps(func(c *ddt.Cursor) error { return errOf(c.NextSegments(make([][]byte, 3))) }),
		"WriteTo":      func(v ddt.View) error { return errOf(v.WriteTo(io.Discard)) },
		"ReadFull":     func(v ddt.View) error { return errOf(v.ReadFull(other.Cursor())) },
		"Pack":         func(v ddt.View) error { return errOf(v.Pack(make([]byte, v.Size()))) },
		"Copy from":    func(v ddt.View) error { return errOf(ddt.Copy(other, v)) },
		"Copy to":      func(v ddt.View) error { return errOf(ddt.Copy(v, other)) },
	} {
		list := newWatchedList(blocks, length)
		v := must(ddt.BindSeq(list.all))(t)
		equal(t, "visits to measure", list.visits, blocks)
		if check(t, use(v)); list.visits > 3*blocks || list.running != 0 {
			t.Errorf("%s made %d visits to %d blocks, and left %d runs paused", name, list.visits, blocks, list.running)
		}
	}
}

func TestCloseReleasesATraversal(t *testing.T) {
	list := newWatchedList(5000, 4)
	v := must(ddt.BindSeq(list.all))(t)
	cursor := v.Cursor()
	must(cursor.Read(make([]byte, 10)))(t)
	if list.running != 1 || list.visits > 5100 {
		t.Fatalf("%d runs are paused after %d visits", list.running, list.visits)
	}
	wantError(t, errOf(cursor.Read(list.blocks[2])), ddt.ErrOverlap)
	check(t, cursor.Close())
	equal(t, "paused after Close", list.running, 0)

	must(v.ReadAt(make([]byte, 10), 100))(t)
	wantError(t, errOf(v.ReadFull(bytes.NewReader(make([]byte, 9)))), io.ErrUnexpectedEOF)
	equal(t, "paused after other calls", list.running, 0)
}

func TestTraversalsThatChangeSize(t *testing.T) {
	const blocks = 64
	for _, length := range []int{3, 40_000} {
		flat := make([]byte, 2*blocks*length)
		other := must(ddt.Bind(flat, ddt.Vector(blocks, length, 2*length, ddt.Byte), 1))(t)
		for _, change := range []func(blocks [][]byte) [][]byte{
			func(b [][]byte) [][]byte { return append(b, nil, []byte{1}) },
			func(b [][]byte) [][]byte { return append(b[1:], make([]byte, length+1)) },
			func(b [][]byte) [][]byte { return append(b[1:], b[0][1:]) },
			func([][]byte) [][]byte { return nil },
		} {
			list := newWatchedList(blocks, length)
			v := must(ddt.BindSeq(list.all))(t)
			list.blocks = change(list.blocks)
			for _, err := range []error{
				errOf(v.Pack(flat)), errOf(v.Unpack(flat)), errOf(v.Parallel(2).Pack(flat)), errOf(v.ReadAt(flat, int64(v.Size()-1))),
				errOf(v.WriteTo(io.Discard)), errOf(v.ReadFull(bytes.NewReader(flat))), errOf(io.ReadAll(v.Cursor())),
				errOf(v.Cursor().NextSegments(make([][]byte, 2*blocks))), errOf(must(ddt.Concat(v, other))(t).Pack(flat)),
				errOf(ddt.Copy(other, v)), errOf(ddt.Copy(v, other)), errOf(ddt.Copy(v, v)), errOf(ddt.Accumulate(other, v, ddt.BitOr)),
			} {
				wantError(t, err, ddt.ErrChanged, "measured")
			}
			equal(t, "paused", list.running, 0)
		}
	}
}
