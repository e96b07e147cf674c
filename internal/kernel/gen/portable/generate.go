// Package portable lists the instances of package kernel's generic Go kernels.
package portable

import (
	"fmt"
	"go/format"
	"strings"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

// Generate returns the table of the straight record kernels.
func Generate() ([]byte, error) {
	var text strings.Builder
	text.WriteString(catalog.Notice + "package kernel\n\nvar portableStraight = []straightClass{\n")
	for _, mix := range catalog.Mixes(catalog.PlainMoves, catalog.MaxMixed) {
		words := make([]string, catalog.MaxMixed)
		for i := range words {
			if words[i] = "word0"; i < len(mix) {
				words[i] = fmt.Sprint("word", mix[i].Width)
			}
		}
		fmt.Fprintf(&text, "{%s, mover{name: %q, grid: gridStraight[%s]}},\n", mix.Key(), "portable "+mix.String(), strings.Join(words, ", "))
	}
	return format.Source([]byte(text.String() + "}\n"))
}
