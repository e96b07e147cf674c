package convert

import "math"

// negativeZero is the offset that changes nothing, not even the sign of a zero.
var negativeZero = math.Copysign(0, -1)

// scaleAt returns the scale of a number, by its position in a stream whose elements
// have so many parts.
func (r *Converter) scaleAt(position, parts int) float64 {
	if len(r.Scale) == 0 {
		return 1
	}
	return r.Scale[position/parts%len(r.Scale)]
}

// offsetAt is scaleAt for the offset, which leaves an imaginary part alone.
func (r *Converter) offsetAt(position, parts int) float64 {
	if len(r.Offset) == 0 || position%parts > 0 {
		return negativeZero
	}
	return r.Offset[position/parts%len(r.Offset)]
}

// channels writes scales and offsets out, one for each number, so that kernels need not
// know how many channels there are.
type channels[F float] struct{ scale, offset repetition[F] }

func (c *channels[F]) reset() { c.scale.filled, c.offset.filled = 0, 0 }

// take returns the values for n numbers of a run, from number at on. They fit a buffer.
func (c *channels[F]) take(r *Converter, run Run, at, n int) (scale, offset []F) {
	parts := run.parts()
	position := run.First*parts + at
	return c.scale.take(r.Scale, parts, position, n, r.scaleAt), c.offset.take(r.Offset, parts, position, n, r.offsetAt)
}

// maxPeriod is the longest list of values that is written out once for all chunks.
const maxPeriod = 4096

// A repetition is a list of values, repeated as far as it has been needed.
type repetition[F float] struct {
	values        [maxPeriod + bufferSize/4]F
	filled, parts int
	_             [48]byte // keeps the next one's values on whole cache lines
}

func (r *repetition[F]) take(list []float64, parts, position, n int, valueAt func(position, parts int) float64) []F {
	period := max(len(list), 1) * parts
	phase := position % period
	if r.parts != parts {
		r.filled, r.parts = 0, parts
	}
	if period > maxPeriod {
		r.filled = 0
		return r.writeOut(list, phase, n, valueAt)
	}
	for ; r.filled < min(period, phase+n); r.filled++ {
		r.values[r.filled] = F(valueAt(r.filled, parts))
	}
	for r.filled < phase+n {
		r.filled += copy(r.values[r.filled:phase+n], r.values[r.filled%period:r.filled])
	}
	return r.values[phase : phase+n]
}

// writeOut serves a list that is too long to keep.
func (r *repetition[F]) writeOut(list []float64, phase, n int, valueAt func(position, parts int) float64) []F {
	values := r.values[:n]
	for i := range values {
		if r.parts > 1 {
			values[i] = F(valueAt(phase+i, r.parts))
			continue
		}
		values[i] = F(list[phase]) // This spares real numbers three divisions.
		if phase++; phase == len(list) {
			phase = 0
		}
	}
	return values
}
