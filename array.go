package ddt

import (
	"slices"
	"strconv"

	"github.com/ddt/ddt/internal/plan"
)

// An Order says which axis of an array varies fastest in memory.
type Order int

// The orders.
const (
	RowMajor    Order = iota // the last axis, as in C and Go
	ColumnMajor              // the first axis, as in Fortran
)

var orderNames = []string{RowMajor: "c", ColumnMajor: "fortran"}

// String returns o as the notation spells it.
func (o Order) String() string { return enumName(orderNames, int(o)) }

func enumName(names []string, i int) string {
	if i < 0 || i >= len(names) {
		return strconv.Itoa(i)
	}
	return names[i]
}

func (o Order) check() error {
	if o != RowMajor && o != ColumnMajor {
		return errorf(ErrInvalid, "order %d is neither RowMajor nor ColumnMajor", o)
	}
	return nil
}

// Strided is an array of t with any stride on each axis. The outermost axis
// comes first and strides count bytes, as in NumPy.
func Strided(shape, byteStrides []int, t *Type) *Type {
	made := Contents{Constructor: "strided", Lists: cloneLists(shape, byteStrides), Types: []*Type{t}}
	shape, byteStrides = made.Lists[0], made.Lists[1]
	if err := made.check(
		sameLength("shape", len(shape), "strides", len(byteStrides)),
		noneNegative("shape", shape),
	); err != nil {
		return failed(err)
	}
	var m measure
	if !slices.Contains(shape, 0) {
		m = t.m
		for axis, count := range shape {
			m = m.repeat(count, byteStrides[axis])
		}
	}
	return derive(made, m, func(l *lowering) plan.Plan {
		p := l.lower(t)
		for axis, count := range slices.Backward(shape) {
			p = l.Loop(count, byteStrides[axis], p)
		}
		return p
	})
}

// Subarray is the box of subsizes elements at starts, in an array of t with the
// given sizes. Its explicit bounds are those of the whole array.
func Subarray(sizes, subsizes, starts []int, order Order, t *Type) *Type {
	made := Contents{Constructor: "subarray", Lists: cloneLists(sizes, subsizes, starts), Order: order, Types: []*Type{t}}
	if err := made.check(
		sameLength("sizes", len(sizes), "subsizes", len(subsizes)),
		sameLength("sizes", len(sizes), "starts", len(starts)),
		noneNegative("sizes", sizes), noneNegative("subsizes", subsizes), noneNegative("starts", starts),
		order.check(),
	); err != nil {
		return failed(err)
	}
	shares := make([]share, len(sizes))
	for axis, size := range sizes {
		if starts[axis] > size-subsizes[axis] {
			return failed(errorf(ErrInvalid, "subarray: on axis %d, start %d and subsize %d pass the size %d",
				axis, starts[axis], subsizes[axis], size))
		}
		shares[axis] = share{size: size, start: starts[axis], blocks: 1, blocklen: subsizes[axis]}
	}
	return arrayPart(made, shares)
}

// A Distribution says how [Darray] deals one axis out to processes.
type Distribution int

// The distributions.
const (
	DistNone   Distribution = iota // not divided
	DistBlock                      // one block for each process
	DistCyclic                     // blocks dealt out in turn
)

var distributionNames = []string{DistNone: "none", DistBlock: "block", DistCyclic: "cyclic"}

// String returns d as the notation spells it.
func (d Distribution) String() string { return enumName(distributionNames, int(d)) }

