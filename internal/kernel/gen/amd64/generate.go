// Package amd64 generates the AVX2 and AVX-512 kernels with avo.
//
// A kernel is a body, which moves one item, inside a placement, which says where
// the items lie. Each is written once, and they combine freely.
package amd64

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

type (
	mem = operand.Mem
	gp  = reg.GPVirtual
	vec = reg.VecVirtual
)

type generator struct {
	*build.Context
	catalog catalog.Catalog
	level   *catalog.Level
	labels  int
	wide    bool
}

// upperRegister matches what avo falls back on when it runs short of vectors.
var upperRegister = regexp.MustCompile(`\b[XY](1[6-9]|[23][0-9])\b`)

// Generate returns the assembly and its Go tables.
func Generate() (assembly, tables []byte, err error) {
	g := &generator{Context: build.NewContext()}

	avx2 := g.catalog.Level("avx2")
	g.level = avx2
	g.blockClasses()
	g.sumClasses()
	g.raggedKernels(false)
	g.clampedClasses()
	g.raggedWide()
	g.nonTemporalClass()
	g.shuffleClasses()
	g.recordKernels()
	g.tileClasses()
	g.interleaveClasses()
	g.indexChecks()

	g.level = g.catalog.Level("avx512")
	g.wideBlockClasses()
	g.raggedKernels(true)
	g.permuteKinds()
	g.level.Inherit(avx2, "Clamped", "RaggedWide", "NonTemporal", "Shuffles", "Records", "Tiles", "Interleavers", "IndexChecks")

	file, err := g.Result()
	if err != nil {
		return nil, nil, err
	}
	file.Includes = append(file.Includes, "go_asm.h")
	if err := pass.Compile.Execute(file); err != nil {
		return nil, nil, err
	}
	if assembly, err = printer.NewGoAsm(printer.Config{}).Print(file); err != nil {
		return nil, nil, err
	}
	_, afterHeader, _ := bytes.Cut(assembly, []byte("#include"))
	assembly = append([]byte(catalog.Header+"#include"), afterHeader...)
	if name := upperRegister.Find(assembly); name != nil {
		return nil, nil, fmt.Errorf("a kernel got the register %s, which AVX2 lacks", name)
	}
	tables, err = g.catalog.Source()
	return assembly, tables, err
}

// function begins a kernel and returns its name.
func (g *generator) function(description, params string) string {
	name := catalog.Identifier(g.level.Name + " " + description)
	g.catalog.Declare(name, params)
	g.Function(name)
	g.Attributes(attr.NOSPLIT)
	// avo knows only the predeclared types, and needs only their sizes.
	g.SignatureExpr("func(" + strings.NewReplacer("unsafe.Pointer", "*byte", "Table", "byte").Replace(params) + ")")
	g.labels, g.wide = 0, false
	return name
}

// YMM and ZMM note that the kernel must clear the upper lanes before it returns.
func (g *generator) YMM() vec {
	g.wide = true
	return g.Context.YMM()
}

func (g *generator) ZMM() vec {
	g.wide = true
	return g.Context.ZMM()
}

// finish must follow the first use of a wide register on any path that leads to it.
func (g *generator) finish() {
	if g.wide {
		g.VZEROUPPER()
	}
	g.RET()
}

// label returns a name that is new in the current function.
func (g *generator) label(name string) operand.LabelRef {
	g.labels++
	return operand.LabelRef(fmt.Sprint(name, g.labels))
}

func (g *generator) mark(label operand.LabelRef) { g.Label(string(label)) }

// here marks a new label.
func (g *generator) here(name string) operand.LabelRef {
	label := g.label(name)
	g.mark(label)
	return label
}

// align starts a short loop on a cache line. One that straddles two takes an extra
// cycle at each turn.
func (g *generator) align() {
	g.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{imm(64)}})
}

// slot returns an argument where it lies in the frame.
func (g *generator) slot(name string) mem {
	basic, err := g.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (g *generator) load(from operand.Op) gp {
	r := g.GP64()
	g.MOVQ(from, r)
	return r
}

func (g *generator) address(m mem) gp {
	r := g.GP64()
	g.LEAQ(m, r)
	return r
}

// field names a field of a Go struct, as go_asm.h spells it.
func field(pointer reg.Register, name string) mem {
	return mem{Symbol: operand.Symbol{Name: name}, Base: pointer}
}

func at(base reg.Register) mem { return mem{Base: base} }

func sum(base, index reg.Register) mem { return mem{Base: base, Index: index, Scale: 1} }

func imm(n int) operand.Op {
	switch {
	case n < 0:
		return operand.I32(n)
	case n < 128:
		return operand.U8(n)
	}
	return operand.U32(n)
}

// plain returns m without an index, so that it can take another.
func (g *generator) plain(m mem) mem {
	if m.Index == nil {
		return m
	}
	return at(g.address(m))
}

// A stride steps through equally spaced addresses, four to a pointer.
type stride struct{ once, thrice gp }

func (g *generator) stride(from mem) stride {
	once := g.load(from)
	return stride{once, g.address(mem{Base: once, Index: once, Scale: 2})}
}

// nth returns the address i strides from base, for i below 4.
func (s stride) nth(base reg.Register, i int) mem {
	return [...]mem{at(base), sum(base, s.once), {Base: base, Index: s.once, Scale: 2}, sum(base, s.thrice)}[i]
}

func (s stride) fourth(base reg.Register) mem { return mem{Base: base, Index: s.once, Scale: 4} }

// walk returns a function that gives successive addresses from start on. Each
// must be used before the next is asked for.
func (g *generator) walk(start mem, s stride) func() mem {
	start = g.plain(start)
	base, i := start.Base, -1
	return func() mem {
		if i++; i > 0 && i%4 == 0 {
			base = g.address(s.fourth(base))
		}
		return s.nth(base, i%4).Offset(start.Disp)
	}
}
