package file

import (
	"context"
	"errors"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mapped"
	"github.com/ddt/ddt/internal/plan"
)

// maxAxes bounds a nest of loops, each of which at least doubles the size.
const maxAxes = 64

// A workspace is the memory of one worker.
type workspace struct {
	limits
	stream  []byte // the tile
	scratch []byte // the window

	spareKeys spare[uint64]
	spareLot  spare[item]
}

// A spare keeps a slice from one list to the next. A list inside another finds
// it taken, and gets a new one.
type spare[E any] []E

// take returns an empty slice with room for n.
func (s *spare[E]) take(n int) []E {
	if cap(*s) < n {
		return make([]E, 0, n)
	}
	taken := *s
	*s = nil
	return taken[:0]
}

func (s *spare[E]) put(used []E) {
	if cap(used) > cap(*s) {
		*s = used
	}
}

func (w *workspace) windowOf(size int) []byte {
	if len(w.scratch) < size {
		w.scratch = make([]byte, min(max(size, 2*len(w.scratch)), w.window))
	}
	return w.scratch[:size]
}

// A mover moves regions between one side's file and a worker's tile.
//
// It lifts the loops out of the plan, so that they can run in any order, and is
// left with a block or a list inside a nest of axes. It cuts that into units
// which one call can cover, and gives each to a batcher.
type mover struct {
	*side
	*workspace
	spanning
	mapping  mapped.Mapping
	progress progress
	ctx      context.Context
	types    typeCache
	shapes   shapeCache
	batcher  batcher
	stack    []axis
	// hasOverwritten says that the last call was a store into a mapping.
	hasOverwritten bool
}

func newMover(ctx context.Context, s *side, w *workspace) *mover {
	m := &mover{side: s, workspace: w, spanning: s.usual, mapping: s.mappable, ctx: ctx, stack: make([]axis, 0, maxAxes)}
	m.batcher.mover = m
	return m
}

// moveRegion gives up a mapping that fails, and moves the region again by calls.
func (m *mover) moveRegion(r *region) error {
	err := m.walk(r)
	if errors.Is(err, mapped.ErrFailed) {
		m.mapping.Unmap()
		m.mapping, m.spanning = mapped.Mapping{}, spanning{gap: m.callGap}
		m.progress.restart()
		if err = m.checkNotCut(); err == nil {
			err = m.walk(r)
		}
	}
	// No access fails in the last page of a mapped file, past a new end.
	if err == nil && (m.writes() || m.mapping.IsInUse()) {
		err = m.checkNotCut()
	}
	if err == nil {
		m.progress.finish()
	}
	return err
}

func (m *mover) walk(r *region) (err error) {
	at := 0
	plan.Walk(r.node, r.disp, r.off, r.length, func(p plan.Piece) bool {
		err = m.move(append(m.stack, r.axes...), p, at)
		at += p.Size()
		return err == nil
	})
	return err
}

// move moves p at each index of the axes. Its first byte is at the given offset
// in the tile. Calls append to axes in place, as on a stack.
func (m *mover) move(axes []axis, p plan.Piece, at int) error {
	for {
		switch n := p.Node; {
		case n.Kind == plan.Block:
			return m.moveBlock(axes, p, at)
		case n.Kind == plan.Loop && p.Count > 1:
			axes = append(axes, axis{p.Count, n.Stride, n.Child.Size})
		case p.Count > 1:
			return m.moveList(axes, p, at)
		}
		p = p.Item(0)
	}
}

