package move

import (
	"math"
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/errs"
)

// maxFanOut bounds the parts of a node of the tree. A wider concat holds no other, and
// counts as a leaf.
const maxFanOut = 16

// Concat returns n Streams one after another.
func Concat(n int, stream func(i int) Stream) (Stream, error) {
	c, threads, nests := &concat{starts: []int{0}}, 1, false
	for i := range n {
		s := stream(i)
		if err := s.Err(); err != nil {
			return failed(err)
		}
		if s.size > math.MaxInt-c.size() {
			return failed(errs.Errorf(errs.ErrOverflow, "streams of %d and %d bytes together overflow an int", c.size(), s.size))
		}
		if s.size == 0 {
			continue
		}
		// What Parallel said of a concat overrides what it said of the parts.
		threads, nests = max(threads, s.backing.threads), nests || s.backing.concat != nil
		c.splice(s)
	}
	for height := 0; nests && len(c.parts) > maxFanOut; height++ {
		c = concatOf(groupLevel(c.parts, height))
	}
	return c.stream(threads), nil
}

// BindBuffers returns the slices, one after another.
func BindBuffers(buffers [][]byte) (Stream, error) {
	return Concat(len(buffers), func(i int) Stream { return bytesStream(buffers[i]) })
}

func (c *concat) size() int { return c.starts[len(c.parts)] }

func (c *concat) add(s Stream) {
	if n := len(c.parts); n > 0 {
		if last := &c.parts[n-1]; last.base == s.base && last.backing == s.backing && last.off+last.size == s.off {
			last.size += s.size
			c.starts[n] += s.size
			return
		}
	}
	c.starts = append(c.starts, c.size()+s.size)
	c.parts = append(c.parts, s)
	c.height = max(c.height, s.height()+1)
}

func concatOf(parts []Stream) *concat {
	c := &concat{parts: make([]Stream, 0, len(parts)), starts: make([]int, 1, len(parts)+1)}
	for _, part := range parts {
		c.add(part)
	}
	return c
}

// height is 0 for a leaf.
func (s Stream) height() int {
	if c := s.backing.concat; c != nil && len(c.parts) <= maxFanOut {
		return c.height
	}
	return 0
}

// splice adds s as leaves and whole nodes: it opens s, and the nodes that s cuts.
func (c *concat) splice(s Stream) {
	if s.height() == 0 {
		c.add(s)
		return
	}
	s.backing.concat.children(s.off, s.size, func(part Stream, _ int) bool {
		if part.height() > 0 && part.size < part.backing.concat.size() {
			c.splice(part)
		} else {
			c.add(part)
		}
		return true
	})
}

// groupLevel puts the parts that are no higher than height under new nodes. A part that
// has no such neighbour opens the next one, so that no node has a single child.
func groupLevel(parts []Stream, height int) []Stream {
	var out []Stream
	isLow := func(i int) bool { return i < len(parts) && parts[i].height() <= height }
	for len(parts) > 0 {
		run := 0
		for isLow(run) {
			run++
		}
		switch {
		case run == 0:
			out, parts = append(out, parts[0]), parts[1:]
		case run == 1 && len(parts) > 1:
			parts = slices.Concat(parts[:1], parts[1].backing.concat.parts, parts[2:])
		case run == 1 && len(out) > 0 && out[len(out)-1].height() > height:
			last := len(out) - 1
			inner := out[last].backing.concat.parts
			if inner[len(inner)-1].height() > height {
				out = append(out[:last], inner...)
			} else {
				out, parts = out[:last], slices.Concat(inner, parts)
			}
		default:
			for nodes := arith.CeilDiv(run, maxFanOut); nodes > 0; nodes-- {
				n := run / nodes
				out, parts, run = append(out, concatOf(parts[:n]).stream(1)), parts[n:], run-n
			}
		}
	}
	return out
}

func (c *concat) stream(threads int) Stream {
	switch len(c.parts) {
	case 0:
		return Stream{}
	case 1:
		return c.parts[0].Parallel(threads)
	}
	b := newBacking(extras{concat: c, threads: 1})
	b.encoding = c.parts[0].backing.encoding
	for _, part := range c.parts {
		p := part.backing
		if p.encoding != b.encoding {
			b.encoding = mixedEncodings
		}
		b.traits = traits{b.elems | p.elems, b.recodes || p.recodes, b.converts || p.converts, b.traverses || p.traverses}
	}
	return Stream{backing: b, size: c.size()}.withThreads(threads)
}

// locate returns the part that holds a stream offset.
func (c *concat) locate(off int) int {
	i, exact := slices.BinarySearch(c.starts, off)
	if !exact {
		i--
	}
	return i
}

// children yields what a range holds of each part, and its offset in the range.
func (c *concat) children(off, size int, yield func(part Stream, at int) bool) bool {
	for i, at := c.locate(off), 0; at < size; i++ {
		skip := off + at - c.starts[i]
		part := c.parts[i].slice(skip, min(c.parts[i].size-skip, size-at))
		if !yield(part, at) {
			return false
		}
		at += part.size
	}
	return true
}

// each is children carried on down through nested concats. Offsets count from start.
func (c *concat) each(off, size, start int, yield func(part Stream, at int) bool) bool {
	return c.children(off, size, func(part Stream, at int) bool {
		if inner := part.backing.concat; inner != nil {
			return inner.each(part.off, part.size, start+at, yield)
		}
		return yield(part, start+at)
	})
}

// parts yields the bound Types and the traversals of s, with their offsets in it.
func (s Stream) parts(yield func(part Stream, at int) bool) bool {
	switch {
	case s.size == 0:
		return true
	case s.backing.concat == nil:
		return yield(s, 0)
	}
	return s.backing.concat.each(s.off, s.size, 0, yield)
}

// borrowParts is parts for a caller that does not keep them, or hand their memory out.
// That lets a job's buffers stay on the stack.
func (s Stream) borrowParts(yield func(part Stream, at int) bool) bool {
	return s.noEscape().parts(yield)
}
