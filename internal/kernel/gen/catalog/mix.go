package catalog

import (
	"fmt"
	"slices"
)

// MaxMixed is the number of moves up to which every mix has a straight kernel. A
// move's width is an instruction, so it cannot be a parameter.
const MaxMixed = 5

// A Move is a kernel.moveClass, and its letter in a kernel's name.
type Move struct {
	Class, Width int
	Letter       string
}

// The moves that are mixed with each other.
var (
	PlainMoves   = []Move{{1, 16, "X"}, {2, 8, "Q"}, {3, 4, "L"}, {4, 2, "W"}, {5, 1, "B"}}
	SwappedMoves = []Move{{5, 1, "B"}, {6, 16, "Xs"}, {7, 8, "Qs"}, {8, 4, "Ls"}, {9, 2, "Ws"}}
)

// A Mix is the sorted moves of a record.
type Mix []Move

// Mixes returns those of two to MaxMixed moves, and of up to maxAlike like ones.
func Mixes(choices []Move, maxAlike int) []Mix { return Mix(nil).extensions(choices, maxAlike) }

func (m Mix) extensions(choices []Move, maxAlike int) []Mix {
	var all []Mix
	for i, move := range choices {
		if len(m) < MaxMixed || len(m) < maxAlike && move == m[0] {
			longer := append(slices.Clone(m), move)
			if len(longer) > 1 {
				all = append(all, longer)
			}
			all = append(all, longer.extensions(choices[i:], maxAlike)...)
		}
	}
	return all
}

func (m Mix) String() string {
	name := "record "
	for _, move := range m {
		name += move.Letter
	}
	return name
}

// Key returns the source of the classes of a kernel.straightClass.
func (m Mix) Key() string {
	key := `"`
	for _, move := range m {
		key += fmt.Sprintf(`\x%02x`, move.Class)
	}
	return key + `"`
}
