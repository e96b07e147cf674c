package kernel

import "sync"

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
