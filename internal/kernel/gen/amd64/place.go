package amd64

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

// A body moves one item.
type body struct {
	// setup loads what does not change from the table t. It may move the two
	// pointers by a constant, and returns the code for an item.
	setup  func(t, dst, src gp) func(dst, src mem)
	unroll int // 1, 2 or 4
	// size is that of an item in the stream, if it is fixed.
	size int
	// simple says that the item uses its addresses as they are, so that they may
	// have an index. busy says that it leaves no registers for the rows, and
	// crowded none for the steps either.
	simple, busy, crowded bool
	// noPrefetch leaves out the second copy of a grid's loops, which prefetches.
	noPrefetch bool
	// fenced says that its stores are weakly ordered, and must be waited for.
	fenced bool
	// listPrefetch adds such a copy to the loop over a list.
	listPrefetch bool
	// repeatable says that an item may be moved twice, as Table.EndsBack asks.
	repeatable bool
}

// mover generates b under the grid placement and the lists of the directions.
func (g *generator) mover(description string, b body, dirs ...catalog.Direction) string {
	grid, lists := g.grid(description, b), map[catalog.Direction]string{}
	for _, dir := range dirs {
		lists[dir] = g.list(description, b, dir)
	}
	return g.level.Mover(description, grid, lists)
}

// counted runs n > 0 items: unroll at a time, and then one by one. If oneMore is
// given, it either prepares an extra item or jumps to done.
func (g *generator) counted(n gp, unroll int, items func(count int), oneMore func(done operand.LabelRef)) {
	ended, done := g.label("ended"), g.label("done")
	if unroll > 1 {
		tail := g.label("tail")
		g.SUBQ(imm(unroll), n)
		g.JL(tail)
		g.align()
		loop := g.here("unrolled")
		items(unroll)
		g.SUBQ(imm(unroll), n)
		g.JGE(loop)
		g.mark(tail)
		g.ADDQ(imm(unroll), n)
		g.JZ(ended)
	}
	if unroll == 1 {
		g.align()
	}
	loop := g.here("single")
	items(1)
	g.DECQ(n)
	g.JG(loop)
	g.mark(ended)
	if oneMore != nil {
		g.JL(done)
		oneMore(done)
		g.JMP(loop)
		g.mark(done)
	}
}

// prefetch fetches the line that lies a distance from the table t ahead of m.
func (g *generator) prefetch(t gp, distance string, m mem) {
	ahead := g.address(m)
	g.ADDQ(field(t, distance), ahead)
	g.PREFETCHT0(at(ahead))
}

// withAndWithoutPrefetch emits a kernel's loops twice, since a prefetch costs
// time when the data is in the caches.
func (g *generator) withAndWithoutPrefetch(t gp, loops func(prefetch bool)) {
	far := g.label("far")
	g.CMPQ(field(t, "Table_SrcAhead"), imm(0))
	g.JNE(far)
	loops(false)
	g.finish()
	g.mark(far)
	loops(true)
	g.finish()
}

// grid generates a asm.GridKernel. For a busy body, the starts of the rows and
// their count stay in the frame.
func (g *generator) grid(description string, b body) string {
	name := g.function(description+" grid", catalog.GridParams)
	t, dst, src := g.load(g.slot("t")), g.load(g.slot("dst")), g.load(g.slot("src"))
	item := b.setup(t, dst, src)

	var dstStep, srcStep operand.Op = field(t, "Table_DstStep"), field(t, "Table_SrcStep")
	var dstRow, srcRow, rowsLeft operand.Op = g.slot("dst"), g.slot("src"), g.slot("rows")
	var dstStride, srcStride stride
	switch {
	case b.simple:
		dstRow, srcRow, rowsLeft = g.GP64(), g.GP64(), g.load(rowsLeft)
		dstStride, srcStride = g.stride(field(t, "Table_DstStep")), g.stride(field(t, "Table_SrcStep"))
		dstStep, srcStep = dstStride.once, srcStride.once
	case b.busy:
		dstStep, srcStep = g.load(dstStep), g.load(srcStep)
	case !b.crowded:
		dstStep, srcStep, rowsLeft = g.load(dstStep), g.load(srcStep), g.load(rowsLeft)
		dstRow, srcRow = g.GP64(), g.GP64()
	}

	var stepBack func(done operand.LabelRef)
	if b.repeatable {
		stepBack = func(done operand.LabelRef) {
			g.CMPB(field(t, "Table_EndsBack"), imm(0))
			g.JE(done)
			g.ADDQ(field(t, "Table_DstBack"), dst)
			g.ADDQ(field(t, "Table_SrcBack"), src)
		}
	}

	rows := func(prefetch bool) {
		visit := func(dst, src mem) {
			if prefetch {
				g.prefetch(t, "Table_SrcAhead", src)
				g.prefetch(t, "Table_DstAhead", dst)
			}
			item(dst, src)
		}
		items := func(count int) {
			if b.simple && count == 4 {
				for i := range count {
					visit(dstStride.nth(dst, i), srcStride.nth(src, i))
				}
				g.LEAQ(dstStride.fourth(dst), dst)
				g.LEAQ(srcStride.fourth(src), src)
				return
			}
			for range count {
				visit(at(dst), at(src))
				g.ADDQ(dstStep, dst)
				g.ADDQ(srcStep, src)
			}
		}
		row, done := g.here("row"), g.label("finished")
		g.MOVQ(dst, dstRow)
		g.MOVQ(src, srcRow)
		g.counted(g.load(g.slot("cols")), b.unroll, items, stepBack)
		g.DECQ(rowsLeft)
		g.JZ(done)
		g.MOVQ(dstRow, dst)
		g.MOVQ(srcRow, src)
		g.ADDQ(field(t, "Table_DstRow"), dst)
		g.ADDQ(field(t, "Table_SrcRow"), src)
		g.JMP(row)
		g.mark(done)
	}
	if b.noPrefetch {
		rows(false)
		g.finishBody(b)
	} else {
		g.withAndWithoutPrefetch(t, rows)
	}
	return name
}

