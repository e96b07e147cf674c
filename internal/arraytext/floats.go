package arraytext

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/scalar"
)

// maxDecimals is NumPy's default precision.
const maxDecimals = 8

// A floatFormat lines floats up at their points, as NumPy does.
type floatFormat struct {
	dtype      *dtype.DType
	plus       string // before a number that is not negative
	scientific bool
	// The widths of the parts of a number.
	whole, decimals, exponent int
}

// newFloatFormat suits the float at an offset in each of the items.
func newFloatFormat(d *dtype.DType, items [][]byte, offset int, plus string) floatFormat {
	f := floatFormat{dtype: d, plus: plus}
	var finite []float64
	special := 0 // the width of nan or inf
	least, greatest := math.Inf(1), 0.0
	for _, item := range items {
		x := scalar.Float(d, item[offset:][:scalar.FloatSize(d)])
		if !isFinite(x) {
			special = max(special, len(f.special(x)))
			continue
		}
		if finite = append(finite, x); x != 0 {
			least, greatest = min(least, math.Abs(x)), max(greatest, math.Abs(x))
		}
	}
	// An exponent is used from where the dtype has no more digits for the units.
	limit := map[int]float64{1: 1e6, 2: 1e3, 4: 1e6, 8: 1e8}[scalar.FloatSize(d)]
	f.scientific = greatest > 0 && (greatest >= limit || scalar.Shortest(d, least) < 1e-4 || greatest/least > 1000)
	for _, x := range finite {
		whole, decimals, exponent := f.parts(x, 0)
		f.whole, f.decimals, f.exponent = max(f.whole, len(whole)), max(f.decimals, len(decimals)), max(f.exponent, len(exponent))
	}
	f.whole += max(special-f.width(), 0)
	return f
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (f floatFormat) width() int { return f.whole + len(".") + f.decimals + f.exponent }

func (f floatFormat) special(x float64) string {
	if x < 0 {
		return "-inf"
	}
	return f.plus + string(scalar.AppendFloat(nil, f.dtype, x))
}

// parts writes x with the decimals that it needs, but at least minDecimals. The
// exponent is empty, or such as "e+05".
func (f floatFormat) parts(x float64, minDecimals int) (whole, decimals, exponent string) {
	write := func(x float64, precision int) {
		verb := byte('f')
		if f.scientific {
			verb = 'e'
		}
		text := strconv.FormatFloat(x, verb, precision, 64)
		if e := strings.IndexByte(text, 'e'); e >= 0 {
			text, exponent = text[:e], text[e:]
		}
		whole, decimals, _ = strings.Cut(text, ".")
	}
	if write(scalar.Shortest(f.dtype, x), -1); len(decimals) > maxDecimals {
		write(x, maxDecimals)
		decimals = strings.TrimRight(decimals, "0")
	}
	if len(decimals) < minDecimals {
		write(x, minDecimals)
	}
	if !math.Signbit(x) {
		whole = f.plus + whole
	}
	return whole, decimals, exponent
}

func (f floatFormat) format(x float64) string {
	if !isFinite(x) {
		return fmt.Sprintf("%*s", f.width(), f.special(x))
	}
	if !f.scientific {
		whole, decimals, _ := f.parts(x, 0)
		return fmt.Sprintf("%*s.%-*s", f.whole, whole, f.decimals, decimals)
	}
	whole, decimals, exponent := f.parts(x, f.decimals)
	const sign = len("e+")
	return fmt.Sprintf("%*s.%s%s%0*s", f.whole, whole, decimals, exponent[:sign], f.exponent-sign, exponent[sign:])
}
