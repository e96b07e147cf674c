package kernel

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/convert"
)

// A signal seldom finds these loops in Go code, so each needs a prologue to stop at.
func TestLoopsOfKernelsCanBePreempted(t *testing.T) {
	if Level() == portable.Name {
		t.Skip("there is no assembly here")
	}
	const size, row = 4 << 20, 64 << 10
	dst, src, indices := make([]byte, size), make([]byte, size), make([]int, size/8)
	rows := Rows{Table: unsafe.Pointer(&dst[0]), Sequence: unsafe.Pointer(&src[0]), TableStep: row, SequenceStep: row, Span: size, Size: row}
	converter := convert.New(Level(), convert.Rules{})
	for name, call := range map[string]func(){
		"FirstOutside": func() { FirstOutside(indices, 1) },
		"moveListed":   func() { moveListed(Pack, elem.Replace, elem.Byte, &rows, indices[:size/row]) },
		"addEachRow":   func() { addEachRow(elem.Float32, &rows, indices[:size/row]) },
		"Convert":      func() { converter.Convert(dst, src, convert.Run{To: elem.Float32, From: elem.Float32}) },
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
		found = bytes.Contains(trace, []byte(".allowPreemption(")) || bytes.Contains(trace, []byte(".copyPreemptibly("))
	}
	done.Store(true)
	caller.Wait()
	return found
}
