package gpu

import (
	"errors"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/internal/setting"
)

const (
	ChunkSize  = chunkSize
	MaxOrdered = maxOrdered
	HotBytes   = hotBytes
)

// NewDevice returns the Device of a driver that a test has opened or wrapped. It runs
// the general kernels only.
func NewDevice(b Backend, ordinal int, d driver.Device) *Device {
	return newDevice(b, ordinal, d, setting.Off)
}

func (d *Device) SpecializeNever()   { d.kernels.mode = setting.Off }
func (d *Device) SpecializeAtOnce()  { d.kernels.mode = setting.Eager }
func (d *Device) SpecializeWhenHot() { d.kernels.mode = setting.On }

func (d *Device) IsCompiling() bool {
	d.kernels.mu.Lock()
	defer d.kernels.mu.Unlock()
	return d.kernels.compiling
}

func (d *Device) Driver() driver.Device { return d.driver }

// FreeTables is for the Devices of tests, which unlike others end before the program.
func (d *Device) FreeTables() (err error) {
	for _, slot := range d.tables.sent {
		table, _ := slot.Peek()
		err = errors.Join(err, table.Free())
	}
	return err
}
