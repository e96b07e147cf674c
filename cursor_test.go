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
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

func cursorsMatchModel(tr *trial) {
	c := tr.smallRegion().encoded().anyView()
	cursor, size, pos := c.Cursor(), c.Size(), 0
	defer func() { check.OK(tr, cursor.Close()) }()
	for range 12 {
		p := tr.Bytes(tr.Between(1, typetest.Pick(tr.Source, 3, 100, size+3)))
		start := min(pos, size)
		part := c.slice(tr, start, min(len(p), size-start))
		n := part.Size()
		switch tr.Between(0, 2) {
		case 0:
			want := slices.Concat(part.stream(), p[n:])
			got, err := cursor.Read(p)
			check.Equal(tr, "read", got, n)
			check.Equal(tr, "Read's error", err, errorIf(n == 0, io.EOF))
			check.Bytes(tr, "Read", p, want)
			pos += n
		case 1:
			want := part.after(p)
			got, err := cursor.Write(p)
			check.Equal(tr, "written", got, n)
			check.Equal(tr, "Write's error", err, errorIf(n < len(p), io.ErrShortWrite))
			check.Bytes(tr, "Write", c.memory, want)
			pos += n
		default:
			whence, to := tr.Between(io.SeekStart, io.SeekEnd), tr.Between(0, size+2)
			check.Must(cursor.Seek(int64(to-[]int{0, pos, size}[whence]), whence))(tr)
			pos = to
		}
		check.Equal(tr, "position", check.Must(cursor.Seek(0, io.SeekCurrent))(tr), int64(pos))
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
	v := check.Must(ddt.Concat(
		check.Must(ddt.Bind(memory, ddt.Vector(20, 3, 5, ddt.Int32), 1))(t).As(ddt.BigEndian),
		check.Must(ddt.BindSeq(slices.Chunk(memory[400:], 7)))(t),
	))(t)
	cursor := v.Cursor()
	check.OK(t, iotest.TestReader(cursor, pack(t, v)))
	check.OK(t, iotest.TestReader(io.NewSectionReader(v, 0, int64(v.Size())), pack(t, v)))

	want := typetest.NewSource(2).Bytes(v.Size())
	source := bytes.NewReader(want)
	check.Must(cursor.Seek(0, io.SeekStart))(t)
	check.Must(io.CopyN(cursor, source, 101))(t)
	check.Must(io.Copy(cursor, iotest.OneByteReader(source)))(t)
	check.Bytes(t, "copied in", pack(t, v), want)

	for _, seek := range [][2]int64{{-1, io.SeekStart}, {math.MinInt64, io.SeekEnd}, {math.MaxInt64, io.SeekCurrent}, {0, 3}, {0, -1}} {
		pos, err := cursor.Seek(seek[0], int(seek[1]))
		check.Error(t, err, ddt.ErrInvalid)
		check.Equal(t, "position", pos, int64(v.Size()))
	}
	check.OK(t, errors.Join(cursor.Close(), cursor.Close()))
	for _, err := range []error{check.ErrOf(cursor.Read(want)), check.ErrOf(cursor.Write(want)), check.ErrOf(cursor.Seek(0, 0)), check.ErrOf(cursor.NextSegments(nil))} {
		check.Error(t, err, ddt.ErrInvalid, "closed")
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
		v := check.Must(ddt.Bind(tr.guarded(3*extent), record, 3))(tr).As(ddt.External32)
		parts, stream = append(parts, check.Must(v.Slice(off, n))(tr)), append(stream, all[off:off+n]...)
	}
	v := check.Must(ddt.Concat(parts...))(tr)
	cursor := v.Cursor()
	var err error
	for piece := range slices.Chunk(stream, tr.Between(1, 20)) {
		if _, err = cursor.Write(piece); err != nil {
			break
		}
	}
	if err = errors.Join(err, cursor.Close()); cut {
		check.Error(tr, err, ddt.ErrSplit)
		return
	}
	check.OK(tr, err)
	check.Bytes(tr, "stream", pack(tr, v), stream)
}

func TestCursorsHoldCutLongs(t *testing.T) { forSeeds(t, cursorsHoldCutLongs) }

func TestCursorInsideALong(t *testing.T) {
	longs := []int64{7}
	cursor := check.Must(ddt.Bind(longs, ddt.Long, 1))(t).As(ddt.External32).Cursor()
	check.Must(cursor.Write([]byte{1, 2}))(t)
	check.Equal(t, "position", check.Must(cursor.Seek(0, io.SeekCurrent))(t), 2)
	check.Error(t, check.ErrOf(cursor.Seek(0, io.SeekStart)), ddt.ErrSplit)
	check.Error(t, check.ErrOf(cursor.Read(make([]byte, 1))), ddt.ErrSplit)
	check.Error(t, cursor.Close(), ddt.ErrSplit, "holds 2 bytes")
	check.Equal(t, "memory", longs[0], 7)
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
	other := check.Must(ddt.Bind(make([]byte, 2*blocks*length), ddt.Vector(blocks*length/8, 1, 2, ddt.Int64), 1))(t)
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
		"Read":         inSteps(func(c *ddt.Cursor) error { return check.ErrOf(c.Read(make([]byte, 25))) }),
		"Write":        inSteps(func(c *ddt.Cursor) error { return check.ErrOf(c.Write(make([]byte, 25))) }),
		"NextSegments": inSteps(func(c *ddt.Cursor) error { return check.ErrOf(c.NextSegments(make([][]byte, 3))) }),
		"WriteTo":      func(v ddt.View) error { return check.ErrOf(v.WriteTo(io.Discard)) },
		"ReadFull":     func(v ddt.View) error { return check.ErrOf(v.ReadFull(other.Cursor())) },
		"Pack":         func(v ddt.View) error { return check.ErrOf(v.Pack(make([]byte, v.Size()))) },
		"Copy from":    func(v ddt.View) error { return check.ErrOf(ddt.Copy(other, v)) },
		"Copy to":      func(v ddt.View) error { return check.ErrOf(ddt.Copy(v, other)) },
	} {
		list := newWatchedList(blocks, length)
		v := check.Must(ddt.BindSeq(list.all))(t)
		check.Equal(t, "visits to measure", list.visits, blocks)
		if check.OK(t, use(v)); list.visits > 3*blocks || list.running != 0 {
			t.Errorf("%s made %d visits to %d blocks, and left %d runs paused", name, list.visits, blocks, list.running)
		}
	}
}

