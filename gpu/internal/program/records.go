package program

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

const (
	// maxRecord bounds the stream bytes of a record.
	maxRecord = 256
	// sharedWords is what a group holds of both sides together.
	sharedWords = 5 << 10
	// A tile has whole warps of periods, up to maxPeriods.
	warpSize   = 32
	maxPeriods = 8 * Threads
	// minRecords is the shortest axis that is worth a group.
	minRecords = 64
	// farStride is never the finest.
	farStride = math.MaxInt &^ (WordSize - 1)
)

// fields says where each stream byte of a record lies, in a form that can be compared: an
// int32 of its offset times two, plus one for a Bool.
type fields string

// fieldsOf returns "" for a block, and for a node that is too large.
func fieldsOf(n *plan.Node) fields {
	if n.Kind == plan.Block || n.Size > maxRecord || n.Span() > math.MaxInt32/2 {
		return ""
	}
	var text []byte
	n.Whole(0).Blocks(func(p plan.Piece) bool {
		for i := range p.Count {
			b := blockByte(p.Node.Elem, p.First+i)
			text = binary.LittleEndian.AppendUint32(text, uint32(2*(p.Disp+b.offset))+uint32(flag(b.isBool)))
		}
		return true
	})
	return fields(text)
}

// A recordByte is where one stream byte lies.
type recordByte struct {
	offset int
	isBool bool
}

func blockByte(e elem.Elem, i int) recordByte {
	if isSwap(e) {
		i += e.Size() - 1 - 2*(i%e.Size())
	}
	return recordByte{i, e == elem.Bool}
}

func (s jointSide) record(size int) []recordByte {
	record := make([]recordByte, size)
	for i := range record {
		if s.fields == "" {
			record[i] = blockByte(s.elem, i)
		} else {
			code := int(int32(binary.LittleEndian.Uint32([]byte(s.fields[4*i:][:4]))))
			record[i] = recordByte{code >> 1, code&1 == 1}
		}
	}
	return record
}

func repeat(record []recordByte, count, stride int) (all []recordByte) {
	for i := range count {
		for _, b := range record {
			all = append(all, recordByte{b.offset + i*stride, b.isBool})
		}
	}
	return all
}

// recordsKernel returns kernels/records.cl, if j is a long row of small records. Short
// axes, such as the channels of a pixel, become part of the record.
func (j *jointNest) recordsKernel() (Kernel, bool) {
	to, from := j.to.record(j.block), j.from.record(j.block)
	g := grid{axes: j.axes[:j.depth]}
	outside := slices.Clone(g.axes) // with the axes of the record moved out of the way
	for range j.depth - 1 {
		x, y := finest(outside)
		if outside[y].Count < outside[x].Count {
			x = y
		}
		a := outside[x]
		if a.Count >= minRecords || a.Count*len(to) > maxRecord {
			break
		}
		to, from = repeat(to, a.Count, a.Dst), repeat(from, a.Count, a.Src)
		g.perTile[x], outside[x] = a.Count, nest.Loop(math.MaxInt, farStride, farStride)
	}
	g.x, g.y = finest(outside)
	along := outside[g.x]
	for i, a := range outside {
		if i != g.x && (a.Dst|a.Src)%WordSize != 0 {
			return Kernel{}, false
		}
	}
	if g.x != g.y || g.perTile[g.x] > 0 || along.Count < minRecords {
		return Kernel{}, false
	}

	period := WordSize / lowestBit(WordSize|along.Dst|along.Src)
	dst, src := newPeriod(to, period, along.Dst, j.to.phase), newPeriod(from, period, along.Src, j.from.phase)
	pitch := (len(dst.words) | 1) + (len(src.words) | 1)
	periods := min(maxPeriods, sharedWords/pitch/warpSize*warpSize, arith.CeilDiv(along.Count, period))
	if periods == 0 || !dst.fitsTable() || !src.fitsTable() {
		return Kernel{}, false
	}
	s := newSource(WordSize)
	s.define("PERIOD", period).define("PERIODS", periods).define("TO_GAPS", dst.partialBytes()).define("TO_PIECE", dst.piece())
	s.defineText("PERMUTE", permutation(dst, src))
	dst.define(s, "TO_")
	src.define(s, "FROM_")
	s.sharedBytes = periods * pitch * WordSize
	g.perTile[g.x] = periods * period
	return g.kernel(s, "records", "records"), true
}

