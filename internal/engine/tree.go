package engine

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

// This file walks a plan, against its own stream or a copy of itself. The nodes that are nests become
// Problems, and the others leave their items to their children.

// A Direction says which sides of a move are laid out by the plan.
type Direction uint8

// The directions.
const (
	Pack   Direction = iota // from the layout to a stream
	Unpack                  // from a stream to the layout
	Mirror                  // from the layout to the same layout elsewhere

	numDirections = iota
)

// sides turns a distance in memory and in the stream into one in dst and in src.
func (d Direction) sides(memory, stream int) (dst, src int) {
	switch d {
	case Pack:
		return stream, memory
	case Unpack:
		return memory, stream
	default:
		return memory, memory
	}
}

// An Operation is an Op with the kernels that it computes on. The zero Operation replaces.
type Operation struct {
	elem.Op
	*kernel.Arithmetic
}

// Computing returns the Operation of a reduction.
func Computing(op elem.Op) Operation { return Operation{op, Arithmetic()} }

// A Tree runs the nodes of one plan, in any direction and with any operation. It starts out as
// a few words, and gains a Site only for the nodes that prove worth one.
type Tree struct {
	// One is an instance of the Type.
	One  *plan.Node
	warm atomic.Pointer[[elem.NumOps][numDirections]atomic.Pointer[warmTree]]
	// heat counts for all nodes, until they count for themselves.
	heat heat
	// NumNodes bounds the IDs of the plan's nodes.
	NumNodes int32
}

// A warmTree is the state of a plan for one direction and one operation.
type warmTree struct {
	*environment
	one *plan.Node
	// perByte is the bytes of the caches that a byte of the stream takes. Every piece of an instance that
	// overflows a cache is taken to miss it too, so no call takes less than least.
	perByte, least int64
	nodes          []node
}

type node struct {
	heat heat
	site atomic.Pointer[Site]
}

// noNest stands for the Site of a node that cannot have one.
var noNest Site

// A walk is what the nodes of one Run share. Its tree is nil while the plan is cold.
type walk struct {
	call
	tree *warmTree
	dir  Direction
	op   elem.Op
}

// Run moves length bytes of root's stream, from offset off on. On a side that the plan lays
// out, the pointer is to displacement 0. On a stream's side it is to the first byte of the
// range. A piece of a larger job gives that job's size, and any other call 0.
func (t *Tree) Run(dir Direction, op Operation, root *plan.Node, to, from unsafe.Pointer, off, length, jobSize int) {
	w := mem.OnStack(&walk{tree: t.find(dir, op.Op), dir: dir, op: op.Op})
	if w.tree == nil {
		w.tree = t.warmUp(dir, op.Op, root, length)
	}
	if w.tree == nil {
		w.environment = active()
	} else {
		w.environment, w.level = w.tree.environment, w.tree.levelFor(max(length, jobSize))
	}
	w.kernels = kernel.Level{Level: w.CPU.Kernels, Arithmetic: op.Arithmetic}
	if dst, src := mem.NoEscape(to), mem.NoEscape(from); length == root.Size {
		w.run(root, dst, src, 0, root.Count)
	} else {
		w.runRange(root, dst, src, off, length)
	}
}

func (t *Tree) find(dir Direction, op elem.Op) *warmTree {
	if all := t.warm.Load(); all != nil {
		return all[op][dir].Load()
	}
	return nil
}

func (t *warmTree) levelFor(size int) cacheLevel {
	return t.levelOf(size, max(int64(size)*t.perByte, t.least))
}

// walkCost estimates the cycles for all of n while it is cold.
func walkCost(n *plan.Node) float32 {
	calls := float32(0)
	if !n.IsLeaf() {
		calls = float32(n.Segments)
		if row := n.Child; row != nil && row.IsLeaf() {
			calls = float32(n.Count)
		}
	}
	return float32(n.Size)/16 + 2*float32(n.Segments) + callCost*calls
}

// warmUp counts a call that is about to be made, and returns its tree once that has paid.
func (t *Tree) warmUp(dir Direction, op elem.Op, root *plan.Node, length int) *warmTree {
	env := active()
	if t.warm.Load() == nil {
		cost := walkCost(root)
		if length < root.Size {
			cost *= float32(length) / float32(root.Size)
		}
		if !t.heat.reaches(cost+callCost, env.PrepareAfter) {
			return nil
		}
		t.warm.CompareAndSwap(nil, new([elem.NumOps][numDirections]atomic.Pointer[warmTree]))
	}
	warm := newWarmTree(env, t.One, root)
	warm.nodes = make([]node, t.NumNodes)
	warm.nodes[root.ID].heat.saved.Store(t.heat.saved.Swap(0))
	t.warm.Load()[op][dir].CompareAndSwap(nil, warm)
	return t.find(dir, op)
}

