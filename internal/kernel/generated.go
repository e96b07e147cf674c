package kernel

import (
	"math"
	"slices"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/jit/step"
	"github.com/ddt/ddt/internal/plan"
)

// This file has the candidates of the generated tier. Each states a node as a jit.Move.

const (
	// A whole node of up to so many segments and bytes may become straight code.
	maxStraightSegments = 32
	maxStraightSize     = 512
	// shortLoop is the cycles up to which a loop may get code for its own count.
	shortLoop = 400
	// maxChannels is the longest loop that is moved inside a longer one, and not in tiles.
	maxChannels = 16
	// maxStoreStreams is the most planes that are written side by side at full speed, and
	// channelRun the source bytes that more planes take in turn.
	maxStoreStreams = 4
	channelRun      = 8 << 10
)

var operators = [elem.NumOps]step.Operator{
	elem.Sum: step.Sum, elem.Prod: step.Product, elem.Min: step.Minimum, elem.Max: step.Maximum, elem.BitAnd: step.BitAnd, elem.BitOr: step.BitOr, elem.BitXor: step.BitXor,
}

// reductionOf returns op on elements e, if generated code has it.
func reductionOf(op elem.Op, e elem.Elem) (step.Reduction, bool) {
	r := step.Reduction{Operator: operators[op], Size: uint8(e.Scalar().Size())}
	switch e {
	case elem.Int8, elem.Int16, elem.Int32, elem.Int64, elem.Long:
		r.Class = step.Signed
	case elem.Byte, elem.Uint8, elem.Uint16, elem.Uint32, elem.Uint64, elem.UnsignedLong:
		r.Class = step.Unsigned
	case elem.Float32, elem.Float64, elem.Complex64, elem.Complex128:
		r.Class = step.Float
	default:
		return r, false
	}
	if r.Operator >= step.BitAnd {
		r.Class, r.Size = step.Unsigned, 1 // which lets unlike integers share a move
	}
	return r, !r.Replaces() && (e == e.Scalar() || op == elem.Sum)
}

// addField appends size bytes to the item of m, and reports whether generated code can do to
// them what is asked. to and from are their elements on the two sides.
func addField(m *jit.Move, op elem.Op, dst, src, size int, to, from elem.Elem) bool {
	f := jit.Field{Dst: dst, Src: src, Size: size}
	if op != elem.Replace {
		r, ok := reductionOf(op, to)
		if !ok || len(m.Fields) > 0 && r != m.Reduction {
			return false
		}
		m.Reduction, m.Fields = r, append(m.Fields, f)
		return size <= jit.MaxItemSize
	}
	// One side may ask for more than a copy, or both for the same swap, which cancels.
	e := max(to, from)
	if to == from && e != elem.Bool {
		e = elem.Byte
	}
	switch {
	case size > jit.MaxItemSize || to.IsConverted() || from.IsConverted() || to != from && min(to, from) != elem.Byte:
		return false
	case e == elem.Swap3:
		for i := range size {
			m.Fields = append(m.Fields, jit.Field{Dst: dst + i, Src: src + i + 2 - 2*(i%3), Size: 1})
		}
		return true
	case e.IsSwap():
		f.Swap = e.Size()
	}
	f.Bool = e == elem.Bool
	m.Fields = append(m.Fields, f)
	return true
}

// setItem makes the blocks of item the fields of m.
func (k *chooser) setItem(m *jit.Move, item *plan.Node) bool {
	fields, ok := fieldsOf(item, k.dir, jit.MaxFields)
	return ok && k.setFields(m, fields)
}

// setFields reports whether generated code can do to the fields what is asked.
func (k *chooser) setFields(m *jit.Move, fields []field) bool {
	for _, f := range fields {
		// A plan's element says what happens between memory and its stream.
		dst, src := k.dir.sides(f.memory, f.stream)
		if !addField(m, k.op, dst, src, f.size, f.elem, elem.Byte) {
			return false
		}
	}
	return true
}

// compile returns the routine that calls the code for m, if it beats rest. Each turn of m's
// first axis takes so many items of the node.
func (k *chooser) compile(m *jit.Move, itemsInTurn float32, rest *routine) (*routine, *jit.Kernel) {
	k.config.steer(m, k.scale, k.variant)
	kernel := jit.Compile(m, k.config.target, rest.cost*itemsInTurn)
	if kernel == nil {
		return nil, nil
	}
	return &routine{name: "generated " + k.config.name + " " + kernel.Method, cost: kernel.Cost / itemsInTurn, prefetch: m.Prefetch}, kernel
}

// addLoops appends the loops at the top of item to m, and returns the node that they repeat.
func (k *chooser) addLoops(m *jit.Move, item *plan.Node) *plan.Node {
	for ; item.Kind == plan.Loop && len(m.Axes) <= jit.MaxAxes; item = item.Child {
		dst, src := k.dir.sides(item.Stride, item.Child.Size)
		m.Axes = append(m.Axes, jit.Axis{Count: item.Count, Dst: dst, Src: src})
	}
	return item
}

