package kernel

import "sync"

const maxChannels = 8

// A weaveClass turns one dense run of interleaved channels into a line for each
// channel, or back. Each step takes vectorSize bytes of every channel. A class for
// one size of element needs no table.
type weaveClass struct {
	channels, size int
	split, join    gridKernel
}

// woven sets g to weave a plane, if one of its sides is a few interleaved channels.
func (n *nest) woven(g *tiling, along, across axis, tileFits bool) bool {
	size := n.block.size
	channels, frames := along.count, across
	splits := across.src == channels*size && channels <= maxChannels && frames.count*size >= vectorSize
	if !splits {
		channels, frames = across.count, along
		if along.dst != channels*size || channels > maxChannels || frames.count*size < vectorSize {
			return false
		}
	}
	if size > windowSize/2 {
		return false
	}
	for i := range n.isa.weaves {
		class := &n.isa.weaves[i]
		// Tables take a shuffle for each pair of channels, so tiles overtake them.
		if class.channels != channels || class.size != size && (class.size != 0 || channels > maxChannels/2 && tileFits) {
			continue
		}
		if g.kernel = class.join; splits {
			g.kernel = class.split
		}
		if g.kernel == nil {
			continue
		}
		g.rows.count, g.height, g.down = 1, 1, 1
		g.cols, g.width, g.across = frames, shiftDiv(vectorSize, size), maxTouched/(2*vectorSize*maxChannels)
		n.block.weave = weaveMasks(size, channels, splits)
		return true
	}
	return false
}

// A weaveTable holds, for each output and input vector, the shuffle that picks
// what the one takes from the other. Both 16-byte lanes are alike.
type weaveTable [maxChannels * maxChannels][vectorSize]byte

var weaveTables [windowSize/2 + 1][maxChannels + 1]struct {
	once        sync.Once
	split, join *weaveTable
}

func weaveMasks(size, channels int, splits bool) *weaveTable {
	w := &weaveTables[size][channels]
	w.once.Do(func() {
		w.split, w.join = new(weaveTable), new(weaveTable)
		for i := range w.split {
			for b := range vectorSize {
				w.split[i][b], w.join[i][b] = 0x80, 0x80
			}
		}
		for woven := range channels * windowSize {
			channel, inLine := woven/size%channels, woven/size/channels*size+woven%size
			vector, inVector := woven/windowSize, woven%windowSize
			for _, lane := range [...]int{0, windowSize} {
				w.split[channel*channels+vector][lane+inLine] = byte(inVector)
				w.join[vector*channels+channel][lane+inVector] = byte(inLine)
			}
		}
	})
	if splits {
		return w.split
	}
	return w.join
}
