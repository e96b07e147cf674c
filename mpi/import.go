//go:build mpi

package mpi

// #include "bridge.h"
import "C"

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt"
)

func importType(d Datatype) (t *ddt.Type, err error) {
	err = d.with(func(datatype C.MPI_Datatype) error {
		im := importer{done: map[C.MPI_Datatype]*ddt.Type{}}
		defer func() { freeAll(im.held) }()
		t, err = im.read(datatype)
		return err
	})
	return t, err
}

type importer struct {
	done map[C.MPI_Datatype]*ddt.Type
	// held are freed only at the end, so that no handle in done is used again.
	held []C.MPI_Datatype
}

func isPredefined(combiner C.int) bool {
	return combiner == C.MPI_COMBINER_NAMED || combiner == C.MPI_COMBINER_F90_INTEGER ||
		combiner == C.MPI_COMBINER_F90_REAL || combiner == C.MPI_COMBINER_F90_COMPLEX
}

func (im *importer) read(datatype C.MPI_Datatype) (t *ddt.Type, err error) {
	if t := im.done[datatype]; t != nil {
		return t, nil
	}
	var envelope C.ddt_envelope
	var b C.ddt_bounds
	if err := check("import", C.ddt_get_envelope(datatype, &envelope)); err != nil {
		return nil, err
	}
	if err := check("import", C.ddt_get_bounds(datatype, &b)); err != nil {
		return nil, err
	}
	if isPredefined(envelope.combiner) {
		t = predefined(C.ddt_classify(datatype, envelope.combiner, b.size), b)
	} else if t, err = im.readDerived(datatype, &envelope); err != nil {
		return nil, err
	}
	if lb, extent := t.Extent(); lb != int(b.lb) || extent != int(b.extent) {
		t = ddt.Resized(int(b.lb), int(b.extent), t)
	}
	if err := t.Err(); err != nil {
		return nil, fmt.Errorf("mpi: import: %w", err)
	}
	if t.Size() != int(b.size) {
		return nil, fmt.Errorf("mpi: %w: the library gives %d bytes to %.200v, which has %d", ddt.ErrMismatch, b.size, t, t.Size())
	}
	im.done[datatype] = t
	return t, nil
}

func predefined(e C.ddt_element, b C.ddt_bounds) *ddt.Type {
	if e.index == C.DDT_OPAQUE {
		return scalar(e.value, int(b.size))
	}
	value, index := scalar(e.value, int(b.size-e.index_size)), scalar(e.index, int(e.index_size))
	if pair := ddt.ValueIndex(value, index); pair.Err() == nil {
		return pair
	}
	return ddt.Record(value, index)
}

func scalar(class C.ddt_class, size int) *ddt.Type {
	var t *ddt.Type
	switch class {
	case C.DDT_BOOL:
		t = ddt.Bool
	case C.DDT_INT:
		t = ddt.ElementOf(ddt.ClassInt, size)
	case C.DDT_UINT:
		t = ddt.ElementOf(ddt.ClassUint, size)
	case C.DDT_LONG:
		t = ddt.Long
	case C.DDT_ULONG:
		t = ddt.UnsignedLong
	case C.DDT_FLOAT:
		if size < ddt.LongDouble.Size() {
			t = ddt.ElementOf(ddt.ClassFloat, size)
		}
	case C.DDT_X87:
		t = ddt.LongDouble
	case C.DDT_COMPLEX:
		t = ddt.ElementOf(ddt.ClassComplex, size)
	case C.DDT_COMPLEX_X87:
		t = ddt.Contiguous(2, ddt.LongDouble)
	}
	switch {
	case t.Err() == nil && t.Size() == size:
		return t
	case size == 1:
		return ddt.Byte
	}
	return ddt.Contiguous(size, ddt.Byte)
}

// arguments hands out those of a constructor, in order.
type arguments []int

func (a *arguments) list(n int) []int {
	list := (*a)[:n]
	*a = (*a)[n:]
	return list
}

func (a *arguments) next() int { return a.list(1)[0] }

