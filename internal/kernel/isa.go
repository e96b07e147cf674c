package kernel

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"
)

//go:generate go -C gen run . ..

// A gridKernel moves rows × cols items, row by row, at the table's steps.
// Both counts are positive. Shuffles, permutes, tiles and weaves heed table.endsBack.
type gridKernel func(dst, src unsafe.Pointer, rows, cols int, t *table)

// A listKernel moves n > 0 items in order. On a side that the plan lays out they
// lie at the offsets from the pointer; on a stream's side, t.size apart.
type listKernel func(dst, src unsafe.Pointer, offsets *int32, n int, t *table)

// A raggedKernel moves n > 0 blocks in order, from block first on, placed as for a
// listKernel by t.offsets. Block i has t.starts[i+1]-t.starts[i] bytes.
type raggedKernel func(dst, src unsafe.Pointer, first, n int, t *table)

// A table holds a kernel's run-time parameters. Assembly reads it through go_asm.h.
type table struct {
	size             int // of an item in the stream
	dstStep, srcStep int // from item to item
	dstRow, srcRow   int
	dstLine, srcLine int // between the lines of a tile, or the blocks of a short row
	// A kernel that takes several items in a step can end each row with one more
	// step, moved back so that it ends with the items.
	endsBack         bool
	dstBack, srcBack int
	// dstAhead and srcAhead say how far ahead to prefetch, if at all. For a list,
	// srcAhead counts entries, and so many must follow the last that is moved.
	dstAhead, srcAhead int

	offsets, starts []int
	swap            *[16]byte // the shuffle that reverses each element of a vector
	apply           blockFunc // what the portable kernels do to a block
	shuffle         *shuffleTable
	permute         *permuteTable
	record          *recordTable
	weave           *weaveTable
}

// endAfter makes rows end with a step of so many items, of which the last odd ones
// are new. Items lie dst and src bytes apart.
func (t *table) endAfter(odd, items, dst, src int) {
	t.endsBack, t.dstBack, t.srcBack = odd > 0, (odd-items)*dst, (odd-items)*src
}

// A mover has the kernels for one kind of item under each placement.
// Any may be missing.
type mover struct {
	name string
	grid gridKernel
	list [NumDirections]listKernel
}

// An action is what an assembly kernel does to the bytes of a block.
type action uint8

const (
	copyBytes action = iota
	swapBytes
	addFloat32
	addFloat64
	addInt32
	addInt64
	otherAction

	numActions = iota
)

// A blockClass moves blocks with sizes from min to max.
type blockClass struct {
	action   action
	min, max int
	mover
}

// An isa is the kernels of one CPU level. What it lacks, the portable kernels do.
type isa struct {
	name    string
	blocks  []blockClass // the first that fits is taken
	bunches []bunchClass
	// shortRows take a whole row of blocks as one item.
	shortRows []bunchClass
	ragged    [numActions][NumDirections]raggedKernel
	clamped   []clampedClass
	// raggedAhead packs ragged blocks in whole vectors, running past their ends.
	raggedAhead raggedKernel
	// uncached copies long blocks past the caches.
	uncached mover
	shuffles []shuffleClass
	gathers  []shuffleClass // whose windows are whole vectors
	straight []straightClass
	permutes [numPermuteKinds]mover
	records  mover
	tiles    []tileClass
	weaves   []weaveClass
	// hardwareReadsAhead says that a dense read is best left to its prefetcher.
	hardwareReadsAhead bool
}

var portable = &isa{name: "portable"}

// levelVariable names the environment variable that caps the CPU level.
const levelVariable = "DDT_CPU"

var current atomic.Pointer[isa]

func active() *isa {
	if current.Load() == nil {
		chosen, err := capLevel(supported(), os.Getenv(levelVariable))
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		current.CompareAndSwap(nil, chosen)
	}
	return current.Load()
}

// capLevel returns the best of levels, which rise, that the cap allows. A level
// that this CPU lacks caps nothing.
func capLevel(levels []*isa, limit string) (*isa, error) {
	name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(limit)))
	if name == "purego" || name == "generic" {
		name = portable.name
	}
	if i := slices.IndexFunc(levels, func(l *isa) bool { return l.name == name }); i >= 0 {
		return levels[i], nil
	}
	best := levels[len(levels)-1]
	if !slices.Contains([]string{"", "avx2", "avx512", "neon"}, name) {
		return best, fmt.Errorf("ddt: ignoring %s=%q: it is not portable, avx2, avx512 or neon", levelVariable, limit)
	}
	return best, nil
}

// Level names the kernels that Compile chooses from.
func Level() string { return active().name }

// Levels names the levels that this CPU can run, lowest first.
func Levels() []string {
	var names []string
	for _, level := range supported() {
		names = append(names, level.name)
	}
	return names
}

// SetLevel makes later programs use one of Levels. It is for tests.
func SetLevel(name string) {
	level, _ := capLevel(supported(), name)
	current.Store(level)
}
