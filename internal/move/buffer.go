package move

import (
	"math"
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

// stepSize keeps a buffer well inside the second cache level, and makes the seeks at its ends
// count for little.
const stepSize = 64 << 10

// Up to tinyCopy bytes, a buffer on the stack costs less than any other.
const tinyCopy = 256

// Up to shortTemporary bytes, a copy of a source costs less than finding an order that needs none.
const shortTemporary = 4 << 10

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

// CheckGrowth fails if a slice of some length must not be grown by the stream of s. A failed
// allocation ends a Go program.
func (s Stream) CheckGrowth(length int) error {
	const anySize, maxRepeats, maxParts = 1 << 30, 16, 1 << 20
	if s.size <= anySize || s.backing.traverses {
		return nil
	}
	memory, parts, seen := 0, 0, map[uintptr]bool{}
	s.borrowParts(func(part Stream, _ int) bool {
		lo, hi := part.bounds()
		if !seen[part.address(lo)] {
			seen[part.address(lo)] = true
			memory += hi - lo
		}
		parts++
		return parts < maxParts
	})
	if s.size/maxRepeats > memory || s.size > math.MaxInt-length {
		return errs.Errorf(errs.ErrLimit, "the stream repeats %d bytes of memory to %d; Pack it into a buffer of your own",
			memory, s.size)
	}
	return nil
}
