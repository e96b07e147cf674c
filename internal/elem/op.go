package elem

import "strconv"

// An Op says how a value from the source meets the one in the destination.
type Op int

// The operations, whose numbers are public. MinLoc and MaxLoc work on pairs of a
// value and an index, and those before them on single elements.
const (
	Replace Op = iota
	Sum
	Prod
	Min
	Max
	LogicalAnd
	LogicalOr
	LogicalXor
	BitAnd
	BitOr
	BitXor
	MinLoc
	MaxLoc

	// NumOps counts the operations above.
	NumOps = iota
)

var ops = [NumOps]struct {
	name  string
	suits Set
}{
	Replace:    {"Replace", ^Set(0)},
	Sum:        {"Sum", Reals | Complexes},
	Prod:       {"Prod", Reals | Complexes},
	Min:        {"Min", Reals},
	Max:        {"Max", Reals},
	LogicalAnd: {"LogicalAnd", Integers | 1<<Bool},
	LogicalOr:  {"LogicalOr", Integers | 1<<Bool},
	LogicalXor: {"LogicalXor", Integers | 1<<Bool},
	BitAnd:     {"BitAnd", Integers | 1<<Byte},
	BitOr:      {"BitOr", Integers | 1<<Byte},
	BitXor:     {"BitXor", Integers | 1<<Byte},
	MinLoc:     {"MinLoc", Reals},
	MaxLoc:     {"MaxLoc", Reals},
}

// Valid reports whether op is one of the operations.
func (op Op) Valid() bool { return 0 <= op && op < NumOps }

func (op Op) String() string {
	if !op.Valid() {
		return strconv.Itoa(int(op))
	}
	return ops[op].name
}

// Suits returns the elements that a valid op applies to.
func (op Op) Suits() Set { return ops[op].suits }
