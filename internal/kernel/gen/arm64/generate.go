// Package arm64 generates the NEON kernels. avo does not know this architecture,
// so they are written as text, with registers assigned by hand. As in package
// amd64, a kernel is a body inside a placement.
package arm64

import (
	"fmt"
	"strings"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

// The placement owns R0 to R10. A body owns R11 to R17 and R19 to R26, and every
// vector register.
const (
	dst, src, table = "R0", "R1", "R4"
)

type generator struct {
	strings.Builder
	catalog catalog.Catalog
	level   *catalog.Level
}

// Generate returns the assembly and its Go tables.
func Generate() (assembly, tables []byte, err error) {
	g := new(generator)
	g.level = g.catalog.Level("neon")
	g.WriteString(catalog.Header + "#include \"go_asm.h\"\n#include \"textflag.h\"\n")
	g.blockClasses()
	g.shuffleClasses()
	g.tileClasses()
	g.interleaveClasses()
	tables, err = g.catalog.Source()
	return []byte(g.String()), tables, err
}

func (g *generator) op(mnemonic string, operands ...string) {
	g.WriteString(strings.TrimRight("\t"+mnemonic+" "+strings.Join(operands, ", "), " ") + "\n")
}

func (g *generator) mark(label string) { g.WriteString("\n" + label + ":\n") }

func at(base string, offset int) string { return fmt.Sprintf("%d(%s)", offset, base) }

func field(name string) string { return "Table_" + name + "(" + table + ")" }

func imm(n int) string { return fmt.Sprint("$", n) }

// bytes names vector register i as 16 bytes, and whole names it for a load or a store.
func bytes(i int) string { return fmt.Sprintf("V%d.B16", i) }
func whole(i int) string { return fmt.Sprint("F", i) }

// A body moves the item at dst and src, and leaves both as they were. setup loads
// what does not change, and may move the two by a constant.
type body struct{ setup, item func() }

// grid generates a asm.GridKernel.
func (g *generator) grid(description string, b body) string {
	const rows, cols, left, dstStep, srcStep, dstRow, srcRow, endsBack = "R2", "R3", "R5", "R6", "R7", "R8", "R9", "R10"
	name := catalog.Identifier("neon " + description + " grid")
	g.catalog.Declare(name, catalog.GridParams)
	g.WriteString("\nTEXT ·" + name + "(SB), NOSPLIT, $0-40\n")
	for i, param := range []string{"dst", "src", "rows", "cols", "t"} {
		g.op("MOVD", fmt.Sprintf("%s+%d(FP)", param, 8*i), fmt.Sprint("R", i))
	}
	g.op("MOVD", field("DstStep"), dstStep)
	g.op("MOVD", field("SrcStep"), srcStep)
	// From the end of a row to the start of the next.
	g.op("MOVD", field("DstRow"), dstRow)
	g.op("MOVD", field("SrcRow"), srcRow)
	g.op("MSUB", cols, dstRow, dstStep, dstRow)
	g.op("MSUB", cols, srcRow, srcStep, srcRow)
	g.op("MOVBU", field("EndsBack"), endsBack)
	g.op("CBZ", endsBack, "setup")
	for _, side := range [][3]string{{"DstBack", dstStep, dstRow}, {"SrcBack", srcStep, srcRow}} {
		g.op("MOVD", field(side[0]), left)
		g.op("ADD", side[1], left)
		g.op("SUB", left, side[2])
	}
	g.mark("setup")
	b.setup()

	g.mark("row")
	g.op("MOVD", cols, left)
	g.mark("item")
	b.item()
	g.op("ADD", dstStep, dst)
	g.op("ADD", srcStep, src)
	g.op("SUBS", imm(1), left)
	g.op("BGT", "item")
	g.op("BLT", "next")
	g.op("CBZ", endsBack, "next")
	for _, side := range [][2]string{{"DstBack", dst}, {"SrcBack", src}} {
		g.op("MOVD", field(side[0]), left)
		g.op("ADD", left, side[1])
	}
	g.op("MOVD", "ZR", left)
	g.op("B", "item")
	g.mark("next")
	g.op("ADD", dstRow, dst)
	g.op("ADD", srcRow, src)
	g.op("SUBS", imm(1), rows)
	g.op("BNE", "row")
	g.op("RET")
	return name
}
