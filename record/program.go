package record

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/nest"
)

// Invariant of unsafe in this file: dst and src point at count whole records, and every
// offset comes from their format.

// A program takes records one way, to the wire or from it.
type program struct {
	fields, single   *engine.Site
	shortcut         *atomic.Pointer[engine.Shortcut]
	dstStep, srcStep int
	// The extensions of the source are dropped, and those of the destination filled in.
	dropped, filled []extension
	clears          bool // the destination has blank fields
	onlyMoves       bool // it has none of these three
	batch           int  // records that stay in the first cache level from step to step
}

type fieldMove struct {
	Dst, Src, Size int
	Elem           elem.Elem
}

func (p *program) one(dst, src unsafe.Pointer) {
	if s := p.shortcut.Load(); s != nil && s.Generated {
		s.Code.Run(dst, src)
	} else if s != nil {
		s.Run(engine.Operands{Dst: dst, Src: src})
	} else if p.single != nil {
		p.single.Run(engine.Operands{Dst: dst, Src: src}, 1, 1, nil)
		var s engine.Shortcut
		if p.single.Shortcut(&s, 1) {
			p.shortcut.Store(new(s))
		}
	}
}

func (p *program) many(dst, src unsafe.Pointer, n, total int) {
	if p.fields != nil {
		p.fields.Run(engine.Operands{Dst: dst, Src: src}, n, total, nil)
	}
}

func newProgram(moves []fieldMove, dstStep, srcStep int, dropped, filled []extension, clears bool) program {
	p := &nest.Problem{Axes: []nest.Axis{nest.Loop(1<<10, dstStep, srcStep)}}
	for _, m := range moves {
		p.AddField(nest.Move(m.Dst, m.Src, m.Size, m.Elem))
	}
	var fields, single *engine.Site
	if len(moves) > 0 {
		fields, single = engine.NewSite(p), engine.NewSite(p)
	}
	return program{
		fields: fields, single: single, shortcut: new(atomic.Pointer[engine.Shortcut]), dstStep: dstStep, srcStep: srcStep,
		dropped: dropped, filled: filled, clears: clears, onlyMoves: len(dropped)+len(filled) == 0 && !clears,
		batch: max((16<<10)/max(dstStep+srcStep, 1), 1),
	}
}

var errZeroCodec = errs.Errorf(ddt.ErrInvalid, "the Codec is not from NewCodec")

func (p *program) err() error {
	if p.shortcut == nil {
		return errZeroCodec
	}
	return nil
}

func (p *program) run(dst, src unsafe.Pointer, count int) error {
	if count == 1 && p.runOne(dst, src) {
		return nil
	}
	if p.onlyMoves {
		p.many(dst, src, count, count)
		return nil
	}
	if len(p.dropped) > 0 {
		if err := p.checkRanges(src, count); err != nil {
			return err
		}
	}
	for done := 0; done < count; done += p.batch {
		to, n := unsafe.Add(dst, done*p.dstStep), min(p.batch, count-done)
		if p.clears {
			clear(unsafe.Slice((*byte)(to), n*p.dstStep))
		}
		p.many(to, unsafe.Add(src, done*p.srcStep), n, count)
		for i := range p.filled {
			p.filled[i].fill(to, p.dstStep, n)
		}
	}
	return nil
}

// runOne spares a single record the batches. It does nothing and reports false if an integer does not fit.
func (p *program) runOne(dst, src unsafe.Pointer) bool {
	for i := range p.dropped {
		e := &p.dropped[i]
		for at, sign := e.at, byte(signAt(src, e.top)&e.signMask()); at < e.at+e.size; at++ {
			if *(*byte)(unsafe.Add(src, at)) != sign {
				return false
			}
		}
	}
	if p.clears {
		clear(unsafe.Slice((*byte)(dst), p.dstStep))
	}
	p.one(dst, src)
	for i := range p.filled {
		e := &p.filled[i]
		for at, sign := e.at, byte(signAt(dst, e.top)&e.signMask()); at < e.at+e.size; at++ {
			*(*byte)(unsafe.Add(dst, at)) = sign
		}
	}
	return true
}

