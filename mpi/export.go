//go:build mpi

//nolint:gocritic // It finds a 0 == 0 in the code that cgo generates for pointer arguments.
package mpi

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/layout"
)

func exportType(t *ddt.Type) (d Datatype, err error) {
	err = withDatatypes(func() error {
		x := exporter{done: map[*ddt.Type]C.MPI_Datatype{}}
		defer func() { freeAll(x.made) }()
		built := x.export(t)
		if x.complexSize > 0 && x.offsets%x.complexSize != 0 && misplacesComplex() {
			clear(x.done)
			x.splitComplex = true
			built = x.export(t)
		}
		if x.err != nil {
			return x.err
		}
		if n := len(x.made); n > 0 && x.made[n-1] == built {
			x.made = x.made[:n-1]
		} else if err := check("export", C.MPI_Type_dup(built, &built)); err != nil {
			return err
		}
		if err := check("commit", C.MPI_Type_commit(&built)); err != nil {
			x.made = append(x.made, built)
			return err
		}
		d = Datatype(C.ddt_type_handle(built))
		return nil
	})
	return d, err
}

func (d Datatype) free() error {
	return d.with(func(datatype C.MPI_Datatype) error { return check("free", C.MPI_Type_free(&datatype)) })
}

// withDatatypes runs calls that involve no communicator.
func withDatatypes(calls func() error) error {
	if err := enter(); err != nil {
		return err
	}
	defer leave()
	if err := borrowHandlers(fallbackComms()...); err != nil {
		return err
	}
	err := funneled(calls)
	return errors.Join(err, returnHandlers(fallbackComms()...))
}

func (d Datatype) with(calls func(C.MPI_Datatype) error) error {
	return withDatatypes(func() error {
		var datatype C.MPI_Datatype
		if Datatype(C.int(d)) != d || C.ddt_find_type(C.int(d), &datatype) == 0 {
			return invalid("%d is not the handle of a datatype", d)
		}
		return calls(datatype)
	})
}

func freeAll(datatypes []C.MPI_Datatype) {
	for i := range datatypes {
		C.MPI_Type_free(&datatypes[i])
	}
}

// An exporter builds a datatype for each distinct node of a Type. After an error
// it makes no more calls.
type exporter struct {
	done map[*ddt.Type]C.MPI_Datatype
	made []C.MPI_Datatype
	err  error

	complexSize  int  // of the largest complex element so far
	offsets      int  // the bitwise or of all extents and byte displacements so far
	splitComplex bool // export a complex number as two reals
}

// misplacesComplex reports whether the library packs the wrong bytes for complex
// numbers that do not lie at multiples of their size, as Open MPI 5 does.
func misplacesComplex() bool { return strings.HasPrefix(libraryVersion(), "Open MPI v5") }

func (x *exporter) export(t *ddt.Type) C.MPI_Datatype {
	datatype, ok := x.done[t]
	if x.err == nil {
		x.err = t.Err()
	}
	if ok || x.err != nil {
		return datatype
	}
	switch simpler := simplify(t); {
	case simpler != t:
		datatype = x.export(simpler)
	case len(t.Contents().Types) == 0:
		datatype = x.element(t)
	default:
		datatype = x.construct(t.Contents())
	}
	datatype = x.fit(datatype, t)
	x.done[t] = datatype
	return datatype
}

// fit gives a datatype the bounds of t. Since every node is fitted, no rule of
// the library's for bounds has any effect.
func (x *exporter) fit(datatype C.MPI_Datatype, t *ddt.Type) C.MPI_Datatype {
	var b C.ddt_bounds
	if x.err == nil {
		x.err = check("export", C.ddt_get_bounds(datatype, &b))
	}
	lb, extent := t.Extent()
	x.offsets |= extent
	if int(b.lb) == lb && int(b.extent) == extent {
		return datatype
	}
	return x.call(func(out *C.MPI_Datatype) C.int {
		return C.MPI_Type_create_resized(datatype, C.MPI_Aint(lb), C.MPI_Aint(extent), out)
	})
}

