//go:build mpi

package mpi_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/npy"
)

// onMachines runs a test with all ranks on one machine, each on its own, and two on each.
func onMachines(t *testing.T, test func(*testing.T, *rand.Rand)) {
	for _, name := range []string{"shared", "off", "pairs"} {
		t.Run(name, func(t *testing.T) {
			switch name {
			case "off":
				t.Setenv("DDT_MPI_SHARED", "off")
			case "pairs":
				if world.Size() < 3 {
					t.Skip("needs three ranks")
				}
				mpi.SetRanksOnMachine(t, 2)
			}
			test(t, rand.New(rand.NewPCG(1, uint64(len(name))))) // alike on all ranks
		})
	}
}

// randomDecomposition may leave ranks out, and has shares that are empty or thinner than the ghosts.
func randomDecomposition(r *rand.Rand, sizes []int) mpi.Decomposition {
	d := mpi.Decomposition{Sizes: sizes, Order: []ddt.Order{ddt.RowMajor, ddt.ColumnMajor}[r.IntN(2)]}
	d.Grid, _ = mpi.Dims(max(world.Size()-r.IntN(5)/4, 1), len(sizes))
	r.Shuffle(len(sizes), func(i, j int) { d.Grid[i], d.Grid[j] = d.Grid[j], d.Grid[i] })
	for axis, size := range sizes {
		var cuts []int
		if r.IntN(2) == 0 {
			cuts = []int{0, size}
			for range d.Grid[axis] - 1 {
				cuts = append(cuts, r.IntN(size+1))
			}
			slices.Sort(cuts)
		}
		d.Cuts, d.Ghosts = append(d.Cuts, cuts), append(d.Ghosts, []int{0, 1, 1, 2, 5}[r.IntN(5)])
		d.Periodic = append(d.Periodic, r.IntN(2) == 0)
	}
	return d
}

func randomSizes(r *rand.Rand) []int {
	if r.IntN(8) == 0 {
		return []int{41, 37, 12} // long enough for tiles of short rows, and for several chunks of a file
	}
	sizes := make([]int, 1+r.IntN(3))
	for i := range sizes {
		sizes[i] = 1 + r.IntN(9)
	}
	return sizes
}

func rounds() int { return max(40/world.Size()/world.Size(), 6) }

// A subject is an Array, and the serial model of all of it that each rank keeps.
type subject struct {
	*mpi.Array[int64]
	d     mpi.Decomposition
	model nd.Array[int64]
}

const untouched = -1

func newSubject(t *testing.T, d mpi.Decomposition) subject {
	t.Helper()
	a, err := mpi.NewArray[int64](world, d)
	check(t, err)
	s := subject{a, d, nd.New[int64](d.Sizes...)}
	s.each(func(local, _ []int, isGhost bool) {
		if a.Local().At(local...) != 0 {
			t.Fatalf("%+v: %v is not zero", d, local)
		}
		if isGhost {
			a.Local().Set(untouched, local...)
		}
	})
	return s
}

// each visits the cells of Local, with the index that each mirrors, or nil for one past an end.
func (s subject) each(visit func(local, global []int, isGhost bool)) {
	shape, starts := s.Local().Shape(), s.Starts()
	for i := range len(s.Local().Data()) {
		local := index.Unravel(i, shape)
		global, isGhost, inside := make([]int, len(shape)), false, true
		for axis, size := range s.d.Sizes {
			width := s.d.Ghosts[axis]
			at := starts[axis] + local[axis] - width
			isGhost = isGhost || local[axis] < width || local[axis] >= shape[axis]-width
			inside = inside && (s.d.Periodic[axis] || 0 <= at && at < size)
			global[axis] = (at%size + size) % size
		}
		if !inside {
			global = nil
		}
		visit(local, global, isGhost)
	}
}

