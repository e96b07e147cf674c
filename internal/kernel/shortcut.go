package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
)

// A Call is generated code with the arguments that do not change. C can make it too.
type Call = jit.Call

// A Shortcut is the one call that packs or unpacks a whole instance: of generated code if there
// is any, and else of Prebuilt. Their pointers are as for Programs.Run, once they have been
// through NoEscape.
type Shortcut struct {
	Call
	Prebuilt runFunc
	size     int
	clearance
}

// A clearance tells with one comparison whether the memory of two sides lies apart.
type clearance struct{ bias, limit uintptr }

// clearanceOf takes the bounds of each side, from its own pointer.
func clearanceOf(aLo, aHi, bLo, bHi int) clearance {
	before := uintptr(aHi-aLo) - 1
	return clearance{uintptr(aHi-bLo) - 1, before + uintptr(bHi-bLo)}
}

func (c clearance) holds(a, b unsafe.Pointer) bool { return uintptr(a)-uintptr(b)+c.bias >= c.limit }

// Suits reports whether s, which may be nil, moves size bytes, and whether they lie clear of
// the instance's memory.
func (s *Shortcut) Suits(size int, stream, memory unsafe.Pointer) bool {
	return s != nil && size == s.size && s.holds(stream, memory)
}

// Shortcut returns a new one, once a whole instance has its last routine and that is one call.
func (ps *Programs) Shortcut(dir Direction) *Shortcut {
	p, n := ps.find(dir, elem.Replace), ps.One
	if p == nil {
		return nil
	}
	r := p.byNode[n.ID].routines[p.scaleOf(n.Size)].Load()
	if r == nil || r.stage != settled {
		return nil
	}
	if r = r.forCount(n.Count); r.grain > 0 && n.Count > r.grain {
		return nil
	}
	s := &Shortcut{size: n.Size, clearance: clearanceOf(0, n.Size, n.Lo, n.Hi)}
	if r.whole != nil {
		s.Call = *r.whole
	} else {
		s.Prebuilt, s.Count = r.run, n.Count
	}
	return s
}
