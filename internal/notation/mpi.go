package notation

import (
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

// mpiFunctions holds MPI's names for the constructors, with their arguments in C.
var mpiFunctions = []struct{ name, constructor, usage string }{
	{"MPI_Type_contiguous", "contiguous", "count, type"},
	{"MPI_Type_vector", "vector", "count, blocklen, stride, type"},
	{"MPI_Type_create_hvector", "hvector", "count, blocklen, byte stride, type"},
	{"MPI_Type_hvector", "hvector", "count, blocklen, byte stride, type"},
	{"MPI_Type_indexed", "indexed", "count, blocklens, displacements, type"},
	{"MPI_Type_create_hindexed", "hindexed", "count, blocklens, byte displacements, type"},
	{"MPI_Type_hindexed", "hindexed", "count, blocklens, byte displacements, type"},
	{"MPI_Type_create_indexed_block", "indexed_block", "count, blocklen, displacements, type"},
	{"MPI_Type_create_hindexed_block", "hindexed_block", "count, blocklen, byte displacements, type"},
	{"MPI_Type_create_struct", "struct", "count, blocklens, byte displacements, types"},
	{"MPI_Type_struct", "struct", "count, blocklens, byte displacements, types"},
	{"MPI_Type_create_subarray", "subarray", "axes, sizes, subsizes, starts, order, type"},
	{"MPI_Type_create_darray", "darray", "processes, rank, axes, sizes, distributions, blocklens, grid, order, type"},
	{"MPI_Type_create_resized", "resized", "type, lb, extent"},
	{"MPI_Type_dup", "dup", "type"},
	{"MPI_Type_get_value_index", "value_index", "value type, index type"},
}

// addMPIFunctions adds MPI's functions to the constructors. The suffix _c marks the forms
// that take large counts.
func addMPIFunctions(functions map[string]*function) {
	add := func(f function, name, usage string) {
		f.name, f.usage, f.isMPI = name, name+"("+usage+", &name)", true
		key := strings.ToLower(name)
		functions[key], functions[key+"_c"] = &f, &f
	}
	for _, f := range mpiFunctions {
		add(*functions[f.constructor], f.name, f.usage)
	}
	add(function{choose: (*parser).matchSize}, "MPI_Type_match_size", "class, size")
	add(function{choose: (*parser).fortranInteger}, "MPI_Type_create_f90_integer", "range")
	add(function{choose: (*parser).fortranReal}, "MPI_Type_create_f90_real", "precision, range")
	add(function{choose: (*parser).fortranComplex}, "MPI_Type_create_f90_complex", "precision, range")
}

// noCount stands for a call that leaves out the length of its lists.
const noCount = -1

// count reads the integer that C has before the first list. It is the lists'
// length, except in an indexed block, which has that first and then its blocklen.
func (p *parser) count(args *layout.Call) int {
	start, n := p.start, p.integer()
	if len(args.Ints) == 1 {
		n, args.Ints[0] = args.Ints[0], n
	}
	if n < 0 {
		p.failAt(start, errs.Errorf(errs.ErrInvalid, "the count is negative: %d", n))
	}
	return n
}

// newType reads the name under which a call stores its Type. As in C, that may
// replace an earlier Type.
func (p *parser) newType() string {
	if name := p.word(); p.defined[name].t != nil {
		p.advance()
		return name
	}
	return p.newName()
}

// handle reads a call whose one argument is &name, and returns that Type.
func (p *parser) handle() *layout.Type {
	p.advance()
	p.advance()
	p.expect("&")
	t := p.typ()
	p.expect(")")
	return t
}

func (p *parser) matchSize() *layout.Type {
	classes := map[string]layout.Class{
		"mpi_typeclass_integer": layout.ClassInt, "mpi_typeclass_real": layout.ClassFloat, "mpi_typeclass_complex": layout.ClassComplex,
	}
	class, known := classes[p.word()]
	if !known {
		p.failExpecting("MPI_TYPECLASS_INTEGER, MPI_TYPECLASS_REAL or MPI_TYPECLASS_COMPLEX")
	}
	p.advance()
	p.expect(",")
	return layout.ElementOf(class, p.integer())
}

// A fortranKind is an element with the decimal digits that Fortran counts it to
// have, of precision and of exponent range.
type fortranKind struct {
	elem                elem.Elem
	precision, exponent int
}

func (p *parser) fortranInteger() *layout.Type {
	return smallestKind(0, p.digits(), []fortranKind{{elem.Int8, 0, 2}, {elem.Int16, 0, 4}, {elem.Int32, 0, 9}, {elem.Int64, 0, 18}})
}

func (p *parser) fortranReal() *layout.Type {
	precision := p.digits()
	p.expect(",")
	return smallestKind(precision, p.digits(), []fortranKind{{elem.Float32, 6, 37}, {elem.Float64, 15, 307}, {elem.LongDouble, 18, 4931}})
}

func (p *parser) fortranComplex() *layout.Type {
	part := p.fortranReal()
	if whole := layout.ElementOf(layout.ClassComplex, 2*part.Size()); whole.Err() == nil {
		return whole
	}
	return layout.Contiguous(2, part)
}

// digits reads a precision or a range, which may be left open.
func (p *parser) digits() int {
	if p.word() == "mpi_undefined" {
		p.advance()
		return 0
	}
	return p.integer()
}

func smallestKind(precision, exponent int, kinds []fortranKind) *layout.Type {
	i := slices.IndexFunc(kinds, func(k fortranKind) bool { return k.precision >= precision && k.exponent >= exponent })
	if i < 0 {
		return layout.Failed(errs.Errorf(errs.ErrInvalid, "no element has a precision of %d digits and a range of %d", precision, exponent))
	}
	return layout.Element(kinds[i].elem)
}
