package mpi

import (
	"fmt"
	"math"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/layout"
)

// A Decomposition deals an N-dimensional array out to a grid of ranks, as
// [ddt.Darray] does. Each rank keeps its share as a dense array, inside any ghost cells.
type Decomposition struct {
	// Sizes are those of the whole array.
	Sizes []int
	// Grid has the number of ranks along each axis. They are numbered in row-major
	// order, and any ranks beyond the grid hold nothing.
	Grid []int
	// Distributions says how each axis is dealt out. Nil means in blocks.
	Distributions []ddt.Distribution
	// Blocklens has the length of a block on each axis. Nil or 0 means the size over
	// the ranks, rounded up, for DistBlock, and 1 for DistCyclic. See also
	// [Decomposition.Balanced].
	Blocklens []int
	// Order is that of each share in memory.
	Order ddt.Order
	// Cuts has, for an axis that is dealt out in blocks, the index at which each
	// rank's block starts, and last the size of the axis. Nil, for all axes or for
	// one, leaves the blocks to Blocklens.
	Cuts [][]int
	// Ghosts has the number of ghost cells that lie in memory at both ends of each
	// axis of a share. A redistribution neither reads nor writes them. Nil means none.
	Ghosts []int
	// Periodic says of each axis whether the ghost cells of an [Array] wrap round its
	// ends. Nil means that none does.
	Periodic []bool
}

// Balanced returns d with Cuts that make the blocks of each axis differ in length by
// at most one, the longer ones first. Without them every block but the last has the
// rounded-up length, as in MPI, which can leave ranks empty. It changes only axes that
// are dealt out in blocks and have neither a block length nor cuts.
func (d Decomposition) Balanced() Decomposition {
	if d.check(0) != nil {
		return d
	}
	full := d.withDefaults()
	d.Cuts = slices.Clone(full.Cuts)
	for axis, procs := range d.Grid {
		if size := d.Sizes[axis]; full.Distributions[axis] == ddt.DistBlock && full.Blocklens[axis] == 0 && d.Cuts[axis] == nil {
			d.Cuts[axis] = make([]int, procs+1)
			for i := range d.Cuts[axis] {
				d.Cuts[axis][i] = i*(size/procs) + min(i, size%procs)
			}
		}
	}
	return d
}

// Type returns where the share of a rank lies in the whole array of elem, stored
// in d's order. Its stream is the share without ghost cells, so it also serves to read
// or write one shared file. It carries an error if d is not valid.
func (d Decomposition) Type(rank int, elem *ddt.Type) *ddt.Type {
	t := d.darray(rank, elem)
	if t.Err() != nil {
		return t
	}
	if err := d.checkCutsAndGhosts(); err != nil {
		return failedType(err)
	}
	if d.Cuts == nil || rank >= d.procs() {
		return t
	}
	d = d.withDefaults()
	shares := d.shares(rank)
	t = elem
	for _, axis := range fastestFirst(len(shares), d.Order) {
		s, sizes := shares[axis], d.Sizes[axis:axis+1]
		if s.cuts != nil {
			t = ddt.Subarray(sizes, []int{s.length()}, []int{s.global(0)}, d.Order, t)
		} else {
			t = ddt.Darray(s.procs, s.position, sizes, d.Distributions[axis:axis+1], d.Blocklens[axis:axis+1], []int{s.procs}, d.Order, t)
		}
	}
	return t
}

func failedType(err error) *ddt.Type {
	t := new(ddt.Type)
	_ = layout.Of(t).Become(layout.Failed(err)) // a zero Type can become any
	return t
}

// darray is Type as if d had no cuts.
func (d Decomposition) darray(rank int, elem *ddt.Type) *ddt.Type {
	d = d.withDefaults()
	procs := d.procs()
	t := ddt.Darray(procs, min(rank, procs-1), d.Sizes, d.Distributions, d.Blocklens, d.Grid, d.Order, elem)
	if rank >= procs {
		lb, extent := t.Extent()
		return ddt.Resized(lb, extent, ddt.Contiguous(0, t))
	}
	return t
}

// Indices returns, for each axis, the indices in the whole array that a rank holds,
// in rising order. Their numbers are the shape of its share.
func (d Decomposition) Indices(rank int) ([][]int, error) {
	if err := d.check(rank); err != nil {
		return nil, err
	}
	indices := make([][]int, len(d.Sizes))
	for axis, s := range d.shares(rank) {
		indices[axis] = make([]int, s.length())
		for i := range indices[axis] {
			indices[axis][i] = s.global(i)
		}
	}
	return indices, nil
}

// Shape returns the sizes of the share of a rank, without ghost cells.
func (d Decomposition) Shape(rank int) ([]int, error) {
	if err := d.check(rank); err != nil {
		return nil, err
	}
	shape := make([]int, len(d.Sizes))
	for axis, s := range d.shares(rank) {
		shape[axis] = s.length()
	}
	return shape, nil
}

func (d Decomposition) check(rank int) error {
	if len(d.Sizes) == 0 {
		return invalid("the decomposition has no axis")
	}
	if err := d.darray(rank, ddt.Byte).Err(); err != nil {
		return fmt.Errorf("mpi: decomposition: %w", err)
	}
	return d.checkCutsAndGhosts()
}

