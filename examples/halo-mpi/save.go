package main

import (
	"context"
	"errors"
	"os"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/npy"
)

// save has every rank write its own block into one .npy file, which gets its name
// only once it is whole.
func save(world *mpi.Comm, b *block, n int, name string) error {
	dtype, err := npy.ParseDType("float64")
	if err != nil {
		return err
	}
	header := npy.Header{DType: dtype, Shape: []int{n, n, n}}
	preamble, err := header.MarshalBinary()
	if err != nil {
		return err
	}
	partial := name + ".partial"
	if world.Rank() == 0 {
		if err := os.WriteFile(partial, preamble, 0o666); err != nil {
			return err
		}
	}
	if err := world.Barrier(); err != nil {
		return err
	}
	if err := b.write(partial, header.Box(int64(len(preamble)), b.size[:], b.start[:])); err != nil {
		return err
	}
	if err := world.Barrier(); err != nil || world.Rank() != 0 {
		return err
	}
	return os.Rename(partial, name)
}

// write touches no byte outside the block, so the ranks need no lock.
func (b *block) write(name string, to file.Layout) error {
	cells, err := b.interior()
	if err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Write(context.Background(), f, to, cells, nil), f.Close())
}
