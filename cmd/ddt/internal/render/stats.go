package render

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/arraytext"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/scalar"
)

// A Number is as Python prints it. It is empty if there is none.
type Number string

func (n Number) String() string { return cmp.Or(string(n), "none") }

// MarshalJSON gives a number, a string such as "inf", or null.
func (n Number) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return []byte(arraytext.NumberJSON(string(n))), nil
}

// Stats describe the numbers of an array, or of one of its fields. NaNs are counted,
// and otherwise left out.
type Stats struct {
	Field string `json:"-"`
	Min   Number `json:"min"`
	Max   Number `json:"max"`
	Mean  Number `json:"mean"`
	NaNs  int    `json:"nans"`

	Infinities int `json:"infinities,omitempty"`
}

// HasStats reports whether a dtype holds numbers that [ReadStats] can read.
func HasStats(d *dtype.DType) bool { return len(allSeries(d)) > 0 }

// ReadStats gives the Stats of each real number in a's dtype, and of each half of a
// complex one.
func ReadStats(ctx context.Context, a array.Array, opts file.Options) ([]Stats, error) {
	var tallies []tally
	for _, s := range allSeries(a.DType()) {
		tallies = append(tallies, s.newTally())
	}
	if tallies == nil {
		return nil, fmt.Errorf("the dtype %.100s holds no numbers", a.DType().Name())
	}
	err := a.InStorageOrder().EachBatch(ctx, opts, func(items []byte) error {
		for _, t := range tallies {
			if err := t.add(items); err != nil {
				return err
			}
		}
		return nil
	})
	stats := make([]Stats, len(tallies))
	for i, t := range tallies {
		stats[i] = t.stats()
	}
	return stats, err
}

type tally interface {
	add(items []byte) error
	stats() Stats
}

// newTally works in the widest number of the series' class, which holds it exactly.
func (s series) newTally() tally {
	switch s.dtype.Kind() {
	case dtype.Int:
		return &tallyOf[int64]{reader: reader[int64]{series: s}, min: math.MaxInt64, max: math.MinInt64}
	case dtype.Uint, dtype.Bool:
		return &tallyOf[uint64]{reader: reader[uint64]{series: s}, min: math.MaxUint64}
	default:
		return &tallyOf[float64]{reader: reader[float64]{series: s}, min: math.Inf(1), max: math.Inf(-1)}
	}
}

type tallyOf[N wide] struct {
	reader[N]
	min, max    N
	sum, lost   float64 // lost is what rounding took from sum
	count, nans int     // of all values, and of those that are NaN
	infinities  int
}

func (t *tallyOf[N]) add(items []byte) error {
	return t.each(items, func(values []N) {
		least, greatest, sum, nans := t.min, t.max, 0.0, 0
		for _, x := range values {
			// Nearly all values are within the bounds so far, and no NaN is.
			if within := least <= x && x <= greatest; !within {
				if math.IsNaN(float64(x)) {
					nans++
					continue
				}
				least, greatest = min(least, x), max(greatest, x)
			}
			sum += float64(x)
		}
		t.min, t.max, t.count, t.nans = least, greatest, t.count+len(values), t.nans+nans
		if !isFinite(sum) {
			for _, x := range values {
				if math.IsInf(float64(x), 0) {
					t.infinities++
				}
			}
		}
		// Knuth's exact sum of two keeps the error from growing with the file.
		total := t.sum + sum
		if added := total - t.sum; isFinite(total) {
			t.lost += (t.sum - (total - added)) + (sum - added)
		}
		t.sum = total
	})
}

func (t *tallyOf[N]) stats() Stats {
	s := Stats{Field: t.name, NaNs: t.nans, Infinities: t.infinities}
	if t.count == t.nans {
		return s
	}
	exact := func(x N) Number {
		if t.dtype.Kind() == dtype.Float || t.dtype.Kind() == dtype.Complex {
			return Number(scalar.AppendFloat(nil, t.dtype, float64(x)))
		}
		return Number(fmt.Sprint(x))
	}
	s.Min, s.Max = exact(t.min), exact(t.max)
	s.Mean = Number(scalar.AppendFloat64(nil, (t.sum+t.lost)/float64(t.count-t.nans)))
	return s
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
