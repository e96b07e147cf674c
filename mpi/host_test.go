//go:build mpi

package mpi_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/mpi/internal/plain"
)

// TestHost plays a program that starts and stops MPI itself.
func TestHost(t *testing.T) {
	if !*hosted {
		t.Skip("needs -hosted")
	}
	_, err := mpi.Export(ddt.Float64)
	wantError(t, err, mpi.ErrNotRunning, "Init")
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	plain.InitFunneled()

	_, err = mpi.Adopt(plain.NullComm())
	wantError(t, err, ddt.ErrInvalid, "not the handle")
	wantError(t, plain.Named("MPI_INT").Free(), ddt.ErrInvalid, "free")
	wantError(t, mpi.Finalize(), ddt.ErrInvalid, "other code")

	handle := plain.Reversed()
	c, err := mpi.Adopt(handle)
	check(t, err)
	all, err := mpi.Adopt(plain.World())
	check(t, err)
	_, previous := ring(c)
	got := []int{-1}
	if _, err = shift(t, c, whole(t, []int{all.Rank()}), whole(t, got)); err != nil || got[0] != c.Size()-1-previous {
		t.Errorf("rank %d of the reversed communicator is rank %d of the world: %v", previous, got[0], err)
	}

	elsewhere := make(chan error)
	go func() { elsewhere <- c.Barrier() }()
	wantError(t, <-elsewhere, mpi.ErrThread, "LockOSThread")

	check(t, c.Close())
	if !plain.ErrorsAreFatal(handle) || plain.ErrorsAreFatal(plain.World()) {
		t.Error("closing one Comm must restore its error handler, and no other")
	}
	check(t, all.Close())
	if !plain.ErrorsAreFatal(plain.World()) {
		t.Error("the error handler of the world was not restored")
	}
	plain.Finalize()
	_, err = mpi.Adopt(handle)
	wantError(t, err, mpi.ErrNotRunning, "finalized")
}

// TestPeer is the other half of testdata/peer.c.
func TestPeer(t *testing.T) {
	if !*peer {
		t.Skip("needs -peer")
	}
	const n = 1024
	matrix := make([]float64, n*n)
	for i := range matrix {
		matrix[i] = float64(i)
	}
	// A column is packed, long rows are handed over, and a row is one block.
	for tag, layout := range []*ddt.Type{ddt.Vector(n, 1, n, ddt.Float64), ddt.Vector(8, n-1, n, ddt.Float64), ddt.Contiguous(n, ddt.Float64)} {
		got, want := make([]float64, n*n), make([]float64, n*n)
		for disp, length := range layout.Segments(1, 0) {
			for i := disp / 8; i < (disp+length)/8; i++ {
				want[i] = -matrix[i]
			}
		}
		check(t, world.Send(bind(t, matrix, layout, 1), 1, tag))
		status, err := world.Recv(bind(t, got, layout, 1), 1, tag)
		if err != nil || status.Size != layout.Size() || !slices.Equal(got, want) {
			t.Errorf("%v: wrong values, or %+v, %v", layout, status, err)
		}
	}

	type particle struct {
		Label string
		ID    int32
		Pos   [3]float64
	}
	particles := make([]particle, 5)
	v := bind(t, particles, ddt.Of[particle]("Pos", "ID"), len(particles))
	status, err := world.Recv(v, mpi.AnySource, mpi.AnyTag)
	want := []particle{{"", 7, [3]float64{1, 2, 3}}, {"", 8, [3]float64{4, 5, 6}}, {}, {}, {}}
	if err != nil || status != (mpi.Status{Rank: 1, Tag: 3, Size: 56}) || !slices.Equal(particles, want) {
		t.Errorf("got %v, %+v, %v", particles, status, err)
	}
	particles[4].ID = 9
	check(t, world.Send(v, 1, 4))
}
