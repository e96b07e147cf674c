package mpi

// This file has the ranks of an Array wait for each other, and fail together.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"syscall"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/format/npyfile"
)

// A vote is what a rank brings to a meeting. The votes of all ranks are added up.
type vote [numVotes]uint64

const (
	voteCall    = iota // adds up to zero if all ranks are in one call, with the same arguments
	voteFailed         // 1 if the rank has an error
	voteWritten        // 1 if it has called Put or Add since the last meeting
	voteApart          // 1 if some other rank is not its neighbour
	numVotes
)

// meet is a barrier for all ranks and their memory. It returns the sum of the votes.
func (w *window) meet(own vote) (sum vote, err error) {
	if !w.allNear() {
		err = w.sync()
		sum, reduceErr := AllreduceValue(w.comm, own, ddt.Sum)
		return sum, errors.Join(err, reduceErr, w.sync())
	}
	// No rank gets two meetings ahead of another, so two slots for votes are enough.
	w.meetings++
	slot, mine := w.meetings%2, w.own()
	mine.votes[slot] = own
	mine.meetings.Store(w.meetings)
	for rank := range w.comm.size {
		other := w.segments[rank].header
		w.await(func() bool { return other.meetings.Load() >= w.meetings })
		for i, v := range other.votes[slot] {
			sum[i] += v
		}
	}
	return sum, nil
}

// sync orders this rank's loads and stores with the one-sided calls of others.
func (w *window) sync() error {
	if w.exposed == 0 || w.noAccess != nil {
		return nil
	}
	return withLibrary("synchronise", func() code { return syncWindow(w.exposed) })
}

// spins take a few microseconds, within which ranks that run in step arrive.
const spins = 2048

// await polls shared memory until done says so. What it waits for may itself be waiting for a
// message or a one-sided call that needs this rank, or for this core.
func (w *window) await(done func() bool) {
	for {
		for range spins {
			if done() {
				return
			}
		}
		w.yield()
	}
}

func (w *window) yield() {
	if enter() == nil {
		progress(w.comm.comm)
		leave()
	}
	runtime.Gosched()
}

// newVote takes the name of a call, a hash of its arguments, and how it has gone on this rank.
func (c *Comm) newVote(call string, arguments uint64, err error) (v vote) {
	v[voteCall] = c.sameOnAllRanks(hashText(arguments, call))
	if err != nil {
		v[voteFailed] = 1
	}
	return v
}

func hashText(h uint64, text string) uint64 {
	for i := range len(text) {
		h = mix(h, int(text[i]))
	}
	return h
}

// verdict returns an error on all ranks if any has one, or if they disagree.
func (c *Comm) verdict(call string, sum vote, own error) error {
	switch {
	case sum[voteFailed] > 0:
		return c.shareError(call, own)
	case sum[voteCall] != 0:
		return errorf(ddt.ErrMismatch, "%s: the ranks disagree about the call or its arguments", call)
	}
	return nil
}

// agreeOn is a meeting by messages, for ranks that have no window yet.
func (c *Comm) agreeOn(call string, arguments uint64, own error) error {
	sum, err := AllreduceValue(c, c.newVote(call, arguments, own), ddt.Sum)
	if err != nil {
		return errors.Join(own, err)
	}
	return c.verdict(call, sum, own)
}

func (c *Comm) failTogether(call string, own error) error { return c.agreeOn(call, 0, own) }

// sentinels are what an error still matches on other ranks.
var sentinels = [...]error{
	ddt.ErrInvalid, ddt.ErrMismatch, ddt.ErrBounds, ddt.ErrLimit, ddt.ErrOverflow, ddt.ErrPointer, ddt.ErrSyntax,
	npyfile.ErrNotNPY, io.ErrUnexpectedEOF, fs.ErrNotExist, fs.ErrPermission, syscall.ENOSPC,
}

// A remoteError is the error of another rank.
type remoteError struct {
	text    string
	matches []error
}

func (e *remoteError) Error() string { return e.text }

func (e *remoteError) Unwrap() []error { return e.matches }

// shareError gives the error of the first rank that has one to all ranks that have none.
func (c *Comm) shareError(call string, own error) error {
	rank, report := c.size, make([]byte, len(sentinels)) // a flag for each sentinel, and then the text
	if own != nil {
		rank, report = c.rank, append(report, own.Error()...)
	}
	for i, sentinel := range sentinels {
		if errors.Is(own, sentinel) {
			report[i] = 1
		}
	}
	rank, err := AllreduceValue(c, rank, ddt.Min)
	if err == nil {
		report, err = c.bcastBytes(report, rank)
	}
	if own != nil || err != nil {
		return errors.Join(own, err)
	}
	remote := &remoteError{text: fmt.Sprintf("mpi: %s failed on rank %d: %s", call, rank, report[len(sentinels):])}
	for i, sentinel := range sentinels {
		if report[i] == 1 {
			remote.matches = append(remote.matches, sentinel)
		}
	}
	return remote
}

// bcastBytes returns the root's data, whose length the other ranks do not know.
func (c *Comm) bcastBytes(data []byte, root int) ([]byte, error) {
	if c.rank != root {
		data = nil
	}
	length, err := AllreduceValue(c, len(data), ddt.Sum)
	if err != nil {
		return nil, err
	}
	data = append(data, make([]byte, length-len(data))...)
	v, _ := ddt.BindSlice(data) // a View carries the error of its Bind
	return data, c.Bcast(v, root)
}
