package amd64

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/mmcloughlin/avo/operand"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

// A bunch moves several blocks that are neighbours in the stream. Loads and stores
// share their ports, so it touches the stream with as few as it can. next gives
// the place of each block in memory.
type bunch struct {
	dir  catalog.Direction
	move func(next func() mem, stream mem)
}

func (g *generator) bunchClasses() {
	for _, class := range []struct {
		dir         catalog.Direction
		size, count int
	}{
		{catalog.Pack, 1, 16}, {catalog.Pack, 2, 8}, {catalog.Pack, 4, 8}, {catalog.Pack, 8, 8},
		{catalog.Pack, 12, 8}, {catalog.Pack, 16, 4}, {catalog.Pack, 24, 4},
		{catalog.Unpack, 1, 16}, {catalog.Unpack, 2, 16}, {catalog.Unpack, 3, 16}, {catalog.Unpack, 4, 8},
	} {
		verb, move := "deal", g.deal
		switch {
		case class.dir == catalog.Pack && class.size < 4:
			verb, move = "collect", g.insert
		case class.dir == catalog.Pack:
			verb, move = "collect", g.blend
		}
		b := body{unroll: class.count, size: class.size, looksAhead: true, setup: func(_, _, _ gp) func(dst, src mem) {
			return func(dst, src mem) {
				for at, width := range pieces(0, class.size, 16) {
					g.move(width, dst.Offset(at), src.Offset(at))
				}
			}
		}}
		b.bunch = &bunch{class.dir, func(next func() mem, stream mem) { move(class.size, class.count, next, stream) }}
		var lists []catalog.Direction
		if class.size <= 8 { // Wider blocks of a list wait for memory either way.
			lists = append(lists, class.dir)
		}
		m := g.mover(fmt.Sprint(verb, " ", class.size), b, lists...)
		g.level.Add("bunches", fmt.Sprintf("{%s, %d, %d, %s}", class.dir, class.size, class.count, m))
	}
}

// pieces cuts a range into powers of two, each at a multiple of its width.
func pieces(start, end, widest int) func(yield func(at, width int) bool) {
	return func(yield func(at, width int) bool) {
		for at := start; at < end; {
			width := min(1<<bits.TrailingZeros(uint(at|widest)), 1<<(bits.Len(uint(end-at))-1))
			if !yield(at, width) {
				return
			}
			at += width
		}
	}
}

// shortRowClasses generates kernels whose item is a whole inner loop. Its blocks
// lie table.dstLine or table.srcLine apart.
func (g *generator) shortRowClasses() {
	for size := 1; size <= 8; size *= 2 {
		for count := 3; count <= 16; count++ {
			for _, dir := range []catalog.Direction{catalog.Pack, catalog.Unpack} {
				b := body{unroll: max(8/count, 1), size: count * size, neverAhead: true, oneRow: true, setup: func(t, _, _ gp) func(dst, src mem) {
					if dir == catalog.Pack {
						line := g.stride(field(t, "table_srcLine"))
						return func(dst, src mem) { g.insert(size, count, g.walk(src, line), dst) }
					}
					line := g.stride(field(t, "table_dstLine"))
					return func(dst, src mem) { g.deal(size, count, g.walk(dst, line), src) }
				}}
				m := g.mover(fmt.Sprintf("%s row %d of %d", strings.ToLower(string(dir)), count, size), b, dir)
				g.level.Add("shortRows", fmt.Sprintf("{%s, %d, %d, %s}", dir, size, count, m))
			}
		}
	}
}

// insert collects blocks of up to 8 bytes in 16-byte vectors.
func (g *generator) insert(size, count int, next func() mem, stream mem) {
	insert := map[int]func(i, m, x, y operand.Op){1: g.VPINSRB, 2: g.VPINSRW, 4: g.VPINSRD, 8: g.VPINSRQ}[size]
	for at, width := range pieces(0, count*size, 16) {
		if width == size || width < 4 {
			for i := 0; i < width; i += size {
				g.move(size, stream.Offset(at+i), next())
			}
			continue
		}
		v, store := g.vector(width)
		for i := range width / size {
			switch {
			case i == 0 && size >= 4:
				map[int]func(from, to operand.Op){4: g.VMOVD, 8: g.VMOVQ}[size](next(), v)
			case i == 0:
				g.VPXOR(v, v, v)
				fallthrough
			default:
				insert(imm(i), next(), v, v)
			}
		}
		store(v, stream.Offset(at))
	}
}

// blend collects blocks of whole 32-bit words. A broadcast is only a load, and a
// blend runs on any port.
func (g *generator) blend(size, count int, next func() mem, stream mem) {
	broadcast := map[int]func(...operand.Op){
		4: g.VPBROADCASTD, 8: g.VPBROADCASTQ, 16: func(ops ...operand.Op) { g.VBROADCASTI128(ops[0], ops[1]) },
	}
	var out vec
	for start := 0; start < count*size; start += size {
		block := next()
		for at, width := range pieces(start, start+size, 16) {
			v := g.YMM()
			broadcast[width](block.Offset(at-start), v)
			if at%32 == 0 {
				out = v
			} else {
				g.VPBLENDD(operand.U8((1<<(width/4)-1)<<(at%32/4)), v, out, out)
			}
			if (at+width)%32 == 0 {
				g.VMOVDQU(out, stream.Offset(at+width-32))
			}
		}
	}
}

// deal stores narrow blocks from a register that it shifts along. Below 4 bytes, every
// second store is from a vector instead, which takes other ports.
func (g *generator) deal(size, count int, next func() mem, stream mem) {
	word, wordSize, v := g.GP64(), min(8, 1<<(bits.Len(uint(count*size))-1)), g.XMM()
	inWord, wordEnd, vectorEnd, stores := 0, 0, 0, 0
	for start := 0; start < count*size; start += size {
		block := next()
		for offset, width := range pieces(0, size, 8) {
			at, to := start+offset, block.Offset(offset)
			if stores++; stores%2 == 0 && size < 4 && at|15 < count*size {
				if at >= vectorEnd {
					vectorEnd = at&^15 + 16
					g.VMOVDQU(stream.Offset(vectorEnd-16), v)
				}
				extract := map[int]func(i, x, m operand.Op){1: g.VPEXTRB, 2: g.VPEXTRW}[width]
				extract(imm(at%16/width), v, to)
				continue
			}
			if at+width > wordEnd {
				inWord = min(at, count*size-wordSize)
				wordEnd = inWord + wordSize
				g.loadInteger(wordSize, stream.Offset(inWord), word)
			}
			if at > inWord {
				g.SHRQ(imm(8*(at-inWord)), word)
				inWord = at
			}
			g.storeInteger(width, word, to)
		}
	}
}
