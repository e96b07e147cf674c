package mpi

import "testing"

// SetMaxCount makes small collectives take the way of those past 1 GiB, until the test ends.
func SetMaxCount(t *testing.T, count int) {
	old := maxCount
	maxCount = count
	t.Cleanup(func() { maxCount = old })
}

// SetRanksOnMachine makes each n ranks in a row seem to have a machine of their own, until the test ends.
func SetRanksOnMachine(t *testing.T, n int) {
	old := findMachine
	findMachine = func(c *Comm, _ bool) (*Comm, error) { return c.Split(c.rank/n, 0) }
	t.Cleanup(func() { findMachine = old })
}

// SetSharedRoom makes the system seem to have so much shared memory, until the test ends.
func SetSharedRoom(t *testing.T, size int64) {
	old := findSharedRoom
	findSharedRoom = func() int64 { return size }
	t.Cleanup(func() { findSharedRoom = old })
}

// NearRanks counts the ranks whose shares this one maps.
func NearRanks[E any](a *Array[E]) int { return len(a.segments) }