func newWarmTree(env *environment, one, root *plan.Node) *warmTree {
	footprint := func(n *plan.Node) float64 {
		return float64(n.Size) + min(float64(n.Span()), float64(n.Size)+float64(n.Segments)*cacheLine)
	}
	// The span of a transposition for any count says little, since its instances interleave.
	perByte := max(footprint(root)/float64(root.Size)+0.5, 2)
	return &warmTree{environment: env, one: one, perByte: int64(perByte), least: int64(min(footprint(one), vast))}
}

// Shortcut fills in the one that packs or unpacks a whole instance, and reports whether there is one yet.
func (t *Tree) Shortcut(into *Shortcut, dir Direction) bool {
	warm := t.find(dir, elem.Replace)
	if warm == nil {
		return false
	}
	s, c := warm.nodes[t.One.ID].site.Load(), warm.newCall(nil)
	if s == nil || s == &noNest {
		return false
	}
	c.list, c.level = unsafe.SliceData(t.One.Narrow), warm.levelFor(t.One.Size)
	return s.shortcut(into, &c, s.problem.Axes[0].Count)
}

// runRange splits a range of n's stream as plan.Walk does. Walk's calls of a function would
// take as long as a short range itself. The pointers are as for Run.
func (w *walk) runRange(n *plan.Node, dst, src unsafe.Pointer, off, length int) {
	if n.Kind == plan.Block {
		if n.Elem == elem.Byte && w.op == elem.Replace && length <= shortBlock {
			d, s := w.dir.sides(off, 0)
			kernel.CopyBlock(unsafe.Add(dst, d), unsafe.Add(src, s), length)
		} else {
			w.run(n, dst, src, off, length)
		}
		return
	}
	first, skip, done := 0, 0, 0
	if off > 0 {
		first, skip = n.Locate(off)
	}
	if skip > 0 {
		d, s := w.dir.sides(n.Offset(first), 0)
		done = min(length, n.Start(first+1)-off)
		w.runRange(n.ChildAt(first), unsafe.Add(dst, d), unsafe.Add(src, s), skip, done)
		if done == length {
			return
		}
		first++
	}
	end, tail := n.Locate(off + length)
	if end > first {
		d, s := w.dir.sides(0, done)
		w.run(n, unsafe.Add(dst, d), unsafe.Add(src, s), first, end-first)
	}
	if tail > 0 {
		d, s := w.dir.sides(n.Offset(end), length-tail)
		w.runRange(n.ChildAt(end), unsafe.Add(dst, d), unsafe.Add(src, s), 0, tail)
	}
}

// run moves count items of n, from item first on. The pointers are as for Run.
func (w *walk) run(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	turns := count
	d, s := 0, 0
	switch n.Kind {
	case plan.Block:
		unit := n.Elem.Size()
		// The mask spares most blocks the divisions.
		if (first|count|unit)&(unit-1) != 0 && (first%unit != 0 || count%unit != 0) {
			w.runCutBlock(n, dst, src, first, count)
			return
		}
		d, s = w.dir.sides(n.Offset(first), 0)
		isPlain := n.Elem == elem.Byte && w.op == elem.Replace
		if w.tree == nil || (isPlain || count <= shortBlock) && n != w.tree.one {
			w.moveBlock(w.blockOf(n.Elem, count), unsafe.Add(dst, d), unsafe.Add(src, s))
			return
		}
		if unit > 1 {
			turns /= unit
		}
	case plan.Loop:
		d, s = w.dir.sides(first*n.Stride, 0)
	case plan.Index:
		w.list = unsafe.SliceData(n.Narrow)
	default:
		if w.isRecord(n) && count < n.Count {
			w.eachItem(n, dst, src, first, count)
			return
		} else if w.isRecord(n) {
			turns = 1
		}
	}
	at := Operands{Dst: unsafe.Add(dst, d), Src: unsafe.Add(src, s)}
	if site := w.siteOf(n, count); site != nil {
		site.run(&w.call, at, first, turns)
		return
	}
	if w.isRecord(n) || !w.runCold(n, at, first, turns) {
		w.eachItem(n, dst, src, first, count)
	}
}

