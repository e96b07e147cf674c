package ddt

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/move"
)

// Copy moves the stream of src to dst, as Pack and then Unpack would, and returns
// its size. Both sides must be the same sequence of elements, unless one is all [Byte]
// or [Uint8] and of the same size; [Convert] changes elements. Copy needs no full-size
// temporary unless the two may share memory; disjoint subarrays of one grid do not.
func Copy(dst, src View) (int, error) { return move.Copy(dst.unwrap(), src.unwrap()) }

// An Op says how [Accumulate] combines two values.
type Op int

// The operations. Integers wrap around on overflow. Floating point follows IEEE
// 754, so it overflows to infinity; Min and Max are Go's, where a NaN wins and
// -0 is less than +0. The logical operations store 0 or 1.
const (
	Replace    = Op(elem.Replace)    // any element
	Sum        = Op(elem.Sum)        // integers, floating point and complex
	Prod       = Op(elem.Prod)       // likewise
	Min        = Op(elem.Min)        // integers and floating point
	Max        = Op(elem.Max)        // likewise
	LogicalAnd = Op(elem.LogicalAnd) // integers and Bool
	LogicalOr  = Op(elem.LogicalOr)  // likewise
	LogicalXor = Op(elem.LogicalXor) // likewise
	BitAnd     = Op(elem.BitAnd)     // integers and Byte
	BitOr      = Op(elem.BitOr)      // likewise
	BitXor     = Op(elem.BitXor)     // likewise
	// MinLoc and MaxLoc take pairs of a value and an integer index, such as
	// [ValueIndex] makes. The lesser or greater value wins with its index, and a
	// NaN beats any number. On a tie the lesser index wins.
	MinLoc = Op(elem.MinLoc)
	MaxLoc = Op(elem.MaxLoc)
)

// String returns the name of op's constant.
func (op Op) String() string { return elem.Op(op).String() }

// Accumulate combines each element of src into its place in dst, and returns the
// size of dst's stream. It goes in stream order, so an index list with repeats
// makes it a scatter-add. Both sides must be the same sequence of elements, and
// op must suit them; otherwise nothing is written.
//
// As in [Copy], src is read in its encoding and that stream is decoded in dst's.
func Accumulate(dst, src View, op Op) (int, error) {
	return move.Accumulate(dst.unwrap(), src.unwrap(), elem.Op(op))
}
