//go:build mpi

package mpi_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"runtime"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/mpi/internal/plain"
)

// external32 returns ddt's stream and the library's.
func external32(t *testing.T, layout *ddt.Type, count int, memory []byte, origin int) (ours, theirs []byte) {
	t.Helper()
	if !isOpenMPI {
		t.Skip("MPICH traps in MPI_Pack_external on a struct of unlike elements")
	}
	v, err := ddt.BindAt(memory, origin, layout, count)
	check(t, err)
	ours = make([]byte, v.As(ddt.External32).Size())
	_, err = v.As(ddt.External32).Pack(ours)
	check(t, err)
	d, err := mpi.Export(layout)
	check(t, err)
	defer func() { check(t, d.Free()) }()
	return ours, plain.PackExternal(d, count, memory, origin)
}

func TestExternal32OfRandomLayouts(t *testing.T) {
	s := typetest.NewSource(uint64(world.Rank()))
	for range *numLayouts / 4 {
		layout, count := s.Layout()
		size, origin := room(layout, count)
		if ours, theirs := external32(t, layout, count, noise(0, size), origin); !bytes.Equal(ours, theirs) {
			t.Errorf("%d × %v: the library packs other bytes", count, layout)
		}
	}
}

func TestExternal32OfLongs(t *testing.T) {
	for element, values := range map[*ddt.Type][]int64{
		ddt.Long:         {0, 1, -1, 0x01020304, math.MinInt32, math.MaxInt32},
		ddt.UnsignedLong: {0, 1, 0x01020304, math.MaxInt32 + 1, math.MaxUint32},
	} {
		memory, err := binary.Append(nil, binary.NativeEndian, values)
		check(t, err)
		if ours, theirs := external32(t, element, len(values), memory, 0); len(ours) != 4*len(values) || !bytes.Equal(ours, theirs) {
			t.Errorf("%v: ddt packs %x, and the library %x", element, ours, theirs)
		}
	}
}

// Open MPI does not write the binary128 that the standard asks for, so the C
// compiler is the judge, and the library may differ only in its known ways.
func TestExternal32OfLongDoubles(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("C's long double is not ddt's here")
	}
	var memory []byte
	for _, x := range [][2]uint64{{0, 0}, {1 << 63, 0x3fff}, {0xc90fdaa22168c235, 0xc000}, {math.MaxUint64, 0x7ffe}, {1 << 63, 1}, {5, 0}, {1 << 63, 0x7fff}} {
		memory = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(memory, x[0]), x[1])
	}
	ours, theirs := external32(t, ddt.LongDouble, len(memory)/16, memory, 0)
	if want := plain.Binary128(memory); !bytes.Equal(ours, want) {
		t.Errorf("ddt packs %x, and C converts to %x", ours, want)
	}
	one := hex.EncodeToString(theirs[16:32])
	fault := map[string]string{
		"00004000000000800000000000000000": "garbles the value, as 4.1 does",
		"0000000000003fff8000000000000000": "swaps the bytes and converts nothing, as 5.0 does",
	}[one]
	if fault != "" {
		t.Logf("Open MPI packs 1.0 as %s: it %s", one, fault)
	} else if !bytes.Equal(ours, theirs) {
		t.Errorf("ddt packs %x, and the library %x", ours, theirs)
	}
}
