package kernel

// A Scale says how large the whole job is, of which one run may be a piece.
type Scale uint8

// The scales.
const (
	Ordinary Scale = iota
	// Vast jobs fit no cache, so nothing that they write would be found there.
	Vast

	NumScales = iota
)

var vastFrom = 16 << 20

// ScaleOf returns the scale of a job of so many stream bytes.
func ScaleOf(size int) Scale {
	if size >= vastFrom {
		return Vast
	}
	return Ordinary
}

// SetVast makes jobs vast from a size on, until restore is called. It is for tests.
func SetVast(size int) (restore func()) {
	before := vastFrom
	vastFrom = size
	return func() { vastFrom = before }
}

// leastUncached is the shortest block beside which its ends count for little.
const leastUncached = 512

// bypassesCaches reports whether blocks are better written past the caches, which spares
// reading the lines that they overwrite.
func (s *isa) bypassesCaches(scale Scale, a action, size int) bool {
	return scale == Vast && a == copyBytes && size >= leastUncached && s.uncached.grid != nil
}
