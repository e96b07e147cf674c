package main

import (
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/ddt/ddt/file"
)

// patience is how long work runs before it earns a progress bar.
const patience = 500 * time.Millisecond

// A progress shows how much of a transfer is done. The zero progress shows nothing.
// A bar that cannot be drawn is no reason to stop the work, so its errors are dropped.
type progress struct{ bar *progressbar.ProgressBar }

// unknownSize is the total of a bar that only counts.
const unknownSize = -1

// beginWork is called when the inputs are open. It has the collector run before the buffers that
// the work drops add up to more than those that it holds.
func beginWork(total int64) progress {
	if os.Getenv("GOMEMLIMIT") == "" {
		directories := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(directories)
		debug.SetMemoryLimit(84<<20 + 2*int64(directories[0].Value.Uint64()))
	}
	if total == 0 || !isTerminal(os.Stderr) {
		return progress{}
	}
	return progressOn(&lateWriter{os.Stderr, time.Now().Add(patience)}, total)
}

func progressOn(screen io.Writer, total int64) progress {
	return progress{progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(screen), progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish())}
}

// options has a transfer use several goroutines, and report to p.
func (p progress) options() file.Options {
	const maxWorkers = 4 // as many as one file keeps busy
	return file.Options{Parallel: min(runtime.GOMAXPROCS(0), maxWorkers), Progress: p.add}
}

func (p progress) add(n int) {
	if p.bar != nil {
		_ = p.bar.Add(n)
	}
}

func (p progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// A reporting writer tells progress what has been written.
type reporting struct {
	w        io.Writer
	progress func(n int)
}

func (r reporting) Write(p []byte) (int, error) {
	n, err := r.w.Write(p)
	r.progress(n)
	return n, err
}

// A lateWriter drops what is written before a time. Behind it a bar is hidden at
// first, and yet measures its speed from the start.
type lateWriter struct {
	w    io.Writer
	from time.Time
}

func (l *lateWriter) Write(p []byte) (int, error) {
	if time.Now().Before(l.from) {
		return len(p), nil
	}
	return l.w.Write(p)
}
