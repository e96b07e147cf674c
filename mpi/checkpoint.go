package mpi

// This file saves and loads an Array. The file is cut into long chunks, which are dealt out to
// the ranks in turn. In each round a rank moves one chunk between the shares and its buffer, and
// between that and the file. So the calls on the file do not depend on how the array is divided.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	arrays "github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/atomicfile"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/npyfile"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/nd"
)

// The bytes of a chunk. A small array has small ones, so that all ranks have work.
const minFileChunk, maxFileChunk = 64 << 10, 8 << 20

func (a *array) fileChunks(order ddt.Order) chunking {
	size := min(max(ceilDiv(a.whole.volume()*a.elementSize, a.comm.size), minFileChunk), maxFileChunk)
	return newChunking(a.whole, order, size/a.elementSize)
}

// regroupChunks runs the round that begins at a chunk. memory holds this rank's, in row-major order.
func (a *array) regroupChunks(chunks chunking, first int, memory []byte, d direction) error {
	boxOf := func(rank int) box { return chunks.at(first + rank) }
	r, err := a.newRegrouping(a.comm, boxOf, block{memory, boxOf(a.comm.rank), ddt.RowMajor, a.elementSize}, d)
	if err != nil {
		return err
	}
	return errors.Join(r.run(), r.close())
}

// Save writes the whole array, without ghost cells, as [npy.Save] would. All ranks must see
// the same file at path. It appears whole or not at all, and an error on one rank reaches all.
func (a *Array[E]) Save(path string) error {
	if err := a.begin(); err != nil {
		return err
	}
	defer a.end()
	header, err := headerOf[E](a.whole.sizes)
	if err := a.meetFor("Save", hashText(0, path), cmp.Or(err, checkSavePath(path))); err != nil {
		return err
	}
	// Rank 0 makes the file under another name, and gives it its own once all have written.
	called := false
	write := func(name string, failure error) error {
		called = true
		return a.writeTogether(path, name, header, failure)
	}
	if a.comm.rank == 0 {
		size, _ := header.Size() // it is that of the Array
		err = atomicfile.Write(path, header.Offset+int64(size), false, func(f *os.File) error { return write(f.Name(), nil) })
	}
	if !called {
		err = write("", err)
	}
	return a.meetFor("Save", 0, err)
}

func checkSavePath(path string) error {
	if suffix := strings.ToLower(filepath.Ext(path)); slices.Contains([]string{".npz", ".safetensors", ".csv"}, suffix) {
		return invalid("%s: an Array is saved as a .npy file; the command ddt slice turns that into %s", path, suffix)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return invalid("%s is not a regular file", path)
	}
	return nil
}

// headerOf describes an array of E as package npy does.
func headerOf[E any](shape []int) (h arrays.Header, err error) {
	g, err := dtype.OfGo[E]()
	if err != nil {
		return h, err
	}
	h.DType, h.Shape = g.DType, slices.Concat(shape, g.Shape) // an E that is an array adds axes
	preamble, err := npyfile.MarshalHeader(h)
	h.Offset = int64(len(preamble))
	return h, err
}

// writeTogether takes from rank 0 the name of the new file, or why there is none.
func (a *Array[E]) writeTogether(path, name string, h arrays.Header, failure error) error {
	if err := a.meetFor("Save", 0, failure); err != nil {
		return err
	}
	shared, err := a.comm.bcastBytes([]byte(name), 0)
	var f *os.File
	if err == nil {
		f, err = os.OpenFile(string(shared), os.O_WRONLY, 0)
		if err != nil {
			err = fmt.Errorf("mpi: all ranks must see the directory of %s: %w", path, err)
		}
	}
	if err := a.meetFor("Save", 0, err); err != nil {
		_ = f.Close() // nothing was written
		return err
	}
	err = a.writeChunks(f, h)
	if _, absent := os.Stat(path); err == nil && absent == nil && !a.isNear(0) {
		err = f.Sync() // an old file is at stake, and rank 0 flushes only its own machine's cache
	}
	return a.meetFor("Save", 0, errors.Join(err, f.Close()))
}

// writeChunks takes part in every round even after an error, or the other ranks would wait for ever.
func (a *Array[E]) writeChunks(f *os.File, h arrays.Header) error {
	preamble, err := npyfile.MarshalHeader(h)
	if err == nil && a.comm.rank == 0 {
		_, err = f.Write(preamble)
	}
	chunks := a.fileChunks(ddt.RowMajor)
	buffer := make([]E, chunks.at(0).volume()) // no chunk is larger
	stored := index.Whole(h.Shape, ddt.RowMajor, h.DType.Size())
	for first := 0; first < chunks.count; first += a.comm.size {
		err = cmp.Or(err, a.regroupChunks(chunks, first, bytesOf(buffer), fromShares))
		chunk := chunks.at(first + a.comm.rank)
		if err == nil && !chunk.isEmpty() {
			corner := append(chunk.starts, make([]int, len(h.Shape)-len(chunk.starts))...)
			w := io.NewOffsetWriter(f, h.Offset+int64(stored.Offset(corner)))
			err = arrays.Of(nd.Of(buffer[:chunk.volume()], -1)).Stream(context.Background(), w, file.Options{Parallel: 1})
		}
	}
	return err
}

// Load sets the whole array, without ghost cells, from a .npy file of its sizes, whoever wrote
// that and on however many ranks. E must hold the file's values exactly, as in [npy.Load]. An
// error on one rank reaches all, and a file that does not suit leaves the Array as it was.
func (a *Array[E]) Load(path string) error {
	if err := a.begin(); err != nil {
		return err
	}
	defer a.end()
	var inputs input.Group
	defer inputs.Close()
	source, err := openArrayFile[E](&inputs, path, a.whole.sizes)
	if err := a.meetFor("Load", hashText(uint64(source.Header.Order), path), err); err != nil {
		return err
	}
	chunks := a.fileChunks(source.Header.Order)
	buffer := make([]E, chunks.at(0).volume())
	for first := 0; first < chunks.count; first += a.comm.size {
		chunk := chunks.at(first + a.comm.rank)
		err := readChunk(nd.Of(buffer[:chunk.volume()], chunk.sizes...), source.Array, chunk)
		if err := a.meetFor("Load", 0, err); err != nil {
			return err
		}
		if err := a.regroupChunks(chunks, first, bytesOf(buffer), toShares); err != nil {
			return a.meetFor("Load", 0, err)
		}
	}
	return a.meetFor("Load", 0, nil)
}

func openArrayFile[E any](inputs *input.Group, path string, sizes []int) (none format.Member, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return none, invalid("%s is not a regular file", path)
	}
	in, err := inputs.Open(path)
	if err != nil {
		return none, err
	}
	c, err := npyfile.Driver{}.List(in, format.Options{Inputs: inputs})
	if err != nil {
		return none, err
	}
	m := c.Member("")
	if shape := m.Shape(); len(shape) < len(sizes) || !slices.Equal(shape[:len(sizes)], sizes) {
		return none, errorf(ddt.ErrMismatch, "%s has the shape %v, and the Array %v", path, shape, sizes)
	}
	// A chunk with no elements shows whether the dtype and any further axes suit E.
	empty := newBox(len(sizes))
	return m, readChunk(nd.New[E](empty.sizes...), m.Array, empty)
}

func readChunk[E any](dst nd.Array[E], source arrays.Array, chunk box) error {
	rest := source.Shape()[len(chunk.sizes):]
	part := source.Window(slices.Concat(chunk.starts, make([]int, len(rest))), slices.Concat(chunk.sizes, rest))
	return arrays.Read(context.Background(), dst, part)
}
