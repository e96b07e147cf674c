//go:build !unix

package execmem

import "errors"

// Load fails on this system.
func Load([]byte) (Region, error) { return nil, errors.ErrUnsupported }

// Free does nothing.
func (Region) Free() error { return nil }
