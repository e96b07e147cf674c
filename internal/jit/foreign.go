package jit

import (
	"runtime"
	"unsafe"
)

// Invariant of unsafe in this file: an address is handed out only once its memory is pinned.

// A ForeignCall is a kernel with the arguments that do not change, for a caller outside Go.
type ForeignCall struct {
	Kernel *Kernel
	Count  int
	List   *int32
}

// Pin returns the addresses that the call needs. They are valid until pins is unpinned.
func (c ForeignCall) Pin(pins *runtime.Pinner) (entry, constants, list uintptr) {
	k := c.Kernel
	pins.Pin(k) // Its code is unmapped when it is collected.
	if k.constants != nil {
		pins.Pin(k.constants)
	}
	if c.List != nil {
		pins.Pin(c.List)
	}
	return uintptr(unsafe.Pointer(k.entry)), uintptr(unsafe.Pointer(k.constants)), uintptr(unsafe.Pointer(c.List))
}
