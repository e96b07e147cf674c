package jit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/ddt/ddt/internal/jit/step"
)

// A machine runs steps in plain Go, so that any computer can test the lowering for every
// back end. It panics on a step that the ISA lacks, and reports every byte that is touched.
type machine struct {
	features
	memory  [2][]byte
	pointer [2]int
	list    []int32
	columns []int
	left    int
	word    []byte
	vectors [step.NumVectors][step.MaxWidth]byte
	touch   func(side step.Side, at int, writes bool)
}

// undefined fills what a step leaves undefined.
const undefined = 0xd5

func (m *machine) run(steps []step.Step) {
	for i := range steps {
		s := &steps[i]
		switch size := int(s.Size); s.Op {
		case step.LoadWord:
			m.word = m.load(s.At, size, 0)
		case step.ShiftWord:
			m.word = m.word[size:]
		case step.ReverseWord:
			slices.Reverse(m.word[:size])
		case step.TestWord:
			m.word[0] = min(m.word[0], 1)
		case step.StoreWord:
			m.store(s.At, m.word[:size:len(m.word)], 0)
		case step.Store:
			m.require(int(s.Width) <= m.width && (s.Mask == 0 || m.masks && s.Width >= 16), s)
			m.store(s.At, m.vectors[s.In][:s.Width], s.Mask)
		case step.Prefetch:
			m.address(s.At) // which reads the list
		case step.Advance:
			m.pointer[step.Dst], m.pointer[step.Src], m.list = m.pointer[step.Dst]+s.Dst, m.pointer[step.Src]+s.Src, m.list[s.Count:]
			for i, by := range s.Columns {
				m.columns[i] += by
			}
		case step.Repeat:
			m.require(s.Count > 0, s)
			for range s.Count {
				m.run(s.Body)
			}
		case step.While:
			for m.require(s.Need <= step.MaxImmediate, s); m.left >= s.Need; m.left -= s.Count {
				m.run(s.Body)
			}
		default:
			m.require(int(s.Width) <= m.width, s)
			result := m.vector(s)
			copy(m.vectors[s.Out][:], append(result, bytes.Repeat([]byte{undefined}, step.MaxWidth)...))
		}
	}
}

func (m *machine) require(ok bool, s *step.Step) {
	if !ok {
		panic("the back end cannot encode " + step.Dump([]step.Step{*s}))
	}
}

func (m *machine) vector(s *step.Step) []byte {
	width, size := int(s.Width), int(s.Size)
	out, in := slices.Clone(m.vectors[s.Out][:width]), m.vectors[s.In][:width]
	m.require(width >= 16 || s.Op == step.Load && s.Mask == 0, s)
	switch s.Op {
	case step.Load:
		m.require(s.Mask == 0 || m.masks, s)
		return m.load(s.At, width, s.Mask)
	case step.Broadcast:
		m.require(size == 16 || size >= 4 && width <= 32, s)
		return bytes.Repeat(m.load(s.At, size, 0), width/size)
	case step.Insert:
		m.require(int(s.Slot)%size == 0 && size < width && (size == 16 || width == 16 || size >= 4 && width == 32), s)
		copy(out[s.Slot:], m.load(s.At, size, 0))
	case step.Shuffle:
		for i := range out {
			if out[i] = 0; s.Table[i] != step.Zero {
				out[i] = in[i&^15:][:16][s.Table[i]]
			}
		}
	case step.Permute, step.PermutePair:
		m.require(m.leastUnit > 0 && size >= m.leastUnit && width >= 8*size && (s.Op == step.Permute || m.masks), s)
		if s.Op == step.PermutePair {
			in = slices.Concat(out, in)
		}
		for i := range out {
			if s.Mask == 0 || s.Mask>>i&1 != 0 {
				out[i] = in[int(s.Table[i&-size])*size+i%size]
			}
		}
	case step.Or:
		for i := range out {
			out[i] |= in[i]
		}
	case step.Min:
		for i := range out {
			out[i] = min(out[i], s.Table[i])
		}
	case step.Apply:
		out = slices.Clone(in)
		reduce(s.Reduction, out, s.Table[:width])
	case step.ShiftBits:
		for at := 0; at < width; at += 4 {
			binary.LittleEndian.PutUint32(out[at:], binary.LittleEndian.Uint32(out[at:])>>size)
		}
	case step.ToFloat:
		for at := 0; at < width; at += 4 {
			binary.LittleEndian.PutUint32(out[at:], math.Float32bits(float32(numberOf(out[at+4-size:at+4], s.Reduction.Class))))
		}
	case step.Multiply, step.Add:
		for at := 0; at < width; at += 4 {
			factor := math.Float32bits(factors[s.Table[at+1]][s.Table[at]])
			reduce(s.Op.OnFloats(), out[at:at+4], binary.LittleEndian.AppendUint32(nil, factor))
		}
	case step.ToDouble:
		binary.LittleEndian.PutUint64(out, math.Float64bits(numberOf(out[4-size:4], s.Reduction.Class)))
	case step.Combine:
		reduce(s.Reduction, out, in)
		m.vectors[s.In] = [step.MaxWidth]byte{}
	default:
		panic(fmt.Sprint("there is no step ", s.Op))
	}
	return out
}

