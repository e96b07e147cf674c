package driver

// Invariant of unsafe in this package: a pointer goes to C with the size of what
// it points at, or with a request whose answer fits there, and C keeps it past the
// call only in Write and Read. Memory that comes from C is read within the size
// that was asked for, or up to its terminating zero.

import "unsafe"

func goString(text *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}

func foreignBytes(first *byte, size int) []byte { return unsafe.Slice(first, size) }

// addressOf is for a variable on the heap that the caller keeps alive.
func addressOf[T any](variable *T) uintptr { return uintptr(unsafe.Pointer(variable)) }

// sized returns a variable as C's untyped parameters take it.
func sized[T any](variable *T) (uintptr, unsafe.Pointer) {
	return unsafe.Sizeof(*variable), unsafe.Pointer(variable)
}
