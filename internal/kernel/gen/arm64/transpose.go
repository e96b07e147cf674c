package arm64

import "fmt"

const dstLine, srcLine, line = "R11", "R12", "R13"

func (g *generator) loadLines() {
	g.op("MOVD", field("DstLine"), dstLine)
	g.op("MOVD", field("SrcLine"), srcLine)
}

// eachLine visits count lines, with the register line at each.
func (g *generator) eachLine(start, stride string, count int, visit func(i int)) {
	g.op("MOVD", start, line)
	for i := range count {
		if i > 0 {
			g.op("ADD", stride, line)
		}
		visit(i)
	}
}

func (g *generator) tileClasses() {
	for _, size := range []int{1, 2, 4, 8} {
		side := 16 / size
		grid := g.grid(fmt.Sprintf("tile %d by %d of %d", side, side, size), body{g.loadLines, func() { g.tile(size) }})
		g.level.Add("Tiles", fmt.Sprintf("{%d, %d, %d, %s}", size, side, side, grid))
	}
}

// tile transposes a square by riffling its two halves, back and forth between the
// lower and the upper registers.
func (g *generator) tile(size int) {
	side := 16 / size
	lanes := func(i int) string {
		return fmt.Sprintf("V%d.%s", i, map[int]string{1: "B16", 2: "H8", 4: "S4", 8: "D2"}[size])
	}
	g.eachLine(src, srcLine, side, func(i int) { g.op("FMOVQ", at(line, 0), whole(i)) })
	from, to := 0, 16
	for round := 1; round < side; round *= 2 {
		for i := range side {
			g.op(fmt.Sprint("VZIP", 1+i%2), lanes(from+i/2+side/2), lanes(from+i/2), lanes(to+i))
		}
		from, to = to, from
	}
	g.eachLine(dst, dstLine, side, func(i int) { g.op("FMOVQ", whole(from+i), at(line, 0)) })
}

func (g *generator) interleaveClasses() {
	for channels := 2; channels <= 8; channels++ {
		split := g.grid(fmt.Sprint("deinterleave ", channels), g.interleaveBody(channels, true))
		join := g.grid(fmt.Sprint("interleave ", channels), g.interleaveBody(channels, false))
		g.level.Add("Interleavers", fmt.Sprintf("{%d, 0, %s, %s}", channels, split, join))
	}
}

// interleaveBody runs a asm.InterleaveTable, whose masks it merges as shuffleBody does.
func (g *generator) interleaveBody(channels int, deinterleaves bool) body {
	const out = 8
	setup := func() {
		g.loadLines()
		g.op("MOVD", field("Interleave"), "R14")
		for o := range channels {
			for i := range channels {
				g.mergeMask(at("R14", 32*(o*channels+i)), o, i)
			}
		}
	}
	return body{setup, func() {
		for half := range 2 {
			woven := func(base string, i int) string { return at(base, 16*(half*channels+i)) }
			if deinterleaves {
				for i := range channels {
					g.op("FMOVQ", woven(src, i), whole(i))
				}
				g.eachLine(dst, dstLine, channels, func(o int) {
					g.lookUp(o, channels, out)
					g.op("FMOVQ", whole(out), at(line, 16*half))
				})
				continue
			}
			g.eachLine(src, srcLine, channels, func(i int) { g.op("FMOVQ", at(line, 16*half), whole(i)) })
			for o := range channels {
				g.lookUp(o, channels, out)
				g.op("FMOVQ", whole(out), woven(dst, o))
			}
		}
	}}
}
