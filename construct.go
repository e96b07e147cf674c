package ddt

import (
	"math"
	"slices"

	"github.com/ddt/ddt/internal/plan"
)

// Contiguous is count instances of t, one extent apart.
func Contiguous(count int, t *Type) *Type {
	made := Contents{Constructor: "contiguous", Ints: []int{count}, Types: []*Type{t}}
	if err := made.check(notNegative("count", count)); err != nil {
		return failed(err)
	}
	return derive(made, t.m.repeat(count, t.extent), func(l *lowering) plan.Plan {
		return l.instances(count, t)
	})
}

// Vector is count blocks of blocklen instances of t. The blocks start stride
// extents of t apart.
func Vector(count, blocklen, stride int, t *Type) *Type {
	return vector("vector", count, blocklen, stride, t.describe().extent, t)
}

// HVector is [Vector] with the stride in bytes.
func HVector(count, blocklen, byteStride int, t *Type) *Type {
	return vector("hvector", count, blocklen, byteStride, 1, t)
}

func vector(constructor string, count, blocklen, stride, unit int, t *Type) *Type {
	made := Contents{Constructor: constructor, Ints: []int{count, blocklen, stride}, Types: []*Type{t}}
	if err := made.check(notNegative("count", count), notNegative("blocklen", blocklen)); err != nil {
		return failed(err)
	}
	var m measure
	if block := t.m.repeat(blocklen, t.extent); count > 0 && (block.overflow || !block.isVoid()) {
		last := block.mul(count-1, stride)
		m = block.spread(count, 0, last, unit)
	}
	return derive(made, m, func(l *lowering) plan.Plan {
		return l.Loop(count, stride*unit, l.instances(blocklen, t))
	})
}

// Indexed is a block of blocklens[i] instances of t at each displs[i], which
// counts extents of t.
func Indexed(blocklens, displs []int, t *Type) *Type {
	return indexed("indexed", blocklens, displs, t.describe().extent, t)
}

// HIndexed is [Indexed] with the displacements in bytes.
func HIndexed(blocklens, byteDispls []int, t *Type) *Type {
	return indexed("hindexed", blocklens, byteDispls, 1, t)
}

func indexed(constructor string, blocklens, displs []int, unit int, t *Type) *Type {
	made := Contents{Constructor: constructor, Lists: cloneLists(blocklens, displs), Types: []*Type{t}}
	blocklens, displs = made.Lists[0], made.Lists[1]
	if err := made.check(
		sameLength("blocklens", len(blocklens), "displacements", len(displs)),
		noneNegative("blocklens", blocklens),
	); err != nil {
		return failed(err)
	}
	m := t.m
	total, lo, hi := 0, math.MaxInt, math.MinInt
	for i, blocklen := range blocklens {
		if blocklen > 0 && !m.isVoid() {
			first := m.mul(displs[i], unit)
			last := m.add(first, m.mul(blocklen-1, t.extent))
			total, lo, hi = m.add(total, blocklen), min(lo, first, last), max(hi, first, last)
		}
	}
	return derive(made, m.spread(total, lo, hi, 1), func(l *lowering) plan.Plan {
		return l.Ragged(blocklens, displs, unit, t.extent, l.lower(t))
	})
}

// IndexedBlock is [Indexed] with blocks of one length.
func IndexedBlock(blocklen int, displs []int, t *Type) *Type {
	return indexedBlock("indexed_block", blocklen, displs, t.describe().extent, t)
}

// HIndexedBlock is [IndexedBlock] with the displacements in bytes.
func HIndexedBlock(blocklen int, byteDispls []int, t *Type) *Type {
	return indexedBlock("hindexed_block", blocklen, byteDispls, 1, t)
}

func indexedBlock(constructor string, blocklen int, displs []int, unit int, t *Type) *Type {
	made := Contents{Constructor: constructor, Ints: []int{blocklen}, Types: []*Type{t}}
	if err := made.check(notNegative("blocklen", blocklen)); err != nil {
		return failed(err)
	}
	list := plan.NewList(displs, unit)
	var m measure
	if len(displs) > 0 {
		m = t.m.repeat(blocklen, t.extent).spread(len(displs), list.Min, list.Max, unit)
	}
	indexed := derive(made, m, func(l *lowering) plan.Plan { return l.Index(list, l.instances(blocklen, t)) })
	if indexed.err == nil {
		indexed.displs = &list
	}
	return indexed
}

// Struct is a block of blocklens[i] instances of types[i] at each byteDispls[i].
//
// If any member holds explicit bounds, the others do not count towards the
// Struct's extent. Wrap it in [Resized] to say what is meant.
func Struct(blocklens, byteDispls []int, types []*Type) *Type {
	made := Contents{Constructor: "struct", Lists: cloneLists(blocklens, byteDispls), Types: slices.Clone(types)}
	blocklens, byteDispls, types = made.Lists[0], made.Lists[1], made.Types
	if err := made.check(
		sameLength("blocklens", len(blocklens), "displacements", len(byteDispls)),
		sameLength("blocklens", len(blocklens), "types", len(types)),
		noneNegative("blocklens", blocklens),
	); err != nil {
		return failed(err)
	}
	var m measure
	for i, t := range types {
		m = m.then(t.m.repeat(blocklens[i], t.extent).shift(byteDispls[i], 1))
	}
	return derive(made, m, func(l *lowering) plan.Plan {
		parts := make([]plan.Plan, len(types))
		for i, t := range types {
			parts[i] = l.instances(blocklens[i], t).Shift(byteDispls[i])
		}
		return l.Seq(parts)
	})
}

// Resized is t with explicit bounds, which replace any inside it. Instances of
// the result lie extent bytes apart; the data does not move.
func Resized(lb, extent int, t *Type) *Type {
	made := Contents{Constructor: "resized", Ints: []int{lb, extent}, Types: []*Type{t}}
	return wrap(made, t.describe().m.resize(lb, extent))
}

// Dup is a new Type that means the same as t, as MPI_Type_dup makes.
func Dup(t *Type) *Type {
	return wrap(Contents{Constructor: "dup", Types: []*Type{t}}, t.describe().m)
}

// Named is t under a name, which dumps and errors show and descriptions keep.
func Named(name string, t *Type) *Type {
	return wrap(Contents{Constructor: "named", Name: name, Types: []*Type{t}}, t.describe().m)
}

// wrap finishes a constructor that leaves the data where it is.
func wrap(made Contents, m measure) *Type {
	if err := made.check(); err != nil {
		return failed(err)
	}
	return derive(made, m, func(l *lowering) plan.Plan { return l.lower(made.Types[0]) })
}

// check returns the error of a member, or else the first complaint about the
// other arguments.
func (c *Contents) check(complaints ...error) error {
	if err := firstError(c.Types...); err != nil {
		return err
	}
	for _, err := range complaints {
		if err != nil {
			return locate(c.Constructor, err)
		}
	}
	return nil
}

func notNegative(name string, n int) error {
	if n < 0 {
		return errorf(ErrInvalid, "%s is negative: %d", name, n)
	}
	return nil
}

func noneNegative(name string, list []int) error {
	if i := slices.IndexFunc(list, func(n int) bool { return n < 0 }); i >= 0 {
		return errorf(ErrInvalid, "%s[%d] is negative: %d", name, i, list[i])
	}
	return nil
}

func sameLength(a string, lenA int, b string, lenB int) error {
	if lenA != lenB {
		return errorf(ErrInvalid, "%s has %d entries but %s has %d", a, lenA, b, lenB)
	}
	return nil
}
