package file

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/tile"
)

// A unit is a layout that fits the window, and whose gaps one call may span.
type unit struct {
	file     *ddt.Type
	count    int       // instances of file
	stream   *ddt.Type // where its bytes lie in the tile; nil if side by side
	size     int       // in the stream
	lo, span int       // in the file
	hasGaps  bool
	// items stand in for the Types of a unit that is not worth compiling. Their
	// places count from the unit's displacement and its offset in the tile.
	items []item
}

// A level is an axis as a batcher runs it.
type level struct {
	axis
	// near says that one call spans the iterations. Otherwise each takes its own,
	// and they are laid side by side in the window.
	near   bool
	step   int // iterations in a full batch
	n      int // iterations in this batch
	window int // stride in the window
}

// A batcher moves a unit along a nest of axes, in batches that fill the window.
// A batch is one or more calls on the file, and one exchange with the tile.
type batcher struct {
	*mover
	unit   unit
	shapes *shapeCache
	// levels are in stream order, and byFile is the same by falling file stride,
	// unless stream order must be kept.
	levels []level
	byFile []*level
	calls  []axis
	key    []byte
}

func (b *batcher) move(axes []axis, u unit, shapes *shapeCache, disp, at int) error {
	b.unit, b.shapes = u, shapes
	b.levels, b.byFile = b.levels[:0], b.byFile[:0]
	for _, a := range axes {
		b.levels = append(b.levels, level{axis: a, step: 1})
	}
	for i := range b.levels {
		b.byFile = append(b.byFile, &b.levels[i])
	}
	if !b.inOrder {
		slices.SortStableFunc(b.byFile, func(x, y *level) int { return cmp.Compare(arith.Abs(y.file), arith.Abs(x.file)) })
	}
	b.chooseSteps()
	return b.eachBatch(b.byFile, disp, at)
}

// chooseSteps fills the window: first with near axes, finest first, and then
// with far ones, in the order that gives the tile the longest runs.
func (b *batcher) chooseSteps() {
	span, room := b.unit.span, b.window
	for _, l := range slices.Backward(b.byFile) {
		stride := arith.Abs(l.file)
		if stride-span > b.gap {
			break
		}
		l.near, l.step = true, l.count
		if stride > 0 {
			l.step = min(l.count, max(b.longestCall()-span, 0)/stride+1)
		}
		b.unit.hasGaps = b.unit.hasGaps || stride > span && l.step > 1
		span += (l.step - 1) * stride
		if l.step < l.count {
			if b.inOrder {
				return
			}
			break
		}
	}
	// Calls that rewrite gaps may overlap, so each must see what the last wrote.
	// The parts of a mapping cannot be laid side by side.
	if b.unit.hasGaps && (b.writes() || b.mapped) {
		return
	}
	for i := len(b.levels) - 1; i >= 0; i-- {
		if l := &b.levels[i]; !l.near {
			l.step = min(l.count, room/span)
			if span *= l.step; l.step < l.count {
				return
			}
		}
	}
}

// longestCall leaves room in the window for several iterations of the stream's
// innermost axis. In a transposition they are what fills the tile's cache lines.
func (b *batcher) longestCall() int {
	const wantedRun, maxRows = 256, 64
	inner := &b.levels[len(b.levels)-1]
	if inner.near {
		return b.window
	}
	rows := max(min(inner.count, maxRows, wantedRun/b.unit.size), 1)
	return max(b.window/rows, min(b.window, tile.ReadCost))
}

func (b *batcher) eachBatch(levels []*level, disp, at int) error {
	if len(levels) == 0 {
		return b.batch(disp, at)
	}
	l := levels[0]
	for done := 0; done < l.count; {
		l.n = min(l.step, l.count-done)
		first := done
		if l.file < 0 && !b.inOrder {
			first = l.count - done - l.n
		}
		done += l.n
		if err := b.eachBatch(levels[1:], disp+first*l.file, at+first*l.stream); err != nil {
			return err
		}
	}
	return nil
}

