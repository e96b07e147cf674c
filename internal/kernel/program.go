package kernel

import (
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/plan"
)

// Programs runs the nodes of one plan, in any direction and with any operation. It starts out
// as a few words, and gains routines only for the nodes that prove worth them.
type Programs struct {
	// One is an instance of the Type.
	One  *plan.Node
	warm atomic.Pointer[[elem.NumOps][NumDirections]atomic.Pointer[program]]
	// spent counts cycles until there are programs, whose nodes then count their own.
	spent atomic.Int32
	// NumNodes bounds the IDs of the plan's nodes.
	NumNodes int32
}

// A program is the state of a plan for one direction and one operation.
type program struct {
	config *config
	one    *plan.Node
	// from holds the stream bytes from which a job has each scale.
	from   [numScales]int
	byNode []site
}

// A site is the state of one node.
type site struct {
	spent    atomic.Int64 // cycles
	routines [numScales]atomic.Pointer[routine]
}

// A runFunc moves count items of one node, from item first on. dst and src
// point at that item.
type runFunc func(dst, src unsafe.Pointer, first, count int)

// A routine is one way to run a node.
type routine struct {
	name string
	run  runFunc
	cost float32 // estimated cycles for an item
	// grain is the most items for one call of run, or 0 if it bounds its own work.
	grain int
	// accepts, if set, says which counts the routine takes. It leaves the others to rest.
	accepts func(count int) bool
	rest    *routine
	// whole is the call of generated code for all of the node, if run does no more than that.
	whole *jit.Call
	// prefetch marks the sides whose cache lines it asks for ahead.
	prefetch [2]bool
	stage    stage
}

// A stage is a step in the life of a node, which begins on runDirectly.
type stage uint8

const (
	direct stage = iota
	prepared
	generated
	onTrial
	settled
)

func (r *routine) forCount(count int) *routine {
	for r.accepts != nil && !r.accepts(count) {
		r = r.rest
	}
	return r
}

// Run moves length bytes of root's stream, from offset off on. On a side that the plan lays
// out, the pointer is to displacement 0. On a stream's side it is to the first byte of the
// range. A piece of a larger job gives that job's size, and any other call 0.
func (ps *Programs) Run(dir Direction, op elem.Op, root *plan.Node, to, from unsafe.Pointer, off, length, jobSize int) {
	dst, src, c := NoEscape(to), NoEscape(from), call{ps.find(dir, op), dir, op, inFirstLevel}
	if c.program == nil {
		c.program = ps.warmUp(dir, op, root, length)
	}
	if c.program != nil {
		c.scale = c.scaleOf(max(length, jobSize))
	}
	if length == root.Size {
		c.run(root, dst, src, 0, root.Count)
	} else {
		c.runRange(root, dst, src, off, length)
	}
}

func (ps *Programs) find(dir Direction, op elem.Op) *program {
	if all := ps.warm.Load(); all != nil {
		return all[op][dir].Load()
	}
	return nil
}

// warmUp counts a call that is about to be made, and returns its program once that has paid.
func (ps *Programs) warmUp(dir Direction, op elem.Op, root *plan.Node, length int) *program {
	cfg, spent := active(), 0
	if ps.warm.Load() == nil {
		cost := directCost(root)
		if length < root.Size {
			cost *= float32(length) / float32(root.Size)
		}
		if cost < float32(cfg.prepareAfter) && int(ps.spent.Add(int32(cost)+callCost)) < cfg.prepareAfter {
			return nil
		}
		spent = int(ps.spent.Load())
		ps.warm.CompareAndSwap(nil, new([elem.NumOps][NumDirections]atomic.Pointer[program]))
	}
	p := &program{config: cfg, one: ps.One, from: cfg.scaleBounds(ps.One, root), byNode: make([]site, ps.NumNodes)}
	p.byNode[root.ID].spent.Store(int64(spent))
	ps.warm.Load()[op][dir].CompareAndSwap(nil, p)
	return ps.find(dir, op)
}

func (p *program) scaleOf(size int) scale {
	found := inFirstLevel
	for found < large && size >= p.from[found+1] {
		found++
	}
	return found
}

// A call is what the nodes of one Run share. It has no program while the plan is cold.
type call struct {
	*program
	dir   Direction
	op    elem.Op
	scale scale
}

