//go:build !mpi || !cgo

package mpi

import (
	"errors"
	"strings"
	"testing"

	"github.com/ddt/ddt"
)

func TestWithoutTheTagCallsSayHowToBuild(t *testing.T) {
	second := func(_ any, err error) error { return err }
	var c *Comm
	for i, err := range []error{
		second(Init()), second(Adopt(0)), Finalize(), second(Export(ddt.Byte)), second(Import(1)), Datatype(1).Free(),
		second(Alloc[byte](1)), c.Barrier(), second(c.Dup()), second(AllreduceValue(c, 1, ddt.Sum)), second(c.NewExchange(nil, nil)),
	} {
		if !errors.Is(err, ErrNotRunning) || !strings.Contains(err.Error(), "-tags mpi") {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}
