//go:build mpi

// Exchange races package mpi against the same library with its own datatypes. Two
// ranks each send a layout to the other, and receive into the same layout. Then they
// pass 8 bytes back and forth. With -arrays it races mpi.Array instead.
//
//	go build -tags mpi -o /tmp/exchange ./exchange && mpirun -n 2 /tmp/exchange
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
	"github.com/ddt/ddt/mpi"
)

var (
	only   = flag.String("rows", "", "run only the rows that match this `regexp`")
	blocks = flag.Bool("blocks", false, "sweep the length of blocks, packed and in place, to choose DDT_MPI_LONG_BLOCK")
	both   = flag.Bool("both", false, "also race each row packed and in place, whatever package mpi would choose")
	arrays = flag.Bool("arrays", false, "race the calls of mpi.Array")
	rounds = flag.Int("rounds", 21, "turns of each entrant, of which the best counts")
	round  = flag.Duration("round", 2*time.Millisecond, "what a turn should take")
)

const library = "MPI datatypes"

// A variant is package mpi under one threshold between packing and handing over.
type variant struct {
	name string
	comm *mpi.Comm
}

func main() {
	flag.Parse()
	world, err := mpi.Init()
	if err == nil {
		err = run(world)
	}
	if err == nil {
		err = mpi.Finalize()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "exchange:", err)
		world.Abort(1)
	}
}

func run(world *mpi.Comm) error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	if world.Size() != 2 || *rounds < 1 {
		return fmt.Errorf("it takes 2 ranks and at least 1 round, not %d and %d", world.Size(), *rounds)
	}
	if *arrays {
		return raceArrays(world, wanted)
	}
	rows, variants := workload.Cache(), []variant{{"ddt", world}}
	if *blocks {
		rows = blockSweep()
	}
	if *blocks || *both {
		for _, forced := range []struct {
			name      string
			longBlock int
		}{{"packed", math.MaxInt}, {"in place", 1}} {
			err := errors.Join(os.Setenv("DDT_MPI_LONG_BLOCK", fmt.Sprint(forced.longBlock)), os.Setenv("DDT_MPI_ZERO_COPY", "1"))
			c, adoptErr := mpi.Adopt(world.Handle())
			if err := errors.Join(err, adoptErr); err != nil {
				return err
			}
			variants = append(variants, variant{forced.name, c})
		}
	}
	table := race.Table{
		Title:   "Exchange between two ranks, " + libraryName(),
		Caption: "GB/s that each rank sends, while it receives as much.",
		Sides:   []string{""},
		Columns: append(race.Speeds("ddt", "packed", "in place", library),
			race.Speedup("ddt / MPI", "ddt", library), race.Speedup("in place / packed", "in place", "packed")),
	}
	for _, row := range rows {
		if wanted.MatchString(row.Name) {
			result, err := raceRow(row, variants)
			if err != nil {
				return fmt.Errorf("%s: %w", row.Name, err)
			}
			table.Lines = append(table.Lines, race.Line{Name: row.Name, Results: []race.Result{result}})
		}
	}
	trips, err := roundTrips(world, wanted)
	for _, t := range []race.Table{table, trips} {
		if world.Rank() == 0 && len(t.Lines) > 0 {
			fmt.Print(t.Markdown())
		}
	}
	return err
}

func blockSweep() (rows []workload.Row) {
	for _, size := range []int{32 << 10, 256 << 10, 4 << 20} {
		for block := 8; block < size && block <= 64<<10; block *= 2 {
			rows = append(rows, workload.Row{
				Name: fmt.Sprintf("%dK/%d", size>>10, block), Count: 1,
				Type: ddt.Vector(size/block, block/8, block/4+8, ddt.Float64),
			})
		}
	}
	return rows
}

func raceRow(row workload.Row, variants []variant) (result race.Result, err error) {
	rank := variants[0].comm.Rank()
	other := 1 - rank
	lb, extent := ddt.Contiguous(row.Count, row.Type).TrueExtent()
	out, in := workload.Noise(lb+extent, uint64(rank)), workload.Alloc(lb+extent, 0)

	check := race.Check{Before: workload.Noise(len(in), 2), Got: in, Want: workload.Noise(len(in), 2)}
	theirs := workload.Noise(len(in), uint64(other))
	for disp, length := range row.Type.Segments(row.Count, 0) {
		copy(check.Want[disp:disp+length], theirs[disp:])
	}

	// On these layouts Export makes the very calls that a C programmer would.
	datatype, err := mpi.Export(row.Type)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, datatype.Free()) }()
	entrants := []race.Entrant{{Name: library, Check: check, Run: func(repeats int) error {
		return trade(in, out, row.Count, datatype, other, repeats)
	}}}

	send, sendErr := ddt.Bind(out, row.Type, row.Count)
	receive, receiveErr := ddt.Bind(in, row.Type, row.Count)
	if err := errors.Join(sendErr, receiveErr); err != nil {
		return result, err
	}
	for _, v := range variants {
		e, newErr := v.comm.NewExchange([]mpi.Message{{View: send, Rank: other}}, []mpi.Message{{View: receive, Rank: other}})
		if newErr != nil {
			return result, newErr
		}
		defer func() { err = errors.Join(err, e.Close()) }()
		entrants = append(entrants, race.Entrant{Name: v.name, Check: check, Run: race.Repeat(e.Run)})
	}
	return inLockstep(row.Size(), entrants)
}

// inLockstep is race.Method.Run for two ranks, which must agree on every count.
func inLockstep(size int, entrants []race.Entrant) (race.Result, error) {
	for _, e := range entrants {
		if err := e.Verify(); err != nil {
			return race.Result{}, fmt.Errorf("%s: %w", e.Name, err)
		}
	}
	runtime.GC()
	result := race.Result{Bytes: size, Scores: map[string]float64{}}
	// Until an entrant has a score, its turn is one repeat.
	// An entrant's speed depends on the state in which the one before has left the library's
	// buffers, by up to a third. So the order changes, alike on both ranks.
	order := rand.New(rand.NewPCG(1, 2))
	for range *rounds + 1 {
		order.Shuffle(len(entrants), func(i, j int) { entrants[i], entrants[j] = entrants[j], entrants[i] })
		for _, e := range entrants {
			best, repeats := math.Inf(1), 1
			if score, ok := result.Scores[e.Name]; ok {
				best, repeats = score, max(int(float64(*round)/score), 1)
			}
			slowest(0) // the ranks start together
			start := time.Now()
			if err := e.Run(repeats); err != nil {
				return result, fmt.Errorf("%s: %w", e.Name, err)
			}
			result.Scores[e.Name] = min(best, float64(slowest(time.Since(start)))/float64(repeats))
		}
	}
	return result, nil
}
