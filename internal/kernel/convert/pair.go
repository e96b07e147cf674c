package convert

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ddt/ddt/internal/elem"
)

// This file finds the kernels of a pair of elements.

var (
	portable *Level
	setUp    sync.Once
)

// LevelNamed returns the kernels of an instruction set, or those in plain Go if it has none.
func LevelNamed(name string) *Level {
	setUp.Do(func() {
		portable = newPortable()
		portable.build = (*Level).newPair
		lower := portable
		for _, l := range vectorLevels {
			l.lower, l.build, lower = lower, lower.build, l
		}
	})
	for _, l := range vectorLevels {
		if l.name == name {
			return l
		}
	}
	return portable
}

// Pair returns the conversion between two elements that Number gives.
func (l *Level) Pair(to, from elem.Elem) *Pair {
	if row := l.pairs[to].Load(); row != nil {
		if p := row[from].Load(); p != nil {
			return p
		}
	}
	p := l.build(l, to, from)
	l.pairs[to].CompareAndSwap(nil, new([elem.NumTyped]atomic.Pointer[Pair]))
	l.pairs[to].Load()[from].Store(p)
	return p
}

func (l *Level) newPair(to, from elem.Elem) *Pair {
	f := elem.Arithmetic(to, from)
	p := &Pair{Arithmetic: f, level: l, to: to, from: from, dstSize: to.Size(), srcSize: from.Size(), scaled: f.Size()}
	if to == elem.LongDouble || from == elem.LongDouble {
		return p
	}
	if l.block > 1 {
		p.lower = l.lower.Pair(to, from)
		p.Loop, p.ScaledLoop = p.lower.Loop, p.lower.ScaledLoop
		p.misfits, p.overflows = p.lower.misfits, p.lower.overflows
	} else {
		p.lower, p.Loop, p.ScaledLoop = p, loops[to][from], scaledLoops[to][from]
		p.misfits, _ = to.Format().Misfits(from.Format())
		_, p.overflows = to.Format().Misfits(f.Format())
	}
	inGo := func(e elem.Elem) bool { return e.Size() > 3 || elem.Integers.Has(e) && e.Size() < 3 }
	p.IsCast = inGo(to) && inGo(from) && (elem.Floats.Has(to) || to.Format().Holds(from.Format()))
	if elem.Floats.Has(to) {
		p.notFinite = to.Format().NotFinite()
	}
	isHalf := func(e elem.Elem) bool { return e == elem.Float16 || e == elem.BFloat16 }
	p.keepsSignalling = isHalf(to) && (isHalf(from) || from == elem.Float64) || to == elem.Float64 && isHalf(from)
	p.steps, p.saturates = l.route(to, from), l.block > 1 && to == elem.BFloat16 && from == elem.Float32

	if l.scaled[f][from] == nil {
		p.load, from = l.route(f, from), f
	}
	p.scale, p.toArithmetic = l.scaled[to][from], l.scaled[f][from]
	if p.scale == nil || to == elem.Float32 && f == elem.Float64 {
		p.scale, p.store, p.ScaledLoop = p.toArithmetic, l.route(to, f), nil
	}
	return p
}

// route chains kernels so that only the last one loses anything that shows.
func (l *Level) route(to, from elem.Elem) []kernel {
	via := func(written, read elem.Elem) []kernel {
		return slices.Concat(l.route(written, from), l.route(to, read))
	}
	switch direct := l.direct[to][from]; {
	case to == from:
		return nil
	case direct != nil:
		return []kernel{direct}
	case isShortFloat(from), isShortFloat(to) && elem.Arithmetic(to, from) == elem.Float32:
		return via(elem.Float32, elem.Float32)
	case isShortFloat(to):
		return via(oddF32, elem.Float32)
	case isShortInteger(from), isShortInteger(to):
		return via(elem.Int32, elem.Int32)
	case from == elem.Int64, from == elem.Uint64:
		return via(oddF64, elem.Float64)
	default:
		return via(elem.Float64, elem.Float64)
	}
}

func isShortFloat(e elem.Elem) bool { return elem.Floats.Has(e) && e.Size() < 4 }

func isShortInteger(e elem.Elem) bool { return elem.Integers.Has(e) && e.Size() < 4 }