func (b *batcher) batch(disp, at int) error {
	lo, span, moved := b.unit.lo, b.unit.span, b.unit.size
	for _, l := range b.byFile {
		if l.near {
			reach := (l.n - 1) * l.file
			l.window, lo, span, moved = l.file, lo+min(reach, 0), span+arith.Abs(reach), moved*l.n
		}
	}
	size := span
	b.calls = b.calls[:0]
	for _, l := range slices.Backward(b.byFile) {
		if !l.near {
			b.calls = append(b.calls, axis{l.n, l.file, size})
			l.window, size = size, size*l.n
		}
	}
	slices.Reverse(b.calls)
	if b.mapped && b.unit.hasGaps {
		return b.inMapping(disp+lo, span, moved, func(window []byte) error { return b.exchange(window, -lo, at) })
	}
	window := b.windowOf(size)
	call := func(disp, at int) error { return b.call(window[at:at+span], disp, moved) }

	if !b.writes() {
		if err := b.each(b.calls, disp+lo, 0, call); err != nil {
			return err
		}
		return b.exchange(window, -lo, at)
	}
	if b.unit.hasGaps {
		if err := b.read(window, disp+lo); err != nil {
			return err
		}
	}
	if err := b.exchange(window, -lo, at); err != nil {
		return err
	}
	return b.each(b.calls, disp+lo, 0, call)
}

// exchange moves the bytes of a batch between the window, where its first unit
// lies at origin, and the tile.
func (b *batcher) exchange(window []byte, origin, at int) error {
	if b.unit.items != nil {
		return b.exchangeItems(b.levels, window, origin, at)
	}
	types := b.shape()
	inWindow, err := ddt.BindAt(window, origin, types.window, 1)
	if err != nil {
		return err
	}
	inTile, err := ddt.BindAt(b.stream, at, types.tile, 1)
	if err != nil {
		return err
	}
	if b.writes() {
		_, err = ddt.Copy(inWindow.As(b.encoding), inTile)
	} else {
		_, err = ddt.Copy(inTile, inWindow.As(b.encoding))
	}
	return err
}

func (b *batcher) exchangeItems(levels []level, window []byte, origin, at int) error {
	if len(levels) > 0 {
		l := &levels[0]
		for i := range l.n {
			if err := b.exchangeItems(levels[1:], window, origin+i*l.window, at+i*l.stream); err != nil {
				return err
			}
		}
		return nil
	}
	var node *plan.Node
	var typ *ddt.Type // of node
	for i := range b.unit.items {
		it := &b.unit.items[i]
		stream := b.stream[at+it.at:][:it.Size()]
		if it.Node.Kind == plan.Block && it.Node.Elem == elem.Byte {
			if b.writes() {
				copy(window[origin+it.Disp:], stream)
			} else {
				copy(stream, window[origin+it.Disp:])
			}
			continue
		}
		if it.Node != node {
			node, typ = it.Node, b.types.of(it.Node)
		}
		v, err := ddt.BindAt(window, origin+it.Disp, typ, instances(it.Piece))
		switch {
		case err != nil:
		case b.writes():
			_, err = v.As(b.encoding).Unpack(stream)
		default:
			_, err = v.As(b.encoding).Pack(stream)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A shape is where the bytes of a batch lie.
type shape struct{ window, tile *ddt.Type }

// A shapeCache saves compiling the same two Types for batch after batch.
type shapeCache map[*ddt.Type]map[string]shape

// maxShapes bounds the cache of a unit that is met at many lengths.
const maxShapes = 64

func (b *batcher) shape() shape {
	b.key = binary.AppendVarint(b.key[:0], int64(b.unit.count))
	for _, l := range b.levels {
		for _, x := range [...]int{l.n, l.window, l.stream} {
			b.key = binary.AppendVarint(b.key, int64(x))
		}
	}
	known := (*b.shapes)[b.unit.file]
	s, ok := known[string(b.key)]
	if ok {
		return s
	}
	if *b.shapes == nil || len(*b.shapes) > maxShapes {
		*b.shapes = shapeCache{}
	}
	if known == nil || len(known) > maxShapes {
		known = map[string]shape{}
	}
	s = b.newShape(b.levels)
	// One side that is contiguous spares ddt.Copy a buffer between the two.
	if !b.inOrder && !s.tile.IsContiguous(1) {
		levels := slices.Clone(b.levels)
		slices.SortStableFunc(levels, func(x, y level) int { return cmp.Compare(arith.Abs(y.window), arith.Abs(x.window)) })
		if other := b.newShape(levels); other.window.IsContiguous(1) {
			s = other
		}
	}
	known[string(b.key)], (*b.shapes)[b.unit.file] = s, known
	return s
}

func (b *batcher) newShape(levels []level) shape {
	s := shape{ddt.Contiguous(b.unit.count, b.unit.file), b.unit.stream}
	if s.tile == nil {
		s.tile = ddt.Contiguous(b.unit.size, ddt.Byte)
	}
	for _, l := range slices.Backward(levels) {
		s = shape{ddt.HVector(l.n, 1, l.window, s.window), ddt.HVector(l.n, 1, l.stream, s.tile)}
	}
	return s
}
