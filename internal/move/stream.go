// Package move carries out the calls on Views. Each becomes a job, which is checked,
// separated from overlapping memory, split among threads, and run on the kernels.
// The root package's View wraps the Stream here, and documents what the calls mean.
package move

import (
	"iter"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/mem"
)

// A Stream is a range of the bytes that memory packs to. Its four words stay in
// registers. The zero Stream is empty.
type Stream struct {
	base      unsafe.Pointer // the first stream byte of a bound Type
	backing   *backing
	off, size int
}

// A backing says what is behind a Stream, and is shared by Streams of one kind. It has
// an error, or else a Type with its plan, a concat or a traversal.
type backing struct {
	// whole holds the calls that pack and unpack one instance, if the backing is plain.
	whole    [engine.Mirror]atomic.Pointer[shortcut]
	typ      *layout.Type
	plan     *typePlan
	encoding layout.Encoding
	traits
	// plain says that a move takes only an overlap check and a kernel.
	plain bool
	// dense says that any count of instances lies in memory as in the stream.
	dense bool
	// extras stand apart to keep the cache of a Type small.
	*extras
}

// A shortcut is the one call that packs or unpacks a whole instance.
type shortcut struct {
	engine.Shortcut
	size int
	gap  mem.Gap
}

type extras struct {
	concat    *concat
	traversal *traversal
	err       error

	threads int
	// jobSize is that of the whole job, if these Streams are its pieces.
	jobSize int
	// keep makes the memory of a parallel Stream escape to the heap.
	keep unsafe.Pointer
}

var noExtras = extras{threads: 1}

// newBacking allocates one together with its extras.
func newBacking(r extras) *backing {
	both := &struct {
		b backing
		r extras
	}{r: r}
	both.b.extras = &both.r
	return &both.b
}

// clone returns a backing that may be changed, with no shortcuts.
func (b *backing) clone() *backing {
	c := newBacking(*b.extras)
	c.typ, c.plan, c.encoding, c.traits, c.plain, c.dense = b.typ, b.plan, b.encoding, b.traits, b.plain, b.dense
	return c
}

// traits say what any part of a Stream holds.
type traits struct {
	elems     elem.Set
	recodes   bool // the stream's bytes differ from memory's
	converts  bool // and by more than their order
	traverses bool
}

// A concat is Streams one after another. One that is made of other concats is the root
// of a B-tree, so that it stays cheap to extend and to seek in however it has grown,
// and joining a Stream to itself again and again takes little memory.
type concat struct {
	parts  []Stream // none empty
	starts []int    // of each part, and then the size
	height int      // the most nodes of the tree on the way to a leaf

	encoded      [layout.NumEncodings]atomic.Pointer[Stream]
	numberOnce   sync.Once
	segmentCount []int // before each part
}

type traversal struct {
	seq          iter.Seq[[]byte]
	size, blocks int
	// pull begins a pass that can be paused. As a field, it links coroutines only into their users.
	pull func() (next func() ([][]byte, bool), stop func())
}

// mixedEncodings marks a concat of parts with unlike encodings.
const mixedEncodings layout.Encoding = -1

// failed returns a Stream that carries err, for the caller who drops it.
func failed(err error) (Stream, error) { return Stream{backing: newBacking(extras{err: err})}, err }

// Err returns the error that every use of s gives.
func (s Stream) Err() error {
	if s.backing == nil {
		return nil
	}
	return s.backing.err
}

// Size returns the length of s, in its encoding.
func (s Stream) Size() int { return s.size }

// Slice returns n bytes of s, from offset off on.
func (s Stream) Slice(off, n int) (Stream, error) {
	if err := s.Err(); err != nil {
		return failed(err)
	}
	if off < 0 || n < 0 || off > s.size-n {
		return failed(errs.Errorf(errs.ErrBounds, "a slice of %d bytes at offset %d is outside a stream of %d", n, off, s.size))
	}
	return s.slice(off, n), nil
}

func (s Stream) slice(off, n int) Stream { return Stream{s.base, s.backing, s.off + off, n} }

// Parallel returns s, allowed to use up to n goroutines. It is never inlined, so
// that the new backing, and the memory that it keeps, are on the heap.
//
//go:noinline
func (s Stream) Parallel(n int) Stream {
	if s.backing == nil || s.backing.threads == max(n, 1) {
		return s
	}
	s.backing = s.backing.withThreads(max(n, 1))
	s.backing.keep = s.base
	return s
}

// withThreads is Parallel for a Stream whose memory is already on the heap if n > 1.
func (s Stream) withThreads(n int) Stream {
	if n > 1 {
		s.backing = s.backing.withThreads(n)
	}
	return s
}

func (b *backing) withThreads(n int) *backing {
	c := b.clone()
	c.threads, c.plain = n, c.plan != nil && c.plan.One != nil && !c.converts && n == 1
	return c
}

// forPieces returns s such that its slices get the kernels that suit all of it.
func (s Stream) forPieces() Stream {
	s.backing = s.backing.clone()
	s.backing.jobSize = s.size
	return s
}

// InPlace reports whether s may be read from its segments as they lie, and whether it
// may be written to them. Neither holds under an encoding that changes bytes, and a
// Bool must become 0 or 1 on its way in.
func (s Stream) InPlace() (read, write bool) {
	read = s.backing != nil && s.backing.err == nil && !s.backing.recodes
	return read, read && !s.backing.elems.Has(elem.Bool)
}

// A Handle is what the public View embeds. It has no exported field or method, so it
// adds nothing to the API, yet Of lets the module's packages reach through it.
type Handle struct{ s Stream }

// Wrap returns the Handle of s.
func Wrap(s Stream) Handle { return Handle{s} }

// Unwrap is the reverse of Wrap.
func Unwrap(h Handle) Stream { return h.s }

func (h Handle) unwrap() Stream { return h.s }

// Of returns the Stream behind a public View.
func Of[View interface{ unwrap() Stream }](v View) Stream { return v.unwrap() }
