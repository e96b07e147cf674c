package engine

import (
	"slices"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// repeatsBlock reports whether the last axis fills rows with copies of one short block, and the rows are
// long or all alike.
func repeatsBlock(p *nest.Problem, count int) bool {
	f, row := &p.Fields[0], p.Axes[len(p.Axes)-1]
	if row.Src != 0 || row.Dst != f.Count || f.To != elem.Byte || !p.OnlyMoves() || f.Count > cacheLine {
		return false
	}
	if len(p.Axes) == 1 {
		return count*f.Count >= 8*cacheLine
	}
	// A row that grows takes about ten calls.
	return row.Count >= 512 || count >= 4 && isOneValue(p)
}

func isOneValue(p *nest.Problem) bool {
	return !slices.ContainsFunc(p.Axes, func(a nest.Axis) bool { return a.Src != 0 })
}

// byDoubling is the method for such rows. Each grows from its own start, unless it can be a copy of a pattern.
func (c *call) byDoubling(p *nest.Problem, at Operands, count int) {
	const maxPattern = 2 << 10
	var room nest.Room
	rows, size := part{Problem: room.With(p, count)}, p.Fields[0].Count
	last := len(p.Axes) - 1
	length := rows.Axes[last].Count * size
	rows.Axes, at = rows.Axes[:last], at.Plus(p.Fields[0].Distance)
	fill := func(at Operands) {
		row := mem.Bytes(at.Dst, length)
		done := copy(row, mem.Bytes(at.Src, size))
		for done < min(length, maxPattern) {
			done += copy(row[done:], row[:done])
		}
		for pattern := row[:done]; done < length; mem.AllowPreemption() {
			done += copy(row[done:], pattern)
		}
	}
	if last == 0 || length > maxPattern || !isOneValue(p) {
		eachTurn(rows.Axes, at, fill)
		return
	}
	var pattern [maxPattern]byte
	fill(Operands{Dst: mem.Start(pattern[:]), Src: at.Src})
	rows.Fields = append(room.Fields(), nest.Field{Count: length})
	c.solve(&rows, Operands{Dst: at.Dst, Src: mem.Start(pattern[:])})
}
