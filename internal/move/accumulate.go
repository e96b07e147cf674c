package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/mem"
)

// Accumulate combines each element of src into its place in dst, and returns the size of dst.
func Accumulate(dst, src Stream, op elem.Op) (int, error) {
	if !op.Valid() {
		return 0, errs.Errorf(errs.ErrInvalid, "there is no operation %d", op)
	}
	switch {
	case op == elem.Replace:
		return accumulateAny(dst, src, op, nil)
	case op < elem.MinLoc && dst.size == src.size && dst.size > 0 && likeNative(dst, src, op) &&
		againstSlice(dst, src, engine.Computing(op)):
		return dst.size, nil
	}
	if done, empty := runPair(dst, src, pairKind(op), nil); !done {
		return accumulateAny(dst, src, op, empty)
	}
	return dst.size, nil
}

func accumulateAny(dst, src Stream, op elem.Op, empty *pair) (int, error) {
	j := job{pair: empty}
	if err := j.setReduction(dst, src, op); err != nil || j.count == 0 {
		return 0, err
	}
	if op == elem.Replace {
		return Copy(dst, src)
	}
	return sizeUnless(mem.OnStack(&j).do(), dst.size)
}

func (j *job) setReduction(dst, src Stream, op elem.Op) error {
	to, from, count, err := matchElements(dst.noEscape(), src.noEscape())
	if err != nil || count == 0 {
		return err
	}
	j.dst, j.to, j.from, j.count, j.op, j.conversion.Arithmetic = to, to, from, count, op, engine.Arithmetic()
	if err := checkSameElements(to, from); err != nil || op == elem.Replace {
		return err
	}
	if e, index, found := to.firstOutside(op.Suits()); found {
		return errs.Errorf(errs.ErrMismatch, "%v does not apply to element %d, a %v", op, index, e)
	}
	if op >= elem.MinLoc {
		if err := j.checkPairs(); err != nil {
			return err
		}
	}
	j.src, err = decoded(from, src.backing.encoding, dst.backing.encoding)
	j.isRecoded = j.dst.backing != dst.backing || j.src.backing != src.backing
	return err
}

// checkPairs fails unless an integer follows each value.
func (j *job) checkPairs() error {
	first := j.to
	if unit, ok := j.recordSize(); ok && j.count%2 == 0 {
		first.size = min(first.size, unit.dst)
	}
	r := runReader{rest: first.noEscape()}
	for n := 0; r.peek().size > 0; n += 2 {
		r.skip(r.peek().elem.Size())
		index := r.peek()
		if index.size == 0 || !elem.Integers.Has(index.elem) {
			return errs.Errorf(errs.ErrMismatch, "%v takes pairs, but no integer index follows element %d", j.op, n)
		}
		r.skip(index.elem.Size())
	}
	return nil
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
