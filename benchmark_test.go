package ddt_test

import (
	"io"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

// These suit benchstat. The races against other libraries are in the module bench.

var benchmarked = []struct {
	name  string
	build func() *ddt.Type
}{
	{"column", func() *ddt.Type { return ddt.Vector(8, 1, 10, ddt.Float64) }},
	{"channel", func() *ddt.Type { return ddt.Vector(1<<15, 1, 2, ddt.Int16) }},
	{"face", func() *ddt.Type {
		return ddt.Subarray([]int{66, 66, 66}, []int{64, 1, 64}, []int{1, 1, 1}, ddt.RowMajor, ddt.Float64)
	}},
	{"records", func() *ddt.Type {
		return ddt.Contiguous(2048, ddt.Record(ddt.Int64, ddt.Uint8, ddt.Float64, ddt.Int16))
	}},
	{"list", func() *ddt.Type { return ddt.IndexedBlock(1, benchmarkedPicks, ddt.Float32) }},
	{"transposition", func() *ddt.Type { return ddt.Strided([]int{320, 240}, []int{4, 4 * 320}, ddt.Float32) }},
}

var benchmarkedPicks = typetest.NewSource(1).Perm(30_000)[:4000]

// eachLayout times call on two Views of each layout, and a buffer for their stream.
func eachLayout(b *testing.B, call func(v, other ddt.View, wire []byte) error) {
	for _, c := range benchmarked {
		b.Run(c.name, func(b *testing.B) {
			t := c.build()
			lb, span := t.TrueExtent()
			v, other := check.Must(ddt.Bind(make([]byte, lb+span), t, 1))(b), check.Must(ddt.Bind(make([]byte, lb+span), t, 1))(b)
			wire := make([]byte, t.Size())
			b.SetBytes(int64(t.Size()))
			for b.Loop() {
				if err := call(v, other, wire); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkPack(b *testing.B) {
	eachLayout(b, func(v, _ ddt.View, wire []byte) error { return check.ErrOf(v.Pack(wire)) })
}

func BenchmarkUnpack(b *testing.B) {
	eachLayout(b, func(v, _ ddt.View, wire []byte) error { return check.ErrOf(v.Unpack(wire)) })
}

func BenchmarkPackBigEndian(b *testing.B) {
	eachLayout(b, func(v, _ ddt.View, wire []byte) error { return check.ErrOf(v.As(ddt.BigEndian).Pack(wire)) })
}

func BenchmarkCopy(b *testing.B) {
	eachLayout(b, func(v, other ddt.View, _ []byte) error { return check.ErrOf(ddt.Copy(other, v)) })
}

func BenchmarkAccumulate(b *testing.B) {
	eachLayout(b, func(v, other ddt.View, _ []byte) error { return check.ErrOf(ddt.Accumulate(other, v, ddt.Sum)) })
}

func BenchmarkWriteTo(b *testing.B) {
	eachLayout(b, func(v, _ ddt.View, _ []byte) error { return check.ErrOf(v.WriteTo(io.Discard)) })
}

// BenchmarkUsedOnce constructs, binds and packs.
func BenchmarkUsedOnce(b *testing.B) {
	for _, c := range benchmarked {
		b.Run(c.name, func(b *testing.B) {
			lb, span := c.build().TrueExtent()
			memory, wire := make([]byte, lb+span), make([]byte, c.build().Size())
			b.ReportAllocs()
			for b.Loop() {
				v, _ := ddt.Bind(memory, c.build(), 1)
				if _, err := v.Pack(wire); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
