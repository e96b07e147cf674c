package record

import (
	"bytes"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/mem"
)

// Invariant of unsafe in this file: dst and src point at count whole records, and every
// offset comes from their format. Only the strings that it names are reached as pointers.

// A program takes records one way, to the wire or from it.
type program struct {
	// settled is the call for one record, once the engine has one. direct is the same, if it is generated
	// code, and the record has no strings and is long enough for its probes.
	settled          atomic.Pointer[engine.Shortcut]
	direct           atomic.Pointer[jit.Call]
	dstStep, srcStep int
	probes           []probe
	texts            []part
	// one and many are the same Problem, so that each count gets the routine that suits it. They may be nil.
	one, many *engine.Site

	format  *format
	decodes bool
	batch   int // records that stay in the first cache level from probe to probe
}

func (p *program) set(f *format, decodes bool) {
	p.format, p.decodes, p.dstStep, p.srcStep = f, decodes, f.wireSize(), int(f.root.Size())
	if decodes {
		p.dstStep, p.srcStep = p.srcStep, p.dstStep
	}
	p.probes, p.batch = f.probes(decodes, p.srcStep), max(16<<10/max(p.srcStep, 1), 1)
	for _, t := range f.parts {
		if t.kind == text {
			p.texts = append(p.texts, t)
		}
	}
	if problem := f.problem(decodes); problem != nil {
		p.one, p.many = engine.NewSite(problem), engine.NewSite(problem)
	}
}

var errZeroCodec = errs.Errorf(ddt.ErrInvalid, "the Codec is not from NewCodec")

func (p *program) err() error {
	if p.format == nil {
		return errZeroCodec
	}
	return nil
}

// runOne does nothing and reports false if a value does not fit.
func (p *program) runOne(dst, src unsafe.Pointer) bool {
	call := p.direct.Load()
	if call == nil {
		return p.runAnyOne(dst, src)
	}
	for i := range p.probes {
		if p.probes[i].faults(src) != 0 {
			return false
		}
	}
	call.Run(dst, src)
	return true
}

func (p *program) runAnyOne(dst, src unsafe.Pointer) bool {
	if len(p.probes) > 0 && !p.fitsOne(src) {
		return false
	}
	if !p.decodes && len(p.texts) > 0 && p.longText(src) != nil {
		return false
	}
	switch at, call := (engine.Operands{Dst: dst, Src: src}), p.settled.Load(); {
	case call != nil && call.Generated:
		call.Code.Run(dst, src)
	case call != nil:
		call.Run(at)
	case p.one != nil:
		p.warm(at)
	}
	if len(p.texts) > 0 {
		p.moveTexts(dst, src)
	}
	return true
}

func (p *program) warm(at engine.Operands) {
	p.one.Run(at, 1, 1, nil)
	var call engine.Shortcut
	if !p.one.Shortcut(&call, 1) {
		return
	}
	p.settled.Store(new(call))
	if call.Generated && len(p.texts) == 0 && (p.probes == nil || p.srcStep >= wordSize) {
		p.direct.Store(&p.settled.Load().Code)
	}
}

func (p *program) run(dst, src unsafe.Pointer, count int) error {
	if count == 1 && p.runOne(dst, src) {
		return nil
	}
	if len(p.probes) > 0 {
		if err := p.checkRanges(src, count); err != nil {
			return err
		}
	}
	for i := 0; i < count && len(p.texts) > 0 && !p.decodes; i++ {
		record := unsafe.Add(src, i*p.srcStep)
		if t := p.longText(record); t != nil {
			return errs.Errorf(ddt.ErrRange, "record %d, %s: %d bytes of text do not fit in %d",
				i, p.format.place(t.path), len(*t.in(record)), t.bytes)
		}
	}
	if p.many != nil {
		p.many.Run(engine.Operands{Dst: dst, Src: src}, count, count, nil)
	}
	for i := 0; i < count && len(p.texts) > 0; i++ {
		p.moveTexts(unsafe.Add(dst, i*p.dstStep), unsafe.Add(src, i*p.srcStep))
	}
	return nil
}

func (t *part) in(record unsafe.Pointer) *string { return (*string)(unsafe.Add(record, t.at)) }

// longText returns the first string of a record that does not fit, or nil.
func (p *program) longText(record unsafe.Pointer) *part {
	for i := range p.texts {
		if t := &p.texts[i]; len(*t.in(record)) > t.bytes {
			return t
		}
	}
	return nil
}

func (p *program) moveTexts(dst, src unsafe.Pointer) {
	for i := range p.texts {
		t := &p.texts[i]
		if !p.decodes {
			wire := mem.Bytes(unsafe.Add(dst, t.start/8), t.bytes)
			clear(wire[copy(wire, *t.in(src)):])
			continue
		}
		wire := mem.Bytes(unsafe.Add(src, t.start/8), t.bytes)
		if p.format.padsAsC {
			wire, _, _ = bytes.Cut(wire, []byte{0}) // C leaves whatever was there after the end.
		}
		// A string that is the same as before takes no allocation.
		if wire = bytes.TrimRight(wire, "\x00"); *t.in(dst) != string(wire) {
			*t.in(dst) = string(wire)
		}
	}
}
