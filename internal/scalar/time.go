package scalar

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ddt/ddt/internal/dtype"
)

// NaT stands for no time.
const NaT = math.MinInt64

// clockUnits gives the seconds of a unit, and what ISO 8601 writes after the year.
var clockUnits = map[string]struct {
	seconds int64
	layout  string
}{
	"W": {7 * 86400, "-01-02"}, "D": {86400, "-01-02"},
	"h": {3600, "-01-02T15"}, "m": {60, "-01-02T15:04"}, "s": {1, "-01-02T15:04:05"},
}

// subseconds has three decimals more at each step.
var subseconds = []string{"s", "ms", "us", "ns", "ps", "fs", "as"}

// appendTime writes a Date by ISO 8601, and a Duration as its ticks.
func appendTime(text []byte, d *dtype.DType, ticks int64) []byte {
	count, unit := d.TimeUnit()
	switch {
	case ticks == NaT:
		return append(text, "NaT"...)
	case d.Kind() == dtype.Duration || unit == "":
		return strconv.AppendInt(text, ticks, 10)
	}
	const epoch = 1970
	switch ticks *= int64(count); unit {
	case "Y":
		return fmt.Appendf(text, "%04d", epoch+ticks)
	case "M":
		years, month := floorDiv(ticks, 12)
		return fmt.Appendf(text, "%04d-%02d", epoch+years, month+1)
	}
	fraction := ""
	if decimals := 3 * slices.Index(subseconds, unit); decimals > 0 {
		seconds, rest := floorDiv(ticks, int64(math.Pow10(decimals)))
		ticks, unit, fraction = seconds, "s", fmt.Sprintf(".%0*d", decimals, rest)
	}
	// The calendar repeats after 400 years, which keeps any date in range of package time.
	const cycleYears, cycleSeconds = 400, 146097 * 86400
	clock := clockUnits[unit]
	cycles, rest := floorDiv(ticks, cycleSeconds/clock.seconds)
	t := time.Unix(rest*clock.seconds, 0).UTC()
	text = fmt.Appendf(text, "%04d", int64(t.Year())+cycles*cycleYears)
	return append(t.AppendFormat(text, clock.layout), fraction...)
}

func floorDiv(a, b int64) (quotient, remainder int64) {
	if a%b < 0 {
		return a/b - 1, a%b + b
	}
	return a / b, a % b
}
