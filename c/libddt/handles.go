//go:build linux && (amd64 || arm64)

package main

// #include "private.h"
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ddt/ddt"
)

// An entry is what a handle stands for.
type entry struct {
	typ *ddt.Type

	mu sync.Mutex
	// pins holds the kernels that C has been given.
	pins runtime.Pinner
}

var (
	entries sync.Map // from C.ddt_type to *entry
	issued  atomic.Uint64
)

// firstHandle is far from the small numbers that a wrong argument is likely to be.
const firstHandle = 0xdd7 << 48

// issue stores a new handle for t, unless t carries an error.
func issue(t *ddt.Type, handle *C.ddt_type) error {
	if handle == nil {
		return nullPointer("the new type")
	}
	if err := t.Err(); err != nil {
		return err
	}
	*handle = C.ddt_type(firstHandle + issued.Add(1))
	entries.Store(*handle, &entry{typ: t})
	return nil
}

func find(handle C.ddt_type) (*entry, error) {
	if e, ok := entries.Load(handle); ok {
		return e.(*entry), nil
	}
	return nil, badHandle(handle)
}

func badHandle(handle C.ddt_type) error {
	if handle > firstHandle && uint64(handle-firstHandle) <= issued.Load() {
		return fmt.Errorf("%w: the type %#x has been freed", errHandle, handle)
	}
	return fmt.Errorf("%w: %#x was never a type", errHandle, handle)
}

//export goFree
func goFree(handle C.ddt_type) C.int {
	return status(func() error {
		e, ok := entries.LoadAndDelete(handle)
		if !ok {
			return badHandle(handle)
		}
		e.(*entry).pins.Unpin()
		return nil
	})
}
