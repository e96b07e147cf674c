package picture

import (
	"maps"
	"slices"

	"github.com/ddt/ddt"
)

// frame chooses the bytes to show, the size of a cell and the length of a row.
func (p *Picture) frame(t *ddt.Type, count int) {
	lo, hi := p.steps[0].disp, p.steps[len(p.steps)-1].disp
	// Bounds show the padding, unless they are too far from the data to measure.
	if lb, extent := ddt.Contiguous(count, t).Extent(); extent > 0 {
		from, to := min(lo, lb), max(hi, lb+extent)
		if p.partial {
			to = hi
		}
		if to-from > 0 {
			lo, hi = from, to
		}
	}
	p.origin, p.unit = lo, hi-lo
	for _, b := range p.blocks {
		p.unit = gcd(gcd(p.unit, b.disp-lo), p.elements[b.kind].Size())
	}
	p.numCells = (hi - lo) / p.unit

	_, extent := t.Extent()
	if count == 1 || extent/p.unit > maxColumns {
		extent = 0
	}
	p.pitch = min(plainColumns, p.numCells)
	for _, row := range []int{arrayRow(t), extent, p.commonStride()} {
		if row%p.unit == 0 && row/p.unit > 1 && row > p.blocks[0].length && (p.partial || row <= hi-lo) {
			p.pitch = row / p.unit
			return
		}
	}
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// arrayRow returns the bytes in a row of the array that t is a part of, or 0.
func arrayRow(t *ddt.Type) int {
	c := t.Contents()
	for c.Constructor == "named" || c.Constructor == "dup" {
		c = c.Types[0].Contents()
	}
	if c.Constructor != "subarray" && c.Constructor != "darray" || len(c.Lists[0]) < 2 {
		return 0
	}
	sizes := c.Lists[0]
	if c.Order == ddt.RowMajor {
		slices.Reverse(sizes)
	}
	_, extent := c.Types[0].Extent()
	return sizes[0] * extent
}

// commonStride returns the distance at which most blocks recur, or 0. Looking
// several blocks ahead finds the size of a record with several fields.
func (p *Picture) commonStride() int {
	const maxFields = 8
	for ahead := 1; ahead <= maxFields; ahead++ {
		votes := map[int]int{}
		for i := ahead; i < len(p.blocks); i++ {
			if a, b := p.blocks[i-ahead], p.blocks[i]; a.kind == b.kind {
				votes[max(b.disp-a.disp, a.disp-b.disp)]++
			}
		}
		for stride, n := range votes {
			if n > 1 && 2*n > len(p.blocks)-ahead {
				return stride
			}
		}
	}
	return 0
}

// A track is a row or a column of the picture. It stands for count like rows or
// columns of the grid, and is a fold if they are several.
type track struct{ first, count int }

func (t track) folded() bool { return t.count > 1 }

// fold returns up to limit tracks for n rows or columns. edges lists where they
// change; between two edges, all but a few at each end are folded.
func (p *Picture) fold(n, limit int, edges func() []int) []track {
	bounds := slices.Concat([]int{0}, edges(), []int{n})
	var tracks []track
	for _, kept := range []int{limit, 3, 2, 1} {
		tracks = tracks[:0]
		for i := 1; i < len(bounds) && len(tracks) <= limit; i++ {
			from, to := bounds[i-1], bounds[i]
			for at := from; at < to; {
				next := track{at, 1}
				if at-from == kept && to-at > kept {
					next.count = to - kept - at
				}
				tracks = append(tracks, next)
				at += next.count
			}
		}
		if len(tracks) <= limit {
			return tracks
		}
	}
	p.cropped = true
	return tracks[:limit]
}

// columnEdges lists the columns at which a block starts or ends.
func (p *Picture) columnEdges() []int {
	edges := map[int]bool{p.numCells % p.pitch: true}
	for _, s := range p.steps {
		edges[(s.disp-p.origin)/p.unit%p.pitch] = true
	}
	return slices.Sorted(maps.Keys(edges))
}

// rowEdges lists the rows that look unlike the one before.
func (p *Picture) rowEdges() []int {
	last := (p.numCells - 1) / p.pitch
	suspects := map[int]bool{last: true}
	for _, s := range p.steps {
		row := (s.disp - p.origin) / p.unit / p.pitch
		suspects[row], suspects[min(row, last-1)+1] = true, true
	}
	var edges []int
	for _, row := range slices.Sorted(maps.Keys(suspects)) {
		differs := func(c track) bool { return p.at(row, c.first).kind != p.at(row-1, c.first).kind }
		if row > 0 && row <= last && len(edges) <= maxRows && slices.ContainsFunc(p.columns, differs) {
			edges = append(edges, row)
		}
	}
	return edges
}
