//go:build unix

package process

import (
	"os"
	"runtime"
	"syscall"
)

func peakResident(p *os.ProcessState) float64 {
	peak := float64(p.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