// generatedLoops is the candidate for any count of the items of a loop, a list or a block.
func (k *chooser) generatedLoops(rest *routine) *routine {
	n, dir, item, unit := k.n, k.dir, k.n, 1
	e := dir.elem(n.Elem)
	isCopied := e == elem.Byte && k.op == elem.Replace
	m := &jit.Move{Axes: make([]jit.Axis, 0, 4)}
	switch {
	case n.Kind == plan.Block && !isCopied:
		unit = e.Size()
	case n.Kind == plan.Index && n.Narrow != nil && grain(n) > 0:
		m.Listed = [2]bool{step.Dst: dir != Pack, step.Src: dir != Unpack}
		if least, ok := ascent(n); ok && dir != Unpack {
			m.ListStep = min(least&-least, cacheLine) // which lets more lists share their code
		}
		m.Axes, item = append(m.Axes, jit.Axis{Dst: n.Child.Size, Src: n.Child.Size}), n.Child
	case n.Kind != plan.Loop || grain(n) == 0:
		return nil
	}
	item = k.addLoops(m, item)
	var ok bool
	if item.Kind == plan.Block && !isCopied && (item == n || item.Size > shortBlock) {
		// A long block that is more than copied is a loop over its elements.
		m.Axes = append(m.Axes, jit.Axis{Count: item.Size / e.Size(), Dst: e.Size(), Src: e.Size()})
		ok = k.setFields(m, []field{{size: e.Size(), elem: e}})
	} else {
		ok = k.setItem(m, item)
	}
	if !ok {
		return nil
	}
	r, kernel := k.compile(m, float32(unit), rest)
	switch {
	case r == nil:
		return nil
	case n.Kind == plan.Block:
		r.run = func(dst, src unsafe.Pointer, _, count int) { kernel.Run(dst, src, count/unit, nil) }
	case n.Kind == plan.Loop:
		r.whole, r.run = new(kernel.With(n.Count, nil)), func(dst, src unsafe.Pointer, _, count int) { kernel.Run(dst, src, count, nil) }
	default:
		offsets := n.Narrow
		r.whole, r.run = new(kernel.With(n.Count, &offsets[0])), func(dst, src unsafe.Pointer, first, count int) {
			dst, src = dir.listBase(dst, src, int(offsets[first]))
			kernel.Run(dst, src, count, &offsets[first])
		}
	}
	r.grain = grain(n)
	return r
}

// generatedItem is the candidate for all of a small node, as straight code. The offsets of an
// index list stay arguments, since they are what changes.
func (k *chooser) generatedItem(rest *routine) *routine {
	n, m := k.n, new(jit.Move)
	isSmall := n.Segments <= maxStraightSegments && n.Size <= maxStraightSize || n.Kind == plan.Seq && n.Size <= jit.MaxItemSize
	if k.count != n.Count || n.Kind == plan.Index || !isSmall || !k.setItem(m, n) {
		return nil
	}
	// Beside straight code, any other routine also pays for setting up its loops.
	return k.compileWhole(m, callCost, rest)
}

// generatedCount is the candidate for all of a short loop, whose end is a large part of its time.
// With the count known, that is one step and not a chain of loops.
func (k *chooser) generatedCount(rest *routine) *routine {
	n, m := k.n, &jit.Move{Axes: []jit.Axis{{Count: 1}}}
	if k.count != n.Count || n.Kind != plan.Loop || rest.whole == nil || rest.accepts != nil || rest.cost*float32(n.Count) > shortLoop ||
		!k.setItem(m, k.addLoops(m, n)) {
		return nil
	}
	return k.compileWhole(m, callCost/2, rest)
}

// compileWhole returns the routine that moves all of the node in one turn of m, if that takes less
// than so many cycles more than rest.
func (k *chooser) compileWhole(m *jit.Move, saved float32, rest *routine) *routine {
	count := k.n.Count
	r, kernel := k.compile(m, float32(count), &routine{cost: rest.cost + saved/float32(count)})
	if r == nil {
		return nil
	}
	r.cost, r.whole, r.rest = min(r.cost, rest.cost*0.99), new(kernel.With(1, nil)), rest
	r.accepts = func(n int) bool { return n == count }
	r.run = func(dst, src unsafe.Pointer, _, _ int) { kernel.Run(dst, src, 1, nil) }
	return r
}

