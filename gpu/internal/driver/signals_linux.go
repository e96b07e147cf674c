package driver

// Invariant of unsafe in this file: the kernel reads and writes one sigaction,
// which is smaller than an action on every architecture.

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

var signalsMu sync.Mutex

// An action is a struct sigaction, which starts with its handler on amd64 and arm64.
type action [8]uint64

func sigaction(signal int, set, old *action) {
	const maskBytes = 8
	// A signal that cannot be asked about reads as unchanged.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), maskBytes, 0, 0)
}

// keepingSignals runs f, and puts back the signal handlers that it replaced.
// PoCL and the LLVM inside it install their own, which would take SIGINT,
// SIGQUIT and the faults behind Go's panics away from the program. What another
// goroutine does meanwhile through os/signal stays.
func keepingSignals(f func()) {
	const standardSignals, ignored = 32, 1
	signalsMu.Lock()
	defer signalsMu.Unlock()
	var before [standardSignals]action
	for signal := range before {
		sigaction(signal, nil, &before[signal])
	}
	f()
	goHandler := before[unix.SIGURG][0]
	for signal := range before {
		var now action
		sigaction(signal, nil, &now)
		// NVRTC puts Go's handler back by itself, but without the flags that it needs.
		byGo := now[0] <= ignored || now[0] == goHandler && before[signal][0] != goHandler
		if now != before[signal] && !byGo {
			sigaction(signal, &before[signal], nil)
		}
	}
}
