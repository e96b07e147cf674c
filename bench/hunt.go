package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
	"github.com/ddt/ddt/nd"
)

// The hunt races every operation on every kind of layout, to find what the planner forgets.

const (
	// huntCliff is the speed, over that of the Go loop, below which a race is listed.
	huntCliff = 0.8
	// huntRounds is few, so that a move which warms up slowly shows.
	huntRounds = 5
)

func huntTable(s *session) error {
	againstGo, againstTwo := race.Speedup("× Go", subject, goLoop), race.Speedup("× two calls", subject, twoCalls)
	t := &race.Table{
		Title: "Hunt", Sides: []string{"hot", "changing"},
		Caption: "Nanoseconds for a call of package `nd`, against a plain Go loop, and against a copy into a buffer and then the arithmetic.",
		Columns: append(race.Scores(1, subject, goLoop), againstGo, againstTwo),
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, op := range huntedOperations() {
		for _, layout := range workload.Arrangements() {
			for _, least := range [...]int{1000, 30_000, 1_000_000} {
				elements := least + random.IntN(least/2)
				name := fmt.Sprintf("%s-%s-%d", op.name, layout.Name, least)
				if layout.Reduces && !op.reduces || !s.rows.MatchString(name) {
					continue
				}
				method := s.method(huntRounds, roundTime/2)
				s.race(t, method, name, elements, op.entrants(layout, elements, false), op.entrants(layout, elements, true))
			}
		}
	}
	s.report(t, t.Families(againstGo, huntCliff), t.Families(againstTwo, 0.95))
	return nil
}

// A huntedOperation is a call on a pair of elements.
type huntedOperation struct {
	name     string
	reduces  bool
	entrants func(layout workload.Arrangement, elements int, changes bool) []race.Entrant
}

// A rowLoop is the innermost loop of the contender in plain Go. It starts at dst[d] and src[s].
type rowLoop[D, S number] func(dst []D, src []S, d, s int, a workload.Axis)

type number interface {
	~uint8 | ~int16 | ~uint16 | ~int32 | ~int64 | ~float32 | ~float64
}

func huntedOperations() []huntedOperation {
	return []huntedOperation{
		copying[uint8](), copying[int16](), copying[float32](), copying[float64](),
		converting[float32, uint8](), converting[uint8, float32](), converting[float32, int16](), converting[int32, int16](),
		converting[float64, float32](), converting[float32, float64](), converting[int32, int64](), converting[float64, int64](),
		hunted("convert", saturate, func(dst []float32, src []nd.BFloat16, d, s int, a workload.Axis) {
			for range a.Count {
				dst[d], d, s = src[s].Float32(), d+a.Dst, s+a.Src
			}
		}),
		hunted("convert", saturate, func(dst []nd.BFloat16, src []float32, d, s int, a workload.Axis) {
			for range a.Count {
				x := math.Float32bits(src[s])
				dst[d], d, s = nd.BFloat16((x+0x7fff+x>>16&1)>>16), d+a.Dst, s+a.Src
			}
		}),
		scaling[float32, uint8](), scaling[float32, float32](), scaling[float64, float64](), scaling[float64, int32](),
		summing[int16](), summing[int32](), summing[float32](), summing[float64](), maximising[uint8](), maximising[float32](),
	}
}

func saturate[D, S number](dst nd.Array[D], src nd.Array[S]) error {
	return nd.ConvertWith(dst, src, nd.Conversion{Saturate: true})
}

func copying[E number]() huntedOperation {
	return hunted("copy", nd.Copy[E], func(dst, src []E, d, s int, a workload.Axis) {
		if a.Dst == 1 && a.Src == 1 {
			copy(dst[d:][:a.Count], src[s:])
			return
		}
		for range a.Count {
			dst[d], d, s = src[s], d+a.Dst, s+a.Src
		}
	})
}

// converting has a loop that neither rounds nor clamps, which these values do not need.
func converting[D, S number]() huntedOperation {
	return hunted("convert", saturate, func(dst []D, src []S, d, s int, a workload.Axis) {
		for range a.Count {
			dst[d], d, s = D(src[s]), d+a.Dst, s+a.Src
		}
	})
}

func scaling[D float32 | float64, S number]() huntedOperation {
	c := nd.Conversion{Scale: nd.Of([]float64{3}), Offset: nd.Of([]float64{0.5}), Saturate: true}
	call := func(dst nd.Array[D], src nd.Array[S]) error { return nd.ConvertWith(dst, src, c) }
	return hunted("scale", call, func(dst []D, src []S, d, s int, a workload.Axis) {
		for range a.Count {
			dst[d], d, s = 3*D(src[s])+0.5, d+a.Dst, s+a.Src
		}
	})
}

func summing[E number]() huntedOperation {
	return reducing("sum", ddt.Sum, func(dst, src []E, d, s int, a workload.Axis) {
		for range a.Count {
			dst[d], d, s = dst[d]+src[s], d+a.Dst, s+a.Src
		}
	})
}

func maximising[E number]() huntedOperation {
	return reducing("max", ddt.Max, func(dst, src []E, d, s int, a workload.Axis) {
		for range a.Count {
			dst[d], d, s = max(dst[d], src[s]), d+a.Dst, s+a.Src
		}
	})
}

func reducing[E number](name string, op ddt.Op, row rowLoop[E, E]) huntedOperation {
	h := hunted(name, func(dst, src nd.Array[E]) error { return nd.Accumulate(dst, src, op) }, row)
	h.reduces = true
	return h
}

func hunted[D, S number](family string, call func(nd.Array[D], nd.Array[S]) error, row rowLoop[D, S]) huntedOperation {
	entrants := func(layout workload.Arrangement, elements int, changes bool) []race.Entrant {
		// Changing shapes have up to twice the elements, and the first is the one that is checked.
		room := workload.ArrangementRoom * 2 * elements
		output := workload.Alloc(room*ddt.Of[D]().Size(), 0)
		dst, src, buffer := workload.As[D](output), make([]S, room), make([]S, room)
		for i := range src {
			src[i] = S(1 + i*7%97)
		}
		arrays := func(n *workload.Nest) (nd.Array[D], nd.Array[S]) {
			return nd.Strided(dst, 0, n.Shape[:], n.Dst[:]), nd.Strided(src, n.SrcStart, n.Shape[:], n.Src[:])
		}
		loop := func(n *workload.Nest) error {
			for i := range n.Shape[0] {
				for j := range n.Shape[1] {
					row(dst, src, i*n.Dst[0]+j*n.Dst[1], n.SrcStart+i*n.Src[0]+j*n.Src[1], workload.Axis{Count: n.Shape[2], Dst: n.Dst[2], Src: n.Src[2]})
				}
			}
			return nil
		}
		nests := layout.Nests(elements, changes)
		check := race.Check{Before: slices.Clone(output), Got: output}
		_ = loop(&nests[0]) // It cannot fail.
		check.Want = slices.Clone(output)
		enter := func(name string, once func(*workload.Nest) error) race.Entrant {
			next := 0
			check.Prepare = func() { next = 0 }
			return race.Entrant{Name: name, Check: check, Run: race.Repeat(func() error {
				next++
				return once(&nests[(next-1)&(len(nests)-1)])
			})}
		}
		all := []race.Entrant{enter(subject, func(n *workload.Nest) error { return call(arrays(n)) }), enter(goLoop, loop)}
		if family == "copy" {
			return all
		}
		return append(all, enter(twoCalls, func(n *workload.Nest) error {
			to, from := arrays(n)
			packed := nd.Of(buffer, n.Shape[:]...)
			return errors.Join(nd.Copy(packed, from), call(to, packed))
		}))
	}
	name := fmt.Sprintf("%s/%v", family, ddt.Of[S]())
	if ddt.Of[D]() != ddt.Of[S]() {
		name += fmt.Sprintf("-to-%v", ddt.Of[D]())
	}
	return huntedOperation{name: name, entrants: entrants}
}
