package kernel

import (
	"cmp"
	"slices"

	"github.com/ddt/ddt/internal/plan/prove"
)

// Past maxMixedMoves, a straight kernel takes like moves from a source without gaps.
const maxMixedMoves = 5

// A straightClass runs the records whose moves have these classes, one record
// after another: stores to one cache line are faster when they come together.
// Its grid has one row, and it takes the offsets of the other moves from the first.
type straightClass struct {
	classes string
	mover
}

// straightRecords runs a record on one straight kernel, or else a batch of records
// on several, each of which takes some neighbouring moves.
func (k chooser) straightRecords(fields []field) (routine, bool) {
	if k.dir != Pack && !prove.Disjoint(k.n.Child) {
		return routine{}, false
	}
	moves := k.recordMoves(fields, windowSize)
	slices.SortFunc(moves, func(a, b recordMove) int { return cmp.Compare(a.dst, b.dst) })
	if r, ok := k.straightPass(moves); ok {
		return r, true
	}
	// Long fields do better on the wide moves of the interpreting kernel.
	if k.n.Child.Size > len(moves)*windowSize*3/4 || !k.mayReorder(k.n, passBatch(k.n)) {
		return routine{}, false
	}
	var passes []runFunc
	for left := ceilDiv(len(moves), maxMixedMoves); left > 0; left-- {
		some := ceilDiv(len(moves), left)
		r, ok := k.straightPass(moves[:some])
		if !ok {
			return routine{}, false
		}
		passes, moves = append(passes, r.run), moves[some:]
	}
	return k.inPasses("straight records", passes), true
}

func (k chooser) straightPass(moves []recordMove) (routine, bool) {
	moves = slices.Clone(moves)
	t, classes := newRecordTable(moves), make([]byte, len(moves))
	for i := range moves {
		m := &moves[i]
		if classes[i] = byte(m.class); i > 0 {
			m.dst, m.src = m.dst-moves[0].dst, m.src-moves[0].src
			if len(moves) > maxMixedMoves && m.src != i*(vectorSize>>m.class) {
				return routine{}, false
			}
		}
	}
	for _, kernels := range [...][]straightClass{k.isa.straight, portableStraight} {
		if i := slices.IndexFunc(kernels, func(class straightClass) bool { return class.classes == string(classes) }); i >= 0 {
			return k.place(kernels[i].mover, &table{record: t})
		}
	}
	return routine{}, false
}
