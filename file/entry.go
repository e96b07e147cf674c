package file

import (
	"fmt"

	"github.com/ddt/ddt"
)

// blameEntry adds to an error about bounds the entry of t's outermost list that
// reaches farthest, up or down. In a long list that is what the user must find.
func blameEntry(err error, t *ddt.Type, up bool) error {
	c := t.Contents()
	for {
		switch c.Constructor {
		case "indexed", "hindexed", "indexed_block", "hindexed_block", "struct":
			i := farthestEntry(c, up)
			return fmt.Errorf("%w; the farthest entry of %s is displacements[%d] = %d", err, c.Constructor, i, c.Lists[len(c.Lists)-1][i])
		}
		if len(c.Types) != 1 {
			return err
		}
		c = c.Types[0].Contents()
	}
}

// farthestEntry takes a list that names some bytes, all of which are known to lie
// at displacements that fit an int.
func farthestEntry(c ddt.Contents, up bool) int {
	farthest, reach := -1, 0
	for i, disp := range c.Lists[len(c.Lists)-1] {
		member := c.Types[min(i, len(c.Types)-1)]
		var blocklen int
		if len(c.Lists) == 1 {
			blocklen = c.Ints[0]
		} else {
			blocklen = c.Lists[0][i]
		}
		if blocklen == 0 || member.Size() == 0 {
			continue
		}
		_, extent := member.Extent()
		if c.Constructor == "indexed" || c.Constructor == "indexed_block" {
			disp *= extent
		}
		lo, span := member.TrueExtent()
		last := (blocklen - 1) * extent
		end := disp + lo + min(last, 0)
		if up {
			end = disp + lo + span + max(last, 0)
		}
		if farthest < 0 || up && end > reach || !up && end < reach {
			farthest, reach = i, end
		}
	}
	return farthest
}
