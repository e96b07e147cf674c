package kernel

import (
	"math"
	"slices"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/jit/step"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/plan"
)

// This file fuses the commonest conversions into the move: samples and pixels that become
// float32s, between any two nests of loops.

// A Widening is such a conversion. Its arithmetic is that of float32.
type Widening struct {
	From      elem.Elem
	BigEndian bool
	// Scale and Offset repeat along the stream. An empty one is left out.
	Scale, Offset []float64
}

const floatSize = 4

// Widens reports whether there is a Widening for a pair of elements.
func Widens(to, from elem.Elem, scales bool) bool {
	const short = 1<<elem.Int8 | 1<<elem.Uint8 | 1<<elem.Int16 | 1<<elem.Uint16 | 1<<elem.Int24 | 1<<elem.Uint24
	return to == elem.Float32 && (elem.Set(short).Has(from) || from == elem.Float32 && scales || from == elem.Int32 && !scales)
}

func (w *Widening) equals(o *Widening) bool {
	same := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
	return w == nil && o == nil || w != nil && o != nil && slices.EqualFunc(w.Scale, o.Scale, same) && slices.EqualFunc(w.Offset, o.Offset, same)
}

func (w *Widening) clone() *Widening {
	if w == nil {
		return nil
	}
	return &Widening{w.From, w.BigEndian, slices.Clone(w.Scale), slices.Clone(w.Offset)}
}

// channels returns after how many numbers the scales and the offsets repeat.
func (w *Widening) channels() int {
	scales, offsets := max(len(w.Scale), 1), max(len(w.Offset), 1)
	return min(scales/arith.GCD(scales, offsets), maxChannels+1) * min(offsets, maxChannels+1)
}

// A numberNest is loops, outermost first, around a number of each channel.
type numberNest struct {
	nest
	dst, src int // of the first number
	places   [maxChannels]struct{ dst, src, channel int }
	width    int // the places in use
}

// numberLoops returns a range as loops down to single numbers of a size, innermost first, if it is
// one nest.
func numberLoops(storage []plan.Axis, root *plan.Node, off, count, size int) (loops []plan.Axis, disp int, ok bool) {
	whole := firstPiece(root, off, count*size)
	loops, core := whole.Node.Nest(storage)
	if whole.Size() != count*size || core.Kind != plan.Block {
		return nil, 0, false
	}
	if len(loops) == 0 {
		loops = append(loops, plan.Axis{Count: count, Stride: size})
	} else if loops[0].Count = whole.Count; core.Size > size {
		loops = append(loops, plan.Axis{Count: core.Size / size, Stride: size})
	}
	slices.Reverse(loops)
	return loops, whole.Disp + whole.Node.Offset(whole.First), true
}

// set reports false unless the ranges of a key share a nest that names no byte of the
// destination twice, and that runs well without tiles.
func (n *numberNest) set(key *PairKey, dstRoot, srcRoot *plan.Node) bool {
	var dstStorage, srcStorage [maxAxes]plan.Axis
	w, count := key.Widening, key.Size/floatSize
	to, dst, ok := numberLoops(dstStorage[:0], dstRoot, key.DstOff, count, floatSize)
	from, src, alsoOK := numberLoops(srcStorage[:0], srcRoot, key.SrcOff, count, w.From.Size())
	if n.dst, n.src, n.size, n.width = dst, src, floatSize, 1; !ok || !alsoOK || w.channels() > maxChannels || !n.zip(to, from) || !n.disjoint() {
		return false
	}
	// The innermost loops, as far as they go through the channels, become places.
	for i := 0; n.width < w.channels(); i++ {
		a, left := &n.axes[i], w.channels()/n.width
		turns := min(a.count, left)
		if max(a.count, left)%turns != 0 {
			return false
		}
		n.addPlaces(a, turns, 1)
	}
	slices.Reverse(n.axes[:n.rank])
	n.normaliseLoops()
	// So do a few planes that are interleaved in the source, so that it is read only once.
	if finest := n.finestInSource(); finest >= 0 && n.axes[finest].count*n.width <= maxStoreStreams {
		n.addPlaces(&n.axes[finest], n.axes[finest].count, 0)
		n.normaliseLoops()
	}
	if finest := n.finestInSource(); finest >= 0 {
		return n.axes[n.rank-1].count <= maxChannels
	}
	return true
}

// addPlaces takes so many turns out of a loop. channelStep is 1 if each has other channels, and else 0.
func (n *numberNest) addPlaces(a *axis, turns, channelStep int) {
	for i := n.width; i < turns*n.width; i++ {
		p := n.places[i-n.width]
		p.dst, p.src, p.channel = p.dst+a.dst, p.src+a.src, p.channel+channelStep*n.width
		n.places[i] = p
	}
	n.width, *a = turns*n.width, axis{a.count / turns, turns * a.dst, turns * a.src}
}

// widenMoveOf returns nil if generated code cannot do the conversion of a key.
func widenMoveOf(key *PairKey, dst, src *plan.Node) *pairMove {
	var n numberNest
	if !n.set(key, dst, src) {
		return nil
	}
	w, m := key.Widening, &pairMove{dst: n.dst, src: n.src, size: key.Size}
	r, _ := reductionOf(elem.Sum, w.From)
	switch w.From {
	case elem.Int24:
		r.Class = step.Signed
	case elem.Uint24:
		r.Class = step.Unsigned
	}
	m.Widening = jit.Widening{Size: w.From.Size(), Class: r.Class, BigEndian: w.BigEndian}
	for i := range w.channels() {
		if len(w.Scale) > 0 {
			m.Widening.Scale = append(m.Widening.Scale, float32(w.Scale[i%len(w.Scale)]))
		}
		if len(w.Offset) > 0 {
			m.Widening.Offset = append(m.Widening.Offset, float32(w.Offset[i%len(w.Offset)]))
		}
	}
	for _, p := range n.places[:n.width] {
		m.Fields = append(m.Fields, jit.Field{Dst: p.dst, Src: p.src, Size: floatSize, Channel: uint8(p.channel)})
	}
	// Through buffers a number takes a load and a store of its own if it lies apart, and else less.
	const cycles = 2 * moveCost
	m.setLoops(n.axes[:n.rank], n.width*floatSize, cycles/floatSize)
	return m
}

// EachColumn cuts the conversion of a key into columns, a few thousand numbers of each channel at
// a time. It does nothing and reports false if there is no common nest, or if its rows are short.
func EachColumn(key *PairKey, dst, src Range, visit func(convert.Column)) bool {
	var n numberNest
	if !n.set(key, dst.Root, src.Root) || n.rank == 0 || n.axes[n.rank-1].count < 4*maxChannels {
		return false
	}
	row := n.axes[n.rank-1]
	batch := max(FirstLevelBatch/max(arith.Abs(row.dst)+arith.Abs(row.src), 1), cacheLine)
	eachTurn(n.axes[:n.rank-1], unsafe.Add(dst.Base, n.dst), unsafe.Add(src.Base, n.src), func(dst, src unsafe.Pointer) {
		for done := 0; done < row.count; done += batch {
			for _, p := range n.places[:n.width] {
				visit(convert.Column{
					Dst: unsafe.Add(dst, done*row.dst+p.dst), Src: unsafe.Add(src, done*row.src+p.src),
					DstStep: row.dst, SrcStep: row.src, Count: min(batch, row.count-done), Channel: p.channel,
				})
			}
		}
	})
	return true
}
