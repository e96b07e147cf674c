package workload

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt"
)

// A layout of the sweep packs about sweepStream bytes, out of at most about
// sweepMemory, so that it stays in the caches and the call's overhead is small.
const (
	sweepStream = 32 << 10
	sweepMemory = 256 << 10
)

// bySize has an element of each width that the kernels tell apart.
var bySize = []*ddt.Type{ddt.Uint8, ddt.Int16, ddt.Float32, ddt.Float64, ddt.Complex128}

// Sweep returns the kin of the other tables' rows, named "family/case".
func Sweep() []Row {
	var s sweep
	s.blocks()
	s.negativeStrides()
	s.oddSides()
	s.transpositions()
	s.channels()
	s.shortInnerLoops()
	s.records()
	s.lists()
	s.misaligned()
	return s
}

type sweep []Row

func (s *sweep) add(count int, t *ddt.Type, format string, args ...any) {
	*s = append(*s, Row{Name: fmt.Sprintf(format, args...), Count: count, Type: t})
}

// fitting returns how many blocks of size bytes, a stride apart, make a layout.
func fitting(size, stride int) int {
	return min(sweepStream/size, sweepMemory/max(stride, -stride))
}

func byteBlocks(size, stride int) *ddt.Type {
	return ddt.HVector(fitting(size, stride), size, stride, ddt.Byte)
}

func (s *sweep) blocks() {
	for _, size := range []int{
		1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 20, 24, 31, 32, 33, 40, 48, 63, 64, 65, 96, 100, 127, 128, 129, 192, 255, 256,
	} {
		strides := []int{size + 1, 2 * size, 3 * size, 4*size + 72}
		if size <= 4 {
			strides = append(strides, 4*size, 5*size, 8*size)
		}
		slices.Sort(strides)
		for _, stride := range slices.Compact(strides) {
			s.add(1, byteBlocks(size, stride), "blocks/%d-of-%d", size, stride)
		}
	}
}

func (s *sweep) negativeStrides() {
	for _, size := range []int{1, 2, 3, 4, 8, 12, 16, 24, 64} {
		for _, stride := range []int{size, 2 * size, 3 * size} {
			s.add(1, byteBlocks(size, -stride), "negative/%d-of-%d", size, stride)
		}
	}
	for _, size := range []int{1, 3, 4} {
		pixel := ddt.Contiguous(size, ddt.Uint8)
		s.add(1, ddt.Strided([]int{75, 101}, []int{-101 * size, size}, pixel), "negative/flip-%d", size)
		s.add(1, ddt.Strided([]int{75, 101}, []int{101 * size, -size}, pixel), "negative/mirror-%d", size)
	}
}

func (s *sweep) oddSides() {
	for _, e := range bySize[:4] {
		for _, count := range []int{1001, 4099} {
			for _, stride := range []int{2, 3} {
				s.add(1, ddt.Vector(count, 1, stride, e), "odd/%s-%d-by-%d", e, count, stride)
			}
		}
	}
	for _, e := range bySize[2:4] {
		for _, n := range []int{17, 31, 45} {
			for axis, name := range []string{"z", "y", "x"} {
				subsizes := []int{n, n, n}
				subsizes[axis] = 1
				face := ddt.Subarray([]int{n + 2, n + 2, n + 2}, subsizes, []int{1, 1, 1}, ddt.RowMajor, e)
				s.add(1, face, "odd/%s-%d-face-%s", e, n, name)
			}
		}
	}
}

