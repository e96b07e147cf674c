package convert

import (
	"testing"

	"github.com/ddt/ddt/internal/elem"
)

// Name returns that of the kernels which a level has.
func (l *Level) Name() string { return l.name }

// A route that is longer than it need be would only be slow, which no other test sees.
func TestEveryShortElementIsOneKernelFromFloat32(t *testing.T) {
	for _, l := range append(vectorLevels, LevelNamed("portable")) {
		for e := range elem.Reals.All {
			if e.Size() > 2 && e != elem.Int32 && e != elem.Float64 {
				continue
			}
			if to, from := len(l.route(elem.Float32, e)), len(l.route(e, elem.Float32)); to != 1 || from != 1 {
				t.Errorf("%s: %v takes %d steps to float32, and %d back", l.name, e, to, from)
			}
		}
	}
}
