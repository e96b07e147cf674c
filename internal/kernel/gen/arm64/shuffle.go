package arm64

import "fmt"

func (g *generator) shuffleClasses() {
	for _, class := range [][2]int{{1, 2}, {1, 3}, {1, 4}, {1, 6}, {1, 8}, {2, 3}, {2, 4}} {
		stores, windows := class[0], class[1]
		description := fmt.Sprintf("shuffle %d by %d", stores, windows)
		m := g.level.Mover(description, g.grid(description, g.shuffleBody(stores, windows)), nil)
		g.level.Add("Shuffles", fmt.Sprintf("{%d, %d, %s}", 32*stores, windows, m))
	}
}

// shuffleBody runs a asm.ShuffleTable, with each of its vectors in two registers.
func (g *generator) shuffleBody(stores, windows int) body {
	const out = 8
	offset := func(w int) string { return fmt.Sprint("R", 19+w) }
	setup := func() {
		g.op("MOVD", field("Shuffle"), "R11")
		for _, side := range [][2]string{{"Dst", dst}, {"Src", src}} {
			g.op("MOVD", "ShuffleTable_"+side[0]+"(R11)", "R12")
			g.op("ADD", "R12", side[1])
		}
		for w := range stores * windows {
			g.op("MOVD", fmt.Sprintf("ShuffleTable_Offsets+%d(R11)", 8*w), offset(w))
			for half := range 2 {
				g.mergeMask(fmt.Sprintf("ShuffleTable_Masks+%d(R11)", 32*w+16*half), w/windows*2+half, w%windows)
			}
		}
	}
	return body{setup, func() {
		for s := range stores {
			for w := range windows {
				g.op("ADD", offset(s*windows+w), src, "R12")
				g.op("FMOVQ", at("R12", 0), whole(w))
			}
			g.lookUp(2*s, windows, out)
			g.lookUp(2*s+1, windows, out+1)
			g.op("FSTPQ", "("+whole(out)+", "+whole(out+1)+")", at(dst, 32*s))
		}
	}}
}

// The tables hold a mask for each output and input, as x86 needs them. Here one
// lookup reads up to four inputs, so a kernel first merges their masks.
const perLookup = 4

// indices returns the register of the merged masks that an input belongs to.
func indices(output, input int) int { return 16 + 2*output + input/perLookup }

// mergeMask must see an output's inputs in order. An index of 0x80 and more
// selects nothing, and loses to any other.
func (g *generator) mergeMask(mask string, output, input int) {
	const scratch, addend = 14, 15
	merged := indices(output, input)
	if input%perLookup == 0 {
		g.op("FMOVQ", mask, whole(merged))
		return
	}
	g.op("FMOVQ", mask, whole(scratch))
	g.op("VMOVI", imm(16*(input%perLookup)), bytes(addend))
	g.op("VADD", bytes(addend), bytes(scratch), bytes(scratch))
	g.op("VUMIN", bytes(scratch), bytes(merged), bytes(merged))
}

// lookUp builds an output in a register, from inputs that lie in V0 and up.
func (g *generator) lookUp(output, inputs, into int) {
	mnemonic := "VTBL"
	for first := 0; first < inputs; first += perLookup {
		list := bytes(first)
		for i := first + 1; i < min(first+perLookup, inputs); i++ {
			list += ", " + bytes(i)
		}
		g.op(mnemonic, bytes(indices(output, first)), "["+list+"]", bytes(into))
		mnemonic = "VTBX"
	}
}
