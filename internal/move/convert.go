package move

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/convert"
)

// Rules say how a conversion scales and saturates.
type Rules = convert.Rules

// A conversion is a job that turns elements into others.
type conversion struct {
	job
	convert.Converter
	// These stay when the source gives way to a copy of its bytes.
	elementPairs
	// isWhole is false for a piece of a parallel job.
	isWhole bool
}

// Convert stores each element of src in dst as the kind of element that dst has there,
// and returns the size of dst.
func Convert(dst, src Stream, rules Rules) (int, error) {
	to, from, count, err := matchElements(dst, src)
	if err == nil {
		err = checkChannels("Scale", rules.Scale, count)
	}
	if err == nil {
		err = checkChannels("Offset", rules.Offset, count)
	}
	switch {
	case err != nil || count == 0:
		return 0, err
	case dst.backing.converts || src.backing.converts:
		return 0, errs.Errorf(errs.ErrMismatch, "external32 gives longs and long doubles another format; Copy them to or from native ones in a step of its own")
	}
	to.base, from.base = nil, nil
	c := noEscape(&conversion{job{dst: dst, src: src}, convert.New(kernel.Level(), rules), elementPairs{to, from, 0, count}, true})
	defer c.Release()
	return sizeUnless(c.do(), dst.size)
}

// do takes the steps of any job.
func (c *conversion) do() error {
	if run, ok := c.uniformRun(); ok && c.dst.backing.plain && c.src.backing.plain && boundsApart(c.dst, c.src) {
		// This is the rest of the function, for the commonest call.
		mayFail, err := c.checkRun(run)
		switch {
		case err != nil:
			return err
		case !mayFail || c.src.backing.dense && c.FirstMisfit(c.src.memory(c.src.off, c.src.size), run) < 0:
			return c.run()
		}
	}
	if err := c.check(); err != nil {
		return err
	}
	temporary, err := c.separate()
	defer temporary.release()
	if err != nil {
		return err
	}
	if threads := c.threads(); threads > 1 && c.dst.isProvedDisjoint() {
		c.inPieces(threads, (*conversion).run) // Only a traversal can fail, and those run on one thread.
		return nil
	}
	return c.run()
}

func checkChannels(name string, values []float64, count int) error {
	if len(values) > 0 && count%len(values) != 0 {
		return errs.Errorf(errs.ErrInvalid, "%s has %d values, which do not divide the %d elements", name, len(values), count)
	}
	for i, x := range values {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return errs.Errorf(errs.ErrInvalid, "%s[%d] is %v, and must be finite", name, i, x)
		}
	}
	return nil
}

// check finds the elements that do not convert, and the values that do not fit.
func (c *conversion) check() error {
	mayFail := false
	var checked [elem.NumTyped]elem.Set
	all, _ := c.period(1)
	err := all.eachRun(func(run convert.Run, _ int) error {
		if checked[run.To].Has(run.From) {
			return nil
		}
		checked[run.To] |= 1 << run.From
		runMayFail, err := c.checkRun(run)
		mayFail = mayFail || runMayFail
		return err
	})
	if err != nil || !mayFail {
		return err
	}
	// A misfit that a thread has found may not be the first.
	if threads := c.threads(); threads > 1 && c.inPieces(threads, (*conversion).findMisfit) {
		return nil
	}
	return c.findMisfit()
}

// checkRun fails if the elements of a run do not convert, and reports whether a value may not fit.
func (c *conversion) checkRun(run convert.Run) (mayFail bool, err error) {
	to, from, index := run.To, run.From, run.First
	pair := elem.Set(1<<to | 1<<from)
	switch numeric := pair&^elem.Reals == 0 || pair&^elem.Complexes == 0; {
	case !numeric && to != from:
		return false, errs.Errorf(errs.ErrMismatch, "element %d is %v in the source, which does not convert to %v", index, from, to)
	case !numeric && c.Scales():
		return false, errs.Errorf(errs.ErrMismatch, "element %d is a %v, which cannot be scaled", index, from)
	case !c.RulesFit(run):
		return false, errs.Errorf(errs.ErrInvalid, "a Scale or an Offset is not finite as a float32, the arithmetic from %v to %v", from, to)
	}
	return c.MayFail(run), nil
}