func (m *mover) moveBlock(axes []axis, p plan.Piece, at int) error {
	e := p.Node.Elem
	if p.First%e.Size() != 0 || p.Count%e.Size() != 0 {
		return m.readCut(axes, p, at)
	}
	disp, size := p.Disp+p.Node.Offset(p.First), p.Count
	for len(axes) > 0 {
		inner := axes[len(axes)-1]
		if inner.file != e.MemorySize(size) || inner.stream != size {
			break
		}
		axes, size = axes[:len(axes)-1], size*inner.count
	}
	if e == elem.Byte && (size > m.window/8 || !m.anyNear(axes, size)) {
		return m.each(axes, disp, at, func(disp, at int) error { return m.call(m.stream[at:at+size], disp, size) })
	}
	step := m.window / e.MemorySize(e.Size()) * e.Size()
	inParts := func(axes []axis, disp, at int) error {
		for done := 0; done < size; {
			n := min(step, size-done)
			u := unit{file: elements[e], count: n / e.Size(), size: n, span: e.MemorySize(n)}
			if err := m.batcher.move(axes, u, &m.shapes, disp+e.MemorySize(done), at+done); err != nil {
				return err
			}
			done += n
		}
		return nil
	}
	if m.inOrder && size > step {
		return m.each(axes, disp, at, func(disp, at int) error { return inParts(nil, disp, at) })
	}
	return inParts(axes, disp, at)
}

// anyNear reports whether one call could cover several blocks of a size.
func (m *mover) anyNear(axes []axis, size int) bool {
	for _, a := range axes {
		if arith.Abs(a.file)-size <= m.gap {
			return true
		}
	}
	return false
}

// readCut reads a block whose ends may lie inside elements, which happens where
// the destination's elements begin elsewhere.
func (m *mover) readCut(axes []axis, p plan.Piece, at int) error {
	e := p.Node.Elem
	size := e.Size()
	for p.Count > 0 {
		skip := p.First % size
		n := min(size-skip, p.Count)
		var err error
		if n == size {
			n = p.Count - p.Count%size
			err = m.moveBlock(axes, p.Sub(0, n), at)
		} else {
			err = m.each(axes, p.Disp+p.Node.Offset(p.First-skip), at, func(disp, at int) error {
				return m.readPart(m.stream[at:at+n], e, disp, skip)
			})
		}
		if err != nil {
			return err
		}
		p, at = p.Sub(n, p.Count-n), at+n
	}
	return nil
}

// readPart fills part from the stream of one element, after its first skip bytes.
func (m *mover) readPart(part []byte, e elem.Elem, disp, skip int) error {
	whole := m.windowOf(e.MemorySize(e.Size()))
	if err := m.call(whole, disp, len(part)); err != nil {
		return err
	}
	v, err := ddt.Bind(whole, elements[e], 1)
	if err == nil {
		_, err = v.As(m.encoding).ReadAt(part, int64(skip))
	}
	return err
}

// each calls f with the displacement and the offset in the buffer of each index
// of the axes. Where order is free it goes up the file, which helps read-ahead.
func (m *mover) each(axes []axis, disp, at int, f func(disp, at int) error) error {
	if len(axes) == 0 {
		return f(disp, at)
	}
	a := axes[0]
	for i := range a.count {
		if a.file < 0 && !m.inOrder {
			i = a.count - 1 - i
		}
		if err := m.each(axes[1:], disp+i*a.file, at+i*a.stream, f); err != nil {
			return err
		}
	}
	return nil
}

// call makes one read of a source, or one write of a destination, which moves
// size bytes of the stream.
func (m *mover) call(p []byte, disp, size int) error {
	m.hasOverwritten = m.overwrites && m.mapping.File != nil && longStore <= len(p) && len(p) <= mapped.MaxWindow && m.mapping.IsCached(m.base+int64(disp), len(p))
	if m.hasOverwritten {
		return m.inMapping(disp, len(p), size, func(window []byte) error {
			mapped.Overwrite(window, p)
			return nil
		})
	}
	err := m.ctx.Err()
	switch {
	case err != nil:
	case m.writes():
		err = m.write(p, disp)
	default:
		err = m.read(p, disp)
	}
	if err == nil {
		m.progress.add(size)
	}
	return err
}

// inMapping is call for span bytes of a mapping, which use reads or changes.
func (m *mover) inMapping(disp, span, size int, use func(window []byte) error) error {
	err := m.ctx.Err()
	if err == nil && m.writes() {
		err = m.growTo(disp + span)
	}
	if err == nil {
		err = m.mapping.Access(m.base+int64(disp), span, use)
	}
	if err == nil {
		m.progress.add(size)
	}
	return err
}
