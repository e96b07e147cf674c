package ddt

import (
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/plan"
)

// An Op says how [Accumulate] combines two values.
type Op int

// The operations. Integers wrap around on overflow. Floating point follows IEEE
// 754, so it overflows to infinity; Min and Max are Go's, where a NaN wins and
// -0 is less than +0. The logical operations store 0 or 1.
const (
	Replace    Op = iota // any element
	Sum                  // integers, floating point and complex
	Prod                 // likewise
	Min                  // integers and floating point
	Max                  // likewise
	LogicalAnd           // integers and Bool
	LogicalOr            // likewise
	LogicalXor           // likewise
	BitAnd               // integers and Byte
	BitOr                // likewise
	BitXor               // likewise
	// MinLoc and MaxLoc take pairs of a value and an integer index, such as
	// [ValueIndex] makes. The lesser or greater value wins with its index, and a
	// NaN beats any number. On a tie the lesser index wins.
	MinLoc
	MaxLoc
)

var opNames = []string{
	"Replace", "Sum", "Prod", "Min", "Max", "LogicalAnd", "LogicalOr", "LogicalXor", "BitAnd", "BitOr", "BitXor", "MinLoc", "MaxLoc",
}

// String returns the name of op's constant.
func (op Op) String() string { return enumName(opNames, int(op)) }

func (op Op) suits() elemSet {
	switch op {
	case Sum, Prod:
		return orderedElems | complexElems
	case Min, Max, MinLoc, MaxLoc:
		return orderedElems
	case LogicalAnd, LogicalOr, LogicalXor:
		return integerElems | 1<<plan.Bool
	case BitAnd, BitOr, BitXor:
		return integerElems | 1<<plan.Byte
	default:
		return ^elemSet(0)
	}
}

// Accumulate combines each element of src into its place in dst, and returns the
// size of dst's stream. It goes in stream order, so an index list with repeats
// makes it a scatter-add. Both sides must be the same sequence of elements, and
// op must suit them; otherwise nothing is written.
//
// As in [Copy], src is read in its encoding and that stream is decoded in dst's.
func Accumulate(dst, src View, op Op) (int, error) {
	if op < Replace || op > MaxLoc {
		return 0, errorf(ErrInvalid, "there is no operation %d", op)
	}
	if op < MinLoc && dst.size == src.size && likeNative(dst.window, src.window, op) {
		if err := combine(dst.window, src.window, kernel.Op(op)); err != nil {
			return 0, err
		}
		return dst.size, nil
	}
	to, count, err := dst.wholeElements()
	if err != nil {
		return 0, err
	}
	from, srcCount, err := src.wholeElements()
	if err == nil {
		err = checkSameElements(to, from, count, srcCount)
	}
	if err != nil || count == 0 {
		return 0, err
	}
	if op == Replace {
		return Copy(dst, src)
	}
	if err := to.checkSuits(op); err != nil {
		return 0, err
	}
	if from, err = decoded(View{window: from}, src.form.encoding, dst.form.encoding); err != nil {
		return 0, err
	}
	if op >= MinLoc {
		err = accumulateLocations(to, from, op)
	} else {
		err = combine(to, from, kernel.Op(op))
	}
	if err != nil {
		return 0, err
	}
	return dst.size, nil
}

// likeNative admits the common case at a glance: whole, native elements of one
// kind, which suits op.
func likeNative(dst, src window, op Op) bool {
	d, s := dst.form, src.form
	if d == nil || s == nil || !d.plain || !s.plain || d.recodes || s.recodes || d.elems != s.elems {
		return false
	}
	e, uniform := d.elems.only()
	return uniform && op.suits().has(e) && (dst.off|src.off|dst.size)&(e.Size()-1) == 0
}

