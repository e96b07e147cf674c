package mpi

// Invariant of unsafe in this file: a segment is C memory, aligned to lineSize and as long as
// segmentSize says. It is valid until the window is closed.

import (
	"errors"
	"math"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt"
)

// A window is the memory of an Array: a segment for each rank. Ranks are near each other if
// they map each other's segments, and otherwise far.
type window struct {
	comm      *Comm
	segments  map[int]segment // of the near ranks, this one among them
	allocated []byte          // this rank's memory
	shared    handle          // MPI's window that the segments lie in; 0 if this rank is alone
	exposed   handle          // MPI's window for one-sided calls; 0 if all ranks are near
	noAccess  error           // why there are no one-sided calls
	meetings  uint64
}

// A segment is a header, a rank's share, and a word for each rank of the machine.
type segment struct {
	*header
	memory []byte // from the header on
	share  []byte
	tasks  []paddedWord
	index  int // of the rank on its machine
}

// lineSize keeps words apart that different cores write. CPUs fetch cache lines in pairs.
const lineSize = 2 * cacheLine

type paddedWord struct {
	atomic.Uint64
	_ [lineSize - 8]byte
}

// A header has the words through which other ranks synchronise with a segment's owner.
type header struct {
	updates paddedWord // how many updates of the ghost cells it has started

	meetings atomic.Uint64 // how many it has come to
	votes    [2]vote       // in the last two
	_        [lineSize - 8 - 2*unsafe.Sizeof(vote{})]byte

	addLock
	_ [lineSize - unsafe.Sizeof(addLock{})]byte
}

const (
	headerSize = int(unsafe.Sizeof(header{}))

	// Where one-sided calls find the words of the addLock.
	nearHeldOffset   = int(unsafe.Offsetof(header{}.addLock) + unsafe.Offsetof(addLock{}.nearHeld))
	farEnteredOffset = int(unsafe.Offsetof(header{}.addLock) + unsafe.Offsetof(addLock{}.farEntered))
	farLeftOffset    = int(unsafe.Offsetof(header{}.addLock) + unsafe.Offsetof(addLock{}.farLeft))
)

// segmentSize has room to align the segment.
func segmentSize(shareSize, nearRanks int) int {
	return lineSize + headerSize + roundUp(shareSize, lineSize) + nearRanks*lineSize
}

func segmentAt(base unsafe.Pointer, shareSize, nearRanks, index int) segment {
	base = unsafe.Add(base, -uintptr(base)%lineSize)
	memory := unsafe.Slice((*byte)(base), segmentSize(shareSize, nearRanks)-lineSize)
	tasks := (*paddedWord)(unsafe.Add(base, headerSize+roundUp(shareSize, lineSize)))
	return segment{(*header)(base), memory, slices.Clip(memory[headerSize:][:shareSize]), unsafe.Slice(tasks, nearRanks), index}
}

func (w *window) own() segment { return w.segments[w.comm.rank] }

func (w *window) isNear(rank int) bool { return w.segments[rank].header != nil }

func (w *window) allNear() bool { return len(w.segments) == w.comm.size }

// mayShare reads DDT_MPI_SHARED.
func mayShare() (bool, error) {
	switch text := os.Getenv("DDT_MPI_SHARED"); text {
	case "", "on":
		return true, nil
	case "off":
		return false, nil
	default:
		return false, invalid("DDT_MPI_SHARED is %q, not on or off", text)
	}
}

// These ask the system. findMachine returns nil to a rank that is not to share memory.
var (
	findMachine = func(c *Comm, shares bool) (*Comm, error) {
		return c.derive("find the ranks of a machine", func() (handle, code) { return machineComm(c.comm, shares) })
	}
	findSharedRoom = sharedRoom
)

// openWindow gives each rank of c a share of zeros. It fails on all ranks or on none.
func openWindow(c *Comm, shares bool, shareSize func(rank int) int) (*window, error) {
	w := &window{comm: c}
	machine, err := findMachine(c, shares)
	if machine != nil {
		err = errors.Join(w.allocateShared(machine, shareSize), machine.Close())
	}
	if err == nil && w.shared == 0 {
		err = w.allocateAlone(shareSize(c.rank))
	}
	// No rank looks at a header before its owner has cleared it.
	err = c.failTogether("NewArray", err)
	if err == nil && !w.allNear() {
		err = w.expose()
	}
	if err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *window) allocateAlone(shareSize int) error {
	size := segmentSize(shareSize, 1)
	memory := calloc(size, 1)
	if memory == nil {
		return errorf(ddt.ErrLimit, "there is no memory for a share of %d bytes", shareSize)
	}
	w.segments = map[int]segment{w.comm.rank: segmentAt(memory, shareSize, 1, 0)}
	w.setAllocated(unsafe.Slice((*byte)(memory), size))
	return nil
}

