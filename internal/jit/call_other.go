//go:build !(amd64 || arm64) || purego

package jit

import "unsafe"

// call is never reached, since no level of this build has an ISA.
func call(*Kernel, unsafe.Pointer, unsafe.Pointer, int, *int32) {}
