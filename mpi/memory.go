//go:build mpi

//nolint:gocritic // It finds a 0 == 0 in the code that cgo generates for pointer arguments.
package mpi

// Invariant of unsafe in this file: C is given only memory that the Exchange has
// pinned, and forgets it before it is unpinned. Addresses are taken of heap memory
// alone, which does not move.

// #include "bridge.h"
import "C"

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/move"
)

// first returns a slice as C takes it.
func first[E any](s []E) *E { return unsafe.SliceData(s) }

func addressOf[E any](s []E) uintptr { return uintptr(unsafe.Pointer(first(s))) }

func overlap[E any](a, b []E) bool {
	size := unsafe.Sizeof(a[0])
	return addressOf(a) < addressOf(b)+uintptr(len(b))*size && addressOf(b) < addressOf(a)+uintptr(len(a))*size
}

// newExchange returns an Exchange of n blank transfers. The caller holds the lock.
func (c *Comm) newExchange(n int) *Exchange {
	// cgo's malloc never fails, and the memory is cleared before Go sees its type.
	memory := C.malloc(C.size_t(n) * C.sizeof_ddt_transfer)
	clear(unsafe.Slice((*byte)(memory), n*C.sizeof_ddt_transfer))
	e := &Exchange{comm: c, transfers: make([]transfer, n), shared: unsafe.Slice((*C.ddt_transfer)(memory), n)}
	c.exchanges[e] = true
	return e
}

// close is called with the lock held.
func (e *Exchange) close() {
	e.unprepare()
	C.free(unsafe.Pointer(first(e.shared)))
	delete(e.comm.exchanges, e)
	for i := range e.transfers {
		e.transfers[i] = transfer{status: e.transfers[i].status}
	}
	e.shared, e.keptDst, e.keptSrc, e.state = nil, ddt.View{}, ddt.View{}, closed
}

// A span is a segment that MPI may read or write in place.
type span struct {
	memory []byte
	owner  int // among the transfers
	offset int // in the owner's stream
}

// prepare chooses for each transfer between packing and handing over its memory.
func (e *Exchange) prepare() error {
	defer func() { e.spans = slices.Delete(e.spans, 0, len(e.spans)) }()
	for i := range e.transfers {
		t := &e.transfers[i]
		t.status = noMessage
		if err := t.check(e.comm); err != nil {
			return err
		}
		t.address(&e.shared[i], e.comm)
		t.packed = t.Rank != NoRank && t.View.Size() > 0 && !e.listLongBlocks(i)
	}
	e.packOverlappingReceives()

	rest := e.spans
	for i := range e.transfers {
		n := 0
		for n < len(rest) && rest[n].owner == i {
			n++
		}
		if t := &e.transfers[i]; t.packed {
			t.buffer = slices.Grow(t.buffer[:0], t.View.Size())[:t.View.Size()]
			e.shared[i].memory = e.pin(t.buffer)
		} else if err := e.handOver(&e.shared[i], rest[:n]); err != nil {
			return fmt.Errorf("mpi: %v: %w", t, err)
		}
		rest = rest[n:]
	}
	return nil
}

// unprepare is called with the lock held.
func (e *Exchange) unprepare() {
	for i := range e.shared {
		shared := &e.shared[i]
		if shared.has_blocks != 0 && C.ddt_ready() == C.DDT_READY {
			C.MPI_Type_free(&shared.blocks)
		}
		shared.memory, shared.has_blocks = nil, 0
	}
	e.pinner.Unpin()
}

// listLongBlocks adds the segments of a transfer to the spans, if they are fit to
// be moved in place.
func (e *Exchange) listLongBlocks(owner int) bool {
	t := &e.transfers[owner]
	readable, writable := move.Of(t.View).InPlace()
	if !readable || t.action == C.DDT_RECEIVE && !writable {
		return false
	}
	size := t.View.Size()
	if n := t.View.NumSegments(); n > max(size/e.comm.longBlock, 1) || n > math.MaxInt32/2 {
		return false
	}
	before, offset := len(e.spans), 0
	for segment := range t.View.Segments() {
		for block := range slices.Chunk(segment, C.DDT_MAX_BLOCK) {
			e.spans = append(e.spans, span{block, owner, offset})
			offset += len(block)
		}
	}
	if offset != size {
		// A traversal has changed, which packing will report.
		e.spans = slices.Delete(e.spans, before, len(e.spans))
	}
	return offset == size
}

// packOverlappingReceives keeps MPI from writing a byte that it also reads, or
// writes a second time, which the standard forbids.
func (e *Exchange) packOverlappingReceives() {
	slices.SortFunc(e.spans, func(a, b span) int { return cmp.Compare(addressOf(a.memory), addressOf(b.memory)) })
	var reach uintptr // the end of the spans so far
	for i, s := range e.spans {
		start := addressOf(s.memory)
		end := start + uintptr(len(s.memory))
		overlaps := start < reach || i+1 < len(e.spans) && addressOf(e.spans[i+1].memory) < end
		if t := &e.transfers[s.owner]; overlaps && t.action == C.DDT_RECEIVE {
			t.packed = true
		}
		reach = max(reach, end)
	}
	slices.SortFunc(e.spans, func(a, b span) int { return cmp.Or(a.owner-b.owner, a.offset-b.offset) })
}

func (e *Exchange) pin(memory []byte) unsafe.Pointer {
	e.pinner.Pin(&memory[0])
	return unsafe.Pointer(&memory[0])
}

// handOver gives MPI the spans of one transfer, in stream order.
func (e *Exchange) handOver(shared *C.ddt_transfer, spans []span) error {
	if len(spans) == 0 {
		return nil
	}
	shared.memory = e.pin(spans[0].memory)
	if len(spans) == 1 {
		return nil
	}
	lengths, displacements := make([]C.int, len(spans)), make([]C.MPI_Aint, len(spans))
	for i, s := range spans {
		lengths[i] = C.int(len(s.memory))
		displacements[i] = C.MPI_Aint(uintptr(e.pin(s.memory)) - uintptr(shared.memory))
	}
	if err := enter(); err != nil {
		return err
	}
	defer leave()
	return check("describe the blocks", C.ddt_set_blocks(shared, C.int(len(spans)), first(lengths), first(displacements)))
}