// sides returns the addresses of an item, given its offset in the layout and its
// place in the stream, relative to the two pointers.
func sides(dir catalog.Direction, dst, src, offset gp, stream int) (to, from mem) {
	if dir == catalog.Pack {
		return at(dst).Offset(stream), sum(src, offset)
	}
	return sum(dst, offset), at(src).Offset(stream)
}

// advanceStream moves the pointer on the stream's side.
func (g *generator) advanceStream(dir catalog.Direction, dst, src gp, by operand.Op) {
	switch dir {
	case catalog.Pack:
		g.ADDQ(by, dst)
	case catalog.Unpack:
		g.ADDQ(by, src)
	}
}

// list generates a asm.ListKernel.
func (g *generator) list(description string, b body, dir catalog.Direction) string {
	name := g.function(description+" list "+string(dir), catalog.ListParams)
	t, dst, src := g.load(g.slot("t")), g.load(g.slot("dst")), g.load(g.slot("src"))
	item := b.setup(t, dst, src)
	var size gp
	if b.size == 0 {
		size = g.load(field(t, "Table_Size"))
	}
	offsets := g.load(g.slot("offsets"))
	items := func(count int) {
		next := g.listed(offsets, count > 1 && !b.crowded)
		for i := range count {
			item(sides(dir, dst, src, next(), i*b.size))
			if b.size == 0 {
				g.advanceStream(dir, dst, src, size)
			}
		}
		if b.size > 0 {
			g.advanceStream(dir, dst, src, imm(count*b.size))
		}
		g.ADDQ(imm(4*count), offsets)
	}
	loops := func(prefetch bool) {
		g.counted(g.load(g.slot("n")), b.unroll, func(count int) {
			if prefetch {
				g.prefetchListed(dir, t, dst, src, offsets, count)
			}
			items(count)
		}, nil)
	}
	if b.listPrefetch {
		g.withAndWithoutPrefetch(t, loops)
	} else {
		loops(false)
		g.finishBody(b)
	}
	return name
}

func (g *generator) finishBody(b body) {
	if b.fenced {
		g.SFENCE()
	}
	g.finish()
}

// prefetchListed fetches count items that come later in a list.
func (g *generator) prefetchListed(dir catalog.Direction, t, dst, src, offsets gp, count int) {
	next := g.listed(g.address(at(offsets).Idx(g.load(field(t, "Table_SrcAhead")), 4)), count > 1)
	for range count {
		offset := next()
		if dir != catalog.Unpack {
			g.PREFETCHT0(sum(src, offset))
		}
		if dir != catalog.Pack {
			g.PREFETCHT0(sum(dst, offset))
		}
	}
}

// listed returns a function that gives successive offsets of a list. Loads are
// scarcer than shifts, so one can fetch a pair.
func (g *generator) listed(offsets gp, inPairs bool) func() gp {
	var pair gp
	i := -1
	return func() gp {
		offset := g.GP64()
		switch i++; {
		case !inPairs:
			g.MOVLQSX(at(offsets).Offset(4*i), offset)
		case i%2 == 0:
			pair = g.load(at(offsets).Offset(4 * i))
			g.MOVLQSX(pair.As32(), offset)
		default:
			g.SARQ(imm(32), pair)
			return pair
		}
		return offset
	}
}
