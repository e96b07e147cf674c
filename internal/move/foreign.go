package move

import (
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/layout"
)

// ForeignCall returns the generated code that packs or unpacks one native instance of t, if
// that move is hot. The code takes memory at the displacement first, and checks nothing.
func ForeignCall(t *layout.Type, dir engine.Direction) (call jit.Call, first int, ok bool) {
	b := &cacheOf(t).native
	s := b.whole[dir].Load()
	if s == nil || !s.Generated {
		return call, 0, false
	}
	return s.Code, b.plan.disp, true
}
