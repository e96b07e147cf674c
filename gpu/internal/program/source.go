package program

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/ddt/ddt/internal/plan"
)

//go:embed kernels.cl
var kernels string

const (
	// Threads is the size of every group.
	Threads = 256
	// A group moves a batch of units at a time: four for each thread, so that
	// enough loads are in flight to fill the memory bus.
	logBatch = 10
	batch    = 1 << logBatch
	// maxAxes is how many loops of a side travel with the call.
	maxAxes = 4
	// minLogColumns bounds how narrow a tile gets, and with that its padding.
	minLogColumns = 2
)

// Kernels names the entry points of Source. Each takes the memory of the
// destination and of the source, their tables, and a Call.
var Kernels = []string{
	"move1", "move2", "move4", "move8", "move16",
	"transpose1", "transpose2", "transpose4", "transpose8", "transpose16",
	"ordered", "sum",
}

// The places in Kernels of each family. Widths follow in powers of two.
const (
	moveKernels      = 0
	transposeKernels = 5
	orderedKernel    = 10
	sumKernel        = 11
)

// Source returns the text that every back end compiles.
func Source() string {
	var text strings.Builder
	for _, constant := range []struct {
		name  string
		value int
	}{
		{"THREADS", Threads}, {"BATCH", batch}, {"LOG_BATCH", logBatch}, {"MAX_AXES", maxAxes}, {"MIN_LOG_COLUMNS", minLogColumns},
		{"BLOCK", int(plan.Block)}, {"LOOP", int(plan.Loop)}, {"INDEX", int(plan.Index)}, {"SEQ", int(plan.Seq)},
		{"BOOLEAN", boolean}, {"SWAPPED", swapped}, {"INTEGER", integer}, {"BFLOAT", bfloat},
	} {
		fmt.Fprintf(&text, "#define %s %d\n", constant.name, constant.value)
	}
	return text.String() + "#line 1\n" + kernels
}
