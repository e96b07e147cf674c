package mpi

import "testing"

// SetMaxCount makes small collectives take the way of those past 1 GiB, until the test ends.
func SetMaxCount(t *testing.T, count int) {
	old := maxCount
	maxCount = count
	t.Cleanup(func() { maxCount = old })
}
