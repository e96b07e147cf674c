package gpu_test

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"
)

// PoCL and LLVM install signal handlers of their own when they start and compile.
func TestSignalsStillReachGo(t *testing.T) {
	onEach(t, func(r *rig) {
		r.expect(r.upload([]byte{1}), []byte{1})
		for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1} {
			received := make(chan os.Signal, 1)
			signal.Notify(received, sent)
			r.ok(syscall.Kill(os.Getpid(), sent))
			select {
			case <-received:
			case <-time.After(time.Minute):
				r.Errorf("%v was lost", sent)
			}
			signal.Stop(received)
		}
		defer func() {
			if recover() == nil {
				r.Error("a nil pointer did not panic")
			}
		}()
		r.Log(*nowhere)
	})
}

var nowhere *int
