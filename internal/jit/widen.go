package jit

import (
	"math/bits"

	"github.com/ddt/ddt/internal/jit/step"
)

// floatSize is that of a float32.
const floatSize = 4

// A Widening turns numbers into floats on their way. Each 4 bytes of a field, or each 8 for a float64,
// then stand for one number, of which the source has only the first Size. The bytes are moved as ever,
// into the top of their 4, and the arithmetic follows just before the store.
type Widening struct {
	// Size is 1 to 3 for an integer, and 4 for a float32 or a signed integer. It is 0 for no Widening.
	Size      uint8
	Class     step.Class
	BigEndian bool
	ToDouble  bool
	// Scales and Offsets apply to float32s. Their values are arguments of RunScaled.
	Scales, Offsets bool
}

func (w Widening) unit() int { return floatSize << bit(w.ToDouble) }

// unread returns how many bytes at the end of a field's source are no part of it.
func (w Widening) unread() int { return (w.unit() - int(w.Size)) % w.unit() }

// sourceOf returns where byte i of a field comes from. Those below a number repeat its own.
func (w Widening) sourceOf(i int) int {
	size := int(w.Size)
	inNumber := (i%floatSize + floatSize*(size-1)) % size
	if w.BigEndian {
		inNumber = size - 1 - inNumber
	}
	return i&-floatSize + inNumber
}

// moveNumbers widens those of a field one by one.
func (b *builder) moveNumbers(p Field) {
	w, place := p.Widening, new(step.Table)
	for i := range floatSize {
		place[i] = byte(w.sourceOf(i))
	}
	for at := 0; at < p.Size; at += w.unit() {
		b.emit(step.Step{Op: step.Load, Width: uint8(floorPow2(int(w.Size))), At: b.address(step.Src, p.Src+at)})
		if w.Size == 3 {
			b.emit(step.Step{Op: step.Insert, Width: laneSize, Size: 1, Slot: 2, At: b.address(step.Src, p.Src+at+2)})
		}
		if w.Size < floatSize || w.BigEndian {
			b.emit(step.Step{Op: step.Shuffle, Width: laneSize, Table: place})
		}
		b.widen(w, &output{width: laneSize, wanted: 1, channels: [step.MaxWidth]uint8{p.Channel}})
		b.store(p.Reduction, b.address(step.Dst, p.Dst+at), w.unit(), 0)
	}
}

// widen does the arithmetic on vector 0, which holds an output.
func (b *builder) widen(w Widening, out *output) {
	s := step.Step{Op: step.ToFloat, Width: uint8(out.width), Size: w.Size, Reduction: step.Reduction{Class: w.Class}}
	if w.ToDouble {
		s.Op = step.ToDouble
	}
	if w.ToDouble || w.Class != step.Float {
		b.emit(s)
	}
	for operand, isUsed := range [...]bool{w.Scales, w.Offsets} {
		if !isUsed {
			continue
		}
		table := new(step.Table)
		for at := 0; at < step.MaxWidth; at += floatSize {
			// The lanes that do not matter follow the first, so that more outputs share a table.
			channel := out.channels[bits.TrailingZeros64(out.wanted)]
			if out.wanted>>at&1 != 0 {
				channel = out.channels[at]
			}
			table[at], table[at+1], table[at+2] = channel, byte(operand), step.Argument
		}
		b.emit(step.Step{Op: step.Multiply + step.Op(operand), Width: s.Width, Table: table})
	}
}

// MaxChannels bounds the Channel of a field.
const MaxChannels = 16
