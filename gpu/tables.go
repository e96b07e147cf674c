package gpu

import (
	"errors"
	"sync"
	"weak"

	"github.com/ddt/ddt/gpu/internal/lazy"
	"github.com/ddt/ddt/gpu/internal/program"
)

// tables holds the Programs that have been sent to one device. Its lock guards the map
// alone, and is never held during a call of the driver.
type tables struct {
	mu   sync.Mutex
	sent map[weak.Pointer[program.Program]]*lazy.Value[*Buffer]
	// sweepAt is the bytes to send before those of dead Programs are freed.
	sweepAt int
}

const (
	sweepEvery = 4 << 20
	// tableOverhead is what even the smallest table counts for.
	tableOverhead = 16 << 10
)

// tableOf returns p's table on d. The first call sends it, apart from every Stream.
func (d *Device) tableOf(p *program.Program) (*Buffer, error) {
	return d.tables.slot(p).Get(func() (*Buffer, error) {
		b, err := d.Alloc(len(p.Table))
		if err != nil {
			return nil, err
		}
		if err := d.driver.Fill(b.memory, p.Table); err != nil {
			return nil, errors.Join(d.blame(err), b.Free())
		}
		return b, nil
	})
}

func (t *tables) slot(p *program.Program) *lazy.Value[*Buffer] {
	key := weak.Make(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sent[key] == nil {
		t.sweepAt -= len(p.Table) + tableOverhead
		if t.sweepAt < 0 {
			t.sweep()
		}
		t.sent[key] = new(lazy.Value[*Buffer])
	}
	return t.sent[key]
}

// sweep frees the tables of dead Programs. Other Streams may still have work that reads
// them, so it does that in the background.
func (t *tables) sweep() {
	t.sweepAt = sweepEvery
	var dead []*Buffer
	for key, slot := range t.sent {
		if key.Value() == nil {
			b, _ := slot.Peek()
			dead = append(dead, b)
			delete(t.sent, key)
		}
	}
	go func() {
		for _, b := range dead {
			_ = b.Free() // A device that has failed says so to each of its Streams.
		}
	}()
}
