package program

import (
	"embed"
	"fmt"
	"strings"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/plan"
)

//go:embed kernels/*.cl
var files embed.FS

const (
	// Threads is the size of every group.
	Threads = 256
	// A group of a general kernel moves a batch of units at a time: four for each thread.
	logBatch = 10
	batch    = 1 << logBatch
	// maxAxes is how many loops of a side travel with the call.
	maxAxes = 4
	// minLogColumns bounds how narrow a tile gets, and with that its padding.
	minLogColumns = 2
)

// A Kernel is the text that a back end compiles. Its entry point takes the memory of the
// destination and of the source, their tables, the scales of a conversion, and a Call.
type Kernel struct {
	Name, Source string
	// groups is nil where the general kernel's number of groups holds.
	groups func(c Call) int
}

// Groups returns how many groups of k do the work of l. It fails where a kernel that has a
// group for each tile would need too many; those that loop never do.
func (k *Kernel) Groups(l *Launch) (groups int, ok bool) {
	if k.groups == nil {
		return l.Groups, true
	}
	groups = k.groups(l.Call)
	return groups, groups <= maxGroups
}

// A source collects the parts of a Kernel.
type source struct {
	defines strings.Builder
	// constants are statements that overwrite fields of the call, so that the compiler
	// can fold them.
	constants   strings.Builder
	sharedBytes int
}

func newSource(width int) *source {
	s := new(source)
	s.define("THREADS", Threads).define("WIDTH", width).define("MAX_AXES", maxAxes)
	s.define("BLOCK", int(plan.Block)).define("LOOP", int(plan.Loop)).define("INDEX", int(plan.Index)).define("SEQ", int(plan.Seq))
	s.defineClasses()
	return s
}

func (s *source) define(name string, value int) *source {
	return s.defineText(name, fmt.Sprintf("(%d)", value))
}

func (s *source) defineText(name, text string) *source {
	fmt.Fprintf(&s.defines, "#define %s %s\n", name, text)
	return s
}

func (s *source) fix(field string, value uint64) {
	fmt.Fprintf(&s.constants, "\tc.%s = %#xUL;\n", field, value)
}

// kernel joins the named files of directory kernels. The last has the function run.
func (s *source) kernel(name string, parts ...string) Kernel {
	var text strings.Builder
	text.WriteString(s.defines.String())
	for _, part := range append([]string{"common"}, parts...) {
		code, _ := files.ReadFile("kernels/" + part + ".cl") // A wrong name fails to compile.
		fmt.Fprintf(&text, "#line 1 \"%s.cl\"\n%s", part, code)
	}
	shared := "LOCAL u8 *shared = 0;"
	if s.sharedBytes > 0 {
		shared = fmt.Sprintf("SHARED unit shared[%d];", arith.CeilDiv(s.sharedBytes, MaxWidth))
	}
	fmt.Fprintf(&text, "KERNEL %s(PARAMETERS, call c) {\n\t%s\n%s\trun(ARGUMENTS, &c, (LOCAL u8 *)shared);\n}\n", name, shared, &s.constants)
	return Kernel{Name: name, Source: text.String()}
}

// A General names one of the kernels that take any layout.
type General struct {
	operation operation
	width     int // of a unit
}

// An operation is also the name of its file.
type operation string

const (
	move      operation = "move"
	transpose operation = "transpose"
	inOrder   operation = "ordered"
	sum       operation = "sum"
	convert   operation = "convert"
)

func (g General) String() string { return fmt.Sprint(g.operation, g.width) }

// Kernel returns the source of g.
func (g General) Kernel() Kernel {
	perThread := batch / Threads
	if g.operation == convert {
		perThread = 1 // It has the code of every pair of elements.
	}
	return g.kernel(newSource(g.width), g.String(), perThread)
}

func (g General) kernel(s *source, name string, perThread int) Kernel {
	switch g.operation {
	case move:
		s.define("PER_THREAD", perThread)
	case sum:
		return s.defineFormats().kernel(name, "numbers", "formats", "sum")
	case convert:
		s.define("PER_THREAD", perThread).define("SWAP_TO", swapTo).define("SWAP_FROM", swapFrom)
		return s.defineFormats().kernel(name, "numbers", "formats", "convert")
	case transpose:
		s.define("BATCH", batch).define("LOG_BATCH", logBatch)
		s.sharedBytes = (batch + batch>>minLogColumns) * g.width
	}
	return s.kernel(name, string(g.operation))
}
