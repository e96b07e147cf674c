package move

import "sync/atomic"

const (
	// MinParallel is the least work worth a goroutine's wake-up.
	MinParallel = 1 << 20
	// parallelPiece is small, so that a thread which loses its core holds
	// little back.
	parallelPiece = 128 << 10
)

// shareOut hands out pieces of work from a shared counter. It waits for pieces and not
// for goroutines, so one that never gets a core costs nothing.
func shareOut(threads, pieces int, do func(i int)) {
	var shared struct{ taken, finished atomic.Int64 }
	done := make(chan struct{})
	work := func() {
		for i := int(shared.taken.Add(1)) - 1; i < pieces; i = int(shared.taken.Add(1)) - 1 {
			if do(i); int(shared.finished.Add(1)) == pieces {
				close(done)
			}
		}
	}
	for range min(threads, pieces) - 1 {
		go work()
	}
	work()
	<-done
}
