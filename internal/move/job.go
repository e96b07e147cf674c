package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/nest"
)

// A job is one move: a destination, a source, and what happens to each element on the
// way. Pack is a job whose destination is a slice of bytes. Neither side is empty.
type job struct {
	dst, src Stream
	op       elem.Op
	// paused is a cursor's place in a traversal.
	paused *iterator

	// conversion has the Arithmetic of a job that computes, and any rules. It has no axes or fields.
	conversion Nest
	// to and from are the count elements of a job that converts or keeps locations, as native Streams.
	to, from Stream
	count    int
	// isCopied says that the source has given way to a copy of its stream.
	isCopied bool
	// isRecoded says that a side has another encoding than in the call.
	isRecoded bool
	// pair is set for a job that recurs, and takes down what it runs.
	pair *pair
}

// operation returns what happens to the elements of a job that does not convert.
func (j *job) operation() engine.Operation {
	return engine.Operation{Op: j.op, Arithmetic: j.conversion.Arithmetic}
}

func (j *job) converts() bool { return j.conversion.Has(nest.Converts) }

// computes reports whether the job must know its elements.
func (j *job) computes() bool { return j.op != elem.Replace || j.converts() }

// pairsElements reports whether the kernels for the job take two dense streams, where the others take one
// stream and a plan.
func (j *job) pairsElements() bool { return j.op >= elem.MinLoc || j.converts() }

// piece returns the job for a range of each stream.
func (j *job) piece(dstOff, dstSize, srcOff, srcSize int) job {
	piece := *j
	piece.pair = nil
	piece.dst, piece.src = j.dst.slice(dstOff, dstSize), j.src.slice(srcOff, srcSize)
	if j.pairsElements() {
		piece.to, piece.from = j.to.slice(dstOff, dstSize), j.from.slice(srcOff, srcSize)
	}
	return piece
}

// copySource replaces the source by a copy of its stream, in a buffer of its size.
func (j *job) copySource(into *buffer) error {
	err := j.src.move(engine.Pack, engine.Operation{}, into.bytes, j.paused)
	j.src, j.isCopied = bytesStream(into.bytes), true
	return err
}
