package mpi

// A message either passes through a buffer, on ddt's kernels, or goes in place: MPI
// is given the View's own memory. This file chooses.

import (
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/ddt/ddt/internal/move"
)

const (
	// These are the mean lengths of blocks, in bytes, from which a regular
	// layout goes in place. MPI then copies it straight to its own buffers, in a
	// pipeline, which saves more than ddt's kernels would.
	// MPICH's pipeline is up to ten times slower than packing below a kilobyte.
	openMPILongBlock = 256
	defaultLongBlock = 1024

	// openMPIPipelined is the size from which Open MPI's pipeline is the first choice. Whether
	// it pays for a smaller message, only a trial can tell.
	openMPIPipelined = 512 << 10

	// registeredBlock is the length from which a library may register a block with
	// the network. Shorter blocks of a discontiguous message it copies with the CPU.
	registeredBlock = 4096

	// minVector is the mean number of bytes at one stride that makes a layout regular.
	minVector = 4096

	// A trial takes shorter blocks and vectors, but none so short that packing always wins.
	trialBlock, trialVector = 8, 256

	// maxShortBlocks bounds the work of listing short blocks.
	maxShortBlocks = 1 << 14

	// maxBlock fits the int counts of MPI.
	maxBlock = 1 << 30
)

// A policy says which messages go in place.
type policy struct {
	longBlock, minVector, minPipelined int
	zeroCopy                           bool // any memory may be registered, and not only Alloc's
	hasTrials                          bool
}

// with returns p for one variant of a trial.
func (p policy) with(variant int) policy {
	p.longBlock, p.minVector, p.minPipelined = registeredBlock, minVector, 0
	if variant == inPlace {
		p.longBlock, p.minVector = trialBlock, trialVector
	}
	return p
}

func policyFromEnvironment() (p policy, err error) {
	p = policy{longBlock: defaultLongBlock, minVector: minVector}
	if strings.HasPrefix(libraryVersion(), "Open MPI") {
		p.longBlock, p.minPipelined, p.hasTrials = openMPILongBlock, openMPIPipelined, true
	}
	if text := os.Getenv("DDT_MPI_LONG_BLOCK"); text != "" {
		if p.longBlock, err = strconv.Atoi(text); err != nil || p.longBlock < 1 {
			return p, invalid("DDT_MPI_LONG_BLOCK is %q, not a positive number of bytes", text)
		}
		p.minVector, p.minPipelined, p.hasTrials = 1, 0, false
	}
	if text := os.Getenv("DDT_MPI_ZERO_COPY"); text != "" {
		if p.zeroCopy, err = strconv.ParseBool(text); err != nil {
			return p, invalid("DDT_MPI_ZERO_COPY is %q, not 1 or 0", text)
		}
	}
	return p, nil
}

// mayRegister reports whether the network may register a block. It keeps what it has
// registered in a cache, which learns through the C library when pages go away. Go
// returns pages by system calls of its own, so a later slice at the same address would
// be sent from the old pages.
func (p policy) mayRegister(block span) bool { return p.zeroCopy || isAllocated(block) }

func (p policy) mayRegisterAny() bool { return p.zeroCopy || len(allocations) > 0 }

// A vector is count blocks at one stride. All else is in bytes. It is ddt_vector.
type vector struct{ displacement, count, length, stride int64 }

// A placement is where the blocks of a transfer lie, if they are fit to go in place.
type placement struct {
	base    uintptr  // of the first block
	vectors []vector // relative to base; empty if the blocks are not fit
	// overlapping keeps a receive in the buffer all the same.
	overlapping bool
	// pinner pins the slice of the first block, which is all of them unless the View
	// joins several. The View keeps those alive, and the heap does not move.
	pinner runtime.Pinner
}

// useBuffer takes the memory of t from MPI.
func (t *transfer) useBuffer() {
	if t.request.datatype != 0 {
		freeType(t.request.datatype)
	}
	t.request.memory, t.request.datatype = 0, 0
	t.pinner.Unpin()
}

func (t *transfer) canGoInPlace() bool {
	if t.Rank == NoRank || t.View.Size() == 0 {
		return false
	}
	readable, writable := move.Of(t.View).InPlace()
	return readable && (writable || t.request.action == send)
}

// placeIfContiguous serves a message that runs once, for which a datatype would cost
// more than it saves.
func (t *transfer) placeIfContiguous(p policy) {
	if t.View.Size() < registeredBlock || !p.mayRegisterAny() || !t.canGoInPlace() {
		return
	}
	if block, ok := t.View.Bytes(); ok && p.mayRegister(spanOf(block)) {
		t.pinner.Pin(&block[0])
		t.request.memory = spanOf(block).start
	}
}

// A planner places the transfers of an Exchange. It keeps its scratch, so that placing
// them again does not allocate.
type planner struct {
	vectors []vector
	blocks  []ownedSpan
	cursor  move.Cursor
}

type ownedSpan struct {
	span
	owner *transfer
}

