package amd64

import "github.com/ddt/ddt/internal/kernel/gen/catalog"

// These follow the constants of the same names in package kernel.
const (
	stridedGroup = 8
	indexedGroup = 4
	plainClasses = 6
)

// moveClasses returns, in the order of asm.MoveClass, what prepares a move,
// given where its shuffle lies.
func (g *generator) moveClasses() []func(mask mem) func(dst, src mem) {
	var classes []func(mask mem) func(dst, src mem)
	add := func(move moveFunc, widths ...int) {
		for _, width := range widths {
			classes = append(classes, func(mem) func(dst, src mem) {
				return func(dst, src mem) { move(width, dst, src) }
			})
		}
	}
	add(g.move, 32, 16, 8, 4, 2, 1)
	classes = append(classes, func(mask mem) func(dst, src mem) {
		shuffle := g.XMM()
		g.VMOVDQU(mask, shuffle)
		return func(dst, src mem) { g.moveShuffled(16, dst, src, shuffle) }
	})
	add(g.moveSwapped, 8, 4, 2)
	add(func(_ int, dst, src mem) {
		g.CMPB(src, imm(0))
		g.SETNE(dst)
	}, 1)
	return classes
}

// interpret runs a asm.RecordTable once. group emits one move for each record
// of a group, given where the move's field lies from the two pointers.
func (g *generator) interpret(table, dst, src gp, group func(dst, src gp, move func(dst, src mem))) {
	classes, entry, done := g.moveClasses(), g.load(field(table, "RecordTable_Moves")), g.label("moved")
	end := func(class int) mem { return field(table, "RecordTable_Last").Offset(8 * class) }
	for class, prepare := range classes {
		if class == plainClasses {
			g.CMPQ(entry, end(len(classes)-1))
			g.JA(done)
		}
		skip := g.label("skip")
		g.CMPQ(entry, end(class))
		g.JA(skip)
		loop := g.here("move")
		to, from := g.load(field(entry, "RecordMove_Dst")), g.load(field(entry, "RecordMove_Src"))
		g.ADDQ(dst, to)
		g.ADDQ(src, from)
		group(to, from, prepare(field(entry, "RecordMove_Shuffle")))
		g.LEAQ(field(entry, "RecordMove__size"), entry)
		g.CMPQ(entry, end(class))
		g.JBE(loop)
		g.mark(skip)
	}
	g.mark(done)
}

func (g *generator) recordKernels() {
	lists := map[catalog.Direction]string{}
	for _, dir := range catalog.Directions {
		lists[dir] = g.indexedRecords(dir)
	}
	g.level.Add("Records", g.level.Mover("records", g.stridedRecords(), lists))
}

// stridedRecords is a grid kernel of one row, with whole groups in it.
func (g *generator) stridedRecords() string {
	name := g.function("records grid", catalog.GridParams)
	t, dst, src := g.load(g.slot("t")), g.load(g.slot("dst")), g.load(g.slot("src"))
	table := g.load(field(t, "Table_Record"))
	dstStride, srcStride := g.stride(field(t, "Table_DstStep")), g.stride(field(t, "Table_SrcStep"))
	group := func(dst, src gp, move func(dst, src mem)) {
		to, from := g.walk(at(dst), dstStride), g.walk(at(src), srcStride)
		for range stridedGroup {
			move(to(), from())
		}
	}
	g.withAndWithoutPrefetch(t, func(prefetch bool) {
		loop := g.here("group")
		if prefetch {
			t := g.load(g.slot("t"))
			to, from := g.load(field(t, "Table_DstAhead")), g.load(field(t, "Table_SrcAhead"))
			g.ADDQ(dst, to)
			g.ADDQ(src, from)
			group(to, from, func(dst, src mem) {
				g.PREFETCHT0(dst)
				g.PREFETCHT0(src)
			})
		}
		g.interpret(table, dst, src, group)
		g.LEAQ(at(dst).Idx(dstStride.once, stridedGroup), dst)
		g.LEAQ(at(src).Idx(srcStride.once, stridedGroup), src)
		g.SUBQ(imm(stridedGroup), g.slot("cols"))
		g.JG(loop)
	})
	return name
}

func (g *generator) indexedRecords(dir catalog.Direction) string {
	name := g.function("records list "+string(dir), catalog.ListParams)
	t, dst, src := g.load(g.slot("t")), g.load(g.slot("dst")), g.load(g.slot("src"))
	table, size := g.load(field(t, "Table_Record")), g.stride(field(t, "Table_Size"))

	loop := g.here("group")
	list, offsets := g.load(g.slot("offsets")), make([]gp, indexedGroup)
	for i := range offsets {
		offsets[i] = g.GP64()
		g.MOVLQSX(at(list).Offset(4*i), offsets[i])
	}
	g.interpret(table, dst, src, func(dst, src gp, move func(dst, src mem)) {
		for i, offset := range offsets {
			to, from := sides(dir, dst, src, offset, 0)
			switch dir {
			case catalog.Pack:
				to = size.nth(dst, i)
			case catalog.Unpack:
				from = size.nth(src, i)
			}
			move(to, from)
		}
	})
	g.advanceStream(dir, dst, src, size.once)
	g.advanceStream(dir, dst, src, size.thrice)
	g.ADDQ(imm(4*indexedGroup), g.slot("offsets"))
	g.SUBQ(imm(indexedGroup), g.slot("n"))
	g.JG(loop)
	g.finish()
	return name
}
