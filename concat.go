package ddt

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// maxSplicedParts bounds the parts that a Concat takes over from one inside it.
// Longer ones stay nested, so that joining a View to itself again and again
// takes little memory.
const maxSplicedParts = 16

type concat struct {
	parts  []window // none empty
	starts []int    // of each part, and then the size

	encoded      [numEncodings]atomic.Pointer[View]
	numberOnce   sync.Once
	segmentCount []int // before each part
}

// Concat returns the streams of the views one after another, as one View. Each
// part keeps its encoding, and the whole takes the greatest [View.Parallel] among
// them. Slices of one View that follow each other become one part again.
func Concat(views ...View) (View, error) {
	c, threads := &concat{starts: []int{0}}, 1
	for _, v := range views {
		if err := v.Err(); err != nil {
			return View{}, err
		}
		if v.size > math.MaxInt-c.size() {
			return View{}, errorf(ErrOverflow, "streams of %d and %d bytes together overflow an int", c.size(), v.size)
		}
		if v.size == 0 {
			continue
		}
		// What Parallel said of a Concat overrides what it said of the parts.
		threads = max(threads, v.form.threads)
		if inner := v.form.concat; inner != nil && len(inner.parts) <= maxSplicedParts {
			inner.children(v.off, v.size, func(part window, _ int) bool {
				c.add(part)
				return true
			})
		} else {
			c.add(v.window)
		}
	}
	return c.view(threads), nil
}

// BindBuffers returns a View of [Byte] over the slices, one after another.
func BindBuffers(buffers [][]byte) (View, error) {
	views := make([]View, len(buffers))
	for i, p := range buffers {
		views[i].window = bytesWindow(p)
	}
	return Concat(views...)
}

func (c *concat) size() int { return c.starts[len(c.parts)] }

func (c *concat) add(w window) {
	if n := len(c.parts); n > 0 {
		if last := &c.parts[n-1]; last.base == w.base && last.form == w.form && last.off+last.size == w.off {
			last.size += w.size
			c.starts[n] += w.size
			return
		}
	}
	c.starts = append(c.starts, c.size()+w.size)
	c.parts = append(c.parts, w)
}

func (c *concat) view(threads int) View {
	switch len(c.parts) {
	case 0:
		return View{}
	case 1:
		return View{window: c.parts[0]}.Parallel(threads)
	}
	f := &form{concat: c, encoding: c.parts[0].form.encoding, threads: threads}
	for _, part := range c.parts {
		p := part.form
		if p.encoding != f.encoding {
			f.encoding = mixedEncodings
		}
		f.traits = traits{f.elems | p.elems, f.recodes || p.recodes, f.converts || p.converts, f.traverses || p.traverses}
	}
	return View{window: window{form: f, size: c.size()}}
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
func (c *concat) children(off, size int, yield func(part window, at int) bool) bool {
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
func (c *concat) each(off, size, start int, yield func(part window, at int) bool) bool {
	return c.children(off, size, func(part window, at int) bool {
		if inner := part.form.concat; inner != nil {
			return inner.each(part.off, part.size, start+at, yield)
		}
		return yield(part, start+at)
	})
}

// parts yields the bound Types and the traversals of w, with their offsets in it.
func (w window) parts(yield func(part window, at int) bool) bool {
	switch {
	case w.size == 0:
		return true
	case w.form.concat == nil:
		return yield(w, 0)
	}
	return w.form.concat.each(w.off, w.size, 0, yield)
}

func (c *concat) as(e Encoding, off, size int) View {
	encode := func() *View {
		var views []View
		c.children(off, size, func(part window, _ int) bool {
			views = append(views, View{window: part}.As(e))
			return true
		})
		v, err := Concat(views...)
		if err != nil {
			v = failedView(err)
		}
		return &v
	}
	if size < c.size() {
		return *encode()
	}
	return *cached(&c.encoded[e], encode)
}

func (c *concat) segmentAt(off int) int {
	c.numberOnce.Do(func() {
		c.segmentCount = make([]int, len(c.parts))
		for i, part := range c.parts[:len(c.parts)-1] {
			c.segmentCount[i+1] = c.segmentCount[i] + part.numSegments()
		}
	})
	i := c.locate(off)
	return c.segmentCount[i] + c.parts[i].segmentAt(off-c.starts[i])
}