func (x *exporter) call(constructor func(out *C.MPI_Datatype) C.int) (datatype C.MPI_Datatype) {
	if x.err == nil {
		if x.err = check("export", constructor(&datatype)); x.err == nil {
			x.made = append(x.made, datatype)
		}
	}
	return datatype
}

func (x *exporter) element(t *ddt.Type) (datatype C.MPI_Datatype) {
	e, _ := layout.Of(t).Elems().Only()
	name := e.MPI()
	if name == "" {
		return x.export(ddt.Contiguous(t.Size(), ddt.Byte))
	}
	if t == ddt.Complex64 || t == ddt.Complex128 {
		if x.complexSize = max(x.complexSize, t.Size()); x.splitComplex {
			return x.export(ddt.Contiguous(2, ddt.ElementOf(ddt.ClassFloat, t.Size()/2)))
		}
	}
	if C.ddt_predefined(cString(name), &datatype) == 0 {
		x.err = fmt.Errorf("mpi: %w: MPI has no datatype for %v on this machine", ddt.ErrMismatch, t)
	}
	return datatype
}

type integer interface {
	~int8 | ~uint8 | ~int32 | ~int64 | ~int
}

func convert[To, From integer](list []From) []To {
	converted := make([]To, len(list))
	for i, n := range list {
		converted[i] = To(n)
	}
	return converted
}

// construct makes the call that c describes, which simplify has passed.
func (x *exporter) construct(c ddt.Contents) C.MPI_Datatype {
	if slices.ContainsFunc(c.Lists, func(list []int) bool { return len(list) > math.MaxInt32 }) {
		x.err = fmt.Errorf("mpi: %w: a %s of %d blocks has more than MPI can count", ddt.ErrLimit, c.Constructor, len(c.Lists[0]))
	}
	types := make([]C.MPI_Datatype, len(c.Types))
	for i, t := range c.Types {
		types[i] = x.export(t)
	}
	n := convert[C.int](c.Ints)
	ints := func(i int) *C.int { return first(convert[C.int](c.Lists[i])) }
	addresses := func(i int) *C.MPI_Aint {
		for _, disp := range c.Lists[i] {
			x.offsets |= disp
		}
		return first(convert[C.MPI_Aint](c.Lists[i]))
	}
	length := func() C.int { return C.int(len(c.Lists[0])) }
	return x.call(func(out *C.MPI_Datatype) C.int {
		switch old := types[0]; c.Constructor {
		case "contiguous":
			return C.MPI_Type_contiguous(n[0], old, out)
		case "vector":
			return C.MPI_Type_vector(n[0], n[1], n[2], old, out)
		case "hvector":
			x.offsets |= c.Ints[2]
			return C.MPI_Type_create_hvector(n[0], n[1], C.MPI_Aint(c.Ints[2]), old, out)
		case "indexed":
			return C.MPI_Type_indexed(length(), ints(0), ints(1), old, out)
		case "hindexed":
			return C.MPI_Type_create_hindexed(length(), ints(0), addresses(1), old, out)
		case "indexed_block":
			return C.MPI_Type_create_indexed_block(length(), n[0], ints(0), old, out)
		case "hindexed_block":
			return C.MPI_Type_create_hindexed_block(length(), n[0], addresses(0), old, out)
		case "struct":
			return C.MPI_Type_create_struct(length(), ints(0), addresses(1), first(types), out)
		case "subarray":
			return C.MPI_Type_create_subarray(length(), ints(0), ints(1), ints(2), orders[c.Order], old, out)
		case "resized":
			return C.MPI_Type_create_resized(old, C.MPI_Aint(c.Ints[0]), C.MPI_Aint(c.Ints[1]), out)
		}
		return C.MPI_ERR_TYPE
	})
}

var orders = []C.int{ddt.RowMajor: C.MPI_ORDER_C, ddt.ColumnMajor: C.MPI_ORDER_FORTRAN}
