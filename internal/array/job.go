package array

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/mapped"
	"github.com/ddt/ddt/internal/tile"
)

const (
	defaultBudget = 64 << 20
	// maxWorkers is as many as memory and the page cache keep busy.
	maxWorkers = 8
	// copyChunk is how much the system copies between two looks at the context.
	copyChunk = 8 << 20
)

// Settled checks options, and fills in their defaults: the cores, and 64 MiB of buffers.
// Its Progress is never nil, and never called twice at once.
func Settled(ctx context.Context, opts file.Options) (file.Options, error) {
	if ctx == nil {
		return opts, errs.Markf(ddt.ErrInvalid, "the context is nil")
	}
	if opts.Budget < 0 || opts.Parallel < 0 {
		return opts, errs.Markf(ddt.ErrInvalid, "Budget is %d and Parallel is %d; neither may be negative", opts.Budget, opts.Parallel)
	}
	opts.Budget = cmp.Or(opts.Budget, defaultBudget)
	opts.Parallel = cmp.Or(opts.Parallel, min(runtime.GOMAXPROCS(0), maxWorkers))
	opts.Progress = tile.Serial(opts.Progress)
	if opts.Progress == nil {
		opts.Progress = func(int) {}
	}
	return opts, ctx.Err()
}

// A job writes nodes to places in one destination.
//
// Its workers take tasks from one queue that runs across all of the nodes, so that many
// small arrays keep them as busy as a large one does.
type job struct {
	ctx  context.Context
	w    io.WriterAt
	opts file.Options
	// inPlace says that the destination is in the page cache already, where package file
	// has several workers store at once.
	inPlace bool

	// mapping reaches the first mappable bytes of w, if that is a file.
	mapping  mapped.Mapping
	mappable int64

	pieces []piece
	tasks  func() (task, bool) // of the piece that has been begun
}

// A piece is a node with its place in the destination.
type piece struct {
	node node
	to   place
}

// A task is what a worker does before it comes back to the queue.
type task func(*worker) error

// add takes a join apart where each part is one run of the destination.
func (j *job) add(n node, to place) {
	parts, isJoin := n.(*joined)
	switch {
	case n.form().size() == 0:
	case isJoin && parts.isEndToEnd():
		for i, part := range parts.parts {
			j.add(part.node, to.box(parts.boxOf(i)))
		}
	default:
		j.pieces = append(j.pieces, piece{n, to})
	}
}

func (j *job) run() error {
	opts := j.opts
	if len(j.pieces) > 1 {
		opts.Budget /= 2 // the buffers of one transfer are still there when the next begins
	}
	queued, size, lone := j.pieces[:0], 0, len(j.pieces) == 1
	for _, p := range j.pieces {
		if !j.isTransfer(p) && (!lone || !isPiped(p.node)) {
			queued, size = append(queued, p), size+p.node.form().size()
			continue
		}
		if err := j.transfer(p, opts); err != nil {
			return err
		}
	}
	j.pieces = queued
	workers := min(j.opts.Parallel, len(queued)+size/cachedTile)
	if workers > 1 && size > 4*cachedTile && !j.inPlace {
		j.mapDestination()
	}
	return tile.Run(workers, j.next, func(q *tile.Queue[task]) {
		w := newWorker(j.ctx)
		defer w.release()
		w.mayMap, w.output = size > 4*cachedTile, j.mapping
		for number, do := range q.Tasks {
			err := j.ctx.Err()
			if err == nil {
				err = do(w)
			}
			q.Finish(number, err)
		}
	})
}

// mapDestination lets the workers fill a new file at once, where writes would take turns on its lock.
func (j *job) mapDestination() {
	j.mapping = mapped.Destination(j.w)
	if f := j.mapping.File; f != nil {
		if info, err := f.Stat(); err == nil {
			j.mappable = info.Size() // a store past the end would be lost
		}
	}
}

// readMapped reads a run straight into the destination, if it is a whole window: workers that
// share a window's pages would wait for each other. After any failure the caller is to copy the
// run, which names the cause.
func (j *job) readMapped(w *worker, src io.ReaderAt, r run) bool {
	read := func(window []byte) error { return readFull(src, window, r.from) }
	return r.size == mapped.MaxWindow && r.to+mapped.MaxWindow <= j.mappable && w.output.Access(r.to, r.size, read) == nil
}

// isTransfer reports whether a piece is best left to package file, with all of the workers:
// whether it is large, keeps its bytes, and goes from file to file in more than one run.
func (j *job) isTransfer(p piece) bool {
	l, ok := p.node.(*laid)
	if _, toMemory := j.w.(memory); !ok || toMemory || l.whole == nil || l.medium.IsPipe() {
		return false
	}
	_, isRun := l.contiguous()
	return j.inPlace || !isRun && l.form().size() > 4*cachedTile
}

// isPiped reports whether n can be read from a pipe in one pass.
func isPiped(n node) bool {
	if c, ok := n.(*converted); ok {
		n = c.inner
	}
	l, ok := n.(*laid)
	return ok && l.medium.IsPipe() && isRowMajor(l)
}

