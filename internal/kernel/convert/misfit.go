package convert

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/number"
)

// Fits reports whether all of n > 0 dense numbers are in the range of the target.
func (p *Pair) Fits(src unsafe.Pointer, n int, r *Rules) bool {
	if p.lower == nil {
		return p.fitInSoftware(src, 0, n, r)
	}
	p = p.forRun(n)
	if !r.Scales {
		for at, count := range p.level.chunks(n, longChunk) {
			if !p.suspectsFit(unsafe.Add(src, at*p.srcSize), p.from, &p.misfits, src, at, count, r) {
				return false
			}
		}
		return true
	}
	b := bufferPool.Get().(*buffers)
	defer bufferPool.Put(b)
	for at, count := range p.level.chunks(n, bufferSize/p.scaled) {
		scaled, loaded := mem.Start(b[1][:]), b.load(p.load, unsafe.Add(src, at*p.srcSize), count)
		p.toArithmetic(scaled, loaded, count, r.Scale.after(at*p.scaled), r.Offset.after(at*p.scaled))
		if !p.suspectsFit(scaled, p.Arithmetic, &p.overflows, src, at, count, r) {
			return false
		}
	}
	return true
}

// suspectsFit scans the values that n numbers of a run have come to, from number first on. Those
// in a set go to software, since it has more than the misfits: an infinity is none if the source had one.
func (p *Pair) suspectsFit(values unsafe.Pointer, e elem.Elem, suspects *number.Set,
	src unsafe.Pointer, first, n int, r *Rules,
) bool {
	size := e.Size()
	if !p.level.scan[size](values, n, suspects) {
		return true
	}
	for i := range n {
		if suspects.Has(e.Format().Bits(mem.Bytes(unsafe.Add(values, i*size), size))) &&
			!p.fitInSoftware(src, first+i, 1, r) {
			return false
		}
	}
	return true
}

func (p *Pair) fitInSoftware(src unsafe.Pointer, first, n int, r *Rules) bool {
	var discarded [16]byte
	for i := range n {
		if !p.inSoftware(mem.Start(discarded[:]), src, first+i, r) {
			return false
		}
	}
	return true
}

// Magnitudes returns bounds of the magnitudes of some values. They are tight unless the list is
// long and both lie well within the range of a float32. largest is not finite if a value is not.
func (l *Level) Magnitudes(values []float64) (least, largest float64) {
	leastBits, largestBits := uint64(math.MaxUint64), uint64(0)
	if l.extremes != nil && len(values) >= l.block {
		var words [2 * 16]uint32
		lanes := l.block / 4 // A block has as many numbers as a vector has bytes.
		for at, count := range l.chunks(len(values), longChunk) {
			l.extremes(mem.Start(words[:]), mem.Start(values[at:]), count)
			for high := 1; high < lanes; high += 2 {
				largestBits = max(largestBits, uint64(words[high])<<32|math.MaxUint32)
				leastBits = min(leastBits, uint64(words[lanes+high])<<32)
			}
		}
		least, largest = math.Float64frombits(leastBits), math.Float64frombits(largestBits)
		if least > 0x1p-126 && largest < 0x1p126 {
			return least, largest
		}
		leastBits, largestBits = math.MaxUint64, 0
	}
	for _, x := range values {
		magnitude := math.Float64bits(x) << 1 >> 1
		leastBits, largestBits = min(leastBits, magnitude), max(largestBits, magnitude)
	}
	return math.Float64frombits(leastBits), math.Float64frombits(largestBits)
}
