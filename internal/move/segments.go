package move

import (
	"sort"

	"github.com/ddt/ddt/internal/plan"
)

// Segments yields the memory behind s, in stream order.
func (s Stream) Segments(yield func([]byte) bool) {
	s.parts(func(part Stream, _ int) bool {
		if t := part.backing.traversal; t != nil {
			return t.each(part.off, part.size, yield)
		}
		return part.boundSegments(yield)
	})
}

// boundSegments is Segments for a bound Type.
func (s Stream) boundSegments(yield func([]byte) bool) bool {
	return plan.Segments(s.root(), 0, s.off, s.size, func(disp, length int) bool {
		return yield(s.memory(disp, length))
	})
}

// Bytes returns s as a slice of its own memory, if it is one.
func (s Stream) Bytes() (stream []byte, ok bool) {
	if s.size == 0 {
		return nil, s.Err() == nil
	}
	if s.backing.recodes || s.NumSegments() > 1 {
		return nil, false
	}
	s.Segments(func(segment []byte) bool {
		stream = segment
		return false
	})
	return stream, len(stream) == s.size
}

// isContiguous reports whether s is a bound Type whose stream is one slice of its memory. It may miss one.
func (s Stream) isContiguous() bool {
	if s.backing.plan == nil || s.backing.recodes {
		return false
	}
	root := s.root()
	if root.Segments == 1 {
		return true
	}
	// Counting the segments of a range first takes a pass over all lists, which is not worth it among short ones.
	return s.size < root.Size && s.size/2 <= root.Size/root.Segments && root.CountSegments(s.off, s.size) == 1
}

// contiguous returns that slice.
func (s Stream) contiguous() (stream []byte, ok bool) {
	switch {
	case s.backing.dense:
		return s.memory(s.off, s.size), true
	case !s.isContiguous():
		return nil, false
	}
	plan.Segments(s.root(), 0, s.off, 1, func(disp, _ int) bool {
		stream = s.memory(disp, s.size)
		return false
	})
	return stream, true
}

// NumSegments returns how many slices Segments yields.
func (s Stream) NumSegments() int {
	if s.size == 0 {
		return 0
	}
	return s.segmentAt(s.size-1) + 1
}

// segmentAt returns the number of the segment that holds a stream offset.
func (s Stream) segmentAt(off int) int {
	segment := s.backing.segmentAt(s.off + off)
	if s.off > 0 {
		segment -= s.backing.segmentAt(s.off)
	}
	return segment
}

func (b *backing) segmentAt(off int) int {
	switch {
	case b.concat != nil:
		return b.concat.segmentAt(off)
	case b.traversal != nil:
		return b.traversal.segmentAt(off)
	}
	return b.plan.root(off + 1).SegmentAt(off)
}

// SegmentOffset returns the offset at which segment n begins.
func (s Stream) SegmentOffset(n int) int {
	return sort.Search(s.size, func(off int) bool { return s.segmentAt(off) >= n })
}

func (c *concat) segmentAt(off int) int {
	c.numberOnce.Do(func() {
		c.segmentCount = make([]int, len(c.parts))
		for i, part := range c.parts[:len(c.parts)-1] {
			c.segmentCount[i+1] = c.segmentCount[i] + part.NumSegments()
		}
	})
	i := c.locate(off)
	return c.segmentCount[i] + c.parts[i].segmentAt(off-c.starts[i])
}

func (t *traversal) segmentAt(off int) int {
	if off == t.size-1 {
		return t.blocks - 1
	}
	segment := -1
	t.each(0, off+1, func([]byte) bool {
		segment++
		return true
	})
	return segment
}