// transfer moves all of a piece in one call.
func (j *job) transfer(p piece, opts file.Options) error {
	if l, ok := p.node.(*laid); ok {
		return l.transfer(j.ctx, func(r io.ReaderAt, from file.Layout) error {
			return file.Copy(j.ctx, j.w, p.to.layout(), r, from, &opts)
		})
	}
	offset, _ := p.to.contiguous() // only Put has other places, and it keeps its pipes
	return stream(j.ctx, io.NewOffsetWriter(j.w, offset), p.node, opts)
}

// next is the queue's source of tasks.
func (j *job) next() (task, bool) {
	for {
		if j.tasks != nil {
			if t, ok := j.tasks(); ok {
				return t, true
			}
		}
		if len(j.pieces) == 0 {
			return nil, false
		}
		p := j.pieces[0]
		j.pieces = j.pieces[1:]
		if isPiped(p.node) {
			alone := file.Options{Budget: max(j.opts.Budget/j.opts.Parallel, 1), Parallel: 1, Progress: j.opts.Progress}
			return func(*worker) error { return j.transfer(p, alone) }, true
		}
		j.tasks = j.tasksOf(p)
	}
}

func (j *job) tasksOf(p piece) func() (task, bool) {
	if r, ok := j.runOf(p); ok {
		return j.copies(r)
	}
	grid := newGrid(p.to.storage(), p.node.storage(), j.opts.Budget/buffersOfTile/j.opts.Parallel, false)
	return func() (task, bool) {
		b, ok := grid.Next()
		return func(w *worker) error { return j.moveTile(w, p, b) }, ok
	}
}

func (j *job) moveTile(w *worker, p piece, b tile.Box) error {
	to, size := p.to.box(b), tile.Count(b.Sizes)*p.to.itemSize
	offset, isRun := to.contiguous()
	var err error
	if m, ok := j.w.(memory); ok && isRun {
		err = p.node.read(w, m[offset:][:size], b)
	} else {
		items := w.take(size)
		defer w.give(items)
		err = p.node.read(w, items, b)
		if err == nil {
			err = to.write(j.ctx, j.w, items)
		}
	}
	if err == nil {
		j.opts.Progress(size)
	}
	return err
}

// A run is bytes that lie side by side in a Medium, and go so to the destination.
type run struct {
	source   *laid
	from, to int64
	size     int
}

func (j *job) runOf(p piece) (run, bool) {
	l, ok := p.node.(*laid)
	if !ok {
		return run{}, false
	}
	_, isComputed := l.medium.(flattened)
	from, fromRun := l.contiguous()
	to, toRun := p.to.contiguous()
	return run{l, from, to, l.form().size()}, fromRun && toRun && !isComputed
}

// copies cuts a run into tasks.
func (j *job) copies(r run) func() (task, bool) {
	chunk := copyChunk
	if _, ok := j.w.(*os.File); !ok {
		chunk = 2 * cachedTile
	} else if j.mappable > 0 {
		chunk = mapped.MaxWindow
	}
	return func() (task, bool) {
		part := r
		part.size = min(r.size, chunk-int(r.to%int64(chunk))) // so that workers share no page
		r.from, r.to, r.size = r.from+int64(part.size), r.to+int64(part.size), r.size-part.size
		return func(w *worker) error {
			err := j.copy(w, part)
			if err == nil {
				j.opts.Progress(part.size)
			}
			return err
		}, part.size > 0
	}
}

// copy moves a run with as few copies as its two ends allow.
func (j *job) copy(w *worker, r run) error {
	src, start, err := r.source.medium.Open(j.ctx)
	if err != nil {
		return err
	}
	r.from += start
	if m, ok := j.w.(memory); ok {
		return r.source.blame(readFull(src, m[r.to:][:r.size], r.from))
	}
	if j.readMapped(w, src, r) {
		return nil
	}
	if bytes, ok := bytesOf(src); ok {
		_, err := j.w.WriteAt(bytes[r.from:][:r.size], r.to)
		return err
	}
	// Whatever stops the system's copy, ordinary calls then do the rest or name the cause.
	// Several workers are faster with buffers, as then only their writes take turns.
	done := 0
	if j.opts.Parallel == 1 {
		done = copyInSystem(j.w, r.to, src, r.from, r.size)
	}
	buffer := w.take(min(r.size-done, cachedTile, max(j.opts.Budget/j.opts.Parallel, 1)))
	defer w.give(buffer)
	for done < r.size {
		part := buffer[:min(len(buffer), r.size-done)]
		if err := readFull(src, part, r.from+int64(done)); err != nil {
			return r.source.blame(err)
		}
		if _, err := j.w.WriteAt(part, r.to+int64(done)); err != nil {
			return err
		}
		done += len(part)
	}
	return nil
}

func bytesOf(r io.ReaderAt) ([]byte, bool) {
	if v, ok := r.(ddt.View); ok {
		return v.Bytes()
	}
	return nil, false
}