func (s subject) fill(r *rand.Rand) {
	for i := range s.model.Data() {
		s.model.Data()[i] = r.Int64N(1e9)
	}
	s.each(func(local, global []int, isGhost bool) {
		if !isGhost {
			s.Local().Set(s.model.At(global...), local...)
		}
	})
}

func (s subject) verify(t *testing.T, what string, withGhosts bool) {
	t.Helper()
	s.each(func(local, global []int, isGhost bool) {
		want := int64(untouched)
		if global != nil && (withGhosts || !isGhost) {
			want = s.model.At(global...)
		}
		if got := s.Local().At(local...); got != want {
			fmt.Printf("%s, %+v: rank %d has %d at %v, want %d\n", what, s.d, world.Rank(), got, local, want)
			world.Abort(1) // the other ranks would wait for ever
		}
	})
}

func TestUpdateGhosts(t *testing.T) {
	overlapped := func(a *mpi.Array[int64]) error {
		err := a.StartGhosts()
		_, testErr := a.TestGhosts()
		return errors.Join(err, testErr, a.WaitGhosts())
	}
	onMachines(t, func(t *testing.T, r *rand.Rand) {
		for range rounds() {
			s := newSubject(t, randomDecomposition(r, randomSizes(r)))
			for step := range 4 {
				s.fill(r)
				if (step+world.Rank())%3 == 0 {
					check(t, overlapped(s.Array))
				} else {
					check(t, s.UpdateGhosts())
				}
				s.verify(t, "UpdateGhosts", true)
			}
			check(t, s.Close())
		}
	})
}

// Rank 0 comes to its next update only after the last rank has ended that update.
func TestUpdateGhostsWaitsOnlyForNeighbours(t *testing.T) {
	last := world.Size() - 1
	if last < 2 {
		t.Skip("needs three ranks")
	}
	onMachines(t, func(t *testing.T, _ *rand.Rand) {
		a, err := mpi.NewArray[int64](world, mpi.Decomposition{Sizes: []int{12}, Grid: []int{last + 1}, Ghosts: []int{1}})
		check(t, errors.Join(err, a.UpdateGhosts()))
		word := whole(t, []int{0})
		if world.Rank() == 0 {
			_, err = world.Recv(word, last, 0)
		}
		check(t, errors.Join(err, a.UpdateGhosts()))
		if world.Rank() == last {
			check(t, world.Send(word, 0, 0))
		}
		// Those two cannot know of each other's writes, so one that comes too late is an error.
		check(t, world.Barrier())
		if world.Rank() == 0 {
			check(t, a.Put(nd.Of([]int64{1}, 1), []int{11}))
			wantError(t, a.UpdateGhosts(), ddt.ErrInvalid, "call Sync")
		} else {
			check(t, a.UpdateGhosts())
		}
		check(t, a.Close())
	})
}

func randomBox(r *rand.Rand, whole []int) (starts, sizes []int) {
	for _, size := range whole {
		start := r.IntN(size)
		starts, sizes = append(starts, start), append(sizes, 1+r.IntN(size-start))
	}
	return starts, sizes
}

func randomValues(r *rand.Rand, sizes []int) nd.Array[int64] {
	a := nd.New[int64](nd.New[int64](sizes...).Transpose().Shape()...)
	for i := range a.Data() {
		a.Data()[i] = r.Int64N(1e9)
	}
	return a.Transpose()
}