// findMisfit looks at every value of the source, and stores nothing.
func (c *conversion) findMisfit() error {
	var in elementReader
	in.open(c.src.noEscape(), &c.Converter)
	defer in.close()
	findInRuns := func(in *elementReader, runs elementPairs) error {
		return runs.eachRun(func(run convert.Run, count int) error {
			mayFail, size := c.MayFail(run), run.From.Size()
			return in.each(size, count, func(values []byte, done int) error {
				if !mayFail {
					return nil
				}
				if bad := c.FirstMisfit(values, run.After(done)); bad >= 0 {
					return c.misfitError(run.After(done+bad), values[bad*size:])
				}
				return nil
			})
		})
	}
	rest, err := c.eachRecord(func(r *convert.Record, count int) error {
		return in.each(r.SrcSize, count, func(records []byte, done int) error {
			if c.RecordsFit(records, r) {
				return nil
			}
			// Columns do not tell which misfit comes first.
			return findInRuns(noEscape(&elementReader{ready: records}), c.records(r, done, len(records)/r.SrcSize))
		})
	})
	if err != nil {
		return err
	}
	return findInRuns(&in, rest)
}

func (c *conversion) misfitError(run convert.Run, value []byte) error {
	when := ""
	if c.Scales() {
		when = " once it is scaled"
	}
	if elem.Complexes.Has(run.From) {
		return errs.Errorf(errs.ErrRange, "element %d, a %v, is out of range for %v%s", run.First, run.From, run.To, when)
	}
	return errs.Errorf(errs.ErrRange, "element %d, the %v %s, is out of range for %v%s",
		run.First, run.From, convert.FormatOf(run.From).Load(value).Text(), run.To, when)
}

// throughBuffers is run for any layouts and elements.
func (c *conversion) throughBuffers() error {
	var in elementReader
	var out elementWriter
	in.open(c.src.noEscape(), &c.Converter)
	defer in.close()
	out.open(c.dst.noEscape(), &c.Converter)
	defer out.close()
	rest, err := c.eachRecord(func(r *convert.Record, count int) error {
		return pump(&out, r.DstSize, &in, r.SrcSize, count, func(dst, src []byte, _ int) { c.ConvertRecords(dst, src, r) })
	})
	if err == nil {
		err = rest.eachRun(func(run convert.Run, count int) error {
			return pump(&out, run.To.Size(), &in, run.From.Size(), count, func(dst, src []byte, done int) {
				c.Convert(dst, src, run.After(done))
			})
		})
	}
	if err != nil {
		return err
	}
	return out.flush()
}

// threads is that of a job whose sides have unlike sizes, of which the larger counts.
func (c *conversion) threads() int {
	if c.from.backing.traverses {
		return 1 // even if the source has given way to a copy
	}
	larger := job{dst: c.dst, src: c.src}
	if c.src.size > c.dst.size {
		larger.dst, larger.src = c.src, c.dst
	}
	return larger.threads()
}

// inPieces shares a conversion out among goroutines, and reports whether work succeeded
// on all of it.
func (c *conversion) inPieces(threads int, work func(*conversion) error) bool {
	dst, src := c.dst.noEscape(), c.src.noEscape()
	// The caller's Rules may be on its stack, which other goroutines must not point into.
	converter := convert.New(kernel.Level(), Rules{Scale: slices.Clone(c.Scale), Offset: slices.Clone(c.Offset), Saturate: c.Saturate})
	to, from, count := indexElements(c.to.noEscape()), indexElements(c.from.noEscape()), c.count
	dstEach, srcEach := dst.size/count, src.size/count
	unit := max(dst.pieceSize()/dstEach, src.pieceSize()/srcEach)
	step := max(parallelPiece/max(dstEach, srcEach)/unit, 1) * unit

	var failed atomic.Bool
	shareOut(threads, (count-1)/step+1, func(i int) {
		first, n := i*step, min(step, count-i*step)
		dstOff, dstSize := to.byteRange(first, n)
		srcOff, srcSize := from.byteRange(first, n)
		piece := conversion{
			job{dst: dst.slice(dstOff, dstSize), src: src.slice(srcOff, srcSize)}, converter,
			elementPairs{to.all.slice(dstOff, dstSize), from.all.slice(srcOff, srcSize), first, n}, false,
		}
		defer piece.Release()
		if !failed.Load() && work(&piece) != nil {
			failed.Store(true)
		}
	})
	return !failed.Load()
}
