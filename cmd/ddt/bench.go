package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/cmd/ddt/internal/traps"
	"github.com/ddt/ddt/internal/format"
)

const (
	// batchTime is long enough that reading the clock does not count.
	batchTime = time.Millisecond
	// maxMemoryMiB is within what a program can address.
	maxMemoryMiB = min(math.MaxInt>>20, 1<<24)
)

type benching struct {
	count, parallel, memoryMiB int
	encoding                   ddt.Encoding
	duration                   time.Duration
}

func newBench() *cobra.Command {
	b := benching{parallel: 1, memoryMiB: 1024}
	cmd := &cobra.Command{
		Use:   "bench TYPE",
		Short: "Time packing and unpacking a layout in memory, beside memcpy",
		Long: `Time packing and unpacking TYPE in memory, beside one thread's memcpy of as many
bytes. The three take turns, and each figure is the median of its turns. The
same buffers are used throughout, so a layout that fits a cache is timed in it.
See "ddt help" for TYPE.`,
		Example: `  ddt bench 'subarray([256, 256, 256], [256, 256, 1], [0, 0, 1], c, float64)'
  ddt bench 'resized(0, 3, uint8)' --count 1000000 --time 3s`,
		Args: operandsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error { return b.run(cmd.OutOrStdout(), args[0]) },
	}
	addCount(cmd, &b.count)
	addEncoding(cmd, &b.encoding)
	cmd.Flags().Var(number[int]{&b.parallel}, "parallel", "goroutines that packing and unpacking may use")
	cmd.Flags().Var(number[int]{&b.memoryMiB}, "memory", "refuse a layout that needs more `MiB` than this")
	cmd.Flags().DurationVar(&b.duration, "time", time.Second, "how long to measure")
	return cmd
}

func (b *benching) run(stdout io.Writer, typeArg string) error {
	t, segments, err := readInstances(typeArg, b.count)
	if err != nil {
		return err
	}
	view, err := b.bind(t)
	if err != nil {
		return err
	}
	view = view.As(b.encoding).Parallel(b.parallel)
	stream, spare := make([]byte, view.Size()), make([]byte, view.Size())
	contenders := []*contender{
		{name: "memcpy", call: func() (int, error) { return copy(spare, stream), nil }},
		{name: "pack", call: func() (int, error) { return view.Pack(stream) }},
		{name: "unpack", call: func() (int, error) { return view.Unpack(stream) }},
	}
	for start := time.Now(); slices.ContainsFunc(contenders, (*contender).wantsMore) || time.Since(start) < b.duration; {
		for _, c := range contenders {
			if err := c.turn(); err != nil {
				return err
			}
		}
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%s in %s, %s kernels\n\n", byteCount(view.Size()), format.Plural(segments, "segment"), ddt.Kernels())
	fmt.Fprintf(&text, "%-6s %12s %9s %12s\n", "", "time", "GB/s", "of memcpy's")
	for _, c := range contenders {
		fmt.Fprintf(&text, "%-6s %12s %9.2f %11.1f%%\n",
			c.name, nanoseconds(c.median()), float64(view.Size())/c.median(), 100*contenders[0].median()/c.median())
	}
	_, err = io.WriteString(stdout, text.String())
	return err
}

// bind lays t over new memory, and checks what it packs against its segments.
func (b *benching) bind(t *ddt.Type) (ddt.View, error) {
	const cacheLine = 64
	size := b.count * t.Size()
	if size == 0 {
		return ddt.View{}, errors.New("the layout holds no data, so there is nothing to time")
	}
	lo, hi := traps.Span(t, b.count)
	if needed := (float64(hi-lo) + 3*float64(size)) / (1 << 20); needed > float64(min(b.memoryMiB, maxMemoryMiB)) {
		return ddt.View{}, fmt.Errorf("the layout and its stream need %.0f MiB; --memory allows %d", needed, min(b.memoryMiB, maxMemoryMiB))
	}
	lo -= lo & (cacheLine - 1) // the data keeps its alignment
	memory := make([]byte, hi-lo)
	_, _ = rand.NewChaCha8([32]byte{}).Read(memory) // it does not fail
	view, err := ddt.BindAt(memory, -lo, t, b.count)
	if err != nil {
		return view, err
	}
	stream := make([]byte, size)
	if _, err := view.Pack(stream); err != nil {
		return view, err
	}
	for disp, length := range t.Segments(b.count, 0) {
		if !bytes.Equal(stream[:length], memory[disp-lo:][:length]) {
			return view, fmt.Errorf("packing gave wrong bytes for the segment at %d; please report this", disp)
		}
		stream = stream[length:]
	}
	if b.encoding == ddt.External32 {
		clear(memory) // a long of random bytes does not fit its 32 bits
	}
	return view, nil
}

// A contender is one thing to time.
type contender struct {
	name    string
	call    func() (int, error)
	batch   int
	samples []float64 // nanoseconds for one call
}

// turn runs a batch of calls. Batches grow until they are long enough to time.
func (c *contender) turn() error {
	c.batch = max(c.batch, 1)
	start := time.Now()
	for range c.batch {
		if _, err := c.call(); err != nil {
			return err
		}
	}
	if elapsed := time.Since(start); elapsed < batchTime {
		c.batch *= 2
	} else {
		c.samples = append(c.samples, float64(elapsed)/float64(c.batch))
	}
	return nil
}

// wantsMore is true until the median can outvote a first turn that met new pages.
func (c *contender) wantsMore() bool { return len(c.samples) < 3 }

func (c *contender) median() float64 {
	slices.Sort(c.samples)
	return c.samples[len(c.samples)/2]
}

func nanoseconds(ns float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if ns < 1000 {
			return fmt.Sprintf("%.2f %s", ns, unit)
		}
		ns /= 1000
	}
	return fmt.Sprintf("%.2f s", ns)
}
