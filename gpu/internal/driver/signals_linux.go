package driver

// Invariant of unsafe in this file: the kernel reads and writes one sigaction,
// which is smaller than an action on every architecture.

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

var signalsMu sync.Mutex

// keepingSignals runs f, and puts back the signal handlers that it replaced.
// PoCL and the LLVM inside it install their own, which would take SIGINT,
// SIGQUIT and the faults behind Go's panics away from the program.
func keepingSignals(f func()) {
	type action [8]uint64
	const standardSignals, maskBytes = 32, 8
	sigaction := func(signal int, set, old *action) bool {
		_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
			uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), maskBytes, 0, 0)
		return errno == 0
	}
	signalsMu.Lock()
	defer signalsMu.Unlock()
	for signal := 1; signal < standardSignals; signal++ {
		if before := new(action); sigaction(signal, nil, before) {
			defer sigaction(signal, before, nil)
		}
	}
	f()
}
