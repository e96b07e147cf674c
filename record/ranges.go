package record

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/mem"
)

// This file finds the integers that their destination cannot hold.
//
// Invariant of unsafe here: a pointer is to as many whole records of the source as the call names.

const wordSize = 8

// A probe looks at one word of a record, which may hold several integers. They fit if each bit of
// mask is 0, or equals the bit below it where that is also in signed.
type probe struct {
	at           int
	bigEndian    bool
	mask, signed uint64
}

// probes returns those for the integers that are wider in the source, whose records have a size.
func (f *format) probes(decodes bool, size int) (all []probe) {
	for i := range f.parts {
		p := &f.parts[i]
		dst, src := p.places(decodes)
		if p.kind != integer || p.elem == elem.Bool || src.width <= dst.width {
			continue
		}
		for k := dst.width; k < src.width; k++ {
			at, position := src.bit(k)
			below, _ := src.bit(k - 1)
			lo, hi := min(at, below), max(at, below)
			last := len(all) - 1
			if last < 0 || all[last].bigEndian != src.bigEndian || lo < all[last].at || hi >= all[last].at+wordSize {
				start := max(min(int(src.start/8), size-wordSize), hi+1-wordSize, 0)
				all, last = append(all, probe{at: start, bigEndian: src.bigEndian}), last+1
			}
			w := &all[last]
			bit := uint64(1) << (8*(at-w.at) + position)
			if w.bigEndian {
				bit = 1 << (8*(w.at+wordSize-1-at) + position)
			}
			w.mask |= bit
			if p.isSigned() {
				w.signed |= bit
			}
		}
	}
	return all
}

// faults returns the bits that are wrong in a record of at least a word.
//
//go:norace
func (w *probe) faults(record unsafe.Pointer) uint64 {
	x := binary.LittleEndian.Uint64((*[wordSize]byte)(unsafe.Add(record, w.at))[:])
	if w.bigEndian {
		x = bits.ReverseBytes64(x)
	}
	return (x ^ x<<1&w.signed) & w.mask
}

// faultsIn is faults for the records in so many bytes. The bits of unsigned integers need only be gathered.
//
//go:norace
func (w probe) faultsIn(records unsafe.Pointer, size, step int) (faults uint64) {
	at := 0
	if w.signed == 0 {
		var all [wordSize]byte
		var x uint64
		for words := unsafe.Add(records, w.at); at+4*step <= size; at += 4 * step {
			p := unsafe.Add(words, at)
			x |= mem.Load[uint64](p, 0) | mem.Load[uint64](p, step) | mem.Load[uint64](p, 2*step) | mem.Load[uint64](p, 3*step)
		}
		binary.NativeEndian.PutUint64(all[:], x)
		faults = (&probe{bigEndian: w.bigEndian, mask: w.mask}).faults(unsafe.Pointer(&all))
	}
	for ; at < size; at += step {
		faults |= w.faults(unsafe.Add(records, at))
	}
	return faults
}

// fitsOne reports whether the integers of one record fit.
func (p *program) fitsOne(record unsafe.Pointer) bool {
	if p.srcStep < wordSize {
		var word [wordSize]byte
		for i := range p.srcStep {
			word[i] = mem.Load[byte](record, i)
		}
		record = mem.Start(word[:])
	}
	faults := uint64(0)
	for i := range p.probes {
		faults |= p.probes[i].faults(record)
	}
	return faults == 0
}

// checkRanges finds the first integer that does not fit.
func (p *program) checkRanges(src unsafe.Pointer, count int) error {
	// A word that is longer than a record reaches into the next ones.
	done, whole := 0, count-(wordSize-1)/p.srcStep
	for faults := uint64(0); done < whole; done += min(p.batch, whole-done) {
		for _, w := range p.probes {
			faults |= w.faultsIn(unsafe.Add(src, done*p.srcStep), min(p.batch, whole-done)*p.srcStep, p.srcStep)
		}
		if faults != 0 {
			break
		}
	}
	for ; done < count; done++ {
		if record := unsafe.Add(src, done*p.srcStep); !p.fitsOne(record) {
			return p.rangeError(mem.Bytes(record, p.srcStep), done)
		}
	}
	return nil
}

// rangeError takes a record in which some integer does not fit.
func (p *program) rangeError(record []byte, number int) error {
	const message = "record %d, %s: %d does not fit in %d bits"
	for i := range p.format.parts {
		part := &p.format.parts[i]
		dst, src := part.places(p.decodes)
		if part.kind != integer || part.elem == elem.Bool || src.width <= dst.width {
			continue
		}
		var high uint64 // the integer, in the high bits
		for k := range src.width {
			at, position := src.bit(k)
			high = high>>1 | uint64(record[at]>>position)<<63
		}
		unused, cut := 64-src.width, 64-dst.width
		if x := int64(high) >> unused; part.isSigned() && x<<cut>>cut != x {
			return errs.Errorf(ddt.ErrRange, message, number, p.format.place(part.path), x, dst.width)
		}
		if x := high >> unused; !part.isSigned() && x<<cut>>cut != x {
			return errs.Errorf(ddt.ErrRange, message, number, p.format.place(part.path), x, dst.width)
		}
	}
	return errs.Errorf(ddt.ErrRange, "record %d had an integer out of range, and has changed since", number)
}
