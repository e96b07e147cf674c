//go:build unix

package execmem

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Load copies code into a new Region.
func Load(code []byte) (Region, error) {
	pages, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	copy(pages, code)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return nil, errors.Join(err, unix.Munmap(pages))
	}
	syncInstructions(pages)
	return pages, nil
}

// Free unmaps r, whose code must not be running.
func (r Region) Free() error { return unix.Munmap(r) }
