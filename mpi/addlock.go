package mpi

import (
	"encoding/binary"
	"errors"
	"sync/atomic"
)

// An addLock makes the Adds to one share atomic. Near ranks add with the CPU and far ones through
// MPI, and the atomics of the one are not atomic with those of the other. So each side has words
// that only it writes, and looks at the other's after it has written its own, as in Dekker's
// algorithm. Near ranks give way.
type addLock struct {
	nearHeld            atomic.Uint64
	farEntered, farLeft atomic.Uint64 // the counts of a ticket lock
}

func (l *addLock) hasFarRanks() bool {
	left := l.farLeft.Load() // first, since it never passes the other
	return l.farEntered.Load() != left
}

func (w *window) lockNear(l *addLock) {
	for {
		if l.nearHeld.CompareAndSwap(0, 1) {
			if !l.hasFarRanks() {
				return
			}
			l.unlockNear()
		}
		w.await(func() bool { return l.nearHeld.Load() == 0 && !l.hasFarRanks() })
	}
}

func (l *addLock) unlockNear() { l.nearHeld.Store(0) }

// withFarLock runs f while no near rank adds to the share of a far owner. If exclusive, no other
// far rank does either. word is 8 bytes of C memory.
func (w *window) withFarLock(owner int, exclusive bool, word []byte, f func() error) (err error) {
	ticket, err := w.fetchAdd(owner, farEnteredOffset, 1)
	if err != nil {
		return err
	}
	defer func() {
		_, leaving := w.fetchAdd(owner, farLeftOffset, 1)
		err = errors.Join(err, leaving)
	}()
	for exclusive {
		left, err := w.fetchAdd(owner, farLeftOffset, 0)
		if err != nil {
			return err
		}
		if left == ticket {
			break
		}
		w.yield()
	}
	for {
		err := w.accessBox(access{rank: owner, offset: nearHeldOffset, counts: []int{1}, strides: []int{8}, buffer: word})
		if err != nil {
			return err
		}
		if binary.NativeEndian.Uint64(word) == 0 {
			return f()
		}
		w.yield()
	}
}

func (w *window) fetchAdd(rank, offset int, add uint64) (old uint64, err error) {
	err = withLibrary("lock a share", func() (c code) {
		old, c = fetchAdd(w.exposed, rank, offset, add)
		return c
	})
	return old, err
}
