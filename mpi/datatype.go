package mpi

import "github.com/ddt/ddt"

// A Datatype is an MPI_Datatype as the integer that MPI_Type_c2f returns and
// MPI_Type_f2c takes. Unlike a C type, it can pass between Go packages.
type Datatype int

// Export returns t as a new, committed datatype, which the caller frees. It has
// exactly the bounds of t, also where the library's own rules would give others.
//
// MPI has no 16-bit floating point, so Float16 and BFloat16 become MPI_UINT16_T.
// Int24 and Uint24 become three of MPI_BYTE, and are imported as such.
// LongDouble is refused where C's long double has another format. Under Open MPI 5,
// which would misplace them, complex numbers at odd offsets become pairs of reals.
func Export(t *ddt.Type) (Datatype, error) {
	if err := t.Err(); err != nil {
		return 0, err
	}
	return exportType(t)
}

// Import returns the Type that a datatype describes, read through its envelope and
// contents. The datatype need not be committed, and stays the caller's.
//
// The Type lays data out as the library does: where that gives a datatype other
// bounds than the standard would, they are kept, through [ddt.Resized]. Elements
// that ddt lacks, such as a 128-bit Fortran real, become so many of [ddt.Byte].
func Import(d Datatype) (*ddt.Type, error) { return importType(d) }

// Free releases a datatype, as MPI_Type_free does. It must not be used again.
func (d Datatype) Free() error { return d.free() }
