package mpi

// Invariant of unsafe in this file: requests and their buffers are C memory, which
// is freed only once MPI is done with it.

import (
	"runtime"
	"unsafe"

	"github.com/ddt/ddt"
)

// An action is what a request does. The values are those of bridge.h.
type action int64

const (
	send action = iota
	receive
	probe
	barrier
	bcast
	reduce
	allreduce
	gather
	scatter
	allgather
	alltoall
)

func (a action) String() string {
	return [...]string{
		"send", "receive", "probe", "barrier", "bcast", "reduce", "allreduce", "gather", "scatter", "allgather", "alltoall",
	}[a]
}

// A request is one message or collective as C sees it: the start of a ddt_request.
type request struct {
	action    action
	peer, tag int64 // peer is also the root of a collective
	size      int64 // bytes of a message, or the count of a collective
	comm      handle

	// A message lies at memory, as datatype describes it or else in one block. If
	// memory is 0, it passes through the buffer.
	//
	// A collective reads memory and writes result. counts points at four C ints for
	// each rank: the counts in memory, their starts, and the same for result.
	datatype, op           handle
	memory, result, counts uintptr

	buffer   unsafe.Pointer
	capacity int

	// The outcome. A message that is too long is no error here.
	code                          int64
	source, receivedTag, received int64
	inBuffer                      int64 // the message did not go in place
	truncated                     int64 // received is only a lower bound
	stage                         int64 // 0 once it is done
}

func (r *request) isDone() bool { return r.stage == 0 }

// reserve returns size bytes of the buffer, which loses its contents if it grows.
func (r *request) reserve(size int) ([]byte, error) {
	if size > r.capacity && !r.grow(size) {
		return nil, errorf(ddt.ErrLimit, "there is no memory for a buffer of %d bytes", size)
	}
	return r.bytes(size), nil
}

func (r *request) bytes(size int) []byte { return unsafe.Slice((*byte)(r.buffer), size) }

// A requestList is an array of requests, which start and complete together.
type requestList struct {
	first unsafe.Pointer
	count int
}

func newRequestList(count int) (requestList, error) {
	l := requestList{calloc(max(count, 1), requestSize), count}
	if l.first == nil {
		return l, errorf(ddt.ErrLimit, "there is no memory for %d messages", count)
	}
	return l, nil
}

func (l requestList) at(i int) *request { return (*request)(unsafe.Add(l.first, i*requestSize)) }

func (l requestList) free() {
	for i := range l.count {
		l.at(i).release()
	}
	free(l.first)
}

// complete goes on from the first poll until all requests are done. Between polls it
// gives the lock to any goroutine that wants it.
func (l requestList) complete(state libraryState) error {
	for ; state == pending; state = l.poll() {
		if library.queued.Load() > 0 {
			library.Unlock()
			runtime.Gosched()
			lock()
		}
	}
	return state.err()
}
