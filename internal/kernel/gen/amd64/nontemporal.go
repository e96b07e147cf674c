package amd64

// nonTemporalClass copies a block of several cache lines, and writes the whole ones
// with non-temporal stores. Its ends stop at the edges of those lines: a line that
// gets both kinds of store takes ten times as long.
func (g *generator) nonTemporalClass() {
	b := body{unroll: 1, noPrefetch: true, crowded: true, fenced: true, setup: func(t, _, _ gp) func(dst, src mem) {
		return func(dst, src mem) {
			to, from, head := g.address(dst), g.address(src), g.address(dst)
			g.NEGQ(head)
			g.ANDQ(imm(63), head)
			g.partOfLine(at(to), at(from), head)
			g.ADDQ(head, to)
			g.ADDQ(head, from)

			left := g.load(field(t, "Table_Size"))
			g.SUBQ(head, left)
			loop := g.here("line")
			for half := 0; half < 64; half += 32 {
				v := g.YMM()
				g.VMOVDQU(at(from).Offset(half), v)
				g.VMOVNTDQ(v, at(to).Offset(half))
			}
			g.ADDQ(imm(64), to)
			g.ADDQ(imm(64), from)
			g.SUBQ(imm(64), left)
			g.CMPQ(left, imm(64))
			g.JGE(loop)
			g.partOfLine(at(to), at(from), left)
		}
	}}
	g.level.Add("NonTemporal", g.mover("nontemporal copy", b))
}

// partOfLine copies 0 to 63 bytes.
func (g *generator) partOfLine(dst, src mem, size gp) {
	done := g.label("copied")
	g.TESTQ(size, size)
	g.JZ(done)
	g.shortRagged(g.move, 1, 32, dst, src, size, func() { g.JMP(done) })
	g.mark(done)
}
