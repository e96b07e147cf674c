package step

import "encoding/binary"

// MaxImmediate bounds the numbers that a back end writes into instructions. Larger
// displacements and counts, and all tables and masks, are read from a Pool, which is
// never executable. So a description from a stranger cannot spell an instruction
// inside an operand: it chooses at most 12 bits of one.
const MaxImmediate = 1<<12 - 1

// A Pool collects the constants of one piece of code.
type Pool struct {
	Bytes  []byte
	tables map[Table]int
	words  map[uint64]int
}

// Table returns the offset of t in the pool.
func (p *Pool) Table(t *Table) int {
	at, ok := p.tables[*t]
	if !ok {
		if p.tables == nil {
			p.tables = map[Table]int{}
		}
		p.Bytes = append(p.Bytes, make([]byte, -len(p.Bytes)&(MaxWidth-1))...)
		at, p.tables[*t], p.Bytes = len(p.Bytes), len(p.Bytes), append(p.Bytes, t[:]...)
	}
	return at
}

// Word returns the offset of a little-endian word in the pool.
func (p *Pool) Word(word uint64) int {
	at, ok := p.words[word]
	if !ok {
		if p.words == nil {
			p.words = map[uint64]int{}
		}
		at, p.words[word], p.Bytes = len(p.Bytes), len(p.Bytes), binary.LittleEndian.AppendUint64(p.Bytes, word)
	}
	return at
}

// SplitDisp returns a displacement as a part for the pool, which is 0 if it can be, and
// the rest. Neighbours mostly share their far part.
func SplitDisp(disp int) (far, near int) {
	far = disp / (MaxImmediate + 1) * (MaxImmediate + 1)
	return far, disp - far
}
