package engine_test

import (
	"bytes"
	"io"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
	"github.com/ddt/ddt/internal/setting"
	"github.com/ddt/ddt/internal/typetest"
)

// generating applies a mode at the best level, or skips a test where no code is generated.
func generating(t *testing.T, mode setting.JIT) {
	settings := enginetest.Settings()
	best := settings[len(settings)-1]
	if best.JIT != setting.Eager || runtime.GOOS != "linux" {
		t.Skip("no code is generated here")
	}
	best.JIT = mode
	t.Cleanup(best.Apply())
}

// sampleOf returns memory for t, and the stream that it packs to.
func sampleOf(t *ddt.Type) (memory, stream []byte) {
	lb, span := t.TrueExtent()
	memory = typetest.NewSource(1).Bytes(lb + span)
	return memory, typetest.MapOf(t, 1).Places(ddt.Native).Pack(memory, 0)
}

// packRepeatedly may run on any goroutine.
func packRepeatedly(t *testing.T, typ *ddt.Type, memory, want []byte, times int) {
	wire := make([]byte, len(want))
	for range times {
		clear(wire)
		v, _ := ddt.Bind(memory, typ, 1)
		if _, err := v.Pack(wire); err != nil || !bytes.Equal(wire, want) {
			t.Errorf("packing %v: wrong bytes, or the error %v", typ, err)
			return
		}
	}
}

// Each Type passes through all three stages while every goroutine is using it.
func TestTieringUpUnderLoad(t *testing.T) {
	generating(t, setting.On)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	if err := pprof.StartCPUProfile(io.Discard); err == nil {
		defer pprof.StopCPUProfile()
	}
	done := make(chan struct{})
	defer close(done)
	go func() {
		for {
			select {
			case <-done:
				return
			default:
				runtime.GC()
			}
		}
	}()
	rounds := 3
	if check.Thorough() {
		rounds = 30
	}
	for i := range rounds {
		typ := ddt.HVector(1000, 1, 41+i, ddt.HIndexed([]int{3, 9, 1}, []int{0, 7, 20}, ddt.Byte))
		memory, want := sampleOf(typ)
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() { packRepeatedly(t, typ, memory, want, 300) })
		}
		all.Wait()
	}
}

func TestOnlyHotMovesGetCode(t *testing.T) {
	generating(t, setting.On)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // so that no other code is freed meanwhile
	build := func() *ddt.Type { return ddt.Vector(150, 1, 37, ddt.Int16) }
	typ := build()
	memory, want := sampleOf(typ)
	mapped := func(f func()) int {
		before := jit.Mapped()
		f()
		return jit.Mapped() - before
	}
	if n := mapped(func() { packRepeatedly(t, typ, memory, want, 10) }); n > 0 {
		t.Errorf("ten short calls mapped %d bytes of code", n)
	}
	if n := mapped(func() { packRepeatedly(t, typ, memory, want, 5000) }); n <= 0 {
		t.Error("a hot move got no code")
	}
	if n := mapped(func() { packRepeatedly(t, build(), memory, want, 5000) }); n > 0 {
		t.Errorf("the same Type, built again, mapped %d more bytes", n)
	}
}

