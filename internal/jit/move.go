// Package jit is the generated tier. It lowers a move to steps, has a back end encode
// them for this CPU, and keeps the code.
//
// Generated code is a leaf that touches neither the stack nor the goroutine's register,
// and the runtime cannot preempt it, so callers bound the work of one call. It writes no
// byte that the move does not name. It may read a gap of less than a page between
// bytes that the move names.
package jit

import (
	"encoding/binary"

	"github.com/ddt/ddt/internal/jit/step"
)

// These bound the time of lowering and the size of the code, whatever the description.
const (
	// MaxFields bounds the fields of an item.
	MaxFields = 256
	// MaxItemSize bounds the bytes of an item.
	MaxItemSize = 2048
	// MaxAxes bounds the loops around it.
	MaxAxes = 8
)

// A Move is the whole problem that one piece of code solves: loops around an item that is
// made of fields. Where bytes are named twice, the last field of the last item wins.
type Move struct {
	Fields []Field
	// Axes are the loops, outermost first. The count of the first is an argument of each
	// call. Without any, a call moves one item.
	Axes []Axis
	// Listed marks, by step.Side, where the first axis follows a list of offsets.
	Listed [2]bool
	// ListStep is the least step of that list, if all steps go up by a page or less.
	ListStep int
	// Columns marks the one side, if any, where each of up to step.MaxColumns fields has a dense array
	// of its own, in place of its displacement. There is one axis, and the list holds their addresses.
	Columns [2]bool
	// Prefetch marks the sides whose cache lines are asked for ahead.
	Prefetch [2]bool
	Style    Style
}

// A Style limits the instructions that a move may be made of.
type Style uint8

// The styles.
const (
	Cheapest Style = iota
	// Narrow keeps to vectors of 32 bytes, which straddle cache lines less often.
	Narrow
	// Plain moves each field by itself.
	Plain
)

// A Field is Size bytes that are moved alike, at a displacement on each side.
type Field struct {
	Dst, Src, Size int
	Action
}

// An Action is what is done to some bytes on their way. The zero Action copies them.
type Action struct {
	// Swap, if not 0, reverses the bytes in groups of 2, 4, 8 or 16.
	Swap int
	// Bool stores each byte as 0 or 1.
	Bool bool
	// Reduction combines the source with the destination. Either all fields have one or none has.
	Reduction step.Reduction
	Widening  Widening
	// Channel picks the scale and the offset of a Widening.
	Channel uint8
	// Terms, if set, make each byte their union. Without any it is zero, and the field has no source.
	Terms *[]Term
}

// An Axis is a loop, with its stride on each side.
type Axis struct{ Count, Dst, Src int }

func (a Axis) stride(side step.Side) int { return [...]int{step.Dst: a.Dst, step.Src: a.Src}[side] }

func (m *Move) hasColumns() bool { return m.Columns != [2]bool{} }

// appendShape appends all that the code for m depends on.
func (m *Move) appendShape(key []byte) []byte {
	key = appendInts(key, len(m.Fields), m.ListStep)
	for _, marks := range [...][2]bool{m.Columns, m.Listed, m.Prefetch} {
		key = appendInts(key, bit(marks[0]), bit(marks[1]))
	}
	key = append(key, byte(m.Style))
	for _, f := range m.Fields {
		r, w := f.Reduction, f.Widening
		flags := bit(f.Bool) | bit(w.BigEndian)<<1 | bit(w.ToDouble)<<2 | bit(w.Scales)<<3 | bit(w.Offsets)<<4 |
			bit(f.Terms != nil)<<5
		key = append(appendInts(key, f.Dst, f.Src, f.Size, f.Swap, flags),
			byte(r.Operator), byte(r.Class), r.Size, w.Size, byte(w.Class), f.Channel)
		if f.Terms != nil {
			for _, t := range *f.Terms {
				key = append(appendInts(key, t.Src+1), byte(t.Shift), t.Test, t.Mask)
			}
			key = append(key, 0)
		}
	}
	for i, a := range m.Axes {
		key = appendInts(key, min(i, 1)*a.Count, a.Dst, a.Src)
	}
	return key
}

func appendInts(key []byte, values ...int) []byte {
	for _, v := range values {
		key = binary.AppendVarint(key, int64(v))
	}
	return key
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
