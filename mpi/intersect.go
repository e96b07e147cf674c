package mpi

import (
	"iter"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/arith"
)

// intersections yields each rank of theirs that holds part of a rank's share of
// ours, with where that part lies in the share's memory. The elements come in the
// given order of the whole array, so the two ends of a message agree.
//
// The axes are independent, so the work is that of the share's edges, not of its
// volume, and nothing grows with the whole array.
func intersections(ours Decomposition, rank int, theirs Decomposition, order ddt.Order, elem *ddt.Type) iter.Seq2[int, *ddt.Type] {
	return func(yield func(int, *ddt.Type) bool) {
		shares, others := ours.shares(rank), theirs.shares(0)
		if slices.ContainsFunc(shares, share.isEmpty) {
			return
		}
		splits := make([]split, len(shares))
		_, stride := elem.Extent()
		for _, axis := range fastestFirst(len(shares), ours.Order) {
			splits[axis] = newSplit(shares[axis], others[axis], stride)
			stride *= shares[axis].padded()
		}
		axes := fastestFirst(len(shares), order)
	peers:
		for peer := range theirs.procs() {
			positions := theirs.shares(peer)
			for axis, s := range splits {
				if s.runs[positions[axis].position] == nil {
					continue peers
				}
			}
			t := elem
			for _, axis := range axes {
				t = splits[axis].part(positions[axis].position, t)
			}
			if !yield(peer, t) {
				return
			}
		}
	}
}

// A split cuts one axis of a share up by who holds it in another decomposition.
// The pattern repeats, so only its first period is listed.
type split struct {
	length, period int
	stride, offset int           // in bytes; offset passes the ghost cells
	runs           map[int][]run // by the other's position
}

type run struct{ start, length int }

func newSplit(ours, theirs share, stride int) split {
	s := split{length: ours.length(), period: period(ours, theirs), stride: stride, offset: ours.ghosts * stride, runs: map[int][]run{}}
	for at := 0; at < s.period; {
		global := ours.global(at)
		_, ourRest := ours.locate(global)
		position, theirRest := theirs.locate(global)
		length := min(ourRest, theirRest, s.period-at)
		if runs := s.runs[position]; runs != nil && runs[len(runs)-1].start+runs[len(runs)-1].length == at {
			runs[len(runs)-1].length += length
		} else {
			s.runs[position] = append(runs, run{at, length})
		}
		at += length
	}
	return s
}

// period returns after how many indices of ours the owners in theirs repeat, or
// the length of ours if they never do.
func period(ours, theirs share) int {
	length := ours.length()
	if theirs.procs == 1 || theirs.cuts != nil || theirs.blocklen > theirs.size/theirs.procs {
		return length
	}
	round := theirs.blocklen * theirs.procs
	if ours.cuts != nil || length <= ours.blocklen {
		return min(round, length)
	}
	// ours has a second block, so its own round is within the axis and cannot overflow.
	blocks := round / arith.GCD(round, ours.blocklen*ours.procs)
	if blocks > length/ours.blocklen {
		return length
	}
	return blocks * ours.blocklen
}

// part returns the indices that a position holds, each an instance of inner.
func (s split) part(position int, inner *ddt.Type) *ddt.Type {
	inner = ddt.Resized(0, s.stride, inner)
	before := func(end int) *ddt.Type {
		var lengths, starts []int
		for _, r := range s.runs[position] {
			if r.start < end {
				lengths, starts = append(lengths, min(r.length, end-r.start)), append(starts, r.start)
			}
		}
		return ddt.Indexed(lengths, starts, inner)
	}
	periods, tail := s.length/s.period, s.length%s.period
	whole := ddt.HVector(periods, 1, s.period*s.stride, before(s.period))
	return ddt.Struct([]int{1, 1}, []int{s.offset, s.offset + (s.length-tail)*s.stride}, []*ddt.Type{whole, before(tail)})
}
