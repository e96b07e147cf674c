package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/layout"
)

// Accumulate combines each element of src into its place in dst, and returns the size of dst.
func Accumulate(dst, src Stream, op elem.Op) (int, error) {
	if !op.Valid() {
		return 0, errs.Errorf(errs.ErrInvalid, "there is no operation %d", op)
	}
	kernel.EnableReductions()
	if op == elem.Replace || op >= elem.MinLoc || dst.size != src.size || dst.size == 0 || !likeNative(dst, src, op) {
		return accumulateAny(dst, src, op)
	}
	// Mostly one side is a plain slice, and then no job is needed.
	switch d, s := dst.backing, src.backing; {
	case !d.dense && !s.dense || d.elems.Has(elem.Bool) || !boundsApart(dst, src):
		return sizeUnless((&job{dst: dst, src: src, op: op}).do((*job).route), dst.size)
	case s.dense:
		dst.runKernel(typedPlan(d.typ), kernel.Unpack, op, bytesStream(src.memory(src.off, src.size)))
	default:
		src.runKernel(typedPlan(s.typ), kernel.Pack, op, bytesStream(dst.memory(dst.off, dst.size)))
	}
	return dst.size, nil
}

func accumulateAny(dst, src Stream, op elem.Op) (int, error) {
	to, from, count, err := matchElements(dst, src)
	if err != nil || count == 0 {
		return 0, err
	}
	if err := checkSameElements(to, from); err != nil {
		return 0, err
	}
	if op == elem.Replace {
		return Copy(dst, src)
	}
	if err := to.checkSuits(op); err != nil {
		return 0, err
	}
	j := job{dst: to, op: op}
	if j.src, err = decoded(from, src.backing.encoding, dst.backing.encoding); err != nil {
		return 0, err
	}
	if op >= elem.MinLoc {
		return sizeUnless(j.keepLocations(), dst.size)
	}
	return sizeUnless(j.do((*job).route), dst.size)
}

// likeNative recognises the common case cheaply: whole, native elements of one
// kind, which suits op.
func likeNative(dst, src Stream, op elem.Op) bool {
	d, s := dst.backing, src.backing
	if d == nil || s == nil || !d.plain || !s.plain || d.recodes || s.recodes || d.elems != s.elems {
		return false
	}
	e, uniform := d.elems.Only()
	return uniform && op.Suits().Has(e) && cheaplyWhole(e, dst.off|src.off|dst.size)
}

func (s Stream) checkSuits(op elem.Op) error {
	if e, index, found := s.firstOutside(op.Suits()); found {
		return errs.Errorf(errs.ErrMismatch, "%v does not apply to element %d, a %v", op, index, e)
	}
	if op >= elem.MinLoc {
		return s.pairings(op, func(pairing) error { return nil })
	}
	return nil
}

// decoded returns a Stream whose stream is the native values that result from
// encoding src one way and decoding it another.
func decoded(src Stream, encode, decode layout.Encoding) (Stream, error) {
	if encode != mixedEncodings && decode != mixedEncodings {
		encode, decode = encode.Effective(src.backing.elems), decode.Effective(src.backing.elems)
		if encode == decode {
			return src, nil
		}
		// A byte swap is its own inverse.
		if min(encode, decode) == layout.Native && max(encode, decode) != layout.External32 {
			return src.As(max(encode, decode)), nil
		}
	}
	return Stream{}, errs.Errorf(errs.ErrMismatch, "the two sides' encodings differ by more than one byte swap; Copy to native elements first")
}
