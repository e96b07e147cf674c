package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/ndfile"
)

// A load brings all of the plain model into memory, and returns its last values.
type load struct {
	name string
	// isNew says that the memory is new each time. Otherwise it has been written before.
	isNew bool
	width int // of a value in memory
	run   func(ctx context.Context, isNew bool) (time.Duration, []float32, error)
}

var allLoads = []load{
	{"load", true, 2, loadModel(nd.BFloat16.Float32)},
	{"load as float32", true, 4, loadModel(func(x float32) float32 { return x })},
	{"read", false, 2, loadModel(nd.BFloat16.Float32)},
	{"read as float32", false, 4, loadModel(func(x float32) float32 { return x })},
}

const sampled = 64

func loadModel[E any](widen func(E) float32) func(context.Context, bool) (time.Duration, []float32, error) {
	return func(ctx context.Context, isNew bool) (took time.Duration, sample []float32, err error) {
		start := time.Now()
		f, err := ndfile.Open(plainModel)
		if err != nil {
			return 0, nil, err
		}
		took = time.Since(start)
		model := make([]nd.Array[E], len(f.Names()))
		for i, name := range f.Names() {
			if !isNew {
				model[i] = nd.New[E](f.Array(name).Shape()...)
				clear(model[i].Data())
			}
		}
		start = time.Now()
		for i, name := range f.Names() {
			if isNew {
				model[i], err = ndfile.Load[E](ctx, f.Array(name))
			} else {
				err = ndfile.Read(ctx, model[i], f.Array(name))
			}
			if err != nil {
				return 0, nil, err
			}
		}
		took += time.Since(start)
		last := model[len(model)-1].Data()
		for _, x := range last[len(last)-sampled:] {
			sample = append(sample, widen(x))
		}
		return took, sample, f.Close()
	}
}

// plainRead reads the file in one call, and returns its last values.
func plainRead(isNew bool) (took time.Duration, sample []float32, err error) {
	f, err := os.Open(plainModel)
	if err != nil {
		return 0, nil, err
	}
	size, _ := f.Seek(0, io.SeekEnd) // ReadAt fails too if this does
	start := time.Now()
	data := make([]byte, size)
	if !isNew {
		clear(data)
		start = time.Now()
	}
	_, err = f.ReadAt(data, 0)
	took = time.Since(start)
	for tail := data[size-2*sampled:]; len(tail) > 0; tail = tail[2:] {
		sample = append(sample, nd.BFloat16(binary.LittleEndian.Uint16(tail)).Float32())
	}
	return took, sample, errors.Join(err, f.Close())
}

func (s settings) raceLoads(ctx context.Context, loads []load) (race.Table, error) {
	table := race.Table{
		Title: "Loading a model",
		Caption: "The time for each 2 bytes that are written of a value, against one call that reads the file. " +
			"load takes new memory, and read has it already.",
		Sides:   []string{""},
		Columns: append(race.Scores(1e6, ddtTime, peerTime), race.Speedup("ddt's speed over a plain read", ddtTime, peerTime)),
	}
	for _, l := range loads {
		scores := map[string]float64{ddtTime: math.Inf(1), peerTime: math.Inf(1)}
		for range s.rounds {
			debug.FreeOSMemory()
			ours, got, err := l.run(ctx, l.isNew)
			debug.FreeOSMemory()
			theirs, want, errPlain := plainRead(l.isNew)
			if err := errors.Join(err, errPlain); err != nil {
				return table, err
			}
			if !slices.Equal(got, want) {
				return table, fmt.Errorf("%s: the last values are %v, and the file has %v", l.name, got, want)
			}
			scores[ddtTime] = min(scores[ddtTime], float64(ours)*2/float64(l.width))
			scores[peerTime] = min(scores[peerTime], float64(theirs))
		}
		table.Lines = append(table.Lines, race.Line{Name: l.name, Results: []race.Result{{Scores: scores}}})
	}
	return table, nil
}
