package kernel

import "github.com/ddt/ddt/internal/jit"

// A ForeignCall is generated code that C can call.
type ForeignCall = jit.ForeignCall

// ForeignCall returns the call that moves one whole instance, once that is generated code alone.
func (p *Program) ForeignCall() (ForeignCall, bool) {
	s := p.Shortcut()
	if s == nil || s.Generated == nil {
		return ForeignCall{}, false
	}
	return ForeignCall{Kernel: s.Generated, Count: s.Count, List: s.List}, true
}
