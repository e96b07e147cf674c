package ddt_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/typetest"
)

func fromHex(tb testing.TB, text string) []byte {
	tb.Helper()
	return check.Must(hex.DecodeString(strings.ReplaceAll(text, " ", "")))(tb)
}

func TestEncodingsGiveFixedBytes(t *testing.T) {
	type reading struct {
		Valid bool
		Code  int16
		Count uint32
		Level float64
		Phase complex64
		Long  int64
		ULong uint64
		X87   [16]byte
	}
	const x87, quad = "35c26821a2da0fc9 00c0 000000000000", "c000 921fb54442d1846a 000000000000" // -π
	sent := reading{true, -2, 0x01020304, 1.5, 1 - 2i, -3, 0xfffffffe, [16]byte(fromHex(t, x87))}
	offsets := ddt.Of[reading]().Contents().Types[0].Contents().Lists[1]
	typ := ddt.Struct(slices.Repeat([]int{1}, len(offsets)), offsets,
		[]*ddt.Type{ddt.Bool, ddt.Int16, ddt.Uint32, ddt.Float64, ddt.Complex64, ddt.Long, ddt.UnsignedLong, ddt.LongDouble})
	for encoding, text := range map[ddt.Encoding]string{
		ddt.LittleEndian: "01 feff 04030201 000000000000f83f 0000803f000000c0 fdffffffffffffff feffffff00000000" + x87,
		ddt.BigEndian:    "01 fffe 01020304 3ff8000000000000 3f800000c0000000 fffffffffffffffd 00000000fffffffe 000000000000 c000 c90fdaa22168c235",
		ddt.External32:   "01 fffe 01020304 3ff8000000000000 3f800000c0000000 fffffffd fffffffe" + quad,
	} {
		memory := []reading{sent}
		v := check.Must(ddt.Bind(memory, typ, 1))(t).As(ddt.External32).As(encoding)
		check.Bytes(t, encoding.String(), pack(t, v), fromHex(t, text))
		memory[0] = reading{}
		check.OK(t, check.ErrOf(v.Unpack(fromHex(t, text))))
		check.Equal(t, encoding.String(), memory[0], sent)
	}
}

// An external is a subject in External32 whose stream and memory agree.
type external struct {
	subject
	stream []byte
	starts []int // of each element in the stream, and then its size
}

func (tr *trial) external() external {
	tr.Elements = []*ddt.Type{ddt.Long, ddt.UnsignedLong, ddt.LongDouble, ddt.Long, ddt.Int8, ddt.Int16, ddt.Float32, ddt.Complex128}
	typ, count := tr.Layout()
	for !typ.IsDisjoint(count) || typ.Size()*count > 1<<tr.Between(10, 16) {
		typ, count = tr.Layout()
	}
	x := external{subject: tr.bind(typ, count, ddt.External32), starts: []int{0}}
	for _, c := range x.cells() {
		p := c.in(x.memory)
		switch word := uint32(p[0])<<24 | uint32(len(x.stream)); c.elem {
		case ddt.Long:
			binary.NativeEndian.PutUint64(p, uint64(int32(word)))
			x.stream = binary.BigEndian.AppendUint32(x.stream, word)
		case ddt.UnsignedLong:
			binary.NativeEndian.PutUint64(p, uint64(word))
			x.stream = binary.BigEndian.AppendUint32(x.stream, word)
		case ddt.LongDouble:
			var quad [16]byte
			number.X87.Store(p, number.X87.Load(p))
			number.Quad.Store(quad[:], number.X87.Load(p))
			x.stream = append(x.stream, quad[:]...)
		default:
			x.stream = append(x.stream, typetest.MapOf(c.elem, 1).Places(ddt.BigEndian).Pack(p, 0)...)
		}
		x.starts = append(x.starts, len(x.stream))
	}
	return x
}

// wipe spoils the elements, and returns what the memory was.
func (x external) wipe() []byte {
	want := bytes.Clone(x.memory)
	for _, place := range x.places {
		x.memory[x.origin+place.Disp] ^= 0xff
	}
	return want
}

func external32MatchesModel(tr *trial) {
	x := tr.external()
	size := len(x.stream)
	check.Bytes(tr, "Pack", pack(tr, x.View), x.stream)
	for range 3 {
		off, n := tr.byteRange(size)
		wire := tr.guarded(n)
		check.Equal(tr, "read", check.Must(x.ReadAt(wire, int64(off)))(tr), n)
		check.Bytes(tr, "ReadAt", wire, x.stream[off:off+n])
	}
	var written bytes.Buffer
	check.OK(tr, check.ErrOf(x.WriteTo(&written)))
	check.Bytes(tr, "WriteTo", written.Bytes(), x.stream)

	want := x.wipe()
	check.OK(tr, check.ErrOf(x.Unpack(x.stream)))
	check.Bytes(tr, "Unpack", x.memory, want)

	x.wipe()
	check.OK(tr, check.ErrOf(x.ReadFull(&written)))
	check.Bytes(tr, "ReadFull", x.memory, want)

	x.wipe()
	middle := typetest.Pick(tr.Source, x.starts...)
	check.OK(tr, check.ErrOf(x.WriteAt(x.stream[middle:], int64(middle))))
	check.OK(tr, check.ErrOf(x.WriteAt(x.stream[:middle], 0)))
	check.Bytes(tr, "WriteAt between elements", x.memory, want)

	x.wipe()
	packed := ddt.PackedRecord(elementSequence(x.typ, 1)...)
	twin := check.Must(ddt.Bind(make([]byte, packed.Size()*x.count), packed, x.count))(tr).As(ddt.External32)
	check.OK(tr, check.ErrOf(ddt.Copy(twin, viewOf(tr, x.stream...))))
	check.OK(tr, check.ErrOf(ddt.Copy(x.View, twin)))
	check.Bytes(tr, "Copy", x.memory, want)
}

