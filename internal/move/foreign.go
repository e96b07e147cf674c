package move

import (
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/layout"
)

// ForeignCall returns the generated code that packs or unpacks one native instance of t, if
// that move is hot. The code takes memory at the displacement first, and checks nothing.
func ForeignCall(t *layout.Type, dir kernel.Direction) (call kernel.ForeignCall, first int, ok bool) {
	p := &cacheOf(t).plan
	call, ok = p.program(dir, kernel.Replace).ForeignCall()
	return call, p.disp, ok
}
