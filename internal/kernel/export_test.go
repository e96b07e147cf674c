package kernel

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// Watch makes later programs note the calls of the current level's kernels. It
// returns a function that lists the kernels which have not run. Those that the
// level inherits, and may have better ones for, are left to the lower level.
func Watch() (idle func() []string) {
	s := *active()
	w := watcher{level: s.name, ran: map[string]*bool{}}
	s.blocks, s.shuffles, s.tiles, s.weaves = slices.Clone(s.blocks), slices.Clone(s.shuffles), slices.Clone(s.tiles), slices.Clone(s.weaves)
	for i := range s.blocks {
		w.mover(&s.blocks[i].mover)
	}
	for i := range s.shuffles {
		w.mover(&s.shuffles[i].mover)
	}
	s.gathers, s.straight = slices.Clone(s.gathers), slices.Clone(s.straight)
	for i := range s.gathers {
		w.mover(&s.gathers[i].mover)
	}
	for i := range s.straight {
		w.mover(&s.straight[i].mover)
	}
	s.bunches = slices.Clone(s.bunches)
	for i := range s.bunches {
		w.mover(&s.bunches[i].mover)
	}
	s.shortRows = slices.Clone(s.shortRows)
	for i := range s.shortRows {
		w.mover(&s.shortRows[i].mover)
	}
	for i := range s.permutes {
		w.mover(&s.permutes[i])
	}
	w.mover(&s.records)
	w.mover(&s.uncached)
	for i := range s.tiles {
		w.grid(&s.tiles[i].grid)
	}
	for i := range s.weaves {
		w.grid(&s.weaves[i].split)
		w.grid(&s.weaves[i].join)
	}
	for a := range s.ragged {
		for dir := range s.ragged[a] {
			w.ragged(&s.ragged[a][dir])
		}
	}
	s.clamped = slices.Clone(s.clamped)
	for i := range s.clamped {
		for dir := range s.clamped[i].kernels {
			w.ragged(&s.clamped[i].kernels[dir])
		}
	}
	w.ragged(&s.raggedAhead)
	current.Store(&s)
	return func() (names []string) {
		for name, ran := range w.ran {
			if !*ran {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return names
	}
}

type watcher struct {
	level string
	ran   map[string]*bool
}

func (w watcher) flag(kernel reflect.Value) *bool {
	const prefix = "github.com/ddt/ddt/internal/kernel."
	name, ran := runtime.FuncForPC(kernel.Pointer()).Name()[len(prefix):], new(bool)
	if strings.HasPrefix(name, w.level) {
		w.ran[name] = ran
	}
	return ran
}

func (w watcher) grid(slot *gridKernel) {
	if kernel := *slot; kernel != nil {
		ran := w.flag(reflect.ValueOf(kernel))
		*slot = func(dst, src unsafe.Pointer, rows, cols int, t *table) {
			*ran = true
			kernel(dst, src, rows, cols, t)
		}
	}
}

func (w watcher) mover(m *mover) {
	w.grid(&m.grid)
	for dir, kernel := range m.list {
		if kernel != nil {
			ran := w.flag(reflect.ValueOf(kernel))
			m.list[dir] = func(dst, src unsafe.Pointer, offsets *int32, n int, t *table) {
				*ran = true
				kernel(dst, src, offsets, n, t)
			}
		}
	}
}

func (w watcher) ragged(slot *raggedKernel) {
	if kernel := *slot; kernel != nil {
		ran := w.flag(reflect.ValueOf(kernel))
		*slot = func(dst, src unsafe.Pointer, first, n int, t *table) {
			*ran = true
			kernel(dst, src, first, n, t)
		}
	}
}
