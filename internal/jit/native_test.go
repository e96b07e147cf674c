//go:build linux && (amd64 || arm64) && !purego

package jit

import (
	"bytes"
	"os"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/ddt/ddt/internal/jit/step"
)

func nativeISAs(t *testing.T) []ISA {
	x := &cpu.X86
	switch {
	case runtime.GOARCH == "arm64":
		return []ISA{NEON}
	case x.HasAVX512VBMI:
		return []ISA{AVX2, AVX512, AVX512VBMI}
	case x.HasAVX512BW && x.HasAVX512VL:
		return []ISA{AVX2, AVX512}
	case x.HasAVX2:
		return []ISA{AVX2}
	}
	t.Skip("this CPU runs no generated code")
	return nil
}

// guarded returns a function that gives bytes flush with one of two pages that fault.
func guarded(t *testing.T) func(size int, atEnd bool) []byte {
	const room = 8 << 20
	page := os.Getpagesize()
	all, err := unix.Mmap(-1, 0, room+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		t.Cleanup(func() { _ = unix.Munmap(all) })
		err = unix.Mprotect(all[page:][:room], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(size int, atEnd bool) []byte { return all[page+bit(atEnd)*(room-size):][:size] }
}

func TestCodeMatchesModel(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	arenas := [...]func(int, bool) []byte{guarded(t), guarded(t), guarded(t)}
	for _, isa := range nativeISAs(t) {
		for seed := range numSeeds() {
			tr := newTrial(seed, isa)
			k := Compile(&tr.Move, tr.target, 1e30)
			if k == nil {
				if _, ok := Lower(&tr.Move, tr.target); ok && tr.Widening.Size == 0 { // Others may have too many tables.
					t.Fatalf("no code for %v", tr)
				}
				continue
			}
			lo, named := tr.named()
			var memory [2][]byte
			for side := range memory {
				memory[side] = arenas[side](len(named[side]), tr.IntN(2) == 0)
				tr.fill(memory[side])
			}
			list := unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(arenas[2](4*len(tr.list), true)))), len(tr.list))
			copy(list, tr.list)
			if tr.hasColumns() {
				addresses := make([]*byte, len(tr.columns))
				for i, at := range tr.columns {
					addresses[i] = &memory[bit(tr.Columns[step.Src])][at]
				}
				list = unsafe.Slice((*int32)(unsafe.Pointer(&addresses[0])), 1)
			}
			want := tr.model(memory, lo)
			dst, src := unsafe.Add(unsafe.Pointer(&memory[0][0]), -lo[0]), unsafe.Add(unsafe.Pointer(&memory[1][0]), -lo[1])
			if len(k.arguments) > 0 {
				// The kernel keeps the first factors that it meets, and they must not serve others.
				if before := bytes.Clone(memory[step.Dst]); seed%2 == 0 {
					k.RunScaled(dst, src, tr.count, unsafe.SliceData(list), new(Factors))
					copy(memory[step.Dst], before)
				}
				k.RunScaled(dst, src, tr.count, unsafe.SliceData(list), (*Factors)(unsafe.Pointer(&factors)))
			} else {
				k.Run(dst, src, tr.count, unsafe.SliceData(list))
			}
			if !bytes.Equal(memory[step.Dst], want) {
				l, _ := Lower(&tr.Move, tr.target)
				t.Fatalf("wrong bytes with seed %d: %v\n%s", seed, tr, step.Dump(l.Steps))
			}
			if Mapped() > maxMapped/2 {
				runtime.GC()
			}
		}
	}
}

func strided(stride int) *Move {
	return &Move{Fields: []Field{{Size: 64}}, Axes: []Axis{{0, 64, stride}}}
}

func TestAFaultInGeneratedCodeIsAPanic(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	k, src := Compile(strided(128), Target{nativeISAs(t)[0], plainCosts}, 1e30), guarded(t)(128, true)
	defer func() {
		fault, ok := recover().(interface{ Addr() uintptr })
		if !ok || fault.Addr() != uintptr(unsafe.Pointer(&src[0]))+128 {
			t.Errorf("got the panic %v", fault)
		}
		runtime.GC() // which walks the stack that is being unwound
	}()
	k.Run(unsafe.Pointer(new([128]byte)), unsafe.Pointer(&src[0]), 2, nil)
}

func TestCodeIsSharedCappedAndFreed(t *testing.T) {
	target := Target{nativeISAs(t)[0], plainCosts}
	settle := func() {
		for i := 0; i < 500 && Mapped() > 4*numRecent*os.Getpagesize(); i++ {
			runtime.GC()
			time.Sleep(10 * time.Millisecond)
		}
	}
	settle()
	again := strided(100)
	again.Axes[0].Count = 7
	if first := Compile(strided(100), target, 1e30); first == nil || Compile(again, target, 1e30) != first {
		t.Error("a move with another count has other code")
	}
	var held []*Kernel
	for k := Compile(strided(100), target, 1e30); k != nil; k = Compile(strided(100+len(held)), target, 1e30) {
		if held = append(held, k); Mapped() > maxMapped+16*os.Getpagesize() {
			t.Fatalf("%d kernels take %d bytes", len(held), Mapped())
		}
	}
	runtime.KeepAlive(held)
	if settle(); Mapped() > 4*numRecent*os.Getpagesize() || Compile(strided(99), target, 1e30) == nil {
		t.Errorf("%d bytes are still mapped", Mapped())
	}
}
