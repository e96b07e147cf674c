package jit

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ddt/ddt/internal/jit/step"
)

var isaNames = map[ISA]string{AVX2: "avx2", AVX512: "avx512", AVX512VBMI: "vbmi", NEON: "neon"}

// A trial is a random move with the arguments of one call, and a target whose costs are
// random too, so that every method gets its turn.
type trial struct {
	*rand.Rand
	Move
	Action  // of all fields, unless they are mixed
	target  Target
	count   int
	list    []int32
	columns []int // where each begins on its side
}

func (tr *trial) String() string {
	return fmt.Sprintf("%+v, count %d, list %v, on %s", tr.Move, tr.count, tr.list, isaNames[tr.target.ISA])
}

func pick[T any](tr *trial, choices ...T) T { return choices[tr.IntN(len(choices))] }

func (tr *trial) between(lo, hi int) int { return lo + tr.IntN(hi-lo+1) }

func newTrial(seed uint64, isa ISA) *trial {
	tr := &trial{Rand: rand.New(rand.NewPCG(seed, 0))}
	cost := func() float32 { return pick[float32](tr, 0.01, 0.3, 1, 5) }
	three := func() [3]float32 { return [3]float32{cost(), cost(), cost()} }
	tr.target = Target{isa, &Costs{
		Issue: pick[float32](tr, 0.01, 0.2), Load: three(), Store: three(), MaskedStore: cost(), SplitStore: cost(),
		Vector: [2]float32{0.1, 0.1}, Shuffle: [2]float32{cost(), cost()}, Permute: three(), PermutePair: three(),
	}}
	if tr.IntN(4) == 0 {
		tr.Reduction = step.Reduction{Operator: step.Operator(tr.between(1, 7)), Class: step.Class(tr.IntN(2)), Size: 1 << tr.IntN(4)}
		if tr.IntN(3) == 0 {
			tr.Reduction = step.Reduction{Operator: step.Operator(tr.between(1, 4)), Class: step.Float, Size: 4 << tr.IntN(2)}
		}
	}
	tr.Prefetch = [2]bool{tr.IntN(6) == 0, tr.IntN(6) == 0}
	tr.Style = pick(tr, Cheapest, Cheapest, Cheapest, Cheapest, Narrow, Narrow, Plain)
	if tr.Reduction.Replaces() && tr.IntN(5) == 0 {
		tr.Widening = tr.randomWidening()
	}
	tr.randomLayout()
	if tr.giveActions(); tr.Widening.Size > 0 {
		tr.narrowSource()
	} else if len(tr.Axes) == 1 && len(tr.Fields) <= step.MaxColumns && tr.list == nil && tr.Reduction.Replaces() && tr.IntN(4) == 0 &&
		!slices.ContainsFunc(tr.Fields, func(f Field) bool { return f.Terms != nil }) {
		tr.useColumns(step.Side(tr.IntN(2)))
	}
	return tr
}

// useColumns leaves more than a page between them, which must not be read.
func (tr *trial) useColumns(side step.Side) {
	tr.Columns[side], tr.columns = true, make([]int, len(tr.Fields))
	if side == step.Src {
		tr.Axes[0].Src = 0
	} else {
		tr.Axes[0].Dst = 0
	}
	at := 0
	for _, i := range tr.Perm(len(tr.Fields)) {
		tr.columns[i], at = at, at+tr.count*tr.Fields[i].Size+pageSize+tr.between(1, 9)
	}
}

var factors = [2][MaxChannels]float32{{0.5, -1.1, 0.003}, {3, 0, -0.7}}

// giveActions now and then lets each field have arithmetic of its own.
func (tr *trial) giveActions() {
	isMixed, masks := tr.IntN(4) == 0, tr.Action == Action{} && tr.IntN(5) == 0
	for i := range tr.Fields {
		f := &tr.Fields[i]
		f.Reduction, f.Widening = tr.Reduction, tr.Widening
		switch {
		case masks && i > 0 && f.Action == Action{} && tr.IntN(3) > 0:
			f.Terms = new([]Term)
			for range tr.between(0, 3) {
				t := Term{Src: tr.IntN(3), Shift: int8(tr.between(-7, 7)), Mask: byte(tr.Uint32())}
				t.Mask &= byte(0xff) >> max(t.Shift, 0) << max(-t.Shift, 0)
				if tr.IntN(4) == 0 {
					t.Shift, t.Test = 0, byte(tr.between(1, 255))
				}
				*f.Terms = append(*f.Terms, t)
			}
		case !isMixed:
		case !f.Reduction.Replaces():
			f.Reduction.Operator = step.Operator(tr.between(1, 4))
		case f.Widening.Size > 0:
			if f.Widening = pick(tr, Widening{}, tr.randomWidening(), tr.randomWidening()); f.Size%8 == 0 && f.Widening.Size > 0 {
				f.Widening.ToDouble, f.Widening.Scales, f.Widening.Offsets = true, false, false
			}
		}
	}
}