func (d Decomposition) checkCutsAndGhosts() error {
	d = d.withDefaults()
	if len(d.Cuts) != len(d.Sizes) || len(d.Ghosts) != len(d.Sizes) {
		return invalid("the decomposition has %d axes, but cuts for %d and ghost widths for %d", len(d.Sizes), len(d.Cuts), len(d.Ghosts))
	}
	if len(d.Periodic) != len(d.Sizes) {
		return invalid("the decomposition has %d axes, and Periodic %d", len(d.Sizes), len(d.Periodic))
	}
	for axis, cuts := range d.Cuts {
		switch size, procs := d.Sizes[axis], d.Grid[axis]; {
		case d.Ghosts[axis] < 0 || d.Ghosts[axis] > (math.MaxInt-size)/2:
			return invalid("axis %d cannot have %d ghost cells", axis, d.Ghosts[axis])
		case cuts == nil:
		case d.Distributions[axis] == ddt.DistCyclic || d.Blocklens[axis] != 0:
			return invalid("axis %d has cuts, so it can be neither cyclic nor have a block length", axis)
		case len(cuts) != procs+1:
			return invalid("axis %d has %d ranks, and so needs %d cuts, not %d", axis, procs, procs+1, len(cuts))
		case cuts[0] != 0 || cuts[procs] != size || !slices.IsSorted(cuts):
			return invalid("the cuts of axis %d must rise from 0 to %d, and are %v", axis, size, cuts)
		}
	}
	return nil
}

// storage returns how many elements a rank's share takes with its ghost cells, or
// math.MaxInt if that is too many to count. An empty share needs none. d is valid.
func (d Decomposition) storage(rank int) int {
	shares := d.shares(rank)
	if slices.ContainsFunc(shares, share.isEmpty) {
		return 0
	}
	n := 1
	for _, s := range shares {
		if n > math.MaxInt/s.padded() {
			return math.MaxInt
		}
		n *= s.padded()
	}
	return n
}

func (d Decomposition) withDefaults() Decomposition {
	if d.Distributions == nil {
		d.Distributions = slices.Repeat([]ddt.Distribution{ddt.DistBlock}, len(d.Sizes))
	}
	if d.Blocklens == nil {
		d.Blocklens = make([]int, len(d.Sizes))
	}
	if d.Cuts == nil {
		d.Cuts = make([][]int, len(d.Sizes))
	}
	if d.Ghosts == nil {
		d.Ghosts = make([]int, len(d.Sizes))
	}
	if d.Periodic == nil {
		d.Periodic = make([]bool, len(d.Sizes))
	}
	return d
}

// procs is wrong for a grid that is not valid, which Darray then reports.
func (d Decomposition) procs() int {
	procs := 1
	for _, along := range d.Grid {
		if along > 0 && along <= math.MaxInt/procs {
			procs *= along
		}
	}
	return procs
}

// shares takes a valid d.
func (d Decomposition) shares(rank int) []share {
	d = d.withDefaults()
	shares, outside := make([]share, len(d.Sizes)), rank >= d.procs()
	for axis, procs := range slices.Backward(d.Grid) {
		s := share{size: d.Sizes[axis], blocklen: d.Blocklens[axis], procs: procs, position: rank % procs, cuts: d.Cuts[axis], ghosts: d.Ghosts[axis]}
		switch {
		case procs == 1:
			s.blocklen = s.size
		case d.Distributions[axis] == ddt.DistBlock && s.blocklen == 0:
			s.blocklen = s.size/procs + min(s.size%procs, 1)
		}
		s.blocklen = max(min(s.blocklen, s.size), 1)
		if outside {
			s.size, s.cuts = 0, nil
		}
		shares[axis], rank = s, rank/procs
	}
	return shares
}

// A share is what one rank holds of an axis. Blocks are dealt out in turn to procs
// ranks, of which this is at position. They have one length, unless there are cuts.
type share struct {
	size, blocklen, procs, position int
	cuts                            []int
	ghosts                          int
}

func (s share) isEmpty() bool { return s.length() == 0 }

// padded is the length with the ghost cells.
func (s share) padded() int { return s.length() + 2*s.ghosts }

func (s share) length() int {
	if s.cuts != nil {
		return s.cuts[s.position+1] - s.cuts[s.position]
	}
	blocks := s.size / s.blocklen
	length := blocks / s.procs * s.blocklen
	switch last := blocks % s.procs; {
	case s.position < last:
		length += s.blocklen
	case s.position == last:
		length += s.size % s.blocklen
	}
	return length
}

// global returns the index in the whole axis of an index in the share.
func (s share) global(local int) int {
	if s.cuts != nil {
		return s.cuts[s.position] + local
	}
	return (local/s.blocklen*s.procs+s.position)*s.blocklen + local%s.blocklen
}

// locate returns the position that holds an index of the whole axis, and how much of
// that block is left from the index on.
func (s share) locate(global int) (position, rest int) {
	if s.cuts != nil {
		next, _ := slices.BinarySearch(s.cuts, global+1)
		return next - 1, s.cuts[next] - global
	}
	return global / s.blocklen % s.procs, s.blocklen - global%s.blocklen
}

// fastestFirst lists the axes from the one that varies fastest in memory.
func fastestFirst(numAxes int, order ddt.Order) []int {
	axes := make([]int, numAxes)
	for i := range axes {
		axes[i] = i
	}
	if order == ddt.RowMajor {
		slices.Reverse(axes)
	}
	return axes
}