// Darray is the share of process rank, out of procs, in an array of t with the
// given sizes, as MPI_Type_create_darray defines it. The processes form a
// row-major grid. blocklens gives the block length on each axis, where 0 means
// the default: an even split for DistBlock, and 1 for DistCyclic. Its explicit
// bounds are those of the whole array.
func Darray(procs, rank int, sizes []int, dists []Distribution, blocklens, grid []int, order Order, t *Type) *Type {
	made := Contents{
		Constructor: "darray", Ints: []int{procs, rank}, Lists: cloneLists(sizes, blocklens, grid),
		Distributions: slices.Clone(dists), Order: order, Types: []*Type{t},
	}
	if err := made.check(
		sameLength("sizes", len(sizes), "distributions", len(dists)),
		sameLength("sizes", len(sizes), "blocklens", len(blocklens)),
		sameLength("sizes", len(sizes), "grid", len(grid)),
		noneNegative("sizes", sizes), noneNegative("blocklens", blocklens),
		order.check(), checkGrid(procs, rank, grid),
	); err != nil {
		return failed(err)
	}
	shares := make([]share, len(sizes))
	for axis, along := range slices.Backward(grid) {
		var err error
		if shares[axis], err = dists[axis].share(sizes[axis], blocklens[axis], along, rank%along); err != nil {
			return failed(locate("darray: axis "+strconv.Itoa(axis), err))
		}
		rank /= along
	}
	return arrayPart(made, shares)
}

func checkGrid(procs, rank int, grid []int) error {
	if rank < 0 || rank >= procs {
		return errorf(ErrInvalid, "rank %d is not among %d processes", rank, procs)
	}
	left := procs
	for axis, along := range grid {
		if along < 1 || left%along != 0 {
			return errorf(ErrInvalid, "grid[%d] is %d, which does not fit a grid of %d processes", axis, along, procs)
		}
		left /= along
	}
	if left != 1 {
		return errorf(ErrInvalid, "the grid holds %d processes, not %d", procs/left, procs)
	}
	return nil
}

// A share is the part of an axis that a Type takes: from start on, some full
// blocks a period apart, and then a short one of tail elements.
type share struct{ size, start, blocks, blocklen, period, tail int }

func (d Distribution) share(size, blocklen, procs, rank int) (share, error) {
	even := size/procs + min(size%procs, 1)
	switch d {
	case DistNone:
		if procs != 1 {
			return share{}, errorf(ErrInvalid, "it is not distributed, but the grid has %d processes along it", procs)
		}
		blocklen = size
	case DistBlock:
		if blocklen == 0 {
			blocklen = even
		}
		if blocklen < even {
			return share{}, errorf(ErrInvalid, "%d blocks of %d do not cover its size %d", procs, blocklen, size)
		}
	case DistCyclic:
	default:
		return share{}, errorf(ErrInvalid, "there is no distribution %d", d)
	}
	blocklen = max(blocklen, 1)
	full := size / blocklen
	if rank > full {
		return share{size: size}, nil
	}
	s := share{size: size, start: rank * blocklen, blocks: full / procs, blocklen: blocklen}
	if rank < full%procs {
		s.blocks++
	} else if rank == full%procs {
		s.tail = size % blocklen
	}
	if s.blocks+min(s.tail, 1) > 1 {
		s.period = procs * blocklen
	}
	return s, nil
}

func (s share) isEmpty() bool { return s.tail == 0 && (s.blocks == 0 || s.blocklen == 0) }

// arrayPart takes a share of each axis of an array.
func arrayPart(made Contents, shares []share) *Type {
	if made.Order == RowMajor {
		slices.Reverse(shares)
	}
	t := made.Types[0]
	var m measure
	if !slices.ContainsFunc(shares, share.isEmpty) {
		m = t.m.data()
	}
	stride := t.extent
	for _, s := range shares {
		var full measure
		if s.blocks > 0 {
			full = m.repeat(s.blocklen, stride).spread(s.blocks, 0, (s.blocks-1)*s.period, stride)
		}
		m = full.then(m.repeat(s.tail, stride).shift(s.blocks*s.period, stride)).shift(s.start, stride)
		stride = m.mul(stride, s.size)
	}
	return derive(made, m.resize(0, stride), func(l *lowering) plan.Plan {
		p, stride := l.lower(t), t.extent
		for _, s := range shares {
			full := l.Loop(s.blocks, s.period*stride, l.Loop(min(s.blocks, 1)*s.blocklen, stride, p))
			tail := l.Loop(s.tail, stride, p).Shift(s.blocks * s.period * stride)
			p = l.Seq([]plan.Plan{full, tail}).Shift(s.start * stride)
			stride *= s.size
		}
		return p
	})
}
