package move

import (
	"cmp"
	"sync"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file converts, or keeps locations, between any layouts. It packs a piece of the source, solves a
// Problem between two dense streams, and unpacks the result.

// A pump is such a job on its way.
type pump struct {
	*job
	// checks says that it only looks for what stops a conversion.
	checks bool
	// index, dstOff and srcOff say how far it has come.
	index, dstOff, srcOff int
	reading, writing      iterator
	*pumpMemory
}

type pumpMemory struct {
	in, out   [bufferSize]byte
	statement statement
	record    []nest.Field
}

var pumpMemories = sync.Pool{New: func() any { return new(pumpMemory) }}

func (j *job) findMisfit() error     { return j.pump(true) }
func (j *job) betweenStreams() error { return j.pump(false) }

func (j *job) pump(checks bool) error {
	p := pump{job: mem.OnStack(j), checks: checks, pumpMemory: pumpMemories.Get().(*pumpMemory)}
	defer p.close()
	// Pairs that overlap each other must see each other's results.
	keepsOrder := j.op >= elem.MinLoc && (j.dst.backing.traverses || !j.dst.isProvedDisjoint())
	_, dstIsUniform := j.to.backing.elems.Only()
	_, srcIsUniform := j.from.backing.elems.Only()
	if !keepsOrder && (!dstIsUniform || !srcIsUniform || j.op >= elem.MinLoc) {
		if err := p.takeRecords(); err != nil || p.index == j.count {
			return err
		}
	}
	to, from := j.to.slice(p.dstOff, j.to.size-p.dstOff), j.from.slice(p.srcOff, j.from.size-p.srcOff)
	if j.converts() {
		return pairRuns(to, from, func(to, from elem.Elem, _, count int) error { return p.takeRun(to, from, count) })
	}
	for r := (runReader{rest: to.noEscape()}); p.index < j.count; {
		value := r.peek().elem
		r.skip(value.Size())
		index := r.peek().elem
		r.skip(index.Size())
		p.record = append(p.record[:0], nest.Field{Count: 1, To: value, From: value},
			nest.Field{Distance: nest.Distance{Dst: value.Size(), Src: value.Size()}, Count: 1, To: index, From: index})
		if err := p.take(recordSize{2, value.Size() + index.Size(), value.Size() + index.Size()}, 1); err != nil {
			return err
		}
	}
	return nil
}

func (p *pump) close() {
	p.reading.stop()
	p.writing.stop()
	pumpMemories.Put(p.pumpMemory)
}

// takeRecords takes the whole records of the job, if it has some that are short.
func (p *pump) takeRecords() error {
	unit, ok := p.recordSize()
	if !ok || unit.elements > min(nest.MaxFields, p.count/4) {
		return nil
	}
	var at nest.Distance
	p.record = p.record[:0]
	_ = pairRuns(p.to.slice(0, unit.dst), p.from.slice(0, unit.src), func(to, from elem.Elem, _, count int) error {
		for each := count; count > 0; count -= each {
			if p.op >= elem.MinLoc {
				each = 1
			}
			p.record = append(p.record, nest.Field{Distance: at, Count: each, To: to, From: from})
			at.Dst, at.Src = at.Dst+each*to.Size(), at.Src+each*from.Size()
		}
		return nil
	})
	return p.take(unit, p.count/unit.elements)
}

// takeRun takes elements of one kind: in whole periods of their factors where it can, and else up to the
// end of a list of those.
func (p *pump) takeRun(to, from elem.Elem, count int) error {
	const maxPeriod = 1 << 10
	channels, r := p.channels(), p.conversion.rules
	for count > 0 {
		each, n, index := 1, count, p.conversion.first+p.index
		if 0 < channels && channels <= min(count, maxPeriod) && index%channels == 0 {
			each, n = channels, count/channels
		} else {
			for _, length := range [...]int{len(r.Scale), len(r.Offset)} {
				if length > 1 {
					n = min(n, length-index%length)
				}
			}
		}
		p.record = append(p.record[:0], nest.Field{Count: each, To: to, From: from})
		if err := p.take(recordSize{each, each * to.Size(), each * from.Size()}, n); err != nil {
			return err
		}
		count -= each * n
	}
	return nil
}

// take does count records, a piece at a time.
func (p *pump) take(unit recordSize, count int) error {
	most := p.recordsInPiece(unit)
	for count > 0 {
		records, mayFail, err := min(most, count), false, error(nil)
		n := p.state(unit, records)
		if p.converts() {
			mayFail, err = n.classify()
		}
		switch {
		case err != nil:
		case p.checks && !mayFail:
			records = count
		default:
			err = p.solve(&n, p.dst.slice(p.dstOff, records*unit.dst), p.src.slice(p.srcOff, records*unit.src))
		}
		if err != nil {
			return err
		}
		count -= records
		p.index, p.dstOff, p.srcOff = p.index+records*unit.elements, p.dstOff+records*unit.dst, p.srcOff+records*unit.src
	}
	return nil
}

// state returns the Problem of the next records, without its memory.
func (p *pump) state(unit recordSize, count int) Nest {
	n, s := p.conversion, &p.statement
	n.Op, n.first = p.op, n.first+p.index
	n.Axes, n.Fields = append(s.axes[:0], nest.Loop(count, unit.dst, unit.src)), append(s.fields[:0], p.record...)
	if channels := p.channels(); channels > 0 && unit.elements%channels == 0 {
		n.spread() // It cannot fail on whole periods, whose lengths alignPeriods has seen to.
	} else {
		if length := len(n.rules.Scale); length > 1 {
			n.Origin.Scale, n.Axes[0].Scale = int32(n.first%length), 1
		}
		if length := len(n.rules.Offset); length > 1 {
			n.Origin.Offset, n.Axes[0].Offset = int32(n.first%length), 1
		}
	}
	s.keep(&n)
	return n
}

// solve does n on the streams of two pieces. One that is contiguous is used where it lies.
func (p *pump) solve(n *Nest, dst, src Stream) error {
	in, ok := src.contiguous()
	if !ok {
		in = p.in[:src.size]
		if err := src.move(engine.Pack, engine.Operation{}, in, &p.reading); err != nil {
			return err
		}
	}
	out, isInPlace := dst.contiguous()
	if !isInPlace {
		out = p.out[:dst.size]
	}
	n.At.Dst, n.At.Src = mem.Start(out), mem.Start(in)
	if p.checks {
		_, err := n.check(1)
		return err
	}
	if isInPlace {
		n.run(1)
		return nil
	}
	var err error
	if p.op != elem.Replace {
		err = dst.move(engine.Pack, engine.Operation{}, out, nil)
	}
	n.run(1)
	return cmp.Or(err, dst.move(engine.Unpack, engine.Operation{}, out, &p.writing))
}