func TestGetPutAndAdd(t *testing.T) {
	onMachines(t, func(t *testing.T, r *rand.Rand) {
		for range rounds() {
			s := newSubject(t, randomDecomposition(r, randomSizes(r)))
			s.fill(r)
			check(t, s.Sync())
			for rank := range world.Size() {
				starts, sizes := randomBox(r, s.d.Sizes)
				values := randomValues(r, sizes)
				check(t, nd.Accumulate(s.model.Window(starts, sizes), values, ddt.Sum))
				if rank == world.Rank() {
					check(t, s.Add(values, starts))
				}
			}
			check(t, s.Sync())
			starts, sizes := randomBox(r, s.d.Sizes)
			got := randomValues(r, sizes)
			check(t, s.Get(got, starts))
			if want := s.model.Window(starts, sizes); !slices.Equal(got.Data(), want.Data()) {
				t.Errorf("%+v: Get at %v gives %v, want %v", s.d, starts, got, want)
			}
			check(t, s.Sync())
			for range 2 {
				values := randomValues(r, sizes)
				check(t, nd.Copy(s.model.Window(starts, sizes), values))
				if r.IntN(world.Size()) == world.Rank() {
					check(t, s.Put(values, starts))
				}
				check(t, s.UpdateGhosts())
				s.verify(t, "Put", true)
				check(t, world.Barrier())
			}
			check(t, s.Close())
		}
	})
}