// runCold takes a node that has no Site, and reports false unless one kernel can run it. Few blocks are not
// worth stating.
func (w *walk) runCold(n *plan.Node, at Operands, first, count int) bool {
	var axes [2]nest.Axis
	item, rank, blocks := n, 0, 1
	for turns := count; item.Kind == plan.Loop && rank < len(axes); item, turns, rank = item.Child, item.Child.Count, rank+1 {
		axes[rank].Count, blocks = turns, blocks*turns
		axes[rank].Dst, axes[rank].Src = w.dir.sides(item.Stride, item.Child.Size)
	}
	switch isPlain := n.Elem == elem.Byte && w.op == elem.Replace; {
	case item.Kind != plan.Block && !n.IsLeaf():
		return false
	case isPlain && rank > 0 && areFew(blocks, item.Size):
		w.inOneGrid(kernel.Block{Size: item.Size}, at, axes[:rank])
	case isPlain && n.Kind == plan.Index && n.Narrow != nil && areFew(count, n.Child.Size):
		w.inOneList(kernel.Block{Size: n.Child.Size}, at, kernel.Placement(w.dir), first, count)
	default:
		var room nest.Room
		p := mem.OnStack(&nest.Problem{Axes: room.Axes(), Fields: room.Fields(), Op: w.op})
		if !w.state(p, n) {
			return false
		}
		w.runBy(w.methodFor(p, count), p, at, first, count)
	}
	return true
}

// isRecord reports whether the Problem of a node is one turn for all of it. That beats the kernel
// for a short ragged list.
func (w *walk) isRecord(n *plan.Node) bool {
	if n.Kind != plan.Ragged || w.tree == nil || n.Size > maxStraightSize {
		return n.Kind == plan.Seq
	}
	return n.Segments < fewItems || n.Segments <= maxStraightBlocks && w.generates()
}

// siteOf counts a run of so many items, and returns the Site of their node if it has one.
func (w *walk) siteOf(n *plan.Node, count int) *Site {
	if w.tree == nil {
		return nil
	}
	node := &w.tree.nodes[n.ID]
	s := node.site.Load()
	if s == nil && node.heat.reaches(walkCost(n)/float32(n.Count)*float32(count)+callCost, w.PrepareAfter) {
		s = &noNest
		if p := (&nest.Problem{Op: w.op}); w.state(p, n) {
			s = NewSite(p)
		}
		node.site.CompareAndSwap(nil, s)
	}
	if s == &noNest {
		return nil
	}
	return s
}

// state fills in the Problem of a node, and reports whether it is a nest. A turn of its first axis is an
// item of the node, but that it is an element of a block, and all of a record.
func (w *walk) state(p *nest.Problem, n *plan.Node) bool {
	loop := func(count, memory, stream int) {
		dst, src := w.dir.sides(memory, stream)
		p.Axes = append(p.Axes, nest.Loop(count, dst, src))
	}
	item := n
	switch {
	case n.Kind == plan.Block:
		size := n.Elem.Size()
		loop(n.Size/size, n.Elem.MemorySize(size), size)
		p.AddField(w.fieldOf(0, 0, size, n.Elem))
		return true
	case w.isRecord(n):
		loop(1, 0, 0)
	case n.Kind != plan.Loop:
		loop(n.Count, 0, n.Child.Size)
		item, p.List = n.Child, n.Items
		p.Flags = [...]nest.Flags{Pack: nest.ListedSrc, Unpack: nest.ListedDst, Mirror: nest.Listed}[w.dir]
	}
	if p.IsRagged() {
		return n.IsLeaf() && w.stateRagged(p, item)
	}
	for ; item.Kind == plan.Loop; item = item.Child {
		loop(item.Count, item.Stride, item.Child.Size)
	}
	if item.Kind == plan.Block {
		p.Fields = append(p.Fields, nest.Field{})
		w.setField(&p.Fields[0], item.Size, item.Elem)
		return n.Kind != plan.Index || n.Narrow != nil
	}
	stream := 0
	return (n.Kind != plan.Index || n.Narrow != nil) && nest.IsItem(item) && item.Whole(0).Blocks(func(block plan.Piece) bool {
		p.AddField(w.fieldOf(block.Disp, stream, block.Count, block.Node.Elem))
		stream += block.Count
		return len(p.Fields) <= nest.MaxFields
	})
}

