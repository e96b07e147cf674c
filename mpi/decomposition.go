package mpi

import (
	"fmt"
	"math"
	"slices"

	"github.com/ddt/ddt"
)

// A Decomposition deals an N-dimensional array out to a grid of ranks, as
// [ddt.Darray] does. Each rank keeps its share as a dense array.
type Decomposition struct {
	// Sizes are those of the whole array.
	Sizes []int
	// Grid has the number of ranks along each axis. They are numbered in row-major
	// order, and any ranks beyond the grid hold nothing.
	Grid []int
	// Distributions says how each axis is dealt out. Nil means in blocks.
	Distributions []ddt.Distribution
	// Blocklens has the length of a block on each axis. Nil or 0 means an even
	// split for DistBlock, and 1 for DistCyclic.
	Blocklens []int
	// Order is that of each share in memory.
	Order ddt.Order
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("mpi: %w: %s", ddt.ErrInvalid, fmt.Sprintf(format, args...))
}

// Type returns where the share of a rank lies in the whole array of elem, stored
// in d's order. Its stream is the share, so it also serves to read or write one
// shared file. It carries an error if d is not valid.
func (d Decomposition) Type(rank int, elem *ddt.Type) *ddt.Type {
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

// Shape returns the sizes of the share of a rank.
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
	if err := d.Type(rank, ddt.Byte).Err(); err != nil {
		return fmt.Errorf("mpi: decomposition: %w", err)
	}
	return nil
}

func (d Decomposition) withDefaults() Decomposition {
	if d.Distributions == nil {
		d.Distributions = slices.Repeat([]ddt.Distribution{ddt.DistBlock}, len(d.Sizes))
	}
	if d.Blocklens == nil {
		d.Blocklens = make([]int, len(d.Sizes))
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
		s := share{size: d.Sizes[axis], blocklen: d.Blocklens[axis], procs: procs, position: rank % procs}
		switch {
		case procs == 1:
			s.blocklen = s.size
		case d.Distributions[axis] == ddt.DistBlock && s.blocklen == 0:
			s.blocklen = s.size/procs + min(s.size%procs, 1)
		}
		s.blocklen = max(min(s.blocklen, s.size), 1)
		if outside {
			s.size = 0
		}
		shares[axis], rank = s, rank/procs
	}
	return shares
}

// A share is what one rank holds of an axis. Every distribution is a case of one
// rule: blocks are dealt out in turn to procs ranks, of which this is at position.
type share struct{ size, blocklen, procs, position int }

func (s share) length() int {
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
	return (local/s.blocklen*s.procs+s.position)*s.blocklen + local%s.blocklen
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