func (tr *trial) randomWidening() Widening {
	w := Widening{Size: uint8(tr.between(1, 4)), Class: step.Class(tr.IntN(2))}
	if w.BigEndian = tr.IntN(3) == 0; w.Size == 4 {
		w.Class = pick(tr, step.Signed, step.Float)
	}
	w.Scales, w.Offsets = tr.IntN(2) == 0, tr.IntN(2) == 0
	return w
}

// narrowSource closes up the source of a Widening, now and then, and gives the fields channels.
func (tr *trial) narrowSource() {
	for i := range tr.Fields {
		tr.Fields[i].Channel = uint8(tr.IntN(3))
	}
	if len(tr.Axes) > 0 && !tr.Listed[step.Src] && tr.IntN(2) == 0 {
		tr.Axes[len(tr.Axes)-1].Src = int(tr.Widening.Size) * tr.between(1, 3)
	}
}

// randomLayout draws one side as memory, and the other as its stream or as the same memory.
func (tr *trial) randomLayout() {
	unit, size, span := max(int(tr.Reduction.Size), 1), 0, 0
	gap, swaps := pick(tr, 0, 1, 3, 12, 70), tr.Reduction.Replaces() && tr.IntN(4) == 0
	widens := tr.Widening.Size > 0
	if widens {
		unit, swaps = floatSize, false
	}
	// Floats that overlap in part would make NaNs, whose bits differ between CPUs.
	aligned := func(n int) int {
		if tr.Reduction.Class == step.Float {
			return n / unit * unit
		}
		return n
	}
	for range pick(tr, 1, 1, 1, 2, 3, 5, 12) {
		f := Field{Size: unit * pick(tr, 1, 1, 2, 4, 8, tr.between(1, 9), tr.between(1, 150/unit))}
		if widens {
			f.Size = min(f.Size, pick(tr, 4, 4, 8, 40))
		}
		if swaps {
			f.Swap = pick(tr, 0, 2, 4, 8, 16)
			f.Size = max(f.Swap, 1) * pick(tr, 1, 1, tr.between(1, 9))
		}
		f.Bool = f.Swap == 0 && !widens && tr.Reduction.Replaces() && tr.IntN(12) == 0
		f.Src = aligned(span + pick(tr, 0, tr.between(0, gap), gap, pick(tr, 0, 0, 0, -tr.between(0, span), 9000)))
		span, tr.Fields = max(span, f.Src+f.Size), append(tr.Fields, f)
	}
	if tr.IntN(4) == 0 {
		tr.Shuffle(len(tr.Fields), func(i, j int) { tr.Fields[i], tr.Fields[j] = tr.Fields[j], tr.Fields[i] })
	}
	for i := range tr.Fields {
		tr.Fields[i].Dst, size = size, size+tr.Fields[i].Size
	}
	tr.count = 1
	for range pick(tr, 0, 1, 1, 1, 1, 2, 2, 3, 4) {
		tr.count = tr.between(1, max(min(pick(tr, 4, 40, 300), 20_000/size, 400_000/span), 1))
		stride := aligned(pick(tr, span, span+tr.between(0, gap), 2*span, 3*span, -span, -span-gap, tr.between(-span, span), 0, span+pick(tr, 0, 4095, 4096)))
		tr.Axes = slices.Insert(tr.Axes, 0, Axis{tr.count, size, stride})
		size, span = size*tr.count, span+(tr.count-1)*max(stride, -stride)
	}
	memory := []step.Side{step.Src}
	switch tr.IntN(5) {
	case 0, 1:
		memory[0] = step.Dst
		for i, f := range tr.Fields {
			tr.Fields[i].Dst, tr.Fields[i].Src = f.Src, f.Dst
		}
		for i, a := range tr.Axes {
			tr.Axes[i].Dst, tr.Axes[i].Src = a.Src, a.Dst
		}
	case 2:
		memory = append(memory, step.Dst)
		for i := range tr.Fields {
			tr.Fields[i].Dst = tr.Fields[i].Src
		}
		for i := range tr.Axes {
			tr.Axes[i].Dst = tr.Axes[i].Src
		}
	}
	switch {
	case len(tr.Axes) > 1 && tr.IntN(3) == 0:
		tr.Axes[0], tr.Axes[1] = tr.Axes[1], tr.Axes[0] // as for channels
		tr.count = tr.Axes[0].Count
	case len(tr.Axes) > 0 && tr.IntN(3) == 0:
		step := max(tr.Axes[0].stride(memory[0]), unit)
		for _, side := range memory {
			tr.Listed[side] = true
		}
		for _, i := range tr.Perm(2 * tr.count)[:tr.count] {
			tr.list = append(tr.list, int32((i-tr.count)*step))
		}
		if tr.IntN(2) == 0 && (tr.count+1)*step <= pageSize {
			slices.Sort(tr.list)
			tr.ListStep = step
		}
	}
}