func cursorsCarrySplitElements(tr *trial) {
	x := tr.external()
	want, c, longest := x.wipe(), x.Cursor(), typetest.Pick(tr.Source, 1, 7, 100)
	for rest := x.stream; len(rest) > 0; {
		n := min(tr.Between(0, longest), len(rest))
		check.Equal(tr, "written", check.Must(c.Write(rest[:n]))(tr), n)
		rest = rest[n:]
	}
	check.OK(tr, c.Close())
	check.Bytes(tr, "memory", x.memory, want)
}

// slicesChangeEncoding takes whole elements from one encoding to another.
func slicesChangeEncoding(tr *trial) {
	x := tr.external()
	first, n := tr.byteRange(len(x.starts) - 1)
	var native []byte
	for _, c := range x.cells()[first : first+n] {
		native = append(native, c.in(x.memory)...)
	}
	lo, hi := x.starts[first], x.starts[first+n]
	part := check.Must(x.Slice(lo, hi-lo))(tr)
	check.Bytes(tr, "native", pack(tr, part.As(ddt.Native)), native)
	check.Bytes(tr, "and back", pack(tr, part.As(ddt.BigEndian).As(ddt.External32)), x.stream[lo:hi])
	if n > 0 && hi-x.starts[first+n-1] > 1 {
		cut := check.Must(x.Slice(lo, hi-lo-1))(tr).As(ddt.Native)
		check.Error(tr, check.ErrOf(cut.Pack(native)), ddt.ErrSplit)
	}
}

func TestExternal32MatchesModel(t *testing.T)    { forSeedsAtEveryLevel(t, external32MatchesModel) }
func TestCursorsCarrySplitElements(t *testing.T) { forSeeds(t, cursorsCarrySplitElements) }
func TestSlicesChangeEncoding(t *testing.T)      { forSeeds(t, slicesChangeEncoding) }

// swappedRangesArriveInAnyOrder cuts elements, whose bytes then come apart.
func swappedRangesArriveInAnyOrder(tr *trial) {
	typ, count := tr.Layout()
	if !typ.IsDisjoint(count) {
		return
	}
	s := tr.bind(typ, count, typetest.Pick(tr.Source, ddt.LittleEndian, ddt.BigEndian, ddt.External32))
	wire := tr.Bytes(s.Size())
	want, cuts := s.after(wire), append(tr.Ints(6, 0, len(wire)), 0, len(wire))
	slices.Sort(cuts)
	for _, i := range tr.Perm(len(cuts) - 1) {
		check.OK(tr, check.ErrOf(s.WriteAt(wire[cuts[i]:cuts[i+1]], int64(cuts[i]))))
	}
	check.Bytes(tr, "memory", s.memory, want)
}

func TestSwappedRangesArriveInAnyOrder(t *testing.T) {
	forSeedsAtEveryLevel(t, swappedRangesArriveInAnyOrder)
}

func TestExternal32Refusals(t *testing.T) {
	for _, c := range []struct {
		element *ddt.Type
		value   int64
		message string
	}{
		{ddt.Long, math.MaxInt32 + 1, "long 2147483648"},
		{ddt.Long, math.MinInt32 - 1, "long -2147483649"},
		{ddt.UnsignedLong, math.MaxUint32 + 1, "unsigned long 4294967296"},
	} {
		v, wire := check.Must(ddt.Bind([]int64{1, c.value}, c.element, 2))(t).As(ddt.External32), make([]byte, 8)
		check.Error(t, check.ErrOf(v.Pack(wire)), ddt.ErrRange, c.message)
		check.Error(t, check.ErrOf(v.ReadAt(wire[:1], 7)), ddt.ErrRange)
		check.Error(t, check.ErrOf(ddt.Copy(viewOf(t, wire...), v)), ddt.ErrRange)
		check.Bytes(t, "stream", wire, make([]byte, 8))
	}

	memory := make([]byte, 32)
	v := check.Must(ddt.Bind(memory, ddt.PackedRecord(ddt.Long, ddt.LongDouble), 1))(t).As(ddt.External32)
	largestQuad := fromHex(t, "00000001 7ffe ffffffffffffffffffffffffffff")
	check.Error(t, check.ErrOf(v.Unpack(largestQuad)), ddt.ErrRange, "binary128")
	check.Error(t, check.ErrOf(v.WriteAt(largestQuad[:5], 0)), ddt.ErrSplit, "Cursor")
	check.Error(t, check.ErrOf(v.WriteAt(largestQuad[:2], 2)), ddt.ErrSplit)
	c := v.Cursor()
	check.OK(t, check.ErrOf(c.Write(largestQuad[:3])))
	check.Error(t, check.ErrOf(c.Read(make([]byte, 1))), ddt.ErrSplit, "holds 3 bytes")
	check.Error(t, c.Close(), ddt.ErrSplit)
	check.Bytes(t, "memory", memory, make([]byte, 32))

	check.Error(t, check.ErrOf(v.As(4).As(ddt.Native).Pack(memory)), ddt.ErrInvalid, "encoding 4")
}