// generatedChannels is the candidate for a transposition with one short side, of channels. They
// are moved together, so that each cache line comes from afar only once.
func (k *chooser) generatedChannels(rest *routine) *routine {
	t, ok := k.transposition()
	if !ok || k.count > t.maxCount {
		return nil
	}
	planes, count := t.withCount(k.count), k.count
	channels, frames := planes.axes[planes.rank-2], planes.axes[planes.rank-1]
	run := 1
	if channels.count > frames.count {
		channels, frames = frames, channels
	} else if channels.count > maxStoreStreams {
		// Each plane gets a run of frames at a time, whose source stays in the first cache level.
		run = max(channelRun/max(arith.Abs(frames.src), 1)&^63, 64)
	}
	if channels.count < 2 || channels.count > maxChannels {
		return nil
	}
	run = min(run, frames.count)
	axes := []axis{{frames.count / run, run * frames.dst, run * frames.src}, channels, {run, frames.dst, frames.src}}
	m := new(jit.Move)
	for _, a := range axes {
		m.Axes = append(m.Axes, jit.Axis{Count: a.count, Dst: a.dst, Src: a.src})
	}
	if !k.setItem(m, t.block) {
		return nil
	}
	r, kernel := k.compile(m, float32(run*channels.count*t.block.Size)/float32(k.n.Child.Size), rest)
	if r == nil {
		return nil
	}
	loops := &loopsAround{kernel: kernel, outer: planes.axes[:planes.rank-2], first: axes[0], grain: max(grainOf(axes, t.block.Size, 1), 1)}
	last := &loopsAround{outer: loops.outer, first: axis{count: 1}, grain: 1}
	done := axes[0].count * run
	if m.Axes[2].Count = frames.count - done; done < frames.count {
		if last.kernel = jit.Compile(m, k.config.target, math.MaxFloat32); last.kernel == nil {
			return nil
		}
	}
	r.name, r.rest = r.name+" of channels", rest
	r.accepts = func(n int) bool { return n == count }
	r.run = func(dst, src unsafe.Pointer, _, _ int) {
		if loops.run(dst, src); last.kernel != nil {
			last.run(unsafe.Add(dst, done*frames.dst), unsafe.Add(src, done*frames.src))
		}
	}
	return r
}

// A loopsAround is the loops that Go runs around generated code.
type loopsAround struct {
	kernel *jit.Kernel
	outer  []axis
	// first is the kernel's first axis, which it takes a grain at a time.
	first axis
	grain int
}

func (l *loopsAround) isOneCall() bool { return len(l.outer) == 0 && l.first.count <= l.grain }

func (l *loopsAround) run(dst, src unsafe.Pointer) {
	if l.isOneCall() {
		l.kernel.Run(dst, src, l.first.count, nil)
		return
	}
	l.runFrom(l.outer, dst, src)
}

func (l *loopsAround) runFrom(outer []axis, dst, src unsafe.Pointer) {
	if len(outer) > 0 {
		for i := range outer[0].count {
			l.runFrom(outer[1:], unsafe.Add(dst, i*outer[0].dst), unsafe.Add(src, i*outer[0].src))
		}
		return
	}
	for done, a := 0, l.first; done < a.count; done += min(l.grain, a.count-done) {
		runPreemptibly(l.kernel, unsafe.Add(dst, done*a.dst), unsafe.Add(src, done*a.src), min(l.grain, a.count-done))
	}
}

// runPreemptibly is never inlined, because its prologue is where Go can preempt a loop of calls.
//
//go:noinline
func runPreemptibly(kernel *jit.Kernel, dst, src unsafe.Pointer, count int) {
	kernel.Run(dst, src, count, nil)
}

// steer sets the style of m, which has its axes and fields, and where it asks for cache lines ahead.
func (cfg *config) steer(m *jit.Move, s scale, v variant) {
	m.Style = [numStyles]jit.Style{narrowVectors: jit.Narrow, plainMoves: jit.Plain}[v.style]
	if m.Prefetch = [2]bool{step.Dst: v.prefetch >= prefetchDst, step.Src: v.prefetch == prefetchBoth}; v.prefetch == prefetchAsTuned {
		isDense := s >= cfg.prefetchDenseFrom && fillsCacheLines(m)
		m.Prefetch = [2]bool{step.Dst: s >= cfg.prefetchFrom || isDense, step.Src: s >= cfg.prefetchFrom}
	}
}

// fillsCacheLines reports whether the destination of m skips no cache line, but between a few planes.
func fillsCacheLines(m *jit.Move) bool {
	if m.Listed[step.Dst] || len(m.Axes) == 0 {
		return false
	}
	run := 0
	for _, f := range m.Fields {
		run += f.Size
	}
	for _, a := range slices.Backward(m.Axes[1:]) {
		if stride := arith.Abs(a.Dst); stride <= run+cacheLine {
			run += stride * (a.Count - 1)
		} else if a.Count > maxChannels {
			return false
		}
	}
	return arith.Abs(m.Axes[0].Dst) < run+cacheLine
}