// numberOf takes a little-endian one.
func numberOf(number []byte, class step.Class) float64 {
	x := binary.LittleEndian.Uint32(append(make([]byte, 4-len(number)), number...))
	switch unused := 32 - 8*len(number); class {
	case step.Signed:
		return float64(int32(x) >> unused)
	case step.Unsigned:
		return float64(x >> unused)
	}
	return float64(math.Float32frombits(x))
}

// reduce works on little-endian numbers, as all the back ends have them.
func reduce(r step.Reduction, to, from []byte) {
	size, unused := int(r.Size), 64-8*int(r.Size)
	for ; len(to) > 0; to, from = to[size:], from[size:] {
		var x, y [8]byte
		copy(x[:], to[:size])
		copy(y[:], from[:size])
		a, b := binary.LittleEndian.Uint64(x[:]), binary.LittleEndian.Uint64(y[:])
		switch {
		case r.Operator >= step.BitAnd:
			a = [...]uint64{a & b, a | b, a ^ b}[r.Operator-step.BitAnd]
		case r.Class == step.Unsigned:
			a = apply(r.Operator, a, b)
		case r.Class == step.Signed:
			a = uint64(apply(r.Operator, int64(a<<unused)>>unused, int64(b<<unused)>>unused))
		case size == 4:
			a = uint64(math.Float32bits(apply(r.Operator, math.Float32frombits(uint32(a)), math.Float32frombits(uint32(b)))))
		default:
			a = math.Float64bits(apply(r.Operator, math.Float64frombits(a), math.Float64frombits(b)))
		}
		copy(to[:size], binary.LittleEndian.AppendUint64(x[:0], a))
	}
}

func apply[T int64 | uint64 | float32 | float64](operator step.Operator, a, b T) T {
	return [...]T{step.Sum: a + b, step.Product: a * b, step.Minimum: min(a, b), step.Maximum: max(a, b)}[operator]
}

func (m *machine) address(a step.Address) int {
	at := m.pointer[a.Side] + a.Disp
	if a.Column > 0 {
		at = m.columns[a.Column-1] + a.Disp
	}
	if a.Listed {
		at += int(m.list[a.Entry])
	}
	return at
}

func (m *machine) load(a step.Address, size int, mask uint64) []byte {
	data, at := make([]byte, size), m.address(a)
	for i := range data {
		if mask == 0 || mask>>i&1 != 0 {
			m.touch(a.Side, at+i, false)
			data[i] = m.memory[a.Side][at+i]
		}
	}
	return data
}

func (m *machine) store(a step.Address, data []byte, mask uint64) {
	at := m.address(a)
	for i, b := range data {
		if mask == 0 || mask>>i&1 != 0 {
			m.touch(a.Side, at+i, true)
			m.memory[a.Side][at+i] = b
		}
	}
}