func TestAUsedOnceTypeAllocatesLittle(t *testing.T) {
	defer enginetest.Best(setting.On).Apply()()
	type row struct {
		Name string
		X, Y float32
	}
	rows, memory, wire := make([]row, 100), make([]byte, 1<<17), make([]byte, 1<<12)
	sizes, box, list := []int{32, 32, 32}, []int{4, 4, 4}, []int{1, 9, 4, 30, 22, 70}
	for name, bind := range map[string]func() (ddt.View, error){
		"vector": func() (ddt.View, error) { return ddt.Bind(memory, ddt.Vector(100, 1, 4, ddt.Float64), 1) },
		"subarray": func() (ddt.View, error) {
			return ddt.Bind(memory, ddt.Subarray(sizes, box, box, ddt.RowMajor, ddt.Float32), 1)
		},
		"list":     func() (ddt.View, error) { return ddt.Bind(memory, ddt.IndexedBlock(1, list, ddt.Float32), 1) },
		"ragged":   func() (ddt.View, error) { return ddt.Bind(memory, ddt.Indexed(list, list, ddt.Int32), 1) },
		"pointers": func() (ddt.View, error) { return ddt.Bind(rows, ddt.IndexedBlock(1, list, ddt.Of[row]("X", "Y")), 1) },
	} {
		n := testing.AllocsPerRun(20, func() {
			v, _ := bind()
			if _, err := v.Pack(wire); err != nil {
				t.Fatal(err)
			}
		})
		if n > 10 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func TestDistinctTypesTakeBoundedMemory(t *testing.T) {
	generating(t, setting.On)
	// One in 128 gets code, which is about twice as many as the cap has room for.
	types, eager := 1<<16, enginetest.Best(setting.Eager)
	if !testing.Short() {
		types = 1 << 20
	}
	memory, wire := make([]byte, 1<<21), make([]byte, 8)
	for i := range types {
		restore := func() {}
		if memory[2+i] = 1; i%128 == 0 {
			restore = eager.Apply()
		}
		v, _ := ddt.Bind(memory, ddt.HVector(2, 1, 2+i, ddt.Byte), 1)
		if _, err := v.Pack(wire); err != nil || wire[1] != 1 {
			t.Fatalf("type %d: got % x, and the error %v", i, wire, err)
		}
		restore()
		if memory[2+i] = 0; jit.Mapped() > 17<<20 {
			t.Fatalf("%d types have %d bytes of code", i, jit.Mapped())
		}
	}
	var stats runtime.MemStats
	runtime.GC()
	if runtime.ReadMemStats(&stats); stats.HeapAlloc > 32<<20 {
		t.Errorf("%d bytes are left on the heap", stats.HeapAlloc)
	}
}

// Four of these are too few for the shuffles that a long row gets.
func TestExplainFollowsTheCount(t *testing.T) {
	generating(t, setting.Off)
	for count, shuffles := range map[int]bool{4: false, 4000: true} {
		text := check.Must(move.Explain(layout.Of(ddt.Resized(0, 4, ddt.Int16)), count, layout.Native))(t)
		check.Equal(t, text, strings.Contains(text, "shuffle") || strings.Contains(text, "permute"), shuffles)
	}
}

// Each call of a trial runs another variant, and then the winner runs.
func TestEveryCallOfATrialIsRight(t *testing.T) {
	generating(t, setting.Eager)
	enginetest.Change(func(cfg *engine.Config) { cfg.TrialAfter = 0 })
	withTail := func(size int) *ddt.Type {
		return ddt.Struct([]int{1, size % 48}, []int{0, size / 48 * 72}, []*ddt.Type{ddt.HVector(size/48, 48, 72, ddt.Byte), ddt.Byte})
	}
	s := newSweeper(t)
	s.T = t
	for _, typ := range []*ddt.Type{
		ddt.Vector(2051, 1, 3, ddt.Int16), ddt.HVector(301, 1, 41, ddt.HIndexed([]int{3, 9, 1}, []int{0, 7, 20}, ddt.Byte)),
		ddt.HIndexedBlock(3, s.offsets(700, 12, true), ddt.Int32), ddt.Strided([]int{37, 45}, []int{4, 4 * 40}, ddt.Int32),
		ddt.Strided([]int{3, 1500}, []int{1, 3}, ddt.Byte),
	} {
		other := withTail(typ.Size())
		memory, stream := sampleOf(typ)
		target, _ := sampleOf(other)
		unpacked, copied, wire := bytes.Clone(memory), bytes.Clone(target), make([]byte, len(stream))
		blank, targetBlank := make([]byte, len(memory)), bytes.Clone(target)
		typetest.MapOf(other, 1).Places(ddt.Native).Unpack(copied, 0, stream)
		clear(unpacked)
		typetest.MapOf(typ, 1).Places(ddt.Native).Unpack(unpacked, 0, stream)
		for call := range 350 {
			clear(wire)
			clear(blank)
			copy(target, targetBlank)
			check.Must(s.bind(memory, 0, typ, 1).Pack(wire))(t)
			check.Must(s.bind(blank, 0, typ, 1).Unpack(stream))(t)
			check.Must(ddt.Copy(s.bind(target, 0, other, 1), s.bind(memory, 0, typ, 1)))(t)
			if !bytes.Equal(wire, stream) || !bytes.Equal(blank, unpacked) || !bytes.Equal(target, copied) {
				t.Fatalf("call %d of %.200v: wrong bytes", call, typ)
			}
		}
	}
}
