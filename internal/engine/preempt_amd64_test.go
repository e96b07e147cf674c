package engine

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/nest"
)

// A signal seldom finds these loops in Go code, so each needs a prologue to stop at.
func TestLoopsOfKernelsCanBePreempted(t *testing.T) {
	if Kernels().Level == &kernel.Portable {
		t.Skip("there is no assembly here")
	}
	const size, row = 4 << 20, 64 << 10
	dst, src, indices := make([]byte, size), make([]byte, size), make([]int, size/8)
	at := Operands{Dst: unsafe.Pointer(&dst[0]), Src: unsafe.Pointer(&src[0])}
	problem := func(op elem.Op, flags nest.Flags, count int, to, from elem.Elem, axes ...nest.Axis) *nest.Problem {
		return &nest.Problem{Op: op, Flags: flags, Axes: axes, Fields: []nest.Field{{Count: count, To: to, From: from}}}
	}
	rows := nest.Loop(size/row, row, row)
	for name, call := range map[string]func(){
		"checking indices": func() { kernel.FirstOutside(Kernels(), indices, 1) },
		"adding":           func() { Run(problem(elem.Sum, 0, row/4, elem.Float32, elem.Float32, rows), at, 0, Arithmetic()) },
		"converting": func() {
			Run(problem(elem.Replace, nest.Converts, row/4, elem.Float32, elem.Int32, rows), at, 0, Arithmetic())
		},
	} {
		if !stopsAtPrologue(call) {
			t.Errorf("%s never stopped between its kernels", name)
		}
	}
}

// stopsAtPrologue stops the world until it finds call in a function that is there for that.
func stopsAtPrologue(call func()) (found bool) {
	var done atomic.Bool
	var caller sync.WaitGroup
	caller.Go(func() {
		for !done.Load() {
			call()
		}
	})
	stacks := make([]byte, 64<<10)
	for start := time.Now(); !found && time.Since(start) < 10*time.Second; runtime.Gosched() {
		trace := stacks[:runtime.Stack(stacks, true)]
		found = bytes.Contains(trace, []byte(".AllowPreemption("))
	}
	done.Store(true)
	caller.Wait()
	return found
}
