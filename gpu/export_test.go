package gpu

import (
	"errors"

	"github.com/ddt/ddt/gpu/internal/driver"
)

const (
	ChunkSize  = chunkSize
	MaxOrdered = maxOrdered
)

// NewDevice returns the Device of a driver that a test has opened or wrapped.
func NewDevice(b Backend, ordinal int, d driver.Device) *Device {
	return &Device{driver: d, backend: b, ordinal: ordinal}
}

func (d *Device) Driver() driver.Device { return d.driver }

// FreeTables is for the Devices of tests, which unlike others end before the program.
func (d *Device) FreeTables() (err error) {
	for _, m := range d.tables.sent {
		err = errors.Join(err, d.driver.Free(m))
	}
	d.tables.sent = nil
	return err
}
