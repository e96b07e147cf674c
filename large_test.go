//go:build unix && !(386 || arm || mips || mipsle)

package ddt_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

// TestMoreThan4GiB reads a mapping whose pages cost nothing until they are
// written, and marks a few of them.
func TestMoreThan4GiB(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves more than 4 GiB")
	}
	const block, stride, count = 1 << 20, 1<<20 + 8, 4100
	const size = block * count
	memory, wire := typetest.NewGuarded(t, stride*count).First(stride*count), typetest.NewGuarded(t, size).Last(size)
	ends := func(i int) (first, last []byte) { return memory[i*stride:][:8], memory[i*stride+block-8:][:8] }
	for i := range count {
		first, last := ends(i)
		binary.BigEndian.PutUint64(first, uint64(i+1))
		binary.BigEndian.PutUint64(last, bits.Reverse64(uint64(i+1)))
	}
	v := check.Must(ddt.Bind(memory, ddt.HVector(count, block/8, stride, ddt.Uint64), 1))(t)
	check.Equal(t, "packed", check.Must(v.Parallel(2).Pack(wire))(t), size)
	for i := range count {
		first, last := ends(i)
		check.Bytes(t, "start of a block", wire[i*block:][:8], first)
		check.Bytes(t, "end of a block", wire[(i+1)*block-8:][:8], last)
	}
	check.Equal(t, "written", check.Must(v.WriteTo(io.Discard))(t), size)
	check.Equal(t, "offset of the last segment", v.SegmentOffset(count-1), size-block)

	for _, off := range []int{1<<31 - 5, 1<<32 - 5, size - 10} {
		want := typetest.NewSource(uint64(off)).Bytes(10)
		check.Must(v.WriteAt(want, int64(off)))(t)
		for i, b := range want {
			check.Equal(t, "byte in memory", memory[(off+i)/block*stride+(off+i)%block], b)
		}
		check.Bytes(t, "range", pack(t, check.Must(v.Slice(off, 10))(t)), want)
	}

	// Small blocks whose displacements pass 2^32, on each kind of kernel.
	atEveryLevel(t, func(t *testing.T) {
		displs, lengths := typetest.NewSource(1).Perm(count), typetest.NewSource(1).Ints(count, 1, 2)
		for i := range displs {
			displs[i] *= stride
		}
		for _, layout := range []*ddt.Type{
			ddt.HVector(count, 1, stride, ddt.Uint32), ddt.HIndexedBlock(1, displs, ddt.Uint64), ddt.HIndexed(lengths, displs, ddt.Uint32),
		} {
			s := subject{View: check.Must(ddt.Bind(memory, layout, 1))(t), memory: memory, places: typetest.MapOf(layout, 1).Places(ddt.Native)}
			check.Bytes(t, "Pack", pack(t, s.View), s.stream())
			want := typetest.NewSource(2).Bytes(s.Size())
			check.Must(s.ReadFull(bytes.NewReader(want)))(t)
			check.Bytes(t, "Unpack", s.stream(), want)
		}
	})

	// All of the stream, unpacked onto one block, leaves its end there.
	onto := make([]byte, block)
	check.Equal(t, "unpacked", check.Must(check.Must(ddt.Bind(onto, ddt.HVector(count, block, 0, ddt.Byte), 1))(t).Unpack(wire))(t), size)
	check.Bytes(t, "last block", onto, wire[size-block:])
}
