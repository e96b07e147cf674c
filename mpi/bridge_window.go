//go:build mpi

//nolint:gocritic // It finds a 0 == 0 in the code that cgo generates for pointer arguments.
package mpi

// This file is bridge.go's twin for window.c.

// #include "bridge.h"
import "C"

import "unsafe"

func machineComm(comm handle, joins bool) (handle, code) {
	var machine C.ddt_handle
	c := blocking(func() code { return C.ddt_machine_comm(C.ddt_handle(comm), cBool(joins), &machine) })
	return handle(machine), c
}

func haveSameRanks(a, b handle) bool {
	return funneled(func() bool { return C.ddt_have_same_ranks(C.ddt_handle(a), C.ddt_handle(b)) != 0 })
}

func sharedRoom() int64 { return int64(C.ddt_shared_room()) }

func allocateShared(machine handle, size int) (handle, code) {
	var window C.ddt_handle
	c := blocking(func() code { return C.ddt_allocate_shared(C.ddt_handle(machine), C.int64_t(size), &window) })
	return handle(window), c
}

func sharedMemory(window handle, rank int) unsafe.Pointer {
	return funneled(func() unsafe.Pointer { return C.ddt_shared_memory(C.ddt_handle(window), C.int(rank)) })
}

func claimPages(memory []byte) bool {
	return C.ddt_claim_pages(unsafe.Pointer(first(memory)), C.int64_t(len(memory))) != 0
}

func expose(comm handle, memory []byte) (handle, code) {
	var window C.ddt_handle
	c := blocking(func() code {
		return C.ddt_expose(C.ddt_handle(comm), unsafe.Pointer(first(memory)), C.int64_t(len(memory)), &window)
	})
	return handle(window), c
}

func freeWindow(window handle, exposed bool) code {
	return blocking(func() code { return C.ddt_free_window(C.ddt_handle(window), cBool(exposed)) })
}

func syncWindow(window handle) code {
	return funneled(func() code { return C.ddt_sync_window(C.ddt_handle(window)) })
}

func fetchAdd(window handle, rank, offset int, add uint64) (old uint64, c code) {
	value := C.uint64_t(add)
	c = blocking(func() code { return C.ddt_fetch_add(C.ddt_handle(window), C.int(rank), C.int64_t(offset), &value) })
	return uint64(value), c
}

func accessBox(window handle, a access) code {
	twin := C.ddt_access{
		window: C.ddt_handle(window), summand: C.ddt_handle(a.summand), writes: cBool(a.writes),
		rank: C.int(a.rank), axes: C.int(len(a.counts)), offset: C.int64_t(a.offset),
		buffer: unsafe.Pointer(first(a.buffer)), size: C.int64_t(len(a.buffer)),
	}
	counts, strides := convert[C.int64_t](a.counts), convert[C.int64_t](a.strides)
	return blocking(func() code { return C.ddt_access_box(&twin, first(counts), first(strides)) })
}

func progress(comm handle) {
	if library.funnels {
		funneled(func() code { return C.ddt_progress(C.ddt_handle(comm)) })
		return
	}
	C.ddt_progress(C.ddt_handle(comm))
}