// setAllocated also lets messages go in place, as they may in any C memory.
func (w *window) setAllocated(memory []byte) {
	lock()
	defer library.Unlock()
	w.allocated = memory
	addAllocation(spanOf(memory))
}

// sharedSlack is the shared memory that is left to each rank's MPI, whose queues lie there too.
const sharedSlack = 4 << 20

// allocateShared leaves w as it is on all ranks of the machine, unless all of them get a segment.
func (w *window) allocateShared(machine *Comm, shareSize func(rank int) int) error {
	if machine.size == 1 {
		return nil
	}
	ranks, err := allgatherInt(machine, w.comm.rank)
	if err != nil {
		return err
	}
	// Given too little room, MPICH crashes at the first store, and Open MPI fails on one rank and hangs on the rest.
	room := findSharedRoom()
	for _, rank := range ranks {
		room = max(room-int64(segmentSize(shareSize(rank), len(ranks)))-sharedSlack, -1)
	}
	if fits, err := AllreduceValue(machine, room >= 0, ddt.LogicalAnd); !fits || err != nil {
		return err
	}

	var shared handle
	var bases []unsafe.Pointer
	size := segmentSize(shareSize(w.comm.rank), len(ranks))
	_ = withLibrary("allocate", func() (c code) { // a failure leaves no bases
		shared, c = allocateShared(machine.comm, size)
		for i := 0; c == 0 && i < len(ranks); i++ {
			bases = append(bases, sharedMemory(shared, i))
		}
		return c
	})
	var own []byte
	if len(bases) > 0 && !slices.Contains(bases, nil) {
		own = unsafe.Slice((*byte)(bases[machine.rank]), size)
	}
	all, err := AllreduceValue(machine, [2]bool{shared != 0, own != nil && claimPages(own)}, ddt.LogicalAnd)
	switch made, usable := all[0], all[1]; {
	case err != nil || !made: // only all ranks together can free a window
		return err
	case !usable:
		return withLibrary("free a window", func() code { return freeWindow(shared, false) })
	}
	w.shared, w.segments = shared, map[int]segment{}
	for i, rank := range ranks {
		w.segments[rank] = segmentAt(bases[i], shareSize(rank), len(ranks), i)
	}
	w.setAllocated(own)
	return nil
}

func allgatherInt(c *Comm, value int) ([]int, error) {
	values := make([]int, c.size)
	values[c.rank] = value
	v, _ := ddt.BindSlice(values) // a View carries the error of its Bind
	return values, c.Allreduce(v, v, ddt.Sum)
}

// expose opens the segments to one-sided calls. Not every library has those on every network,
// and only Get, Put and Add need them, so their lack is an error only there.
func (w *window) expose() error {
	var exposed handle
	failure := withLibrary("open the Array to one-sided calls", func() (c code) {
		exposed, c = expose(w.comm.comm, w.own().memory)
		return c
	})
	w.noAccess = w.comm.failTogether("NewArray", failure)
	made, err := AllreduceValue(w.comm, exposed != 0, ddt.LogicalAnd)
	if made {
		w.exposed = exposed
	}
	return err
}

func (w *window) close() error {
	if err := enter(); err != nil {
		return err
	}
	defer leave()
	var err error
	if w.exposed != 0 {
		err = check("free a window", freeWindow(w.exposed, true))
	}
	if w.allocated != nil {
		removeAllocation(spanOf(w.allocated).start)
	}
	if w.shared != 0 {
		err = errors.Join(err, check("free a window", freeWindow(w.shared, false)))
	} else {
		free(unsafe.Pointer(unsafe.SliceData(w.allocated)))
	}
	*w = window{comm: w.comm}
	return err
}

// maxShare keeps the size of a segment from overflowing. No memory holds so much.
const maxShare = math.MaxInt / 2
