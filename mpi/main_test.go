//go:build mpi

package mpi_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/mpi/internal/plain"
)

// The tests run on any number of ranks: alone under go test, or as a test binary
// under mpirun. A ring of one rank sends to itself.
var world *mpi.Comm

var (
	ranks  = flag.Int("ranks", 0, "fail unless there are this many ranks")
	hosted = flag.Bool("hosted", false, "leave starting MPI to TestHost, which must run alone")
	peer   = flag.Bool("peer", false, "rank 1 is testdata/peer.c, and TestPeer must run alone")
	funnel = flag.Bool("funneled", false, "let the library grant only MPI_THREAD_FUNNELED")
	huge   = flag.Bool("huge", false, "send messages past 2 GiB, which takes about 7 GiB of memory")
)

var (
	isOpenMPI  = strings.HasPrefix(plain.Library(), "Open MPI")
	isOpenMPI5 = strings.HasPrefix(plain.Library(), "Open MPI v5")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *hosted {
		os.Exit(m.Run())
	}
	if *funnel {
		plain.GrantOnlyFunneled()
	}
	var err error
	if world, err = mpi.Init(); err == nil && *ranks != 0 && world.Size() != *ranks {
		err = fmt.Errorf("there are %d ranks, not %d", world.Size(), *ranks)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	if m.Run() != 0 {
		world.Abort(1)
	}
	if err := mpi.Finalize(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	if n := plain.StrayCalls(); n > 0 {
		fmt.Println(n, "calls came from a thread that may not make them")
		os.Exit(1)
	}
	if _, err := mpi.Init(); !errors.Is(err, mpi.ErrNotRunning) || !errors.Is(world.Barrier(), mpi.ErrNotRunning) {
		fmt.Println("after Finalize, Init gives", err, "and Barrier", world.Barrier())
		os.Exit(1)
	}
}

// ring returns the neighbours of this rank.
func ring(c *mpi.Comm) (next, previous int) {
	return (c.Rank() + 1) % c.Size(), (c.Rank() + c.Size() - 1) % c.Size()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error, mention string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got the error %v, want %v that mentions %q", err, want, mention)
	}
}

func bind[E any](t *testing.T, memory []E, layout *ddt.Type, count int) ddt.View {
	t.Helper()
	v, err := ddt.Bind(memory, layout, count)
	check(t, err)
	return v
}

func whole[E any](t *testing.T, memory []E) ddt.View {
	t.Helper()
	return bind(t, memory, ddt.Of[E](), len(memory))
}

// shift sends one View to the next rank and receives another from the previous.
func shift(t *testing.T, c *mpi.Comm, out, in ddt.View) (mpi.Status, error) {
	t.Helper()
	return shiftBy((*mpi.Exchange).Run, t, c, out, in)
}

func startAndWait(e *mpi.Exchange) error { return errors.Join(e.Start(), e.Wait()) }

func startAndTest(e *mpi.Exchange) error {
	err := e.Start()
	for done := false; !done && err == nil; plain.Yield() {
		done, err = e.Test()
	}
	return err
}

// runners are the ways to run an Exchange: with probed receives, and with posted ones.
var runners = []func(*mpi.Exchange) error{(*mpi.Exchange).Run, startAndWait, startAndTest}

func shiftBy(run func(*mpi.Exchange) error, t *testing.T, c *mpi.Comm, out, in ddt.View) (mpi.Status, error) {
	t.Helper()
	next, previous := ring(c)
	e, err := c.NewExchange([]mpi.Message{{View: out, Rank: next, Tag: 1}}, []mpi.Message{{View: in, Rank: previous, Tag: 1}})
	check(t, err)
	err = run(e)
	check(t, e.Close())
	return e.Status(0), err
}

// bothWays runs a test with blocks packed, and with blocks handed to MPI.
func bothWays(t *testing.T, test func(*testing.T, *mpi.Comm)) {
	for _, way := range []struct{ name, longBlock, zeroCopy string }{{"packed", "2000000000", "0"}, {"in place", "1", "1"}} {
		t.Run(way.name, func(t *testing.T) {
			t.Setenv("DDT_MPI_LONG_BLOCK", way.longBlock)
			t.Setenv("DDT_MPI_ZERO_COPY", way.zeroCopy)
			c, err := mpi.Adopt(world.Handle())
			check(t, err)
			test(t, c)
			check(t, c.Close())
		})
	}
}

// room returns a size of memory, and an origin in it, that hold count instances.
func room(layout *ddt.Type, count int) (size, origin int) {
	lb, extent := ddt.Contiguous(count, layout).TrueExtent()
	origin = max(-lb, 0) + 8
	return origin + max(lb+extent, 0) + 8, origin
}

// usualAllocations returns the median allocations of a step, since a move allocates in the
// few steps in which it gets better kernels. Every rank takes the same number of steps.
func usualAllocations(step func()) float64 {
	var counts [7]float64
	for i := range counts {
		counts[i] = testing.AllocsPerRun(2, step)
	}
	slices.Sort(counts[:])
	return counts[len(counts)/2]
}
