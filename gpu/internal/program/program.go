// Package program turns plans into data for the GPU kernels, whose source it
// holds, and chooses the kernel for each call. It touches no device.
package program

import (
	"encoding/binary"
	"math/bits"

	"github.com/ddt/ddt/internal/plan"
)

// A Program is the plan of one instance of a Type, as the kernels read it.
type Program struct {
	Plan plan.Plan
	// Table holds each node once, however often the plan shares it, in
	// little-endian words of 64 bits. Places in it count words.
	Table []byte

	axes []plan.Axis // the loops at the top of the plan
	core *plan.Node  // what they repeat
	// entries[i] is where the node below i of those loops lies in Table.
	entries []int64
	// placeBits is the OR of every displacement in the core, so its lowest bit is their
	// common alignment. sizeBits is that of every size.
	placeBits, sizeBits int
	// offsets is where the list of the core lies in Table, if it has one.
	offsets int64
	// fields describes a small core that is not a block.
	fields fields
}

// New encodes a plan that is not empty.
func New(p plan.Plan) *Program {
	pr := encode(p)
	pr.fields = fieldsOf(pr.core)
	return pr
}

func encode(p plan.Plan) *Program {
	e := encoder{places: map[*plan.Node]int64{}}
	pr := &Program{Plan: p}
	pr.axes, pr.core = p.Root.Nest(nil)
	core := e.encode(pr.core)
	pr.offsets = e.table[core+offsetsWord]
	pr.placeBits, pr.sizeBits = e.placeBits, e.sizeBits
	for n := p.Root; len(pr.entries) <= min(maxAxes, len(pr.axes)); n = n.Child {
		pr.entries = append(pr.entries, e.encode(n))
	}
	pr.Table = make([]byte, 0, 8*len(e.table))
	for _, word := range e.table {
		pr.Table = binary.LittleEndian.AppendUint64(pr.Table, uint64(word))
	}
	return pr
}

// offsetsWord is the word of a node that says where its offsets lie.
const offsetsWord = 4

type encoder struct {
	table               []int64
	places              map[*plan.Node]int64
	placeBits, sizeBits int
}

// encode appends n after its children and lists, and returns its place.
func (e *encoder) encode(n *plan.Node) int64 {
	if place, ok := e.places[n]; ok {
		return place
	}
	var element, child int64
	var size divisor
	switch {
	case n.Kind == plan.Block:
		element = int64(elementCode(n.Elem))
		if isSwap(n.Elem) {
			e.sizeBits |= n.Elem.Size() & 1 // No wider unit mirrors three bytes.
		}
	case n.Child != nil:
		child, size = e.encode(n.Child), newDivisor(uint64(n.Child.Size))
	}
	places := make([]int64, len(n.Children))
	for i, c := range n.Children {
		places[i] = e.encode(c)
	}
	e.sizeBits |= n.Size
	e.placeBits |= n.Stride
	offsets, starts := e.list(n.AllOffsets(), &e.placeBits), e.list(n.Starts, &e.sizeBits)
	children := int64(len(e.table))
	e.table = append(e.table, places...)

	e.places[n] = int64(len(e.table))
	e.table = append(e.table, int64(n.Kind), element, int64(n.Count), child, offsets, starts, children,
		int64(size.value), int64(size.magic), int64(size.shift), int64(n.Stride))
	return e.places[n]
}

func (e *encoder) list(values []int, bits *int) int64 {
	place := int64(len(e.table))
	for _, v := range values {
		e.table = append(e.table, int64(v))
		*bits |= v
	}
	return place
}

// A divisor divides by multiplying, after Granlund and Montgomery: for n below
// 2^63, n/value is the high word of 2n × magic, shifted right.
type divisor struct{ value, magic, shift uint64 }

func newDivisor(value uint64) divisor {
	shift := uint64(bits.Len64(value - 1))
	magic, _ := bits.Div64(uint64(1)<<shift>>1, uint64(1)<<63<<shift, value)
	return divisor{value, magic + 1, shift}
}