// A period is as many records as bring one side back to the same place in a word.
type period struct {
	records, step int
	// bytes are in stream order, with offsets from the word where the period starts.
	bytes []recordByte
	phase int
	words []int // the offsets of the words that hold them, ascending
	masks map[int]uint32
}

func newPeriod(record []recordByte, records, stride, phase int) period {
	p := period{records: records, step: records * stride, bytes: repeat(record, records, stride), phase: phase % WordSize, masks: map[int]uint32{}}
	for i := range p.bytes {
		p.bytes[i].offset += p.phase
		offset := p.bytes[i].offset
		for r := i / len(record); r < records; r++ {
			p.masks[offset&^(WordSize-1)] |= 1 << (WordSize*r + offset&(WordSize-1))
		}
	}
	p.words = slices.Sorted(maps.Keys(p.masks))
	return p
}

func (p period) fitsTable() bool {
	return p.words[0]-p.phase >= math.MinInt32 && p.words[len(p.words)-1] <= math.MaxInt32
}

// place returns the word and the byte in it of stream byte i.
func (p period) place(i int) (word, lane int) {
	offset := p.bytes[i].offset
	word, _ = slices.BinarySearch(p.words, offset&^(WordSize-1))
	return word, offset & (WordSize - 1)
}

// partialBytes returns the mask of the bytes that are named in a word with a gap.
func (p period) partialBytes() (all int) {
	const whole = 1<<WordSize - 1
	for _, masks := range p.masks {
		if mask := int(masks >> (WordSize * (p.records - 1))); mask != whole {
			all |= mask
		}
	}
	return all
}

// piece returns 2 if every mask names whole halves of its word, and otherwise 1.
func (p period) piece() int {
	for _, masks := range p.masks {
		if (masks^masks>>1)&0x5555 != 0 {
			return 1
		}
	}
	return 2
}

func (p period) define(s *source, side string) {
	var table strings.Builder
	for _, offset := range p.words {
		fmt.Fprintf(&table, "{%d, %#x}, ", offset-p.phase, p.masks[offset])
	}
	planar := len(p.words) > arith.Abs(p.step)/WordSize+1
	s.define(side+"WORDS", len(p.words)).define(side+"STEP", p.step).define(side+"PLANAR", int(flag(planar)))
	s.defineText(side+"TABLE", "{"+table.String()+"}")
}

// permutation returns the statements that make each word of dst from the words of src.
func permutation(dst, src period) string {
	// Bytes that move from one word by one distance are taken together.
	type take struct {
		word, distance int
		mask           uint32
	}
	all, bools := make([][]take, len(dst.words)), make([]uint32, len(dst.words))
	for i, b := range dst.bytes {
		to, toLane := dst.place(i)
		from, fromLane := src.place(i)
		k := slices.IndexFunc(all[to], func(t take) bool { return t.word == from && t.distance == toLane-fromLane })
		if k < 0 {
			k, all[to] = len(all[to]), append(all[to], take{word: from, distance: toLane - fromLane})
		}
		all[to][k].mask |= 0xff << (8 * fromLane)
		if b.isBool {
			bools[to] |= 0xff << (8 * toLane)
		}
	}
	var text strings.Builder
	for to, takes := range all {
		fmt.Fprintf(&text, " \\\n\tout[%d] = with_bools(0", to)
		for _, t := range takes {
			fmt.Fprintf(&text, " | TAKE(%d, %#xu, %d, %d)", t.word, t.mask, max(t.distance, 0), max(-t.distance, 0))
		}
		fmt.Fprintf(&text, ", %#xu);", bools[to])
	}
	return text.String()
}