func (pl *planner) place(transfers []transfer, p policy) {
	// If all has moved by one distance, what overlaps is as it was.
	var distance uintptr
	measured, onlyMoved := false, true
	for i := range transfers {
		t := &transfers[i]
		t.pinner.Unpin()
		base := pl.list(t, p)
		if !slices.Equal(t.vectors, pl.vectors) || (base^t.base)%8 != 0 {
			if t.request.datatype != 0 {
				freeType(t.request.datatype)
			}
			t.request.datatype, t.vectors, onlyMoved = 0, append(t.vectors[:0], pl.vectors...), false
		}
		if len(t.vectors) > 0 {
			onlyMoved = onlyMoved && (!measured || base-t.base == distance)
			distance, measured = base-t.base, true
		}
		t.base = base
	}
	if !onlyMoved {
		pl.markOverlapping(transfers)
	}
	for i := range transfers {
		if t := &transfers[i]; len(t.vectors) > 0 && !t.overlapping && t.describeBlocks() {
			t.request.memory = t.base
		} else {
			t.useBuffer()
		}
	}
}

// list sets the planner's vectors to the blocks of t, pins them and returns the address
// of the first. It leaves no vectors if the blocks are not fit to go in place.
func (pl *planner) list(t *transfer, p policy) uintptr {
	pl.vectors = pl.vectors[:0]
	if !t.canGoInPlace() {
		return 0
	}
	size, count := t.View.Size(), t.View.NumSegments()
	long := count == 1 || size/count >= registeredBlock
	if count > 1 && size/count < p.longBlock || count > math.MaxInt32 ||
		!long && (count > maxShortBlocks || size < p.minPipelined) || long && !p.mayRegisterAny() {
		return 0
	}
	base, registrable, complete := pl.listBlocks(t, p)
	var longest int64
	for _, v := range pl.vectors {
		longest = max(longest, v.length)
	}
	contiguous := longest == int64(size)
	if !complete || // a traversal has changed, which packing will report
		!registrable && (contiguous || longest >= registeredBlock) ||
		!contiguous && (longest > maxBlock || size/len(pl.vectors) < p.minVector) {
		pl.vectors = pl.vectors[:0]
		return 0
	}
	return base
}

// listBlocks takes a cursor, since ranging over Segments would allocate.
func (pl *planner) listBlocks(t *transfer, p policy) (base uintptr, registrable, complete bool) {
	var segments [64][]byte
	var block span
	pl.cursor = move.Of(t.View).Cursor()
	cursor := &pl.cursor
	defer func() { *cursor = move.Cursor{} }()
	registrable = p.mayRegisterAny()
	n, err := cursor.NextSegments(segments[:])
	for ; err == nil; n, err = cursor.NextSegments(segments[:]) {
		for _, segment := range segments[:n] {
			next := spanOf(segment)
			switch {
			case len(segment) == 0:
				continue
			case base == 0:
				t.pinner.Pin(&segment[0])
				base, block = next.start, next
			case next.start == block.end: // MPI would join them too
				block.end = next.end
			default:
				pl.add(block, base)
				block = next
			}
			registrable = registrable && p.mayRegister(next)
		}
	}
	pl.add(block, base)
	return base, registrable, cursor.Close() == nil && errors.Is(err, io.EOF)
}

// add appends a block, to the last vector if it continues that.
func (pl *planner) add(block span, base uintptr) {
	displacement, length := int64(block.start)-int64(base), int64(block.end-block.start)
	if n := len(pl.vectors); n > 0 && pl.vectors[n-1].length == length {
		last := &pl.vectors[n-1]
		// Only forward strides are used, since libraries misread some others.
		if last.count == 1 && displacement > last.displacement {
			last.stride = displacement - last.displacement
		}
		if last.stride > 0 && displacement == last.displacement+last.count*last.stride {
			last.count++
			return
		}
	}
	pl.vectors = append(pl.vectors, vector{displacement: displacement, count: 1, length: length})
}

// markOverlapping keeps MPI from writing a byte that it also reads, or writes a
// second time, which the standard forbids.
func (pl *planner) markOverlapping(transfers []transfer) {
	blocks := pl.blocks[:0]
	for i := range transfers {
		t := &transfers[i]
		t.overlapping = false
		for _, v := range t.vectors {
			for n := range v.count {
				start := t.base + uintptr(v.displacement+n*v.stride)
				blocks = append(blocks, ownedSpan{span{start, start + uintptr(v.length)}, t})
			}
		}
	}
	slices.SortFunc(blocks, func(a, b ownedSpan) int { return cmp.Compare(a.start, b.start) })
	var reach uintptr // the end of the blocks so far
	for i, b := range blocks {
		if b.owner.request.action == receive && (b.start < reach || i+1 < len(blocks) && blocks[i+1].start < b.end) {
			b.owner.overlapping = true
		}
		reach = max(reach, b.end)
	}
	pl.blocks = blocks
}

// describeBlocks gives the request a datatype, if it needs one. Should MPI refuse to
// make it, the buffer still serves.
func (t *transfer) describeBlocks() bool {
	if t.request.datatype != 0 || len(t.vectors) == 1 && t.vectors[0].count == 1 {
		return true
	}
	measures := int64(t.base)
	for _, v := range t.vectors {
		measures |= v.displacement | v.length | v.stride
	}
	word := 1
	switch {
	case measures%8 == 0:
		word = 8
	case measures%4 == 0:
		word = 4
	}
	t.request.datatype, _ = commitVectors(t.vectors, word)
	return t.request.datatype != 0
}
