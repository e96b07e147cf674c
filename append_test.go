package ddt_test

import (
	"bytes"
	"io"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

func TestBindSliceAndAppend(t *testing.T) {
	type row struct {
		Name string
		A, B uint16
	}
	rows := []row{{"x", 1, 2}, {"y", 3, 4}}
	v := check.Must(ddt.BindSlice(rows, "B", "A"))(t).As(ddt.BigEndian)
	check.Bytes(t, "Append", check.Must(v.Append([]byte{9}))(t), []byte{9, 0, 2, 0, 1, 0, 4, 0, 3})

	failed, err := ddt.BindSlice(rows)
	check.Error(t, err, ddt.ErrPointer, "Name")
	got, err := failed.Append([]byte{9})
	check.Error(t, err, ddt.ErrPointer)
	check.Bytes(t, "after an error", got, []byte{9})
}

func TestAppendRefusesAVastRepetition(t *testing.T) {
	v := check.Must(ddt.Bind(make([]byte, 8), ddt.HVector(math.MaxInt/8, 1, 0, ddt.Int64), 1))(t)
	got, err := v.Append([]byte{9})
	check.Error(t, err, ddt.ErrLimit, "Pack")
	check.Bytes(t, "after an error", got, []byte{9})

	v = check.Must(ddt.BindSlice(make([]byte, 1<<10)))(t)
	for v.Size() <= math.MaxInt/2 {
		v = check.Must(ddt.Concat(v, v))(t)
		if v.Size() == 1<<(bits.UintSize-2) && bits.UintSize == 64 {
			check.Error(t, check.ErrOf(v.Append(nil)), ddt.ErrLimit)
		}
	}
}

func TestAppendDescriptions(t *testing.T) {
	pair := ddt.Vector(2, 1, 3, ddt.Int16)
	typ := ddt.Record(pair, pair)
	check.Equal(t, "text", string(check.Must(typ.AppendText([]byte("x")))(t)), "x"+typ.String())
	check.Bytes(t, "binary", check.Must(typ.AppendBinary([]byte("x")))(t), append([]byte("x"), check.Must(typ.MarshalBinary())(t)...))
	check.Error(t, check.ErrOf(ddt.Contiguous(-1, pair).AppendBinary(nil)), ddt.ErrInvalid)
}

func TestCursorWriteToAndReadFrom(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stream")
	readers := []func([]byte) io.Reader{
		func(p []byte) io.Reader { return iotest.DataErrReader(bytes.NewReader(p)) },
		func(p []byte) io.Reader {
			check.OK(t, os.WriteFile(path, p, 0o600))
			f := check.Must(os.Open(path))(t)
			t.Cleanup(func() { check.OK(t, f.Close()) })
			return f
		},
	}
	for _, typ := range []*ddt.Type{ddt.Vector(5, 1, 2, ddt.Int32), ddt.Vector(3, 5000, 5001, ddt.Byte), ddt.Vector(2000, 1, 2, ddt.Long)} {
		for _, reader := range readers {
			_, extent := typ.Extent()
			v := check.Must(ddt.Bind(make([]byte, extent), typ, 1))(t).As(ddt.External32)
			stream, c := typetest.NewSource(1).Bytes(v.Size()), v.Cursor()
			check.Equal(t, "a reader that ends inside an element", check.Must(c.ReadFrom(reader(stream[:6])))(t), 6)
			n, err := c.ReadFrom(reader(append(slices.Clone(stream[6:]), 0)))
			check.Error(t, err, io.ErrShortWrite)
			check.Equal(t, "what fits", n, int64(len(stream)-6))
			check.Equal(t, "an empty reader", check.Must(c.ReadFrom(reader(nil)))(t), 0)

			var rest bytes.Buffer
			check.Must(c.Seek(3, io.SeekStart))(t)
			check.Equal(t, "written", check.Must(c.WriteTo(&rest))(t), int64(len(stream)-3))
			check.Equal(t, "written at the end", check.Must(c.WriteTo(&rest))(t), 0)
			check.Bytes(t, "the rest", rest.Bytes(), stream[3:])
			check.OK(t, c.Close())
			check.Error(t, check.ErrOf(c.WriteTo(&rest)), ddt.ErrInvalid, "closed")
			check.Error(t, check.ErrOf(c.ReadFrom(&rest)), ddt.ErrInvalid, "closed")
		}
	}
}
