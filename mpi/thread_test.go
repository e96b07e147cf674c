//go:build mpi

package mpi_test

import (
	"errors"
	"testing"
	"time"

	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/mpi/internal/plain"
)

// The other ranks join in only once they have a message, which rank 0 sends from beside the call.
func TestDupAndSplitLetOtherGoroutinesRun(t *testing.T) {
	if *funnel {
		t.Skip("needs MPI_THREAD_MULTIPLE")
	}
	for _, derive := range []func() (*mpi.Comm, error){
		world.Dup, func() (*mpi.Comm, error) { return world.Split(0, 0) },
	} {
		word, sent := whole(t, []int{1}), make(chan error, 1)
		if world.Rank() == 0 {
			time.AfterFunc(20*time.Millisecond, func() {
				var err error
				for rank := 1; rank < world.Size(); rank++ {
					err = errors.Join(err, world.Send(word, rank, 0))
				}
				sent <- err
			})
		} else {
			_, err := world.Recv(word, 0, 0)
			sent <- err
		}
		c, err := derive()
		check(t, errors.Join(err, <-sent, c.Close()))
	}
}

func TestCTakesPartInDup(t *testing.T) {
	if world.Rank() == 1 && !*funnel {
		plain.Dup()
		return
	}
	c, err := world.Dup()
	check(t, errors.Join(err, c.Close()))
}
