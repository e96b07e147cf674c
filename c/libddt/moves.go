//go:build linux && (amd64 || arm64)

package main

// #include "private.h"
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
)

//export goTransfer
func goTransfer(view *C.ddt_view, unpacks C.int, offset, size C.int64_t, buffer unsafe.Pointer, length C.size_t, code *C.ddt_kernel) C.int {
	return status(func() error {
		v, e, err := bind(view)
		if err != nil {
			return err
		}
		stream, err := array("the buffer", (*byte)(buffer), length)
		if err != nil {
			return err
		}
		if size == C.DDT_ALL {
			size = max(C.int64_t(v.Size())-max(offset, 0), 0)
		}
		if offset != 0 || int(size) != v.Size() {
			if v, err = v.Slice(int(offset), int(size)); err != nil {
				return err
			}
		}
		dir := engine.Pack
		if unpacks == 0 {
			_, err = v.Pack(stream)
		} else {
			dir = engine.Unpack
			_, err = v.Unpack(stream)
		}
		if code != nil {
			e.lendKernel(dir, code)
		}
		return err
	})
}

// lendKernel describes the generated code for one instance, if there is any yet.
func (e *entry) lendKernel(dir engine.Direction, code *C.ddt_kernel) {
	call, first, ok := move.ForeignCall(layout.Of(e.typ), dir)
	if !ok {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	entry, constants, list := call.Pin(&e.pins)
	*code = C.ddt_kernel{
		entry: C.uintptr_t(entry), constants: C.uintptr_t(constants), list: C.uintptr_t(list),
		count: C.int64_t(call.Count), first: C.int64_t(first),
	}
}

// between is status for a move from one view to another.
func between(dst, src *C.ddt_view, move func(dst, src ddt.View) (int, error)) C.int {
	return status(func() error {
		to, _, err := bind(dst)
		if err != nil {
			return err
		}
		from, _, err := bind(src)
		if err != nil {
			return err
		}
		_, err = move(to, from)
		return err
	})
}

//export goCopy
func goCopy(dst, src *C.ddt_view) C.int { return between(dst, src, ddt.Copy) }

//export goConvert
func goConvert(dst, src *C.ddt_view, c *C.ddt_conversion) C.int {
	return between(dst, src, func(dst, src ddt.View) (int, error) {
		if c == nil {
			return 0, errs.Errorf(ddt.ErrInvalid, "the conversion is a null pointer")
		}
		scale, scaleErr := array("the list of scales", (*float64)(c.scale), c.num_scales)
		offset, offsetErr := array("the list of offsets", (*float64)(c.offset), c.num_offsets)
		if err := cmp.Or(scaleErr, offsetErr); err != nil {
			return 0, err
		}
		return ddt.ConvertWith(dst, src, ddt.Conversion{Scale: scale, Offset: offset, Saturate: c.saturate != 0})
	})
}

//export goAccumulate
func goAccumulate(dst, src *C.ddt_view, op C.int) C.int {
	return between(dst, src, func(dst, src ddt.View) (int, error) { return ddt.Accumulate(dst, src, ddt.Op(op)) })
}
