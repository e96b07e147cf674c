package program

import (
	"math"
	"math/bits"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
)

const (
	// MaxWidth is the widest access, to which every allocation is aligned.
	MaxWidth = 16
	// maxGroups keeps a grid inside every back end's limit. Groups loop over
	// what is left.
	maxGroups = 1 << 22
	// Blocks and strides from tiledBelow bytes on fill their memory transactions
	// without a tile.
	tiledBelow = 64
	// logTileSide gives a square tile.
	logTileSide = logBatch / 2
)

// An Operand is one side of a call: Count instances of a Program, Extent bytes
// apart, from stream offset First on.
type Operand struct {
	*Program
	Count, Extent int
	// Origin is the distance from an aligned address to displacement 0.
	Origin int
	First  int
	// Limit is the distance from that address to the end of what may be read.
	Limit int
}

// A Launch is one run of a general kernel.
type Launch struct {
	General General
	Groups  int
	Call    Call
}

// A Call is the parameter that every kernel takes by value.
type Call struct {
	To, From Side

	head, units, tail    uint64 // bytes, whole units, and bytes again
	lanes, swap, aligned uint64
	pitch, skew          uint64
	tiles, logColumns    uint64
	outer                uint64 // the count of a jointNest's outermost axis
	tilesWide            divisor

	index, checking uint64
	factors, terms  divisor // how many there are
}

// A Side is an Operand as the kernels read it.
type Side struct {
	origin                         int64
	first, narrow, across, element uint64
	// Below the axes lies a node of the table, or a list there of the offsets of like
	// blocks, or one block. What is absent is -1.
	node, list int64
	corner     int64   // where a jointNest starts
	entry      divisor // the size of a block of the list
	depth      uint64
	axes       [maxAxes]axis
}

type axis struct {
	size   divisor // of one iteration, in the stream
	stride int64
}

// ReadsTable reports whether the side needs its Program's Table on the device.
func (s *Side) ReadsTable() bool { return s.node >= 0 || s.list >= 0 }

// A loopNest is an Operand with its instances as one more loop, unless they merely
// continue the outermost loop or block.
type loopNest struct {
	Operand
	instances plan.Axis // with a Count of 0 if there is no such loop
	scale     int       // of the count of the outermost axis
}

func (o Operand) nest() loopNest {
	switch {
	case o.Count == 1, len(o.axes) == 0 && o.core.Kind == plan.Block && o.Extent == o.core.Hi:
		return loopNest{Operand: o, scale: 1}
	case len(o.axes) > 0 && o.Extent%o.axes[0].Count == 0 && o.Extent/o.axes[0].Count == o.axes[0].Stride:
		return loopNest{Operand: o, scale: o.Count}
	}
	return loopNest{o, plan.Axis{Count: o.Count, Stride: o.Extent}, 1}
}

func (n loopNest) isDense() bool { return n.instances.Count == 0 && n.Plan.Root.Kind == plan.Block }

// loops yields each loop from the outermost in, and the size of its iterations.
func (n loopNest) loops(yield func(a plan.Axis, size int) bool) {
	size := n.Plan.Root.Size
	if n.instances.Count > 0 && !yield(n.instances, size) {
		return
	}
	for i, a := range n.axes {
		if size /= a.Count; i == 0 {
			a.Count *= n.scale
		}
		if !yield(a, size) {
			return
		}
	}
}

func (n loopNest) side() Side {
	s := Side{origin: int64(n.Origin + n.Plan.Disp), first: uint64(n.First), node: -1, list: -1}
	room := 1
	if n.Count*n.Plan.Root.Size <= math.MaxInt32 {
		s.narrow, room = 1, maxAxes
	}
	for a, size := range n.loops {
		s.axes[s.depth] = axis{newDivisor(uint64(size)), int64(a.Stride)}
		if s.depth++; int(s.depth) == room {
			break
		}
	}
	taken := int(s.depth) - min(n.instances.Count, 1)
	switch {
	case taken == len(n.axes) && n.core.Kind == plan.Block:
		s.element = elementCode(n.core.Elem)
	case taken == len(n.axes) && n.core.Kind == plan.Index && n.core.Child.Kind == plan.Block:
		s.element, s.list, s.entry = elementCode(n.core.Elem), n.offsets, newDivisor(uint64(n.core.Child.Size))
	default:
		s.node = n.entries[taken]
	}
	return s
}

// placeAlignment returns the alignment of the start of every block.
func (n loopNest) placeAlignment() int {
	all := MaxWidth | (n.Origin + n.Plan.Disp) | n.placeBits
	for a := range n.loops {
		all |= a.Stride
	}
	return lowestBit(all)
}