func (w *walk) stateRagged(p *nest.Problem, longest *plan.Node) bool {
	p.AddField(w.fieldOf(0, 0, longest.Size, longest.Elem))
	p.Axes[0].Distance = nest.Distance{}
	var t asm.Table
	kernel, _ := w.raggedKernel(p, &t)
	return kernel != nil && longest.Size <= longBlock
}

// fieldOf returns size stream bytes of e, at a displacement in memory and in the stream.
func (w *walk) fieldOf(memory, stream, size int, e elem.Elem) nest.Field {
	dst, src := w.dir.sides(memory, stream)
	f := nest.Field{Distance: nest.Distance{Dst: dst, Src: src}}
	w.setField(&f, size, e)
	return f
}

func (w *walk) setField(f *nest.Field, size int, e elem.Elem) {
	b := w.blockOf(e, size)
	if f.Count, f.To, f.From = size, b.To, b.From; e != elem.Byte {
		f.Count /= e.Size()
	}
}

// blockOf returns what moving size stream bytes of e takes. Packed booleans are just bytes.
func (w *walk) blockOf(e elem.Elem, size int) kernel.Block {
	b := kernel.Block{Op: w.op, To: e, From: e, Size: size}
	switch {
	case e == elem.Bool && w.dir == Pack && w.op == elem.Replace:
		b.To, b.From = elem.Byte, elem.Byte
	case e.IsConverted() && w.dir == Pack:
		b.From = e.InMemory()
	case e.IsConverted():
		b.To = e.InMemory()
	}
	return b
}

// eachItem leaves the work to n's children.
func (w *walk) eachItem(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	stream := n.Start(first)
	for i := first; i < first+count; i++ {
		d, s := w.dir.sides(n.Offset(i), n.Start(i)-stream)
		item := n.ChildAt(i)
		switch size := n.Start(i+1) - n.Start(i); {
		case item.Kind != plan.Block || item.Elem != elem.Byte || w.op != elem.Replace || size > shortBlock:
			w.run(item, unsafe.Add(dst, d), unsafe.Add(src, s), 0, n.Whole(0).Item(i).Count)
		default:
			kernel.CopyBlock(unsafe.Add(dst, d), unsafe.Add(src, s), size)
		}
	}
}

// runCutBlock runs a range of a block that begins or ends inside an element. A converted element can
// only be packed in part.
func (w *walk) runCutBlock(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	unit := n.Elem.Size()
	for at, end := first, first+count; at < end; {
		size, skip := (end-at)/unit*unit, at%unit
		if skip == 0 && size > 0 {
			d, s := w.dir.sides(0, at-first)
			w.run(n, unsafe.Add(dst, d), unsafe.Add(src, s), at, size)
		} else {
			size = min(end-at, unit-skip)
			d, s := w.dir.sides(n.Offset(at-skip), at-first)
			move := [...]func(kernel.Block, unsafe.Pointer, unsafe.Pointer, int, int){kernel.PackPart, kernel.UnpackPart}[w.dir]
			move(w.blockOf(n.Elem, unit), unsafe.Add(dst, d), unsafe.Add(src, s), skip, size)
		}
		at += size
	}
}

// Batch returns the size below which ranges of n run markedly slower, or 0 if it has no
// transposition. That needs enough rows at once to use whole cache lines.
func Batch(n *plan.Node, jobSize int) int {
	const maxDepth = 12
	for depth := 0; n.Kind != plan.Block && depth < maxDepth; depth++ {
		if isFinestLoop(n) && n.Child.Size >= minPlane {
			run := lineRun
			if jobSize >= active().LargeFrom {
				run = farLineRun
			}
			return n.Child.Size * min(max(run/arith.Abs(n.Stride), 1), n.Count)
		}
		if n.Kind == plan.Seq {
			n = slices.MaxFunc(n.Children[:min(n.Count, 8)], func(a, b *plan.Node) int { return a.Size - b.Size })
		} else {
			n = n.Child
		}
	}
	return 0
}

// isFinestLoop reports whether n has loops inside it, around a short block, and yet the least stride.
func isFinestLoop(n *plan.Node) bool {
	stride := arith.Abs(n.Stride)
	if n.Kind != plan.Loop || n.Child.Kind != plan.Loop || stride == 0 || stride >= 2*cacheLine {
		return false
	}
	for n = n.Child; n.Kind == plan.Loop && arith.Abs(n.Stride) > stride; {
		n = n.Child
	}
	return n.Kind == plan.Block && n.Size < 2*cacheLine
}
