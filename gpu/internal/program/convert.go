package program

import (
	"encoding/binary"
	"math"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
)

const (
	// MaxConverted bounds the elements of one launch, whose indices have 32 bits.
	MaxConverted = 1 << 30
	// NoFailure is what the scales start with until a value has not fit.
	NoFailure = math.MaxUint32
)

// The bits of a conversion's swap.
const (
	swapFrom = 1 << iota
	swapTo
)

// ByElement encodes a typed plan whose stream counts elements, not bytes. If packed is set,
// the elements lie side by side, as in the plan's own stream.
func ByElement(p plan.Plan, packed bool) *Program {
	c := counter{packed, map[*plan.Node]*plan.Node{}}
	if packed {
		p.Disp = 0
	}
	return encode(plan.Plan{Disp: p.Disp, Root: c.count(p.Root)})
}

type counter struct {
	packed  bool
	counted map[*plan.Node]*plan.Node
}

// count copies as much of n as encode reads.
func (c counter) count(n *plan.Node) *plan.Node {
	if m := c.counted[n]; m != nil {
		return m
	}
	m := &plan.Node{Kind: n.Kind, Elem: n.Elem, Count: n.Count, Stride: n.Stride, Hi: n.Hi, Items: &plan.Items{Offsets: n.AllOffsets()}}
	if n.Child != nil {
		m.Child = c.count(n.Child)
	}
	switch n.Kind {
	case plan.Block:
		m.Size = n.Size / n.Elem.Size()
	case plan.Loop, plan.Index:
		m.Size = n.Count * m.Child.Size
	case plan.Ragged:
		// Each item is whole elements of a block, or whole iterations of a loop.
		bytes, elements := n.Child.Elem.Size(), 1
		if n.Child.Kind == plan.Loop {
			bytes, elements = n.Child.Child.Size, m.Child.Child.Size
		}
		for _, start := range n.Starts {
			m.Starts = append(m.Starts, start/bytes*elements)
		}
		m.Size = m.Starts[n.Count]
	case plan.Seq:
		m.Starts = []int{0}
		for i, child := range n.Children {
			m.Children = append(m.Children, c.count(child))
			m.Size += m.Children[i].Size
			m.Starts = append(m.Starts, m.Size)
		}
	}
	if c.packed {
		for i := range m.Offsets {
			m.Offsets[i] = n.Start(i)
		}
		if n.Kind == plan.Loop {
			m.Stride = n.Child.Size
		}
	}
	c.counted[n] = m
	return m
}

// Scales returns what the conversion kernel reads of the factors and the terms.
func Scales(factors, terms []float64) []byte {
	var hasZero uint64
	for _, x := range factors {
		hasZero |= flag(x == 0) | flag(float32(x) == 0)<<1
	}
	words := binary.LittleEndian.AppendUint64(nil, hasZero<<32|NoFailure)
	for _, list := range [...][]float64{factors, terms} {
		for _, x := range list {
			words = binary.LittleEndian.AppendUint64(words, math.Float64bits(x))
			words = binary.LittleEndian.AppendUint64(words, uint64(math.Float32bits(float32(x))))
		}
	}
	return words
}

// A Conversion is up to MaxConverted elements on their way between two ByElement Programs.
type Conversion struct {
	To, From           Operand
	ToElems, FromElems elem.Set
	SwapTo, SwapFrom   bool
	// Index is that of the first element in the whole call, which decides its channel.
	Index, Count   int
	Factors, Terms int // the lengths of the lists in Scales
	Ordered        bool
}

// Launch returns the launch that converts. If checking is set it stores nothing, and
// leaves the index of the first value that does not fit at the start of the scales.
func (c *Conversion) Launch(checking bool) Launch {
	to, from := c.To.nest(), c.From.nest()
	l := Launch{General{convert, 1}, 1, Call{To: to.side(), From: from.side(), units: uint64(c.Count), lanes: 1}}
	l.Call.swap = flag(c.SwapTo)*swapTo | flag(c.SwapFrom)*swapFrom
	l.Call.aligned = flag(to.alignsNumbers(c.ToElems) && from.alignsNumbers(c.FromElems))
	l.Call.index, l.Call.checking = uint64(c.Index), flag(checking)
	if c.Factors > 0 {
		l.Call.factors = newDivisor(uint64(c.Factors))
	}
	if c.Terms > 0 {
		l.Call.terms = newDivisor(uint64(c.Terms))
	}
	if checking || !c.Ordered {
		l.Groups = groupsFor(c.Count, batch)
		l.Call.lanes = uint64(l.Groups) * Threads
	}
	return l
}

// alignsNumbers reports whether each number of n, which is typed and has no others than
// elems, lies at a multiple of its size.
func (n loopNest) alignsNumbers(elems elem.Set) bool {
	for e := range elems.All {
		if n.placeAlignment()%e.Scalar().Size() != 0 {
			return false
		}
	}
	return true
}