// runRange splits a range of n's stream as plan.Walk does. Walk's calls of a function would
// take as long as a short range itself. The pointers are as for Run.
func (c call) runRange(n *plan.Node, dst, src unsafe.Pointer, off, length int) {
	if n.Kind == plan.Block {
		d, s := c.dir.sides(n.Offset(off), 0)
		c.run(n, unsafe.Add(dst, d), unsafe.Add(src, s), off, length)
		return
	}
	first, skip, done := 0, 0, 0
	if off > 0 {
		first, skip = n.Locate(off)
	}
	if skip > 0 {
		d, s := c.dir.sides(n.Offset(first), 0)
		done = min(length, n.Start(first+1)-off)
		if c.runRange(n.ChildAt(first), unsafe.Add(dst, d), unsafe.Add(src, s), skip, done); done == length {
			return
		}
		first++
	}
	end, tail := n.Locate(off + length)
	if end > first {
		d, s := c.dir.sides(n.Offset(first), done)
		if n.Kind == plan.Seq { // Its routine is for all of it.
			c.eachItem(n, unsafe.Add(dst, d), unsafe.Add(src, s), first, end-first)
		} else {
			c.run(n, unsafe.Add(dst, d), unsafe.Add(src, s), first, end-first)
		}
	}
	if tail > 0 {
		d, s := c.dir.sides(n.Offset(end), length-tail)
		c.runRange(n.ChildAt(end), unsafe.Add(dst, d), unsafe.Add(src, s), 0, tail)
	}
}

// run moves count items of n, from item first on. dst and src point at that item.
func (c call) run(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	if n.Kind == plan.Block {
		switch unit := n.Elem.Size(); {
		case (first|count|unit)&(unit-1) != 0 && (first%unit != 0 || count%unit != 0): // The mask spares most the divisions.
			c.runCutBlock(n, dst, src, first, count)
			return
		case count <= shortBlock && (c.program == nil || n != c.one):
			c.moveBlock(n.Elem, dst, src, count)
			return
		}
	}
	var r *routine
	if c.program != nil {
		s := &c.byNode[n.ID]
		if r = s.routines[c.scale].Load(); r == nil || r.stage < onTrial {
			r = c.heat(s, r, n, count)
		}
	}
	if r == nil {
		c.runDirectly(n, dst, src, first, count)
	} else if r = r.forCount(count); r.grain == 0 || count <= r.grain {
		r.run(dst, src, first, count)
	} else {
		c.inGrains(n, r.grain, dst, src, first, count, r.run)
	}
}

// inGrains cuts a run into calls of so many items, between which Go can preempt it. A grain of
// 0 leaves it whole.
func (c call) inGrains(n *plan.Node, grain int, dst, src unsafe.Pointer, first, count int, run runFunc) {
	if grain == 0 {
		grain = count
	}
	// The last item's number may be so large that a whole grain past it overflows.
	for i, end := first, first+count; i < end; i += min(grain, end-i) {
		d, s := c.dir.between(n, first, i)
		run(unsafe.Add(dst, d), unsafe.Add(src, s), i, min(grain, end-i))
	}
}

// heat counts a run that is about to be made, and returns the routine for it, if any. Each
// stage is paid for once the node has cost about as much without it.
func (c call) heat(s *site, current *routine, n *plan.Node, count int) *routine {
	cfg, now := c.config, direct
	var cost float32
	if current != nil {
		now, cost = current.stage, current.cost
	} else {
		cost = directCost(n) / float32(n.Count)
	}
	due := cfg.stageAfter(s.spent.Add(int64(min(cost*float32(count), 1<<30)) + callCost))
	if due <= now {
		return current
	}
	r, last := current, cfg.lastChoice()
	if now < last {
		r = c.choose(n, count, cfg.firstVariant(n, min(due, last)))
		if r.stage = min(due, last); r.stage == last && !cfg.isWorthTiming(r, count) {
			r.stage = settled
		}
	}
	if due == onTrial && r.stage != settled {
		r = c.beginContest(&s.routines[c.scale], n, count, r)
	}
	// Of racing goroutines one wins, and a later stage never gives way to an earlier one.
	s.routines[c.scale].CompareAndSwap(current, r)
	return r
}
