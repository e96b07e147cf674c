// Package typetest holds what the tests of every package check against: a naive
// type map, random layouts, worked answers, and memory between guard pages.
package typetest

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt"
)

// An Entry is one element of a type map.
type Entry struct {
	Elem *ddt.Type
	Disp int
}

// A Map is a type map written out in full, by the MPI standard's definitions.
type Map struct {
	Entries  []Entry
	lbs, ubs []int // explicit bounds
}

// MapOf expands count instances of t from the calls that made it.
func MapOf(t *ddt.Type, count int) Map {
	var m Map
	m.addRun(expand(t), count, 0)
	return m
}

func (m *Map) add(o Map, disp int) {
	for _, e := range o.Entries {
		m.Entries = append(m.Entries, Entry{e.Elem, e.Disp + disp})
	}
	if len(o.lbs) > 0 {
		m.lbs, m.ubs = append(m.lbs, slices.Min(o.lbs)+disp), append(m.ubs, slices.Max(o.ubs)+disp)
	}
}

func (m *Map) addRun(o Map, count, disp int) {
	_, extent := o.Extent()
	for i := range count {
		m.add(o, disp+i*extent)
	}
}

func (m *Map) resize(lb, extent int) { m.lbs, m.ubs = []int{lb}, []int{lb + extent} }

func expand(t *ddt.Type) Map {
	c := t.Contents()
	var m, inner Map
	if len(c.Types) == 1 {
		inner = expand(c.Types[0])
	}
	_, extent := inner.Extent()
	unit := extent
	if c.Constructor[0] == 'h' {
		unit = 1
	}
	switch c.Constructor {
	case "contiguous":
		m.addRun(inner, c.Ints[0], 0)
	case "vector", "hvector":
		for i := range c.Ints[0] {
			m.addRun(inner, c.Ints[1], i*c.Ints[2]*unit)
		}
	case "indexed", "hindexed":
		for i, disp := range c.Lists[1] {
			m.addRun(inner, c.Lists[0][i], disp*unit)
		}
	case "indexed_block", "hindexed_block":
		for _, disp := range c.Lists[0] {
			m.addRun(inner, c.Ints[0], disp*unit)
		}
	case "struct":
		for i, member := range c.Types {
			m.addRun(expand(member), c.Lists[0][i], c.Lists[1][i])
		}
	case "strided":
		eachIndex(c.Lists[0], ddt.RowMajor, func(index []int) {
			disp := 0
			for axis, i := range index {
				disp += i * c.Lists[1][axis]
			}
			m.add(inner, disp)
		})
	case "subarray", "darray":
		position := 0
		eachIndex(c.Lists[0], c.Order, func(index []int) {
			if takes(c, index) {
				m.add(inner, position*extent)
			}
			position++
		})
		m.resize(0, position*extent)
	case "resized":
		m = inner
		m.resize(c.Ints[0], c.Ints[1])
	case "dup", "named":
		m = inner
	case "record", "packed_record", "value_index":
		m = expandRecord(c)
	default:
		m.Entries = []Entry{{t, 0}}
	}
	return m
}

func expandRecord(c ddt.Contents) Map {
	var m Map
	end, largest := 0, 1
	for _, field := range c.Types {
		inner, align := expand(field), field.Alignment()
		if c.Constructor == "packed_record" {
			align = 1
		}
		lb, extent := inner.Extent()
		end, largest = roundUp(end, align), max(largest, align)
		m.add(inner, end-lb)
		end += extent
	}
	if c.Constructor != "value_index" {
		m.resize(0, roundUp(end, largest))
	}
	return m
}

func roundUp(n, align int) int { return (n + align - 1) / align * align }

// eachIndex visits an array in the order of its memory.
func eachIndex(sizes []int, order ddt.Order, visit func(index []int)) {
	total := 1
	for _, size := range sizes {
		total *= size
	}
	index := make([]int, len(sizes))
	for position := range total {
		for k := range sizes {
			axis := k
			if order == ddt.RowMajor {
				axis = len(sizes) - 1 - k
			}
			index[axis], position = position%sizes[axis], position/sizes[axis]
		}
		visit(index)
	}
}

