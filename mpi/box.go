package mpi

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt"
)

// A box is a range of indices on each axis of a whole array. With ghost cells it may
// reach past the array's ends.
type box struct{ starts, sizes []int }

func newBox(axes int) box { return box{make([]int, axes), make([]int, axes)} }

func (b box) clone() box { return box{slices.Clone(b.starts), slices.Clone(b.sizes)} }

func (b box) end(axis int) int { return b.starts[axis] + b.sizes[axis] }

func (b box) isEmpty() bool { return slices.Contains(b.sizes, 0) }

func (b box) volume() int {
	n := 1
	for _, size := range b.sizes {
		n *= size
	}
	return n
}

func (b box) intersect(other box) box {
	both := newBox(len(b.sizes))
	for axis := range both.sizes {
		both.starts[axis] = max(b.starts[axis], other.starts[axis])
		both.sizes[axis] = max(min(b.end(axis), other.end(axis))-both.starts[axis], 0)
	}
	return both
}

// A chunking cuts a box into chunks, each of which is one run of a dense array of the box.
type chunking struct {
	whole box
	step  []int // the size of a full chunk
	order ddt.Order
	count int
}

// newChunking makes chunks of up to limit elements, and at least half as many but at the ends of rows.
func newChunking(whole box, order ddt.Order, limit int) chunking {
	c := chunking{whole: whole, step: make([]int, len(whole.sizes)), order: order}
	if whole.isEmpty() {
		return c
	}
	c.count = 1
	for _, axis := range fastestFirst(len(c.step), order) {
		size := whole.sizes[axis]
		c.step[axis] = min(max(limit, 1), size)
		c.count *= ceilDiv(size, c.step[axis])
		limit /= size
	}
	return c
}

// at returns chunk i, which is empty past the last.
func (c chunking) at(i int) box {
	chunk := newBox(len(c.step))
	if i >= c.count {
		return chunk
	}
	for _, axis := range fastestFirst(len(c.step), c.order) {
		along := ceilDiv(c.whole.sizes[axis], c.step[axis])
		offset := i % along * c.step[axis]
		chunk.starts[axis] = c.whole.starts[axis] + offset
		chunk.sizes[axis] = min(c.step[axis], c.whole.sizes[axis]-offset)
		i /= along
	}
	return chunk
}

func ceilDiv(n, by int) int { return n/by + min(n%by, 1) }

// A block is a dense array that holds a box of the whole.
type block struct {
	memory      []byte // nil if it is on another machine
	bounds      box
	order       ddt.Order
	elementSize int
}

// locate returns the bytes to the first element of a part of b, and the part's axes in
// the given order, from the slowest.
func (b block) locate(part box, order ddt.Order) (offset int, counts, strides []int) {
	counts, strides = slices.Clone(part.sizes), make([]int, len(part.sizes))
	stride := b.elementSize
	for _, axis := range fastestFirst(len(strides), b.order) {
		offset += (part.starts[axis] - b.bounds.starts[axis]) * stride
		strides[axis] = stride
		stride *= b.bounds.sizes[axis]
	}
	if order == ddt.ColumnMajor {
		slices.Reverse(counts)
		slices.Reverse(strides)
	}
	return offset, counts, strides
}

// A viewer makes Views of parts of blocks. Parts of one form get one Type, and so share its kernels.
type viewer struct {
	order ddt.Order // of the streams
	types map[string]*ddt.Type
}

func newViewer(order ddt.Order) viewer { return viewer{order, map[string]*ddt.Type{}} }

func (v viewer) view(b block, part box) ddt.View {
	offset, counts, strides := b.locate(part, v.order)
	key := fmt.Sprint(counts, strides)
	if v.types[key] == nil {
		v.types[key] = ddt.Strided(counts, strides, ddt.Contiguous(b.elementSize, ddt.Byte))
	}
	view, _ := ddt.BindAt(b.memory, offset, v.types[key], 1) // a View carries the error of its Bind
	return view
}

// A copyList is copies that are run again and again.
type copyList []struct{ dst, src ddt.View }

func (l *copyList) add(dst, src ddt.View) { *l = append(*l, copyList{{dst, src}}...) }

func (l copyList) run() error {
	for i := range l {
		if _, err := ddt.Copy(l[i].dst, l[i].src); err != nil {
			return err
		}
	}
	return nil
}