// checkRanges finds the first record with an integer that the destination cannot hold.
func (p *program) checkRanges(src unsafe.Pointer, count int) error {
	for done := 0; done < count; done += p.batch {
		from, n := unsafe.Add(src, done*p.srcStep), min(p.batch, count-done)
		var misfit *extension
		for i := range p.dropped {
			if good := p.dropped[i].check(from, p.srcStep, n); good < n {
				misfit, n = &p.dropped[i], good
			}
		}
		if misfit != nil {
			return misfit.rangeError(unsafe.Add(from, n*p.srcStep), done+n)
		}
	}
	return nil
}

// An extension is 1, 2 or 4 high bytes of an integer that the other side lacks. They repeat
// the sign of the bytes that both sides have, or are zero if it is unsigned.
type extension struct {
	at, size int
	top      int // the offset of the highest byte that both sides have
	signed   bool

	// These are for the message.
	whole integer
	fits  int // bytes
	place string
}

// signMask keeps the sign of a signed integer, and drops that of an unsigned one.
func (e *extension) signMask() int32 {
	if e.signed {
		return -1
	}
	return 0
}

// signAt returns all ones if the byte at an offset has its high bit set, and otherwise 0.
func signAt(p unsafe.Pointer, offset int) int32 { return int32(*(*int8)(unsafe.Add(p, offset)) >> 7) }

func (e *extension) fill(records unsafe.Pointer, step, count int) {
	p, top, mask, end := unsafe.Add(records, e.at), e.top-e.at, e.signMask(), count*step
	switch e.size {
	case 1:
		for at := 0; at < end; at += step {
			*(*byte)(unsafe.Add(p, at)) = byte(signAt(p, at+top) & mask)
		}
	case 2:
		for at := 0; at < end; at += step {
			binary.NativeEndian.PutUint16((*[2]byte)(unsafe.Add(p, at))[:], uint16(signAt(p, at+top)&mask))
		}
	default:
		for at := 0; at < end; at += step {
			binary.NativeEndian.PutUint32((*[4]byte)(unsafe.Add(p, at))[:], uint32(signAt(p, at+top)&mask))
		}
	}
}

// check returns how many records, from the first on, hold what fill would write.
func (e *extension) check(records unsafe.Pointer, step, count int) int {
	p, top, mask := unsafe.Add(records, e.at), e.top-e.at, e.signMask()
	i, at := 0, 0
	switch e.size {
	case 1:
		for i < count && *(*byte)(unsafe.Add(p, at)) == byte(signAt(p, at+top)&mask) {
			i, at = i+1, at+step
		}
	case 2:
		for i < count && binary.NativeEndian.Uint16((*[2]byte)(unsafe.Add(p, at))[:]) == uint16(signAt(p, at+top)&mask) {
			i, at = i+1, at+step
		}
	default:
		for i < count && binary.NativeEndian.Uint32((*[4]byte)(unsafe.Add(p, at))[:]) == uint32(signAt(p, at+top)&mask) {
			i, at = i+1, at+step
		}
	}
	return i
}

func (e *extension) rangeError(record unsafe.Pointer, number int) error {
	var high uint64 // the integer, in the high bytes
	for low := range e.whole.size {
		high = high>>8 | uint64(*(*byte)(unsafe.Add(record, e.whole.part(low, 1))))<<56
	}
	const message = "record %d, %s: %d does not fit in %d bits"
	unused := 64 - 8*e.whole.size
	if e.signed {
		return errs.Errorf(ddt.ErrRange, message, number, e.place, int64(high)>>unused, 8*e.fits)
	}
	return errs.Errorf(ddt.ErrRange, message, number, e.place, high>>unused, 8*e.fits)
}