// takes reports whether an array's element belongs to a subarray or a darray.
func takes(c ddt.Contents, index []int) bool {
	if c.Constructor == "subarray" {
		for axis, i := range index {
			if start := c.Lists[2][axis]; i < start || i >= start+c.Lists[1][axis] {
				return false
			}
		}
		return true
	}
	owner := 0
	for axis, i := range index {
		size, blocklen, procs := c.Lists[0][axis], c.Lists[1][axis], c.Lists[2][axis]
		if blocklen == 0 && c.Distributions[axis] == ddt.DistBlock {
			blocklen = (size + procs - 1) / procs
		}
		owner = owner*procs + i/max(blocklen, 1)%procs
	}
	return owner == c.Ints[1]
}

// Size returns the bytes of data.
func (m Map) Size() int {
	size := 0
	for _, e := range m.Entries {
		size += e.Elem.Size()
	}
	return size
}

// TrueExtent returns the bounds of the data.
func (m Map) TrueExtent() (lb, extent int) {
	ub := 0
	for i, e := range m.Entries {
		if i == 0 {
			lb, ub = e.Disp, e.Disp
		}
		lb, ub = min(lb, e.Disp), max(ub, e.Disp+e.Elem.Size())
	}
	return lb, ub - lb
}

// Extent returns the explicit bounds, or else the true ones, padded.
func (m Map) Extent() (lb, extent int) {
	if len(m.lbs) > 0 {
		return slices.Min(m.lbs), slices.Max(m.ubs) - slices.Min(m.lbs)
	}
	align := 1
	for _, e := range m.Entries {
		if size := scalarSize(e.Elem); size != 3 {
			align = max(align, size)
		}
	}
	lb, extent = m.TrueExtent()
	return lb, roundUp(extent, align)
}

func scalarSize(elem *ddt.Type) int {
	if elem == ddt.Complex64 || elem == ddt.Complex128 {
		return elem.Size() / 2
	}
	return elem.Size()
}

// A Place is where a byte of the stream lies in memory.
type Place struct {
	Disp   int
	IsBool bool
	Elem   *ddt.Type // that it is part of
}

// Places is a stream, byte by byte.
type Places []Place

// Places lists the stream in an encoding. It takes External32 for BigEndian, so
// it does not cover the elements that External32 converts.
func (m Map) Places(encoding ddt.Encoding) Places {
	places := make(Places, 0, m.Size())
	for _, e := range m.Entries {
		bigInMemory := cpu.IsBigEndian && e.Elem != ddt.LongDouble
		swap := encoding != ddt.Native && (encoding != ddt.LittleEndian) != bigInMemory
		width := scalarSize(e.Elem)
		for b := range e.Elem.Size() {
			if swap {
				b = b/width*width + width - 1 - b%width
			}
			places = append(places, Place{e.Disp + b, e.Elem == ddt.Bool, e.Elem})
		}
	}
	return places
}

// Pack gathers the stream from memory, whose displacement 0 is at origin.
func (places Places) Pack(memory []byte, origin int) []byte {
	stream := make([]byte, len(places))
	for i, p := range places {
		stream[i] = memory[origin+p.Disp]
	}
	return stream
}

// Unpack scatters the stream, in order.
func (places Places) Unpack(memory []byte, origin int, stream []byte) {
	for i, p := range places {
		if memory[origin+p.Disp] = stream[i]; p.IsBool {
			memory[origin+p.Disp] = min(stream[i], 1)
		}
	}
}

// Segments returns the runs of a native stream as displacement and length.
func (places Places) Segments() [][2]int {
	var segments [][2]int
	for _, p := range places {
		if last := len(segments) - 1; last >= 0 && segments[last][0]+segments[last][1] == p.Disp {
			segments[last][1]++
		} else {
			segments = append(segments, [2]int{p.Disp, 1})
		}
	}
	return segments
}

// Disjoint reports whether no byte is named twice.
func (places Places) Disjoint() bool {
	disps := make([]int, len(places))
	for i, p := range places {
		disps[i] = p.Disp
	}
	slices.Sort(disps)
	return len(slices.Compact(disps)) == len(places)
}
