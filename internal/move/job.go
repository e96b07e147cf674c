package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/layout"
)

// A job is one move: a destination, a source, and what happens to each element on the
// way. Pack is a job whose destination is a slice of bytes. Neither side is empty.
type job struct {
	dst, src Stream
	op       elem.Op
	// paused is a cursor's place in a traversal.
	paused *iterator
}

// do checks, separates, splits and runs a job. Nothing is written before all checks have passed.
// run does the job on this goroutine. It is an argument, so that a program links only those it uses.
func (j *job) do(run func(*job) error) error {
	d, s := j.dst.backing, j.src.backing
	if d.plain && s.plain && boundsApart(j.dst, j.src) {
		return run(noEscape(j))
	}
	if err := j.check(); err != nil {
		return err
	}
	temporary, err := j.separate()
	defer temporary.release()
	switch {
	case err != nil:
		return err
	case d.split != nil && d.split(noEscape(j)), d.split == nil && s.split != nil && s.split(noEscape(j)):
		return nil
	}
	return run(noEscape(j))
}

// pack and unpack take a job whose other side is a slice of bytes.
func (j *job) pack() error {
	return j.src.move(kernel.Pack, elem.Replace, j.dst.memory(0, j.dst.size), j.paused)
}

func (j *job) unpack() error {
	return j.dst.move(kernel.Unpack, elem.Replace, j.src.memory(0, j.src.size), j.paused)
}

// check finds the values that the destination cannot hold.
func (j *job) check() error {
	if err := j.src.checkExternal32(kernel.Pack, nil); err != nil || !j.dst.backing.converts {
		return err
	}
	if p, ok := j.src.contiguous(); ok {
		return j.dst.checkExternal32(kernel.Unpack, p)
	}
	return j.throughBuffer(j.pieceSize(), func(part Stream, p []byte) error { return part.checkExternal32(kernel.Unpack, p) })
}

// separate replaces the source by a temporary copy of its stream, if it shares memory
// with the destination. The caller releases that.
func (j *job) separate() (*buffer, error) {
	if j.apart() {
		return nil, nil
	}
	temporary, err := newTemporary(j.src.size)
	if err == nil {
		err = j.src.move(kernel.Pack, elem.Replace, temporary.bytes, j.paused)
		j.src = bytesStream(temporary.bytes)
	}
	return temporary, err
}

// Up to tinyCopy bytes, a buffer on the stack costs less than any analysis.
const tinyCopy = 256

// Copy moves the stream of src to dst, and returns its size.
func Copy(dst, src Stream) (int, error) {
	arePlain := dst.size == src.size && dst.size > 0 && dst.backing.plain && src.backing.plain
	if arePlain {
		d, s := dst.backing.plan.pairing.Load(), src.backing.plan.pairing.Load()
		if to, from := kernel.NoEscape(dst.base), kernel.NoEscape(src.base); d != nil && s != nil && dst.off|src.off == 0 {
			if tiny := d.tiny.Load(); tiny.Copies(s.number, dst.size, to, from) {
				tiny.Run(to, from)
				return dst.size, nil
			}
		}
	}
	return copyAny(dst, src, arePlain)
}

func copyAny(dst, src Stream, arePlain bool) (int, error) {
	if err := CheckCopy(dst, src); err != nil || dst.size == 0 {
		return 0, err
	}
	if dst.size <= tinyCopy {
		if arePlain && boundsApart(dst, src) {
			if pair := (&job{dst: dst, src: src}).pair(); pair != nil && pair.Tiny != nil {
				pair.Tiny.Run(kernel.NoEscape(dst.base), kernel.NoEscape(src.base))
				return dst.size, nil
			}
		}
		var stream [tinyCopy]byte
		if _, err := Pack(Handle{src}, stream[:]); err != nil {
			return 0, err
		}
		return Unpack(Handle{dst}, stream[:])
	}
	if d := dst.backing; d.recodes && !d.converts && d.plan != nil && d.plan == src.backing.plan &&
		dst.off == src.off && dst.holdsWholeInstances() {
		// Each swap would only be undone.
		dst, src = dst.As(layout.Native), src.As(layout.Native)
	}
	j := job{dst: dst, src: src, op: elem.Replace}
	return sizeUnless(j.do((*job).route), dst.size)
}

func sizeUnless(err error, size int) (int, error) {
	if err != nil {
		return 0, err
	}
	return size, nil
}

// TransferAt packs or unpacks as much of p as s holds from off on.
func (s Stream) TransferAt(dir kernel.Direction, p []byte, off int64) (int, error) {
	return s.transferAt(dir, p, off, nil)
}

func (s Stream) transferAt(dir kernel.Direction, p []byte, off int64, paused *iterator) (int, error) {
	if off < 0 {
		return 0, errs.Errorf(errs.ErrInvalid, "the stream offset is negative: %d", off)
	}
	start := int(min(off, int64(s.size)))
	n := min(len(p), s.size-start)
	return s.slice(start, n).transfer(dir, p[:n], paused)
}

// transfer packs or unpacks all of s. p has its size.
func (s Stream) transfer(dir kernel.Direction, p []byte, paused *iterator) (int, error) {
	if len(p) == 0 {
		return 0, s.Err()
	}
	bytes := bytesStream(p)
	// Most calls have nothing to check, to separate or to split.
	if b := s.backing; b.plain {
		if lo, hi := s.bounds(); liesClear(s.distanceTo(bytes), len(p), lo, hi) {
			s.runKernel(b.plan, dir, elem.Replace, bytes)
			return len(p), nil
		}
	}
	if dir == kernel.Pack {
		return sizeUnless((&job{dst: bytes, src: s, paused: paused}).do((*job).pack), len(p))
	}
	return sizeUnless((&job{dst: s, src: bytes, paused: paused}).do((*job).unpack), len(p))
}
