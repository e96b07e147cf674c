// Package archive reads and writes the files that hold several named arrays:
// NumPy's .npz, and safetensors.
//
// It finds where each array lies, and leaves the reading to its caller. It does
// not import package npy, which uses it.
package archive

import (
	"errors"
	"fmt"
)

// ErrDamaged is an archive that is cut short, or that contradicts itself.
var ErrDamaged = errors.New("the archive is damaged or cut short")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}
