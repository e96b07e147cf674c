package kernel

import (
	"sync"

	"github.com/ddt/ddt/internal/kernel/asm"
)

// Interleaver returns the kernel that interleaves so many channels of elements of a size, or that
// takes them apart, with its table. It returns nil if there is none.
func (l Level) Interleaver(size, channels int, deinterleaves bool) (asm.GridKernel, *asm.InterleaveTable) {
	for i := range l.Interleavers {
		class := &l.Interleavers[i]
		kernel := class.Interleave
		if deinterleaves {
			kernel = class.Deinterleave
		}
		suitsSize := class.Size == size || class.Size == 0 && size <= asm.LaneSize/2 && size&(size-1) == 0
		if kernel != nil && class.Channels == channels && suitsSize {
			return kernel, interleaveTable(size, channels, deinterleaves)
		}
	}
	return nil, nil
}

var interleaveTables [asm.LaneSize/2 + 1][asm.MaxChannels + 1]struct {
	once                     sync.Once
	deinterleave, interleave *asm.InterleaveTable
}

func interleaveTable(size, channels int, deinterleaves bool) *asm.InterleaveTable {
	w := &interleaveTables[size][channels]
	w.once.Do(func() {
		w.deinterleave, w.interleave = new(asm.InterleaveTable), new(asm.InterleaveTable)
		for i := range w.deinterleave {
			for b := range asm.VectorSize {
				w.deinterleave[i][b], w.interleave[i][b] = 0x80, 0x80
			}
		}
		for at := range channels * asm.LaneSize {
			channel, inLine := at/size%channels, at/size/channels*size+at%size
			vector, inVector := at/asm.LaneSize, at%asm.LaneSize
			for _, lane := range [...]int{0, asm.LaneSize} {
				w.deinterleave[channel*channels+vector][lane+inLine] = byte(inVector)
				w.interleave[vector*channels+channel][lane+inVector] = byte(inLine)
			}
		}
	})
	if deinterleaves {
		return w.deinterleave
	}
	return w.interleave
}
