package move

import (
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

// This file gives a Stream another encoding.

// As returns s in another encoding.
func (s Stream) As(e layout.Encoding) Stream {
	b := s.backing
	switch {
	case b == nil || b.err != nil || b.encoding == e && e >= layout.Native:
		return s
	case e < layout.Native || e > layout.External32:
		s, _ = failed(e.Check())
		return s
	case b.concat != nil:
		return b.concat.as(e, s.off, s.size).Parallel(b.threads)
	}
	return s.leafAs(e)
}

// leafAs is As for a bound Type or a traversal.
func (s Stream) leafAs(e layout.Encoding) Stream {
	b := s.backing
	if b.traversal != nil {
		s.backing = b.clone()
		s.backing.encoding = e
		return s
	}
	t := b.typ
	s.backing = cacheOf(t).backing(e)
	if each := b.plan.size; s.off == 0 && (s.size == 0 || s.backing.plan.size == each && (s.size == each || s.size%each == 0)) {
		return s.withThreads(b.threads)
	}
	start, startCut := t.Prefix(s.off, b.encoding.StreamSize)
	end, endCut := t.Prefix(s.off+s.size, b.encoding.StreamSize)
	if s.size > 0 && (startCut > 0 || endCut > 0) {
		s, _ = failed(errs.Errorf(errs.ErrSplit, "bytes %d to %d of %s cut an element, and cannot be encoded as %v",
			s.off, s.off+s.size, t.Label(), e))
		return s
	}
	s.off, s.size = e.StreamSize(start), e.StreamSize(end)-e.StreamSize(start)
	return s.withThreads(b.threads)
}

func (c *concat) as(e layout.Encoding, off, size int) Stream {
	encode := func() *Stream {
		var parts []Stream
		c.children(off, size, func(part Stream, _ int) bool {
			// A call of As from here would make the memory of all its callers escape.
			if b := part.backing; b.concat != nil && b.encoding != e {
				part = b.concat.as(e, part.off, part.size).Parallel(b.threads)
			} else if b.encoding != e {
				part = part.leafAs(e)
			}
			parts = append(parts, part)
			return true
		})
		all, _ := Concat(len(parts), func(i int) Stream { return parts[i] }) // It carries its error.
		return &all
	}
	if size < c.size() {
		return *encode()
	}
	return *layout.Cached(&c.encoded[e], encode)
}
