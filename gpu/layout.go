package gpu

import (
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// A typeCache is what has been derived from one Type, which holds it.
type typeCache struct {
	mu       sync.Mutex
	programs map[layout.Flavor]*program.Program
	// byElement is for conversions: in place, and packed.
	byElement [2]*program.Program
	// instances is the plan of the count that was last asked for.
	instances plan.Plan
	count     int
}

var byteCache = cacheOf(ddt.Byte)

func cacheOf(t *ddt.Type) *typeCache {
	slot := layout.Of(t).GPUCache()
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, &typeCache{programs: map[layout.Flavor]*program.Program{}})
	}
	return slot.Load().(*typeCache)
}

// lower cannot fail, because Bind has checked t and the count.
func lower(t *ddt.Type, count int, flavor layout.Flavor) plan.Plan {
	p, _ := layout.Of(t).Plan(count, flavor)
	return p
}

func (l *typeCache) program(t *ddt.Type, flavor layout.Flavor) *program.Program {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.programs[flavor] == nil {
		l.programs[flavor] = program.New(lower(t, 1, flavor))
	}
	return l.programs[flavor]
}

func (l *typeCache) programByElement(t *ddt.Type, packed bool) *program.Program {
	l.mu.Lock()
	defer l.mu.Unlock()
	slot := &l.byElement[0]
	if packed {
		slot = &l.byElement[1]
	}
	if *slot == nil {
		*slot = program.ByElement(lower(t, 1, layout.Typed), packed)
	}
	return *slot
}

func (l *typeCache) planOf(t *ddt.Type, count int) plan.Plan {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.count != count {
		l.instances, l.count = lower(t, count, layout.Bytes), count
	}
	return l.instances
}