func checkSameElements(dst, src window, dstCount, srcCount int) error {
	if dstCount != srcCount {
		return errorf(ErrMismatch, "the destination has %d elements, and the source %d", dstCount, srcCount)
	}
	if dstCount == 0 {
		return nil
	}
	d, s := dst.form, src.form
	if _, uniform := d.elems.only(); uniform && d.elems == s.elems || d.typ != nil && d.typ == s.typ && dst.off == src.off {
		return nil
	}
	if d.typ != nil && s.typ != nil && dst.off == 0 && src.off == 0 && dst.size%d.size == 0 && src.size%s.size == 0 &&
		SameElements(d.typ, dst.size/d.size, s.typ, src.size/s.size) {
		return nil
	}
	return pairRuns(dst, src, func(a, b plan.Elem, index, _ int) error {
		if a != b {
			return errorf(ErrMismatch, "element %d is %v in the destination and %v in the source", index, a, b)
		}
		return nil
	})
}

func (w window) checkSuits(op Op) error {
	if w.form.elems&^op.suits() == 0 {
		return nil
	}
	// A slice may leave out the elements that do not suit.
	return pairRuns(w, w, func(e, _ plan.Elem, index, _ int) error {
		if !op.suits().has(e) {
			return errorf(ErrMismatch, "%v does not apply to element %d, a %v", op, index, e)
		}
		return nil
	})
}

// decoded returns a View whose stream is the native values that result from
// encoding src one way and decoding it another.
func decoded(src View, encode, decode Encoding) (window, error) {
	if encode != mixedEncodings && decode != mixedEncodings {
		encode, decode = encode.effective(src.form.elems), decode.effective(src.form.elems)
		if encode == decode {
			return src.window, nil
		}
		// A byte swap is its own inverse.
		if min(encode, decode) == Native && max(encode, decode) != External32 {
			return src.As(max(encode, decode)).window, nil
		}
	}
	return window{}, errorf(ErrMismatch, "the two sides' encodings differ by more than one byte swap; Copy to native elements first")
}

// A pairing is the two elements of a value and its index.
type pairing struct{ value, index plan.Elem }

// pairings yields the pairs of w in stream order.
func (w window) pairings(op Op, visit func(pairing) error) error {
	r := runReader{rest: w}
	for n := 0; r.peek().count > 0; n += 2 {
		value := r.peek().elem
		r.skip(1)
		index := r.peek()
		if index.count == 0 || !integerElems.has(index.elem) {
			return errorf(ErrMismatch, "%v takes pairs, but no integer index follows element %d", op, n)
		}
		r.skip(1)
		if err := visit(pairing{value, index.elem}); err != nil {
			return err
		}
	}
	return nil
}

func accumulateLocations(dst, src window, op Op) error {
	if err := dst.pairings(op, func(pairing) error { return nil }); err != nil {
		return err
	}
	src, temporary, err := separate(dst, src)
	if err != nil {
		return err
	}
	defer temporary.release()
	var held, offered [24]byte
	off := 0
	return dst.pairings(op, func(p pairing) error {
		size := p.value.Size() + p.index.Size()
		place := dst.slice(off, size)
		if err := src.slice(off, size).move(kernel.Pack, kernel.Replace, offered[:size], nil); err != nil {
			return err
		}
		off += size
		if err := place.move(kernel.Pack, kernel.Replace, held[:size], nil); err != nil || !p.wins(op, offered[:], held[:]) {
			return err
		}
		return place.move(kernel.Unpack, kernel.Replace, offered[:size], nil)
	})
}

// wins reports whether the packed pair a replaces b.
func (p pairing) wins(op Op, a, b []byte) bool {
	value, index := kernel.FormatOf(p.value), kernel.FormatOf(p.index)
	x, y := value.Load(a), value.Load(b)
	if x.IsNaN() != y.IsNaN() {
		return x.IsNaN()
	}
	if order := number.Compare(x, y); order != 0 && !x.IsNaN() {
		return (order < 0) == (op == MinLoc)
	}
	return number.Compare(index.Load(a[value.Size():]), index.Load(b[value.Size():])) < 0
}