// eachField visits the fields of the whole call in order, with their places.
func (tr *trial) eachField(visit func(f Field, dst, src int)) {
	if tr.hasColumns() {
		for i := range tr.count {
			for column, f := range tr.Fields {
				if at := tr.columns[column] + i*f.Size; tr.Columns[step.Src] {
					visit(f, f.Dst+i*tr.Axes[0].Dst, at)
				} else {
					visit(f, at, f.Src+i*tr.Axes[0].Src)
				}
			}
		}
		return
	}
	var nest func(axes []Axis, at [2]int)
	nest = func(axes []Axis, at [2]int) {
		if len(axes) == 0 {
			for _, f := range tr.Fields {
				visit(f, at[step.Dst]+f.Dst, at[step.Src]+f.Src)
			}
			return
		}
		for i := range axes[0].Count {
			next := at
			for side := range next {
				if len(axes) == len(tr.Axes) && tr.Listed[side] {
					next[side] += int(tr.list[i])
				} else {
					next[side] += i * axes[0].stride(step.Side(side))
				}
			}
			nest(axes[1:], next)
		}
	}
	nest(tr.Axes, [2]int{})
}

// named returns, for each side, the lowest displacement, and from there on which bytes the
// call names.
func (tr *trial) named() (lo [2]int, named [2][]bool) {
	lo, hi := [2]int{math.MaxInt, math.MaxInt}, [2]int{math.MinInt, math.MinInt}
	tr.eachField(func(f Field, dst, src int) {
		lo, hi = [2]int{min(lo[0], dst), min(lo[1], src)}, [2]int{max(hi[0], dst+f.Size), max(hi[1], src+max(f.reads(), 1))}
	})
	named = [2][]bool{make([]bool, hi[0]-lo[0]), make([]bool, hi[1]-lo[1])}
	tr.eachField(func(f Field, dst, src int) {
		for i := range f.Size {
			named[step.Dst][dst-lo[0]+i] = true
		}
		for i := range f.reads() {
			if i%f.Widening.unit() < f.Widening.unit()-f.Widening.unread() {
				named[step.Src][src-lo[1]+i] = true
			}
		}
	})
	return lo, named
}

// fill writes noise. For floats every fourth byte is small, so that no result overflows or is a NaN.
func (tr *trial) fill(p []byte) {
	var noise [1020]byte // whose length is no multiple of a vector's
	for i := range noise {
		if noise[i] = byte(tr.Uint32() * uint32(tr.IntN(4))); i%4 == 3 && tr.Reduction.Class == step.Float {
			noise[i] &= 0xbe
		}
	}
	for len(p) > 0 {
		p = p[copy(p, noise[:]):]
	}
}

// model returns what the destination should become.
func (tr *trial) model(memory [2][]byte, lo [2]int) []byte {
	want := slices.Clone(memory[step.Dst])
	tr.eachField(func(f Field, dst, src int) {
		to, from := want[dst-lo[step.Dst]:][:f.Size], memory[step.Src][src-lo[step.Src]:][:f.reads()]
		if f.Terms != nil {
			clear(to)
			for _, t := range *f.Terms {
				for i := range to {
					x := from[i+t.Src] >> max(t.Shift, 0) << max(-t.Shift, 0)
					if t.Test != 0 {
						x = -min(x&t.Test, 1)
					}
					to[i] |= x & t.Mask
				}
			}
			return
		}
		if f.Widening.Size > 0 {
			widen(to, from, f.Widening, f.Channel)
			return
		}
		if !f.Reduction.Replaces() {
			reduce(f.Reduction, to, from)
			return
		}
		for i := range to {
			if to[i] = from[i^max(f.Swap-1, 0)]; f.Bool {
				to[i] = min(to[i], 1)
			}
		}
	})
	return want
}

func widen(to, from []byte, w Widening, channel uint8) {
	for at := 0; at < len(to); at += w.unit() {
		number := slices.Clone(from[at:][:w.Size])
		if w.BigEndian {
			slices.Reverse(number)
		}
		if w.ToDouble {
			binary.LittleEndian.PutUint64(to[at:], math.Float64bits(numberOf(number, w.Class)))
			continue
		}
		x := float32(numberOf(number, w.Class))
		if w.Class == step.Float {
			x = math.Float32frombits(binary.LittleEndian.Uint32(number)) // which keeps a signalling NaN
		}
		if w.Scales {
			x = float32(x * factors[0][channel])
		}
		if w.Offsets {
			x += factors[1][channel]
		}
		binary.LittleEndian.PutUint32(to[at:], math.Float32bits(x))
	}
}
