package mpi

import (
	"iter"
	"slices"

	"github.com/ddt/ddt"
)

// A partition is a Decomposition in blocks, so that each rank owns one box.
type partition struct {
	whole    box
	cuts     [][]int // for each axis, where each block starts, and last the size
	ghosts   []int
	periodic []bool
	order    ddt.Order
	procs    int
}

// newPartition takes a valid d, and keeps none of its slices.
func newPartition(d Decomposition) (*partition, error) {
	d = d.withDefaults()
	p := &partition{
		whole:  box{make([]int, len(d.Sizes)), slices.Clone(d.Sizes)},
		ghosts: slices.Clone(d.Ghosts), periodic: slices.Clone(d.Periodic), order: d.Order, procs: d.procs(),
	}
	for axis, s := range d.shares(0) {
		if d.Distributions[axis] == ddt.DistCyclic && s.procs > 1 {
			return nil, invalid("axis %d is cyclic, and an Array is dealt out in blocks; see NewRedistribution", axis)
		}
		cuts := make([]int, s.procs+1)
		for s.position = range s.procs {
			cuts[s.position+1] = cuts[s.position] + s.length()
		}
		p.cuts = append(p.cuts, cuts)
	}
	return p, nil
}

// owned returns the share of a rank. One beyond the grid has an empty box at the origin.
func (p *partition) owned(rank int) box {
	b := newBox(len(p.cuts))
	if rank >= p.procs {
		return b
	}
	for axis, cuts := range slices.Backward(p.cuts) {
		along := len(cuts) - 1
		b.starts[axis], b.sizes[axis] = cuts[rank%along], cuts[rank%along+1]-cuts[rank%along]
		rank /= along
	}
	return b
}

// padded is owned with the ghost cells.
func (p *partition) padded(rank int) box {
	b := p.owned(rank)
	for axis, width := range p.ghosts {
		b.starts[axis] -= width
		b.sizes[axis] += 2 * width
	}
	return b
}

// owners yields each rank that owns a part of b, which lies in the whole array, and sets
// part to that part.
func (p *partition) owners(b, part box) iter.Seq[int] {
	return func(yield func(int) bool) {
		copy(part.starts, b.starts)
		more := !b.isEmpty()
		for more && yield(p.clip(part, b)) {
			more = part.advance(b)
		}
	}
}

// clip returns the owner of the first element of part, and lets part reach as far as both
// that rank's share and b do.
func (p *partition) clip(part, b box) (rank int) {
	for axis, cuts := range p.cuts {
		next, _ := slices.BinarySearch(cuts, part.starts[axis]+1)
		part.sizes[axis] = min(cuts[next], b.end(axis)) - part.starts[axis]
		rank = rank*(len(cuts)-1) + next - 1
	}
	return rank
}

// advance moves b on by its own size within another box, as an odometer does.
func (b box) advance(within box) bool {
	for axis := len(b.starts) - 1; axis >= 0; axis-- {
		b.starts[axis] += b.sizes[axis]
		if b.starts[axis] < within.end(axis) {
			return true
		}
		b.starts[axis] = within.starts[axis]
	}
	return false
}

// A stretch is a range of a padded axis that mirrors a range of the whole axis.
type stretch struct {
	start, source, size int
	isGhost             bool
}

// stretches cuts an axis of a share where its ghost cells begin and end, and where it wraps
// round. It leaves out what lies past an end that is not periodic.
func (p *partition) stretches(share box, axis int) (list []stretch) {
	size, width := p.whole.sizes[axis], p.ghosts[axis]
	edges := [...]int{share.starts[axis] - width, share.starts[axis], share.end(axis), share.end(axis) + width}
	for i := range len(edges) - 1 {
		at, end := edges[i], edges[i+1]
		if !p.periodic[axis] || size == 0 {
			at, end = max(at, 0), min(end, size)
		}
		for at < end {
			source := (at%size + size) % size
			s := stretch{start: at, source: source, size: min(end-at, size-source), isGhost: i != 1}
			list = append(list, s)
			at += s.size
		}
	}
	return list
}

// mirrors reports whether the padded share of a rank holds any element of b.
func (p *partition) mirrors(rank int, b box) bool {
	share := p.owned(rank)
	for axis := range p.cuts {
		overlaps := func(s stretch) bool { return s.source < b.end(axis) && b.starts[axis] < s.source+s.size }
		if !slices.ContainsFunc(p.stretches(share, axis), overlaps) {
			return false
		}
	}
	return !b.isEmpty()
}

// A ghostBox is ghost cells of one rank that mirror a box of another's share, or of its own.
type ghostBox struct {
	reader, owner int
	ghosts, cells box
}

// ghostBoxes lists the faces, edges and corners of a rank.
func (p *partition) ghostBoxes(rank int) (list []ghostBox) {
	axes, share := len(p.cuts), p.owned(rank)
	starts, source, part := make([]int, axes), newBox(axes), newBox(axes)
	var visit func(axis int, isGhost bool)
	visit = func(axis int, isGhost bool) {
		if axis < axes {
			for _, s := range p.stretches(share, axis) {
				starts[axis], source.starts[axis], source.sizes[axis] = s.start, s.source, s.size
				visit(axis+1, isGhost || s.isGhost)
			}
			return
		}
		if !isGhost {
			return
		}
		for owner := range p.owners(source, part) {
			g := ghostBox{reader: rank, owner: owner, ghosts: part.clone(), cells: part.clone()}
			for axis := range starts {
				g.ghosts.starts[axis] += starts[axis] - source.starts[axis]
			}
			list = append(list, g)
		}
	}
	visit(0, false)
	return list
}
