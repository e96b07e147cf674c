package ddt

import (
	"strconv"

	"github.com/ddt/ddt/internal/notation"
	"github.com/ddt/ddt/internal/typecodec"
)

// Parse reads a Type in the notation that [Type.String] writes, which has the
// constructors' names and argument order:
//
//	cell = contiguous(5, float64);  # a name shares a subtree
//	subarray([64, 64], [64, 1], [0, 63], c, cell)
//
// Letter case, white space, a byte-order mark, trailing commas and comments do
// not matter. C's and MPI's names for elements, such as double and MPI_INT, are
// understood. Integers may be named and combined with + - * / %, and MPI's calls,
// such as MPI_Type_vector, are read with their arguments in C.
// Errors give the line and the column.
func Parse(text string) (*Type, error) {
	t, err := notation.Parse(text)
	return typeOf(t), err
}

// String returns t in the notation that [Parse] reads. A subtree that is used
// more than once is printed once, under a name.
func (t *Type) String() string {
	text, err := t.MarshalText()
	if err != nil {
		return "invalid(" + strconv.Quote(err.Error()) + ")"
	}
	return string(text)
}

// MarshalText returns [Type.String], and lets a *Type be a field in JSON and the like.
func (t *Type) MarshalText() ([]byte, error) { return t.AppendText(nil) }

// AppendText appends [Type.MarshalText] to b.
func (t *Type) AppendText(b []byte) ([]byte, error) {
	if err := t.Err(); err != nil {
		return b, err
	}
	return notation.Append(b, t.layout()), nil
}

// UnmarshalText is to [Parse] what [Type.UnmarshalBinary] is to Decode.
func (t *Type) UnmarshalText(text []byte) error { return t.become(Parse(string(text))) }

// Decode reads what [Type.MarshalBinary] writes. The bytes need not be trusted:
// damaged input is refused, and time and memory are proportional to its length.
func Decode(data []byte) (*Type, error) {
	t, err := typecodec.Decode(data)
	return typeOf(t), err
}

// MarshalBinary returns a compact, versioned description of t for [Decode].
// It is the same on every architecture and keeps shared subtrees.
func (t *Type) MarshalBinary() ([]byte, error) { return t.AppendBinary(nil) }

// AppendBinary appends [Type.MarshalBinary] to b.
func (t *Type) AppendBinary(b []byte) ([]byte, error) {
	if err := t.Err(); err != nil {
		return b, err
	}
	return typecodec.Append(b, t.layout()), nil
}

// UnmarshalBinary lets a *Type be a field in gob and the like. Types are
// immutable, so t must be a zero Type; programs call [Decode].
func (t *Type) UnmarshalBinary(data []byte) error { return t.become(Decode(data)) }

func (t *Type) become(read *Type, err error) error {
	if err != nil {
		return err
	}
	return t.layout().Become(read.layout())
}
