package compare

import (
	"bytes"
	"context"
	"math"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/tile"
)

// A Tolerance lets finite values differ by Abs + Rel × |b|, as NumPy's isclose does.
type Tolerance struct{ Abs, Rel float64 }

// A Difference sums up the items in which two arrays differ.
type Difference struct {
	Count, Of int
	// MaxError is NaN where only one side is, and nil for items that are not numbers.
	MaxError *float64
	At       []int // the first item with that error
}

// A finding is a Difference in the making.
type finding struct {
	count, at int
	maxError  float64
}

func (f *finding) add(at int, err float64) { f.merge(finding{1, at, err}) }

func (f *finding) merge(g finding) {
	// Errors are not negative, so their bits are in order, with NaN last.
	old, other := math.Float64bits(f.maxError), math.Float64bits(g.maxError)
	if g.count > 0 && (f.count == 0 || other > old || other == old && g.at < f.at) {
		f.at, f.maxError = g.at, g.maxError
	}
	f.count += g.count
}

// A tally gathers the findings of several goroutines.
type tally struct {
	shape []int
	mutex sync.Mutex
	all   finding
}

func (t *tally) merge(f finding) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.all.merge(f)
}

func (t *tally) difference() Difference {
	if t.all.count == 0 {
		return Difference{}
	}
	return Difference{t.all.count, tile.Count(t.shape), &t.all.maxError, append([]int{}, index.Unravel(t.all.at, t.shape)...)}
}

// Values compares arrays of numbers that have one shape. NaN equals NaN, and the two zeros are equal.
func Values(ctx context.Context, a, b array.Array, within Tolerance, progress func(n int)) (Difference, error) {
	const batch = 1024 // items, which as numbers stay in the first cache level
	t, da, db := tally{shape: a.Shape()}, a.DType(), b.DType()
	alike := da.String() == db.String()
	err := eachPair(ctx, a, b, progress, func(p *pair) error {
		var found finding
		for at, total := 0, len(p.a)/da.Size(); at < total; at += batch {
			n := min(batch, total-at)
			x, y := p.a[at*da.Size():][:n*da.Size()], p.b[at*db.Size():][:n*db.Size()]
			if alike && bytes.Equal(x, y) {
				continue
			}
			if err := p.x.load(da, x); err != nil {
				return err
			}
			if err := p.y.load(db, y); err != nil {
				return err
			}
			within.compare(&found, p.first+at, &p.x, &p.y)
		}
		t.merge(found)
		return nil
	})
	return t.difference(), err
}

func (t Tolerance) compare(found *finding, first int, a, b *numbers) {
	plain := len(a.rest)+len(b.rest)+len(a.imag)+len(b.imag) == 0
	for i, x := range a.real {
		y := b.real[i]
		if plain && x == y {
			continue
		}
		err, size := distance(x, y), math.Abs(y)
		if !plain {
			if len(a.rest)+len(b.rest) > 0 && err < math.Inf(1) {
				err = math.Abs(x - y + (at(a.rest, i) - at(b.rest, i)))
			}
			err, size = math.Hypot(err, distance(at(a.imag, i), at(b.imag, i))), math.Hypot(y, at(b.imag, i))
		}
		if err != 0 && !(err < math.Inf(1) && err <= t.Abs+t.Rel*size) {
			found.add(first+i, err)
		}
	}
}

func distance(x, y float64) float64 {
	switch {
	case x == y || math.IsNaN(x) && math.IsNaN(y):
		return 0
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN() // always the same one, so that the first is reported
	}
	return math.Abs(x - y)
}

func at(values []float64, i int) float64 {
	if len(values) == 0 {
		return 0
	}
	return values[i]
}

// numbers hold values of any dtype exactly, as real + rest + imag × i. A part that the dtype has
// no need of is empty.
type numbers struct {
	real, rest, imag []float64

	signed    []int64
	unsigned  []uint64
	complexes []complex128
}

func isNumber(d *dtype.DType) bool {
	switch d.Kind() {
	case dtype.Bool, dtype.Int, dtype.Uint, dtype.Float, dtype.Complex:
		return true
	}
	return false
}

func (n *numbers) load(d *dtype.DType, items []byte) (err error) {
	n.real, n.rest, n.imag = n.real[:0], n.rest[:0], n.imag[:0]
	switch {
	case d.Kind() == dtype.Bool:
		for _, b := range items {
			n.real = append(n.real, float64(min(b, 1)))
		}
	case d.Kind() == dtype.Complex:
		n.complexes, err = convert(n.complexes, d, items)
		for _, z := range n.complexes {
			n.real, n.imag = append(n.real, real(z)), append(n.imag, imag(z))
		}
	case d.Kind() == dtype.Int && d.Size() == 8:
		n.signed, err = convert(n.signed, d, items)
		appendWide(n, n.signed)
	case d.Kind() == dtype.Uint && d.Size() == 8:
		n.unsigned, err = convert(n.unsigned, d, items)
		appendWide(n, n.unsigned)
	default:
		n.real, err = convert(n.real, d, items)
	}
	return err
}

// appendWide parts each integer into the nearest float64 and what that leaves.
func appendWide[N int64 | uint64](n *numbers, values []N) {
	const lowBits = 1<<32 - 1
	for _, x := range values {
		nearest := float64(x)
		n.real, n.rest = append(n.real, nearest), append(n.rest, float64(x&^lowBits)-nearest+float64(x&lowBits))
	}
}

func convert[N int64 | uint64 | float64 | complex128](buffer []N, d *dtype.DType, items []byte) ([]N, error) {
	buffer = sized(buffer, len(items)/d.Size())
	src, err := ddt.Bind(items, d.Element(), len(buffer))
	if err != nil {
		return buffer, err
	}
	dst, err := ddt.Bind(buffer, ddt.Of[N](), len(buffer))
	if err == nil {
		_, err = ddt.Convert(dst, src.As(d.Encoding()))
	}
	return buffer, err
}
