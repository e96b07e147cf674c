package driver_test

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
)

// Each compiler gets a process of its own, since only its first run takes the handlers.
func TestSignalsReachGoDuringTheFirstCompilation(t *testing.T) {
	if vendor := os.Getenv("DDT_TEST_COMPILER"); vendor != "" {
		signalWhile(t, firstCompilation(t, vendor))
		return
	}
	for _, vendor := range []string{"cuda", "hip"} {
		t.Run(vendor, func(t *testing.T) {
			root := gputest.Tool(t, vendor)
			child := exec.Command(os.Args[0], "-test.run=^TestSignalsReachGoDuringTheFirstCompilation$")
			child.Env = append(os.Environ(), "DDT_TEST_COMPILER="+vendor, "CUDA_PATH="+root, "ROCM_PATH="+root)
			if output, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func firstCompilation(t *testing.T, vendor string) func() error {
	load := func() (*driver.Compiler, error) { return driver.LoadNVRTC(13000, 90) }
	if vendor == "hip" {
		load = func() (*driver.Compiler, error) { return driver.LoadHIPRTC(0, "gfx90a:xnack-") }
	}
	compiler, err := load()
	if err != nil {
		t.Fatal(err)
	}
	return func() error {
		_, err := compiler.Compile(smallKernel)
		return err
	}
}

// signalWhile sends one signal after another until work is done, and expects each to arrive.
func signalWhile(t *testing.T, work func() error) {
	received, done := make(chan os.Signal, 1), make(chan error, 1)
	signals := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM}
	signal.Notify(received, signals[0], signals[1])
	go func() { done <- work() }()
	for i := 0; len(done) == 0; i++ {
		if err := syscall.Kill(os.Getpid(), signals[i%2]); err != nil {
			t.Fatal(err)
		}
		select {
		case <-received:
		case <-time.After(time.Minute):
			t.Fatalf("%v was lost", signals[i%2])
		}
		time.Sleep(time.Millisecond)
	}
	if err := <-done; err != nil {
		t.Error(err)
	}
}
