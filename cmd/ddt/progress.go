package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// patience is how long work runs before it earns a progress bar.
const patience = 500 * time.Millisecond

// A progress shows how much of a transfer is done. The zero progress shows nothing.
// A bar that cannot be drawn is no reason to stop the work, so its errors are dropped.
type progress struct{ bar *progressbar.ProgressBar }

func newProgress(total int) progress {
	if total == 0 || !isTerminal(os.Stderr) {
		return progress{}
	}
	return progressOn(&lateWriter{os.Stderr, time.Now().Add(patience)}, total)
}

func progressOn(screen io.Writer, total int) progress {
	return progress{progressbar.NewOptions(total,
		progressbar.OptionSetWriter(screen), progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())}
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
