package program

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
)

// The two quotients are computed as the kernels compute them.
func TestDivisors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		power := uint64(1) << random.IntN(63)
		value := max(1, [...]uint64{power - 1, power, power + 1, power + random.Uint64N(power)}[random.IntN(4)])
		d := newDivisor(value)
		for _, limit := range []uint64{math.MaxInt32, math.MaxInt64} {
			if value > limit {
				continue
			}
			for _, n := range []uint64{0, value - 1, value, limit/value*value - 1, limit / value * value, limit, random.Uint64N(limit)} {
				high, _ := bits.Mul64(2*n, d.magic)
				if limit == math.MaxInt32 {
					narrow, _ := bits.Mul32(2*uint32(n), uint32(d.magic>>32)+1)
					high = uint64(narrow)
				}
				if got := high >> d.shift; got != n/value {
					t.Fatalf("%d / %d = %d below %d", n, value, got, limit)
				}
			}
		}
	}
}

func TestRaggedEdgesKeepTheWidestUnits(t *testing.T) {
	var b plan.Builder
	rows := Operand{Program: New(b.Loop(100, 128, b.Block(elem.Byte, 64))), Count: 1, First: 5}
	packed := Operand{Program: New(b.Block(elem.Byte, 1)), Count: 9999, Extent: 1, First: rows.Phase()}
	l := Copy(packed, rows, 1000, false)
	if c := l.Call; l.General.String() != "move16" || c.head != 11 || c.units != 61 || c.tail != 13 {
		t.Errorf("%s moves %d bytes, %d units and %d bytes", l.General, c.head, c.units, c.tail)
	}
}
