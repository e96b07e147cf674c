package move

import (
	"io"
	"sync"

	"github.com/ddt/ddt/internal/vectored"
)

// A smallBuffer holds a whole stream that is too short to have a long segment. Its
// WriteTo and ReadFull need no cursor and no look at the segments.
type smallBuffer [longVectoredSegment - 1]byte

var smallBuffers = sync.Pool{New: func() any { return new(smallBuffer) }}

// isSmall takes a Stream that is not empty.
func (s Stream) isSmall() bool { return s.size < longVectoredSegment && s.backing.plain }

func (s Stream) writeSmall(w io.Writer) (int64, error) {
	b := smallBuffers.Get().(*smallBuffer)
	n, err := Pack(Handle{s}, b[:])
	if err == nil {
		n, err = vectored.WriteOne(w, b[:n])
	}
	smallBuffers.Put(b)
	return int64(n), err
}

func (s Stream) readSmall(r io.Reader) (int64, error) {
	b := smallBuffers.Get().(*smallBuffer)
	n, readErr := vectored.ReadOne(r, b[:s.size])
	n, err := Unpack(Handle{s.slice(0, n)}, b[:])
	smallBuffers.Put(b)
	if err == nil {
		err = readErr
	}
	return int64(n), err
}