// MPI adds an int64 itself. An int16 is fetched and put back under a lock.
func addsAtomically[E int16 | int64](t *testing.T) {
	const size, goroutines, adds = 600, 2, 25
	a, err := mpi.NewArray[E](world, mpi.Decomposition{Sizes: []int{size}, Grid: []int{min(world.Size(), 2)}})
	check(t, err)
	ones := nd.Of([]E{1}).Broadcast(size)
	var adders sync.WaitGroup
	for range goroutines {
		adders.Go(func() {
			for range adds {
				if err := a.Add(ones, []int{0}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	adders.Wait()
	check(t, a.Sync())
	for i, got := range a.Local().Data() {
		if want := E(goroutines * adds * world.Size()); got != want {
			t.Errorf("element %d is %d, want %d", i, got, want)
			break
		}
	}
	check(t, a.Close())
}

func TestAddIsAtomic(t *testing.T) {
	onMachines(t, func(t *testing.T, _ *rand.Rand) {
		addsAtomically[int64](t)
		addsAtomically[int16](t)
	})
}

// sharedDir returns one temporary directory to all ranks.
func sharedDir(t *testing.T) string {
	path := make([]byte, 1000)
	if world.Rank() == 0 {
		copy(path, t.TempDir())
	}
	check(t, world.Bcast(whole(t, path), 0))
	t.Cleanup(func() { check(t, world.Barrier()) })
	return string(path[:slices.Index(path, 0)])
}

func TestCopyFromSaveAndLoad(t *testing.T) {
	path := filepath.Join(sharedDir(t), "a.npy")
	onMachines(t, func(t *testing.T, r *rand.Rand) {
		for range rounds() {
			sizes := randomSizes(r)
			from, to := newSubject(t, randomDecomposition(r, sizes)), newSubject(t, randomDecomposition(r, sizes))
			to.model = from.model
			for range 2 {
				from.fill(r)
				check(t, to.CopyFrom(from.Array))
				to.verify(t, "CopyFrom", false)
			}
			from.fill(r)
			check(t, from.Save(path))
			saved, err := npy.Load[int64](path)
			if err != nil || !slices.Equal(saved.Data(), from.model.Data()) || !slices.Equal(saved.Shape(), sizes) {
				t.Errorf("%+v: the file has %v, want %v: %v", from.d, saved, from.model, err)
			}
			check(t, to.Load(path))
			to.verify(t, "Load", false)
			check(t, errors.Join(from.Close(), to.Close()))
		}
	})
}

func TestLoadConvertsAnyOrder(t *testing.T) {
	path := filepath.Join(sharedDir(t), "a.npy")
	s := newSubject(t, randomDecomposition(rand.New(rand.NewPCG(1, 2)), []int{3, 2}))
	copy(s.model.Data(), []int64{1, 2, 3, 4, 5, -1})
	if world.Rank() == 0 {
		dtype, _ := npy.ParseDType(">i2")
		header, err := npy.Header{DType: dtype, Shape: s.d.Sizes, Order: ddt.ColumnMajor}.MarshalBinary()
		check(t, errors.Join(err, os.WriteFile(path, append(header, 0, 1, 0, 3, 0, 5, 0, 2, 0, 4, 255, 255), 0o600)))
	}
	check(t, errors.Join(world.Barrier(), s.Load(path)))
	s.verify(t, "Load", false)
	check(t, s.Close())
}

func TestAnErrorReachesAllRanks(t *testing.T) {
	dir, last := sharedDir(t), world.Rank() == world.Size()-1
	onMachines(t, func(t *testing.T, r *rand.Rand) {
		d := mpi.Decomposition{Sizes: []int{6, 4}, Grid: []int{world.Size(), 1}, Ghosts: []int{1, 0}, Periodic: make([]bool, 2)}
		s, path := newSubject(t, d), filepath.Join(dir, "a.npy")
		s.fill(r)
		check(t, s.Save(path))
		wantError(t, s.Save(filepath.Join(dir, "absent", "a.npy")), fs.ErrNotExist, "absent")
		wantError(t, s.Save(filepath.Join(dir, "a.npz")), ddt.ErrInvalid, ".npy")
		wantError(t, s.Load(path+map[bool]string{true: "x"}[last]), fs.ErrNotExist, "a.npyx")

		wrong := d
		wrong.Ghosts = []int{1, map[bool]int{true: -1}[last]}
		_, err := mpi.NewArray[int64](world, wrong)
		wantError(t, err, ddt.ErrInvalid, "ghost")
		_, err = mpi.NewArray[*int](world, d)
		wantError(t, err, ddt.ErrPointer, "pointer")
		wrong.Sizes, wrong.Ghosts = []int{4, 6}, d.Ghosts
		other := newSubject(t, wrong)
		wantError(t, other.CopyFrom(s.Array), ddt.ErrMismatch, "[6 4]")
		wantError(t, other.Load(path), ddt.ErrMismatch, "[6 4]")

		if last {
			check(t, os.Truncate(path, 200))
		}
		check(t, world.Barrier())
		wantError(t, s.Load(path), io.ErrUnexpectedEOF, "a.npy")
		wantError(t, s.Get(nd.New[int64](2, 2), []int{5, 0}), ddt.ErrBounds, "axis 0")
		wantError(t, s.Put(nd.New[int64](2), []int{0}), ddt.ErrMismatch, "2 axes")
		wantError(t, s.WaitGhosts(), ddt.ErrInvalid, "StartGhosts")
		s.verify(t, "errors", false)
		if files, _ := os.ReadDir(dir); len(files) != 1 {
			t.Errorf("the files are %v", files)
		}
		check(t, errors.Join(s.Close(), s.Close(), other.Close()))
		wantError(t, s.Sync(), ddt.ErrInvalid, "closed")
	})
}

func TestTooLittleSharedMemory(t *testing.T) {
	mpi.SetSharedRoom(t, 1<<20)
	r := rand.New(rand.NewPCG(3, 4))
	s := newSubject(t, randomDecomposition(r, []int{41, 37, 12}))
	s.fill(r)
	check(t, s.UpdateGhosts())
	s.verify(t, "UpdateGhosts", true)
	if n := mpi.NearRanks(s.Array); n != 1 {
		t.Errorf("%d ranks share memory", n)
	}
	check(t, s.Close())
}

// The owner sleeps, and makes no call, while its share is read.
func TestNearOwnersTakeNoPart(t *testing.T) {
	a, err := mpi.NewArray[int64](world, mpi.Decomposition{Sizes: []int{world.Size()}, Grid: []int{world.Size()}})
	check(t, err)
	if world.Rank() == world.Size()-1 {
		check(t, a.Put(nd.Of([]int64{7}, 1), []int{0}))
	}
	for got := nd.New[int64](1); world.Rank() == 0 && got.At(0) != 7; time.Sleep(time.Millisecond) {
		check(t, a.Get(got, []int{0}))
	}
	check(t, a.Close())
}
