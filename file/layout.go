package file

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// A Layout is Count instances of Type in a file, with displacement 0 at Offset.
// It is to a file what a [ddt.View] is to memory: one flat stream of bytes.
type Layout struct {
	Type   *ddt.Type
	Count  int
	Offset int64
	// Encoding acts as [ddt.View.As] does, with the file as the memory. Swapping
	// undoes itself, so BigEndian both turns a big-endian file into a native
	// stream and turns a native file into a big-endian stream. The elements that
	// External32 converts are native in the file and converted in the stream.
	Encoding ddt.Encoding
}

// Size returns the length of l's stream.
func (l Layout) Size() (int, error) {
	p, err := l.place()
	return p.size(), err
}

// Bounds returns the file offset of the lowest byte that l names, and the offset
// just past the highest. Both are 0 if l is empty. A layout that reaches before
// the start of the file fails with [ddt.ErrBounds].
func (l Layout) Bounds() (lo, hi int64, err error) {
	p, err := l.place()
	lo, hi = p.bounds()
	return lo, hi, err
}

// Check fails if f is too short to hold l, with an error that matches both
// [ddt.ErrBounds] and [io.ErrUnexpectedEOF]. Sources are always checked; call it
// for a destination that must not grow.
func (l Layout) Check(f io.ReaderAt) error {
	p, err := l.place()
	if err != nil {
		return err
	}
	return p.check(f)
}

// A placement is a Layout that has been checked and lowered.
type placement struct {
	typ      *ddt.Type
	root     *plan.Node // nil if the layout is empty
	base     int64      // file offset of the first stream byte
	encoding ddt.Encoding
}

func (l Layout) place() (placement, error) {
	if l.Encoding < ddt.Native || l.Encoding > ddt.External32 {
		return placement{}, fmt.Errorf("file: %w: there is no encoding %d", ddt.ErrInvalid, l.Encoding)
	}
	p, err := layout.Of(l.Type).Plan(l.Count, layout.Flavor(l.Encoding))
	if err != nil || p.Root == nil {
		return placement{}, err
	}
	lo, hi := int64(p.Disp)+int64(p.Root.Lo), int64(p.Disp)+int64(p.Root.Hi)
	if hi > 0 && l.Offset > math.MaxInt64-hi {
		return placement{}, fmt.Errorf("file: %w: the layout ends %d bytes after offset %d", ddt.ErrOverflow, hi, l.Offset)
	}
	if l.Offset < 0 && lo < 0 || l.Offset+lo < 0 {
		err := fmt.Errorf("file: %w: displacement %d at offset %d lies before the start of the file", ddt.ErrBounds, lo, l.Offset)
		return placement{}, fmt.Errorf("%w%s", err, layout.Of(l.Type).FarthestEntry(false))
	}
	return placement{l.Type, p.Root, l.Offset + int64(p.Disp), l.Encoding}, nil
}

func (p placement) size() int {
	if p.root == nil {
		return 0
	}
	return p.root.Size
}

func (p placement) bounds() (lo, hi int64) {
	if p.root == nil {
		return 0, 0
	}
	return p.base + int64(p.root.Lo), p.base + int64(p.root.Hi)
}

func (p placement) check(f io.ReaderAt) error {
	if f == nil {
		return errNoFile
	}
	_, hi := p.bounds()
	err := checkLength(f, hi)
	if errors.Is(err, ddt.ErrBounds) {
		return fmt.Errorf("%w%s", err, layout.Of(p.typ).FarthestEntry(true))
	}
	return err
}

var errNoFile = fmt.Errorf("file: %w: the source or the destination is nil", ddt.ErrInvalid)
