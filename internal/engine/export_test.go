package engine

import (
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/kernel/asm"
)

// Watch makes later programs note the calls of the current level's kernels, until the
// setting is restored. It returns a function that lists the kernels which have not run.
// Most of those that the level inherits, and may have better ones for, are left to the lower level.
func Watch() (idle func() []string) {
	cfg, l := InUse(), *InUse().CPU.Kernels
	w := watcher{level: l.Name, ran: map[string]*atomic.Bool{}}
	l.Shuffles, l.Tiles = slices.Clone(l.Shuffles), slices.Clone(l.Tiles)
	l.Interleavers, l.Clamped = slices.Clone(l.Interleavers), slices.Clone(l.Clamped)
	for action := range l.Blocks {
		l.Blocks[action] = slices.Clone(l.Blocks[action])
		for i := range l.Blocks[action] {
			w.mover(&l.Blocks[action][i].Mover)
		}
	}
	for i := range l.Shuffles {
		w.mover(&l.Shuffles[i].Mover)
	}
	for i := range l.Permutes {
		w.mover(&l.Permutes[i])
	}
	w.mover(&l.Records)
	for i := range l.Tiles {
		w.grid(&l.Tiles[i].Grid)
	}
	for i := range l.Interleavers {
		w.grid(&l.Interleavers[i].Interleave)
		w.grid(&l.Interleavers[i].Deinterleave)
	}
	for a := range l.Ragged {
		w.ragged(l.Ragged[a][:])
	}
	for i := range l.Clamped {
		w.ragged(l.Clamped[i].Kernels[:])
	}
	w.ragged(unsafe.Slice(&l.RaggedWide, 1))
	w.level = "avx"
	w.mover(&l.NonTemporal)
	cfg.CPU.Kernels = &l
	Use(cfg)
	return func() (names []string) {
		for name, ran := range w.ran {
			if !ran.Load() {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return names
	}
}

type watcher struct {
	level string
	ran   map[string]*atomic.Bool
}

func (w watcher) flag(kernel reflect.Value) *atomic.Bool {
	name, ran := path.Ext(runtime.FuncForPC(kernel.Pointer()).Name())[1:], new(atomic.Bool)
	if strings.HasPrefix(name, w.level) {
		w.ran[name] = ran
	}
	return ran
}

func (w watcher) grid(slot *asm.GridKernel) {
	if kernel := *slot; kernel != nil {
		ran := w.flag(reflect.ValueOf(kernel))
		*slot = func(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
			ran.Store(true)
			kernel(dst, src, rows, cols, t)
		}
	}
}

func (w watcher) mover(m *asm.Mover) {
	w.grid(&m.Grid)
	for dir, kernel := range m.List {
		if kernel != nil {
			ran := w.flag(reflect.ValueOf(kernel))
			m.List[dir] = func(dst, src unsafe.Pointer, offsets *int32, n int, t *asm.Table) {
				ran.Store(true)
				kernel(dst, src, offsets, n, t)
			}
		}
	}
}

func (w watcher) ragged(slots []asm.RaggedKernel) {
	for i, kernel := range slots {
		if kernel != nil {
			ran := w.flag(reflect.ValueOf(kernel))
			slots[i] = func(dst, src unsafe.Pointer, first, n int, t *asm.Table) {
				ran.Store(true)
				kernel(dst, src, first, n, t)
			}
		}
	}
}
