package driver

// Invariant of unsafe in this file: the kernel copies the filter during the call.

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A compilation is a call of a vendor's compiler.
type compilation struct {
	run  func()
	done chan struct{}
}

// compilations is read by the shielded threads that are idle.
var compilations = make(chan compilation)

// shielded runs a compiler on a thread that cannot change a signal handler.
//
// While it works, NVRTC replaces the handlers of SIGINT and SIGTERM with one that exits, and
// LLVM replaces most. Putting Go's back afterwards is too late for a signal that comes
// meanwhile.
func shielded(compile func()) {
	c := compilation{compile, make(chan struct{})}
	select {
	case compilations <- c:
	default:
		go compileForever(c)
	}
	<-c.done
}

// compileForever keeps its thread. A shield cannot be lifted, and the end of a thread
// would signal the children that it once started with a Pdeathsig.
func compileForever(c compilation) {
	runtime.LockOSThread()
	err := shieldThread()
	for ; ; c = <-compilations {
		if err == nil {
			c.run()
		} else {
			keepingSignals(c.run) // The kernel, or an emulator, has no seccomp.
		}
		close(c.done)
	}
}

// shieldThread makes each change of a handler by the calling thread succeed without effect.
// A refusal would not do: hipRTC then fails.
func shieldThread() error {
	// Go resets the handler of a signal that is to end the program, so other threads must take those.
	var fatal unix.Sigset_t
	fatal.Val[0] = 1<<(unix.SIGHUP-1) | 1<<(unix.SIGINT-1) | 1<<(unix.SIGQUIT-1) | 1<<(unix.SIGTERM-1)
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &fatal, nil); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	const (
		load   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equals = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		answer = unix.BPF_RET | unix.BPF_K
		// Where struct seccomp_data has the system call, and its second argument.
		number, newAction = 0, 24
	)
	filter := []unix.SockFilter{
		{Code: load, K: number},
		{Code: equals, K: unix.SYS_RT_SIGACTION, Jf: 4},
		{Code: load, K: newAction},
		{Code: equals, K: 0, Jf: 3},
		{Code: load, K: newAction + 4},
		{Code: equals, K: 0, Jf: 1},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW}, // any other call, or a mere question
		{Code: answer, K: unix.SECCOMP_RET_ERRNO}, // with the error 0
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}
