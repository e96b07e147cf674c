package move

import (
	"sync"

	"github.com/ddt/ddt/internal/errs"
)

const (
	// bufferSize is that of pooled buffers, which fit the second cache level.
	bufferSize = 256 << 10
	// MaxTemporary bounds the copy that a call makes of a source which overlaps its
	// destination.
	MaxTemporary = 256 << 20
)

type buffer struct {
	bytes  []byte
	pooled bool
}

var buffers = sync.Pool{New: func() any { return &buffer{make([]byte, bufferSize), true} }}

// newBuffer returns size bytes, from the pool if it can.
func newBuffer(size int) *buffer {
	if size > bufferSize {
		return &buffer{bytes: make([]byte, size)}
	}
	b := buffers.Get().(*buffer)
	b.bytes = b.bytes[:size]
	return b
}

func newTemporary(size int) (*buffer, error) {
	if size > MaxTemporary {
		return nil, errs.Errorf(errs.ErrOverlap, "source and destination share memory, and their %d bytes pass the limit of %d for a temporary",
			size, MaxTemporary)
	}
	return newBuffer(size), nil
}

// release does nothing for a nil buffer.
func (b *buffer) release() {
	if b != nil && b.pooled {
		buffers.Put(b)
	}
}
