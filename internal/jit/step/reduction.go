package step

import "fmt"

// A Reduction says how a value from the source meets the one in the destination.
// The zero Reduction replaces it.
type Reduction struct {
	Operator Operator
	Class    Class
	Size     uint8 // of a number
}

// An Operator is the arithmetic of a Reduction. Minimum and Maximum are Go's.
type Operator uint8

// The operators.
const (
	Replace Operator = iota
	Sum
	Product
	Minimum
	Maximum
	BitAnd
	BitOr
	BitXor
)

// A Class says how to read the bits of a number.
type Class uint8

// The classes.
const (
	Signed Class = iota
	Unsigned
	Float
)

var classNames = [...]string{Signed: "int", Unsigned: "uint", Float: "float"}

// Replaces reports whether r is the zero Reduction, which may be repeated without harm.
func (r Reduction) Replaces() bool { return r.Operator == Replace }

func (r Reduction) String() string {
	return fmt.Sprint([...]string{"replace", "sum", "product", "minimum", "maximum", "and", "or", "xor"}[r.Operator],
		" of ", classNames[r.Class], 8*int(r.Size))
}

// OnFloats returns the arithmetic of Multiply or Add.
func (op Op) OnFloats() Reduction {
	return Reduction{[...]Operator{Multiply: Product, Add: Sum}[op], Float, 4}
}