// alignment returns the widest unit that n allows, and its phase: stream byte i
// of the call starts a unit where phase+i is a multiple of the width.
func (n loopNest) alignment() (width, phase int) {
	switch e := n.core.Elem; {
	case !n.isDense():
		return lowestBit(n.placeAlignment() | n.sizeBits), n.First
	case isSwap(e):
		return lowestBit(n.placeAlignment() | e.Size()&1), n.First
	}
	return MaxWidth, n.Origin + n.Plan.Disp + n.First
}

// Phase returns an offset at which a packed copy of o is best aligned with it.
func (o Operand) Phase() int {
	_, phase := o.nest().alignment()
	return phase & (MaxWidth - 1)
}

// transposed finds the loop that steps through memory most finely, if that is
// not the innermost. It returns the loop's count and the size of its iterations.
func (n loopNest) transposed() (rows, pitch int) {
	if n.core.Kind != plan.Block || n.core.Size >= tiledBelow {
		return 0, 0
	}
	finest := tiledBelow
	for a, size := range n.loops {
		if step := arith.Abs(a.Stride); step > 0 && step <= finest {
			finest, rows, pitch = step, a.Count, size
		}
	}
	if pitch == n.core.Size {
		return 0, 0
	}
	return rows, pitch
}

// Copy returns the launch that moves size bytes, in stream order if ordered.
func Copy(dst, src Operand, size int, ordered bool) Launch {
	to, from := dst.nest(), src.nest()
	l := Launch{Call: Call{To: to.side(), From: from.side()}}
	if ordered {
		l.General, l.Groups, l.Call.units = General{inOrder, 1}, 1, uint64(size)
		return l
	}
	toWidth, toPhase := to.alignment()
	fromWidth, fromPhase := from.alignment()
	width := lowestBit(toWidth | fromWidth | (toPhase - fromPhase))
	head := min(size, -toPhase&(width-1))
	units := (size - head) / width
	l.Call.head, l.Call.units, l.Call.tail = uint64(head), uint64(units), uint64((size-head)%width)
	l.General, l.Groups = General{move, width}, groupsFor(units, batch)
	if l.Call.tile(to, from, width) {
		l.General, l.Groups = General{transpose, width}, int(min(l.Call.tiles, maxGroups))
	}
	return l
}

// tile lays tiles over the call, if a side is a transposition.
func (c *Call) tile(to, from loopNest, width int) bool {
	toRows, toPitch := to.transposed()
	fromRows, fromPitch := from.transposed()
	rows, pitch, first := toRows, toPitch, to.First
	if pitch == 0 {
		rows, pitch, first = fromRows, fromPitch, from.First
	}
	columns := pitch / width
	if columns == 0 || int(c.units)/columns < 2 {
		return false
	}
	c.To.across, c.From.across = flag(toPitch == pitch), flag(fromPitch == pitch)
	c.pitch, c.skew = uint64(columns), uint64((first+int(c.head))%pitch/width)

	// A matrix that is short one way gets tiles that are long the other way.
	logRows := min(logTileSide, ceilLog2(min(rows, int(c.units)/columns)))
	logColumns := max(minLogColumns, min(logBatch-logRows, ceilLog2(columns)))
	wide := arith.CeilDiv(columns, 1<<logColumns)
	high := arith.CeilDiv(arith.CeilDiv(int(c.skew+c.units), columns), batch>>logColumns)
	c.logColumns, c.tiles, c.tilesWide = uint64(logColumns), uint64(wide*high), newDivisor(uint64(wide))
	return true
}

// Sum returns the launch that adds size bytes of whole, like elements. The Program of dst
// is typed, and has no others than elems. If swap is set, the source's bytes are reversed first.
func Sum(dst, src Operand, size int, elems elem.Set, swap, ordered bool) Launch {
	step, largest := MaxWidth, 1
	for e := range elems.All {
		step, largest = arith.GCD(step, e.Scalar().Size()), max(largest, e.Scalar().Size())
	}
	to, from := dst.nest(), src.nest()
	l := Launch{General{sum, 1}, 1, Call{To: to.side(), From: from.side()}}
	toWidth, toPhase := to.alignment()
	fromWidth, fromPhase := from.alignment()
	l.Call.aligned = flag(step == largest && (toWidth|toPhase|fromWidth|fromPhase)%step == 0)
	l.Call.units, l.Call.pitch, l.Call.swap, l.Call.lanes = uint64(size/step), uint64(step), flag(swap), 1
	if !ordered {
		l.Groups = groupsFor(size/step, Threads)
		l.Call.lanes = uint64(l.Groups) * Threads
	}
	return l
}

func groupsFor(units, each int) int { return max(1, min(maxGroups, arith.CeilDiv(units, each))) }

func ceilLog2(n int) int        { return bits.Len(uint(n - 1)) }
func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }
func lowestBit(n int) int       { return n & -n }

func flag(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
