// Package scalar reads single values of any dtype but a record, and writes them as text.
package scalar

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/number"
)

// Uint reads all of b, which has up to 8 bytes, in the byte order of d.
func Uint(d *dtype.DType, b []byte) (n uint64) {
	for i, digit := range b {
		if d.IsBigEndian() {
			i = len(b) - 1 - i
		}
		n |= uint64(digit) << (8 * i)
	}
	return n
}

// Int is [Uint] with a sign.
func Int(d *dtype.DType, b []byte) int64 {
	unused := 64 - 8*len(b)
	return int64(Uint(d, b)<<unused) >> unused
}

// Float reads a Float, or one half of a Complex.
func Float(d *dtype.DType, b []byte) float64 {
	switch bits := Uint(d, b); len(b) {
	case 1, 2:
		return smallFormat(d).Widen(uint16(bits))
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func smallFormat(d *dtype.DType) number.Format {
	e, _ := elem.Named(d.Element().Name()) // every element has its name in the table
	return e.Format()
}

// FloatSize returns the bytes of a Float, or of half a Complex.
func FloatSize(d *dtype.DType) int {
	if d.Kind() == dtype.Complex {
		return d.Size() / 2
	}
	return d.Size()
}

// Shortest returns the number with the fewest decimal digits that is x in d. An 8-bit
// float counts as a float32, since its own fewest digits would pass 448 off as 450.
func Shortest(d *dtype.DType, x float64) float64 {
	parse := func(text string) float64 {
		y, _ := strconv.ParseFloat(text, 64) // strconv wrote it
		return y
	}
	switch size := FloatSize(d); {
	case size == 8 || math.IsNaN(x) || math.IsInf(x, 0):
		return x
	case size == 4 || size == 1:
		return parse(strconv.FormatFloat(x, 'e', -1, 32))
	}
	for decimals, f := 0, smallFormat(d); ; decimals++ {
		nearest := strconv.FormatFloat(x, 'e', decimals, 64)
		if y := parse(nearest); f.Narrow(y) == f.Narrow(x) {
			return y
		}
		// Above a power of two the floats are twice as far apart as below it, so the
		// next decimal up may be x where the nearest is not.
		step := math.Copysign(math.Pow10(int(parse(nearest[strings.IndexByte(nearest, 'e')+1:]))-decimals), x)
		if y := parse(strconv.FormatFloat(parse(nearest)+step, 'e', decimals, 64)); f.Narrow(y) == f.Narrow(x) {
			return y
		}
	}
}

// String reads a Bytes or a Unicode, without the zeros that pad it.
func String(d *dtype.DType, b []byte) string {
	if d.Kind() == dtype.Unicode {
		var text []byte
		for ; len(b) > 0; b = b[4:] {
			text = utf8.AppendRune(text, rune(Uint(d, b[:4])))
		}
		b = text
	}
	return string(bytes.TrimRight(b, "\x00"))
}

// Append writes a value as Python's str does, so that it reads back the same. Bytes
// whose meaning is not known are written in hexadecimal.
func Append(text []byte, d *dtype.DType, b []byte) []byte {
	switch d.Kind() {
	case dtype.Bool:
		if b[0] != 0 {
			return append(text, "True"...)
		}
		return append(text, "False"...)
	case dtype.Int:
		return strconv.AppendInt(text, Int(d, b), 10)
	case dtype.Uint:
		return strconv.AppendUint(text, Uint(d, b), 10)
	case dtype.Float:
		return AppendFloat(text, d, Float(d, b))
	case dtype.Complex:
		re, im := Float(d, b[:len(b)/2]), Float(d, b[len(b)/2:])
		text = bytes.TrimSuffix(AppendFloat(append(text, '('), d, re), []byte(".0"))
		if !math.Signbit(im) || math.IsNaN(im) {
			text = append(text, '+')
		}
		return append(bytes.TrimSuffix(AppendFloat(text, d, im), []byte(".0")), "j)"...)
	case dtype.Bytes, dtype.Unicode:
		return append(text, String(d, b)...)
	case dtype.Date, dtype.Duration:
		return appendTime(text, d, Int(d, b))
	default:
		return hex.AppendEncode(append(text, "0x"...), b)
	}
}

// AppendFloat writes the fewest digits that are x in d.
func AppendFloat(text []byte, d *dtype.DType, x float64) []byte {
	// A narrow float turns to an exponent before its zeros could pass for digits.
	switch FloatSize(d) {
	case 2:
		return appendFloat(text, Shortest(d, x), 64, 1e3)
	case 1, 4:
		return appendFloat(text, x, 32, 1e6)
	default:
		return AppendFloat64(text, x)
	}
}

// AppendFloat64 is [AppendFloat] for a float64.
func AppendFloat64(text []byte, x float64) []byte { return appendFloat(text, x, 64, 1e16) }

// appendFloat uses an exponent from limit on.
func appendFloat(text []byte, x float64, bits int, limit float64) []byte {
	switch {
	case math.IsNaN(x):
		return append(text, "nan"...)
	case math.IsInf(x, 1):
		return append(text, "inf"...)
	case math.IsInf(x, -1):
		return append(text, "-inf"...)
	}
	if size := math.Abs(x); size >= limit || size < 1e-4 && size > 0 {
		return strconv.AppendFloat(text, x, 'e', -1, bits)
	}
	if text = strconv.AppendFloat(text, x, 'f', -1, bits); x == math.Trunc(x) {
		text = append(text, ".0"...)
	}
	return text
}
