package gpu_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/program"
)

// A staller is a driver that hangs in the next call of a chosen kind, until it is let go.
type staller struct {
	driver.Device
	mu            sync.Mutex
	call          string
	reached, goOn chan struct{}
}

func (s *staller) pass(call string) {
	s.mu.Lock()
	chosen := s.call == call
	if chosen {
		s.call = ""
	}
	s.mu.Unlock()
	if chosen {
		close(s.reached)
		<-s.goOn
	}
}

func (s *staller) Compile(source, name string) (driver.Kernel, error) {
	s.pass("Compile")
	return s.Device.Compile(source, name)
}

func (s *staller) Fill(m driver.Memory, src []byte) error {
	s.pass("Fill")
	return s.Device.Fill(m, src)
}

func (s *staller) Launch(q driver.Queue, k driver.Kernel, buffers driver.Buffers, l program.Launch) error {
	s.pass("Launch")
	return s.Device.Launch(q, k, buffers, l)
}

func (s *staller) Wait(q driver.Queue) error {
	s.pass("Wait")
	return s.Device.Wait(q)
}

func irregular() *ddt.Type { return ddt.Indexed([]int{1, 3, 2}, []int{9, 0, 5}, ddt.Int32) }

// While one Stream hangs in the driver, another compiles, sends a table, launches and
// frees. If it cannot, the test never ends.
func TestOneStreamStallsNoOther(t *testing.T) {
	on(t, []string{"mock-cuda"}, func(r *rig) {
		for _, call := range []string{"Compile", "Fill", "Launch", "Wait"} {
			s := &staller{Device: sharing{r.spy.Device}, call: call}
			s.reached, s.goOn = make(chan struct{}), make(chan struct{})
			d := gpu.NewDevice(gpu.CUDA, 0, s)
			work := func(layout *ddt.Type) error {
				stream, memory, packed := must(d.NewStream()), must(d.Alloc(1000)), must(d.Alloc(1000))
				_, err := stream.Pack(packed, must(gpu.Bind(memory, layout, 1)))
				return errors.Join(err, memory.Free(), packed.Free(), stream.Close())
			}
			stalled := make(chan error)
			go func() { stalled <- work(irregular()) }()
			<-s.reached
			r.ok(work(ddt.Indexed([]int{1, 3, 2}, []int{9, 0, 5}, ddt.Int64)))
			close(s.goOn)
			r.ok(errors.Join(<-stalled, d.FreeTables()))
		}
	})
}

// The mock runs work only when something waits for it, and memory that is freed too early faults.
func TestFreeWaitsForTheStreamsThatUsedTheBuffer(t *testing.T) {
	on(t, []string{"mock-cuda"}, func(r *rig) {
		other, idle := must(r.device.NewStream()), must(r.device.NewStream())
		defer func() { r.ok(errors.Join(other.Close(), idle.Close())) }()
		// hasRun queues a read on a Stream of its own, and reports whether free waits for it.
		hasRun := func(free func() error) bool {
			seen := []byte{0}
			marker := r.upload([]byte{1})
			r.ok(r.Wait())
			r.ok(r.spy.Read(driver.Queue(idle.Handle()), seen, driver.Memory{Base: marker.Handle()}))
			r.ok(free())
			ran := seen[0] == 1
			r.ok(idle.Wait())
			return ran
		}
		values := r.random.Bytes(64)
		source, a, b := r.upload(values), r.alloc(64), r.alloc(64)
		r.ok(r.Wait())
		if hasRun(func() error {
			must(r.Pack(a, whole(source)))
			must(other.Pack(b, whole(source)))
			return source.Free()
		}) {
			r.Error("Free waited for a Stream that never used the Buffer")
		}
		r.ok(other.Wait())
		r.expect(a, values)
		r.expect(b, values)
		if !hasRun(a.Free) {
			r.Error("Free did not wait for the device, though another library has the Buffer's handle")
		}

		r.Setenv("DDT_MOCK_FAIL", "pools")
		for range 3 {
			r.ok(must(r.device.Alloc(r.device.Memory() / 2)).Free())
		}
	})
}

func TestFreedMemoryIsAvailableAgain(t *testing.T) {
	onEach(t, func(r *rig) {
		for range 12 {
			r.ok(must(r.device.Alloc(r.device.Memory() / 8)).Free())
		}
	})
}
