package convert

// A machine writes the instructions of one CPU. A kernel keeps its values in registers 0 and 1, in
// lanes of so many bytes. A machine may use 2 and 3 as it likes, but where operate has a single
// instruction for the job.
type machine interface {
	vectorSize() int
	// constant returns a register that holds a value in each lane.
	constant(lane int, value uint64) int
	// operate computes dst = a op b, and shift moves the bits in each lane.
	operate(op operation, lane, dst, a, b int)
	shift(op operation, lane, dst, src, bits int)
	has(op operation, lane int) bool

	// loadIntegers extends to the lanes. storeIntegers clamps values in the range of
	// from to that of to.
	loadIntegers(from kind, lane int)
	storeIntegers(to, from kind, lane int)
	// These take the floats that the CPU converts itself: f16, f32 and f64.
	loadFloats(from kind, lane int)
	storeFloats(to kind, lane int)
	toFloats(from kind, lane int)
	// toIntegers rounds to values that storeIntegers takes for the kind that it returns.
	toIntegers(to kind, lane int) kind

	// loadBytes extends signed bytes to the 16-bit lanes of register 0, and widenHalves
	// turns the float16s there into the float32s of both registers.
	loadBytes()
	widenHalves()
	// splitHalves gathers the low halves of all 32-bit lanes in one register and the high ones in
	// register 0, which storeHalves writes.
	splitHalves(low int)
	storeHalves()

	// loadBoth fills registers 0 and 1 from the destination, and 4 and 5 from the source.
	loadBoth()
	// fromDestination has the loads in write read the destination.
	fromDestination(write func())

	// factors sets up the scales and the offsets of so many numbers at a time, and scale applies them.
	factors(lane, count int)
	scale(lane int)
	swapTriples()
	// scan returns the instructions that follow the loop.
	scan(lane int) []string
}

type operation int

const (
	add operation = iota
	subtract
	multiply
	average // without sign, rounded up
	and
	andNot
	or
	xor
	minSigned
	maxSigned
	minUnsigned
	maxUnsigned
	// Comparisons give all ones or 0. greater has a sign.
	equal
	greater

	addFloats
	subtractFloats
	multiplyFloats
	// minFloats and maxFloats are Go's.
	minFloats
	maxFloats

	left
	right // without sign
)

// both computes r = r op b for both registers.
func both(m machine, op operation, lane, b int) {
	m.operate(op, lane, 0, 0, b)
	m.operate(op, lane, 1, 1, b)
}

// clampIntegers brings values from the range of one kind into that of another.
func clampIntegers(m machine, to, from kind, lane int) {
	if from.least() < to.least() {
		both(m, maxSigned, lane, m.constant(lane, uint64(to.least())))
	}
	switch {
	case from.most() <= to.most():
	case from.signed:
		both(m, minSigned, lane, m.constant(lane, to.most()))
	default:
		both(m, minUnsigned, lane, m.constant(lane, to.most()))
	}
}
