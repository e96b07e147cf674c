// Package inspect gives the module's outer packages a Type's plan, so that the
// plan never becomes public API. The root package fills it in.
package inspect

import "github.com/ddt/ddt/internal/plan"

// A Type is a *ddt.Type.
type Type interface{ Commit() error }

// A Flavor says which elements a plan keeps apart. The four ddt.Encoding values
// convert to Flavors: those plans hold plan.Byte, plan.Bool, and the swapped and
// converted elements that the encoding needs.
type Flavor int

const (
	// Bytes merges all elements into plan.Byte.
	Bytes Flavor = -1 - iota
	// Typed keeps every element as it is.
	Typed
)

// Plan lowers count instances of t anew. It fails as ddt.Bind would for a bad
// Type or count.
var Plan func(t Type, count int, flavor Flavor) (plan.Plan, error)

// Explain returns the dump of the plan of count instances of t, in a
// ddt.Encoding, with the kernels that pack and unpack each node.
var Explain func(t Type, count int, encoding Flavor) (string, error)
