package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

type tileClass struct{}
type weaveClass struct{}

func (c *compiler) transposed(n *plan.Node, rest routine) routine { return rest }

type Range struct {
	Root *plan.Node
	Base unsafe.Pointer
	Off  int
}

func CopyNests(dst, src Range, size int) bool { return false }
