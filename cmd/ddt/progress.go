package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// patience is how long work runs before it earns a progress bar.
const patience = 500 * time.Millisecond

// A progress shows how much of a transfer is done. A bar that cannot be drawn is
// no reason to stop the work, so its errors are dropped.
type progress struct {
	screen      io.Writer // nil unless standard error is a terminal
	showAt      time.Time
	done, total int64
	bar         *progressbar.ProgressBar
}

func newProgress(total int) *progress {
	p := &progress{total: int64(total), showAt: time.Now().Add(patience)}
	if isTerminal(os.Stderr) {
		p.screen = os.Stderr
	}
	return p
}

func (p *progress) add(n int) {
	p.done += int64(n)
	if p.screen == nil || time.Now().Before(p.showAt) {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(p.total,
			progressbar.OptionSetWriter(p.screen),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(20), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(p.done)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