func (s *sweep) transpositions() {
	for _, e := range bySize {
		for _, side := range [][2]int{{31, 33}, {64, 64}, {100, 100}, {127, 255}, {256, 256}, {13, 1000}} {
			s.add(side[1], column(side[0], side[1], e), "transpose/%s-%dx%d", e, side[0], side[1])
		}
	}
	for _, e := range []*ddt.Type{ddt.Uint8, ddt.Float32, ddt.Float64} {
		shape, strides := []int{20, 30, 36}, times(e.Size(), []int{30 * 36, 36, 1})
		for _, p := range [][3]int{{0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			permuted := func(list []int) []int { return []int{list[p[0]], list[p[1]], list[p[2]]} }
			s.add(1, ddt.Strided(permuted(shape), permuted(strides), e), "axes/%s-%d%d%d", e, p[0], p[1], p[2])
		}
	}
}

func (s *sweep) channels() {
	for _, e := range bySize[:4] {
		for channels := 2; channels <= 8; channels++ {
			frames := sweepStream/e.Size()/channels - 3
			s.add(channels, column(frames, channels, e), "split/%s-%d", e, channels)
			s.add(frames, column(channels, frames, e), "interleave/%s-%d", e, channels)
		}
	}
}

func (s *sweep) shortInnerLoops() {
	for _, e := range []*ddt.Type{ddt.Uint8, ddt.Float32, ddt.Float64} {
		for _, inner := range []int{2, 3, 4, 5, 7, 12} {
			for _, step := range []int{2, 9} {
				stride := (inner*step + 3) * e.Size()
				t := ddt.HVector(fitting(inner*e.Size(), stride), 1, stride, ddt.Vector(inner, 1, step, e))
				s.add(1, t, "inner/%s-%d-by-%d", e, inner, step)
			}
		}
	}
}

// randomRecord returns a seeded, aligned record of the given fields that is
// width bytes wide, or as little more as it takes.
func randomRecord(fields, width int, shuffle bool) *ddt.Type {
	random := seeded(fields, width)
	types, offsets, end := make([]*ddt.Type, fields), make([]int, fields), 0
	for i := range fields {
		types[i] = bySize[random.IntN(4)]
		size := types[i].Size()
		offsets[i] = roundUp(max(end, i*width/fields/size*size), size)
		end = offsets[i] + size
	}
	if shuffle {
		// Each field trades with an earlier one, so that the order always changes.
		for i := fields - 1; i > 0; i-- {
			j := random.IntN(i)
			types[i], types[j], offsets[i], offsets[j] = types[j], types[i], offsets[j], offsets[i]
		}
	}
	return ddt.Resized(0, roundUp(max(end, width), 8), ddt.Struct(slices.Repeat([]int{1}, fields), offsets, types))
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (s *sweep) records() {
	for _, family := range []string{"records", "reordered", "picked"} {
		for _, fields := range []int{2, 3, 4, 6, 9, 13, 20} {
			for _, width := range []int{3 * fields, 10 * fields, 256} {
				t := randomRecord(fields, width, family == "reordered")
				_, extent := t.Extent()
				count := fitting(t.Size(), extent)
				if family == "picked" {
					t, count = ddt.IndexedBlock(1, Pick(count/2, count), t), 1
				}
				s.add(count, t, "%s/%d-in-%d", family, fields, extent)
			}
		}
	}
}

func (s *sweep) lists() {
	for _, size := range []int{1, 2, 3, 4, 8, 12, 16, 24, 40, 64} {
		n, block := fitting(size, 4*size)/2, ddt.Contiguous(size, ddt.Byte)
		s.add(1, ddt.IndexedBlock(1, Pick(n, 4*n), block), "indexed/%d-sorted", size)
		s.add(1, ddt.IndexedBlock(1, Shuffled(n, 4*n), block), "indexed/%d-shuffled", size)
	}
	for _, e := range bySize[:4] {
		for _, longest := range []int{2, 4, 8, 16, 40} {
			lengths, starts := Ragged(sweepStream/e.Size()/(longest+1), longest)
			s.add(1, ddt.Indexed(lengths, starts, e), "ragged/%s-1-to-%d", e, longest)
		}
	}
}

func (s *sweep) misaligned() {
	kin := []string{"face-y", "milc", "specfem-3", "fft", "transpose", "ragged", "every-2nd", "stereo", "rgba-rgb", "planar", "particles", "ticks"}
	for _, row := range Cache() {
		if slices.Contains(kin, row.Name) {
			for _, skew := range []int{1, 24} {
				s.add(row.Count, row.Type, "misaligned/%s-by-%d", row.Name, skew)
				(*s)[len(*s)-1].Skew = skew
			}
		}
	}
}
