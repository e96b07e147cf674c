package gpu

import (
	"fmt"

	"github.com/ddt/ddt/gpu/internal/driver"
)

// The failures of a driver.
var (
	// ErrNoLibrary is a vendor's library that cannot be loaded.
	ErrNoLibrary = driver.ErrNoLibrary
	// ErrNoDevice is a back end whose library finds no device.
	ErrNoDevice = driver.ErrNoDevice
	// ErrOutOfMemory is device or pinned memory that is exhausted.
	ErrOutOfMemory = driver.ErrOutOfMemory
	// ErrDevice is any other failure that a driver reports, such as a failed launch.
	ErrDevice = driver.ErrDevice
)

func errorf(sentinel error, format string, args ...any) error {
	return fmt.Errorf("gpu: %w: %s", sentinel, fmt.Sprintf(format, args...))
}

// blame puts the device before an error of its driver.
func (d *Device) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("gpu: %v device %d: %w", d.backend, d.ordinal, err)
}
