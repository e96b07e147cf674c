package file

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/ddt/ddt/internal/plan"
)

const (
	// keySize is the memory that an order takes for an item.
	keySize = 8
	// maxBucketBits leaves so few buckets that their ends stay in the first
	// cache level while they are filled.
	maxBucketBits = 9
	// maxRereading is how many times over the tiles of a list may read its span.
	maxRereading = 1.5
)

// An order is the items of a piece of a list, sorted by their place in the file.
// A key holds an item's distance from the lowest offset, above its index. Where
// both do not fit, the distance loses low bits and the order is only rough.
type order struct {
	piece           plan.Piece
	keys            []uint64
	lowest          int // offset
	indexBits, lost int
}

// sortItems orders the items of p, using one key for each.
func sortItems(p plan.Piece, keys []uint64) order {
	n := p.Node
	lo, hi := n.Offset(p.First), n.Offset(p.First)
	for i := range p.Count {
		offset := n.Offset(p.First + i)
		lo, hi = min(lo, offset), max(hi, offset)
	}
	o := order{piece: p, keys: keys[:p.Count], lowest: lo, indexBits: bits.Len(uint(p.Count))}
	distanceBits := bits.Len(uint(hi - lo))
	o.lost = max(distanceBits+o.indexBits-64, 0)

	// One pass of a radix sort leaves parts that are sorted within the caches.
	shift := max(distanceBits-min(maxBucketBits, o.indexBits/2), 0)
	var next [1<<maxBucketBits + 1]int
	buckets := (hi-lo)>>shift + 1
	for i := range p.Count {
		next[(n.Offset(p.First+i)-lo)>>shift+1]++
	}
	for b := range buckets {
		next[b+1] += next[b]
	}
	for i := range p.Count {
		distance := n.Offset(p.First+i) - lo
		b := distance >> shift
		o.keys[next[b]] = uint64(distance>>o.lost)<<o.indexBits | uint64(i)
		next[b]++
	}
	start := 0
	for _, end := range next[:buckets] {
		slices.Sort(o.keys[start:end])
		start = end
	}
	return o
}

// items is itemsOf, in this order.
func (o order) items(at int) iter.Seq[item] {
	return func(yield func(item) bool) {
		p := o.piece
		at -= p.Node.Start(p.First)
		for _, key := range o.keys {
			i := int(key & (1<<o.indexBits - 1))
			var it plan.Piece
			if p.Node.Kind == plan.Index && o.lost == 0 {
				// The key spares a cache miss in the list.
				it = p.Node.Child.Whole(p.Disp + o.lowest + int(key>>o.indexBits))
			} else {
				it = p.Item(i)
			}
			if !yield(newItem(it, at+p.Node.Start(p.First+i))) {
				return
			}
		}
	}
}

// step returns the distance from the i-th item to the next.
func (o order) step(i int) int { return int(o.keys[i+1]>>o.indexBits-o.keys[i]>>o.indexBits) << o.lost }

// keepsLastWrites reports whether writing in this order leaves what stream order
// would. It does if items meet only by being at one place, where the order keeps
// them as they came.
func (o order) keepsLastWrites() bool {
	n := o.piece.Node
	if n.Kind != plan.Index || o.lost > 0 {
		return false
	}
	for i := range len(o.keys) - 1 {
		if step := o.step(i); 0 < step && step < n.Child.Span() {
			return false
		}
	}
	return true
}

// rereads reports whether calls that span gaps of a size would read the list's
// part of the file too often, if all of the list were like this piece. That is
// so where the gaps of one tile are the items of the others.
func (o order) rereads(gap int) bool {
	n := o.piece.Node
	if len(o.keys) == n.Count {
		return false
	}
	span := itemSpan(n)
	var spanned float64
	for i := range len(o.keys) - 1 {
		if between := o.step(i) - span; 0 < between && between <= gap {
			spanned += float64(between)
		}
	}
	wanted := float64(n.Count) * float64(span)
	read := wanted + spanned*float64(n.Count)/float64(len(o.keys))
	return read > maxRereading*max(wanted, float64(n.Span()))
}

// itemSpan estimates the span of a list's usual item from evenly spaced ones.
func itemSpan(n *plan.Node) int {
	samples := min(n.Count, 64)
	mean := 0
	for i := range samples {
		lo, hi := n.Whole(0).Item(i * (n.Count / samples)).Bounds()
		mean += (hi - lo - mean) / (i + 1)
	}
	return mean
}

// shuffledList returns the list that is out of file order and holds the greatest
// part of n's stream, if that has more than minCount items.
func shuffledList(n *plan.Node, minCount int) *plan.Node {
	for n.Kind != plan.Block {
		switch {
		case n.Kind != plan.Loop && !n.Ascending && n.Count > minCount:
			return n
		case n.Kind == plan.Seq:
			n = slices.MaxFunc(n.Children, func(a, b *plan.Node) int { return a.Size - b.Size })
		default:
			n = n.Child
		}
	}
	return nil
}

// keyRoom returns how many bytes of a tile's room the side needs, to sort all
// the items that the rest can hold.
func (s *side) keyRoom(l limits) int {
	list := shuffledList(s.root, l.items)
	if list == nil {
		return 0
	}
	return keySize * min(list.Count, l.tile/(keySize+list.Size/list.Count)+1)
}
