package file

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/mapped"
	"github.com/ddt/ddt/internal/plan/prove"
	"github.com/ddt/ddt/internal/tile"
)

const (
	defaultBudget = 64 << 20
	// minBudget gives one worker room for a few of the largest elements.
	minBudget = 256
	// maxWindow keeps the bytes that are picked apart in the second cache level.
	maxWindow = 256 << 10
	// itemCost is what sorting and describing an item of a list takes, at most.
	itemCost = 128
	// proofSteps bounds the proof that two layouts in one file share no byte.
	proofSteps = 1 << 20
)

// limits divide one worker's share of the budget.
type limits struct {
	tile   int // stream bytes between the source and the destination
	window int // file bytes that are picked apart or put together at once
	items  int // of a list that are described at once
	keys   int // items of a shuffled list that are sorted at once
}

// gap returns the most unwanted bytes that are worth spanning between segments.
func (l limits) gap() int { return min(tile.ReadCost, l.window/8) }

func limitsOf(share int) limits {
	window, lists := min(maxWindow, share/4), share/8
	return limits{tile: share - window - lists, window: window, items: max(lists/itemCost, 8)}
}

// A transfer cuts a stream into tiles. Each worker takes the next tile, gathers
// it from the source into its buffer, and scatters it to the destination.
type transfer struct {
	ctx      context.Context
	dst, src side
	opts     Options
	limits   limits

	cancel context.CancelFunc
	// reading and writing are nil where tiles may pass in any order and at once.
	reading, writing *tile.Turnstile
	tiles            *tiling
}

func (t *transfer) run(to, from Layout, opts *Options) error {
	if err := t.prepare(to, from, opts); err != nil {
		return err
	}
	return t.move()
}

// prepare checks all that can be checked before a byte is written.
func (t *transfer) prepare(to, from Layout, opts *Options) (err error) {
	if t.ctx == nil {
		return fmt.Errorf("file: %w: the context is nil", ddt.ErrInvalid)
	}
	if t.src.reader == nil || t.dst.writer == nil {
		return errNoFile
	}
	if err := t.configure(opts); err != nil {
		return err
	}
	if t.src.placement, err = from.place(); err != nil {
		return err
	}
	if t.dst.placement, err = to.place(); err != nil {
		return err
	}
	if t.dst.size() != t.src.size() {
		return fmt.Errorf("file: %w: the destination's stream has %d bytes, and the source's %d", ddt.ErrMismatch, t.dst.size(), t.src.size())
	}
	if err := t.ctx.Err(); err != nil || t.src.isStream {
		return err
	}
	return t.openSource()
}

func (t *transfer) configure(opts *Options) error {
	o := &t.opts
	if opts != nil {
		*o = *opts
	}
	if o.Budget < 0 || o.Parallel < 0 {
		return fmt.Errorf("file: %w: Budget is %d and Parallel is %d; neither may be negative", ddt.ErrInvalid, o.Budget, o.Parallel)
	}
	o.Budget = max(cmp.Or(o.Budget, defaultBudget), minBudget)
	o.Parallel = min(max(o.Parallel, 1), o.Budget/minBudget)
	t.limits = limitsOf(o.Budget / o.Parallel)
	t.src.callGap = t.limits.gap()
	if o.ReadModifyWrite {
		reader, ok := t.dst.writer.(io.ReaderAt)
		if !ok {
			return fmt.Errorf("file: %w: ReadModifyWrite needs to read the destination, and %T is no io.ReaderAt", ddt.ErrInvalid, t.dst.writer)
		}
		t.dst.reader, t.dst.callGap = reader, t.limits.gap()
	}
	return nil
}

func (t *transfer) mayOverlap() bool {
	dstLo, dstHi := t.dst.bounds()
	srcLo, srcHi := t.src.bounds()
	if dstHi <= srcLo || srcHi <= dstLo || !sameFile(t.dst.writer, t.src.reader) {
		return false
	}
	if max(dstHi, srcHi)-min(dstLo, srcLo) > math.MaxInt {
		return true
	}
	prover := prove.Prover{Budget: proofSteps}
	return !prover.Apart(t.dst.root.Whole(int(t.dst.base-t.src.base)), t.src.root.Whole(0))
}

func (t *transfer) move() error {
	if t.src.size() == 0 {
		return nil
	}
	t.dst.inOrder = t.dst.inOrder || !prove.Disjoint(t.dst.root)
	if t.src.inOrder {
		t.reading = tile.NewTurnstile()
	}
	// The gaps that one tile rewrites may be the data of another.
	if t.dst.inOrder || t.opts.ReadModifyWrite {
		t.writing = tile.NewTurnstile()
	}
	isShared := t.opts.Parallel > 1 && t.writing == nil && t.dst.size()/t.dst.root.Segments >= longStore
	t.dst.open(t.limits.gap(), isShared)
	t.src.open(t.limits.gap(), t.dst.overwrites && t.src.root.Segments == 1)
	keyRoom := max(t.dst.keyRoom(t.limits), t.src.keyRoom(t.limits))
	t.tiles = newTiling(&t.dst, &t.src, max(t.limits.tile-keyRoom, rowGrain))
	t.limits.keys = max((t.limits.tile-t.tiles.maxSize())/keySize, t.limits.items)
	t.ctx, t.cancel = context.WithCancel(t.ctx)
	defer t.cancel()

	t.opts.Progress = tile.Serial(t.opts.Progress)
	workers := min(t.opts.Parallel, 1+(t.src.size()-1)/t.tiles.maxSize())
	return tile.Run(workers, t.tiles.grid.Next, t.work)
}

func (t *transfer) work(q *tile.Queue[tile.Box]) {
	space := &workspace{limits: t.limits}
	gather, scatter := newMover(t.ctx, &t.src, space), newMover(t.ctx, &t.dst, space)
	defer gather.mapping.Unmap()
	defer scatter.mapping.Unmap()
	scatter.progress.report = t.opts.Progress
	// After a failure a step moves nothing, as the context is cancelled, but still takes its turn.
	step := func(gate *tile.Turnstile, number int, m *mover, r *region) {
		gate.Enter(number)
		defer gate.Leave()
		if err := m.moveRegion(r); err != nil {
			q.Finish(number, err)
			t.cancel()
		}
	}
	var dst, src region
	for number, b := range q.Tasks {
		t.tiles.dst.describe(&dst, b)
		t.tiles.src.describe(&src, b)
		if scatter.hasOverwritten && overwrite(gather, scatter, &dst, &src) {
			continue
		}
		if space.stream == nil {
			space.stream = make([]byte, t.tiles.maxSize())
		}
		step(t.reading, number, gather, &src)
		step(t.writing, number, scatter, &dst)
	}
}

// overwrite moves a tile straight from a mapping of the source, if it is one block there. After a
// failure the usual steps are to move it again, or to find the cause.
func overwrite(gather, scatter *mover, dst, src *region) bool {
	at, size, ok := src.block()
	if !ok || gather.mapping.File == nil || size > mapped.MaxWindow {
		return false
	}
	own := scatter.stream
	defer func() { scatter.stream = own }()
	err := gather.mapping.Access(gather.base+int64(at), size, func(window []byte) error {
		scatter.stream = window
		return scatter.walk(dst)
	})
	if err != nil || gather.checkNotCut() != nil || scatter.checkNotCut() != nil {
		scatter.hasOverwritten = false
		scatter.progress.restart()
		return false
	}
	scatter.progress.finish()
	return true
}
