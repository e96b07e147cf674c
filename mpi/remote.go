package mpi

// This file is Get, Put and Add on another machine's share.

import (
	"fmt"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/nd"
)

// An access is one one-sided call, between a dense buffer and a box of a rank's segment.
type access struct {
	rank, offset    int
	counts, strides []int // from the slowest axis; the last is dense
	buffer          []byte
	writes          bool
	summand         handle // if set, the buffer holds these, and is added
}

func (w *window) accessBox(a access) error {
	return withLibrary("reach another machine's share", func() code { return accessBox(w.exposed, a) })
}

// An adder says how the elements of an Array are added.
type adder struct {
	err     error  // they cannot be
	summand handle // the datatype in which MPI adds them as ddt does, if there is one
}

func newAdder[E any]() (a adder) {
	if err := nd.Accumulate(nd.New[E](1), nd.New[E](1), ddt.Sum); err != nil {
		return adder{err: fmt.Errorf("mpi: Add: %w", err)}
	}
	t := ddt.Of[E]()
	_, extent := t.Extent()
	if e, uniform := layout.Of(t).Elems().Only(); uniform && extent == t.Size() && isBuiltin(e, ddt.Sum) {
		a.summand, _ = builtinReduction(e, ddt.Sum)
	}
	return a
}

// A remoteBuffer is the C memory through which one-sided calls pass, one goroutine's at a time.
type remoteBuffer struct {
	sync.Mutex
	memory []byte // a line for the lock's word, and then a chunk
}

// maxRemoteChunk bounds the bytes of one one-sided call.
const maxRemoteChunk = 4 << 20

func (a *Array[E]) accessFar(kind accessKind, data nd.Array[E], owner int, part box) (err error) {
	a.remote.Lock()
	defer a.remote.Unlock()
	if a.remote.memory == nil {
		a.remote.memory, err = Alloc[byte](cacheLine + max(maxRemoteChunk, a.elementSize))
	}
	chunks, offsets := newChunking(part, a.order, maxRemoteChunk/a.elementSize), make([]int, len(a.cuts))
	for i := 0; i < chunks.count && err == nil; i++ {
		chunk := chunks.at(i)
		err = a.accessChunk(kind, data.Window(subtract(offsets, chunk.starts, part.starts), chunk.sizes), owner, chunk)
	}
	return err
}

func (a *Array[E]) accessChunk(kind accessKind, data nd.Array[E], owner int, chunk box) error {
	word, buffer := a.remote.memory[:8], a.remote.memory[cacheLine:][:chunk.volume()*a.elementSize]
	staged := arrange[E](buffer, chunk.sizes, a.order)
	read := access{rank: owner, buffer: buffer}
	read.offset, read.counts, read.strides = a.block(owner).locate(chunk, a.order)
	read.offset += headerSize
	write := read
	write.writes = true

	switch {
	case kind == get:
		if err := a.accessBox(read); err != nil {
			return err
		}
		return nd.Copy(data, staged)
	case kind == add && a.adder.summand == 0:
		return a.withFarLock(owner, true, word, func() error {
			if err := a.accessBox(read); err != nil {
				return err
			}
			if err := nd.Accumulate(staged, data, ddt.Sum); err != nil {
				return err
			}
			return a.accessBox(write)
		})
	}
	if err := nd.Copy(staged, data); err != nil {
		return err
	}
	if kind == put {
		return a.accessBox(write)
	}
	write.summand = a.adder.summand
	return a.withFarLock(owner, false, word, func() error { return a.accessBox(write) })
}