func TestCloseReleasesATraversal(t *testing.T) {
	list := newWatchedList(5000, 4)
	v := check.Must(ddt.BindSeq(list.all))(t)
	cursor := v.Cursor()
	check.Must(cursor.Read(make([]byte, 10)))(t)
	if list.running != 1 || list.visits > 5100 {
		t.Fatalf("%d runs are paused after %d visits", list.running, list.visits)
	}
	check.Error(t, check.ErrOf(cursor.Read(list.blocks[2])), ddt.ErrOverlap)
	check.OK(t, cursor.Close())
	check.Equal(t, "paused after Close", list.running, 0)

	check.Must(v.ReadAt(make([]byte, 10), 100))(t)
	check.Error(t, check.ErrOf(v.ReadFull(bytes.NewReader(make([]byte, 9)))), io.ErrUnexpectedEOF)
	check.Equal(t, "paused after other calls", list.running, 0)
}

func TestTraversalsThatChangeSize(t *testing.T) {
	const blocks = 64
	for _, length := range []int{3, 40_000} {
		flat := make([]byte, 2*blocks*length)
		other := check.Must(ddt.Bind(flat, ddt.Vector(blocks, length, 2*length, ddt.Byte), 1))(t)
		for _, change := range []func(blocks [][]byte) [][]byte{
			func(b [][]byte) [][]byte { return append(b, nil, []byte{1}) },
			func(b [][]byte) [][]byte { return append(b[1:], make([]byte, length+1)) },
			func(b [][]byte) [][]byte { return append(b[1:], b[0][1:]) },
			func([][]byte) [][]byte { return nil },
		} {
			list := newWatchedList(blocks, length)
			v := check.Must(ddt.BindSeq(list.all))(t)
			list.blocks = change(list.blocks)
			for _, err := range []error{
				check.ErrOf(v.Pack(flat)), check.ErrOf(v.Unpack(flat)), check.ErrOf(v.Parallel(2).Pack(flat)), check.ErrOf(v.ReadAt(flat, int64(v.Size()-1))),
				check.ErrOf(v.WriteTo(io.Discard)), check.ErrOf(v.ReadFull(bytes.NewReader(flat))), check.ErrOf(io.ReadAll(v.Cursor())),
				check.ErrOf(v.Cursor().NextSegments(make([][]byte, 2*blocks))), check.ErrOf(check.Must(ddt.Concat(v, other))(t).Pack(flat)),
				check.ErrOf(ddt.Copy(other, v)), check.ErrOf(ddt.Copy(v, other)), check.ErrOf(ddt.Copy(v, v)), check.ErrOf(ddt.Accumulate(other, v, ddt.BitOr)),
			} {
				check.Error(t, err, ddt.ErrChanged, "measured")
			}
			check.Equal(t, "paused", list.running, 0)
		}
	}
}