func (im *importer) readDerived(datatype C.MPI_Datatype, e *C.ddt_envelope) (*ddt.Type, error) {
	// The spare capacity keeps an empty list from being a null pointer.
	ints, addresses := make([]C.int, e.ints, e.ints+1), make([]C.MPI_Aint, e.addresses, e.addresses+1)
	counts, members := make([]C.MPI_Count, e.counts, e.counts+1), make([]C.MPI_Datatype, e.types, e.types+1)
	if err := check("import", C.ddt_get_contents(datatype, e, first(ints), first(addresses), first(counts), first(members))); err != nil {
		return nil, err
	}
	for _, member := range members {
		var inner C.ddt_envelope
		if C.ddt_get_envelope(member, &inner) == C.MPI_SUCCESS && !isPredefined(inner.combiner) {
			im.held = append(im.held, member)
		}
	}
	types := make([]*ddt.Type, len(members))
	for i, member := range members {
		var err error
		if types[i], err = im.read(member); err != nil {
			return nil, err
		}
	}
	// Large counts take the place of other arguments, which for arrays is in the middle.
	at := len(ints)
	switch e.combiner {
	case C.MPI_COMBINER_SUBARRAY:
		at = 1
	case C.MPI_COMBINER_DARRAY:
		at = 3
	}
	args := slices.Concat(convert[int](ints[:at]), convert[int](counts), convert[int](ints[at:]), convert[int](addresses))
	return construct(e.combiner, args, types)
}

func construct(combiner C.int, a arguments, types []*ddt.Type) (*ddt.Type, error) {
	if combiner == C.MPI_COMBINER_STRUCT {
		return ddt.Struct(a[1:1+len(types)], a[1+len(types):], types), nil
	}
	if len(types) == 0 {
		// Open MPI keeps no arguments for some constructors with a count of zero.
		return nothing, nil
	}
	old := types[0]
	switch combiner {
	case C.MPI_COMBINER_DUP:
		return old, nil
	case C.MPI_COMBINER_CONTIGUOUS:
		return ddt.Contiguous(a[0], old), nil
	case C.MPI_COMBINER_VECTOR:
		return ddt.Vector(a[0], a[1], a[2], old), nil
	case C.MPI_COMBINER_HVECTOR:
		return ddt.HVector(a[0], a[1], a[2], old), nil
	case C.MPI_COMBINER_INDEXED:
		return ddt.Indexed(a[1:1+a[0]], a[1+a[0]:], old), nil
	case C.MPI_COMBINER_HINDEXED:
		return ddt.HIndexed(a[1:1+a[0]], a[1+a[0]:], old), nil
	case C.MPI_COMBINER_INDEXED_BLOCK:
		return ddt.IndexedBlock(a[1], a[2:], old), nil
	case C.MPI_COMBINER_HINDEXED_BLOCK:
		return ddt.HIndexedBlock(a[1], a[2:], old), nil
	case C.MPI_COMBINER_RESIZED:
		return ddt.Resized(a[0], a[1], old), nil
	case C.MPI_COMBINER_SUBARRAY:
		n := a.next()
		return ddt.Subarray(a.list(n), a.list(n), a.list(n), order(a.next()), old), nil
	case C.MPI_COMBINER_DARRAY:
		return darray(a, old), nil
	}
	return nil, fmt.Errorf("mpi: %w: a datatype has the unknown combiner %d", ddt.ErrMismatch, combiner)
}

func order(constant int) ddt.Order { return ddt.Order(slices.Index(orders, C.int(constant))) }

func darray(a arguments, old *ddt.Type) *ddt.Type {
	procs, rank, n := a.next(), a.next(), a.next()
	sizes, constants, blocklens, grid := a.list(n), a.list(n), a.list(n), a.list(n)
	dists := make([]ddt.Distribution, n)
	for axis, constant := range constants {
		switch constant {
		case C.MPI_DISTRIBUTE_BLOCK:
			dists[axis] = ddt.DistBlock
		case C.MPI_DISTRIBUTE_CYCLIC:
			dists[axis] = ddt.DistCyclic
		}
		if dists[axis] == ddt.DistNone || blocklens[axis] == C.MPI_DISTRIBUTE_DFLT_DARG {
			blocklens[axis] = 0
		}
	}
	return ddt.Darray(procs, rank, sizes, dists, blocklens, grid, order(a.next()), old)
}
