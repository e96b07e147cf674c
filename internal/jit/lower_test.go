package jit

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/ddt/ddt/internal/jit/amd64"
	"github.com/ddt/ddt/internal/jit/arm64"
	"github.com/ddt/ddt/internal/jit/step"
)

var seeds = flag.Uint64("seeds", 600, "random moves for each instruction set")

func numSeeds() uint64 {
	if testing.Short() {
		return min(*seeds, 150)
	}
	return *seeds
}

// interpret holds the lowering of a trial to the model and to the rules on gaps. It returns
// the method, or "" if the move was declined.
func (tr *trial) interpret(t *testing.T) string {
	l, ok := Lower(&tr.Move, tr.target)
	if !ok {
		return ""
	}
	defer func() {
		if r := recover(); r != nil {
			t.Fatalf("%v\n%v\n%s", r, tr, step.Dump(l.Steps))
		}
	}()
	lo, named := tr.named()
	m := machine{features: tr.target.ISA.features(), pointer: [2]int{-lo[0], -lo[1]}, list: tr.list, columns: slices.Clone(tr.columns), left: tr.count}
	for side := range m.memory {
		m.memory[side] = make([]byte, len(named[side]))
		tr.fill(m.memory[side])
	}
	// Bytes may be read in a gap that is too short to hold a page.
	readable := slices.Clone(named[step.Src])
	for at, last := 0, 0; at < len(readable); at++ {
		if readable[at] {
			for i := last + 1; i < at && at-last <= pageSize; i++ {
				readable[i] = true
			}
			last = at
		}
	}
	m.touch = func(side step.Side, at int, writes bool) {
		if side == step.Dst && !named[side][at] || side == step.Src && (writes || !readable[at]) {
			panic(fmt.Sprintf("byte %d of side %d is touched", at+lo[side], side))
		}
	}
	want := tr.model(m.memory, lo)
	if m.run(l.Steps); !bytes.Equal(m.memory[step.Dst], want) {
		panic("wrong bytes")
	}
	return l.Method
}

func TestLoweringMatchesModel(t *testing.T) {
	for isa, methods := range map[ISA]int{AVX2: 6, AVX512: 7, AVX512VBMI: 7, NEON: 5} {
		t.Run(isaNames[isa], func(t *testing.T) {
			used := map[string]int{}
			for seed := range numSeeds() {
				used[newTrial(seed, isa).interpret(t)]++
			}
			if delete(used, ""); len(used) < methods && !testing.Short() {
				t.Errorf("only these methods were tried: %v", used)
			}
		})
	}
}

func FuzzLowering(f *testing.F) {
	f.Add(uint64(0), uint8(0))
	f.Fuzz(func(t *testing.T, seed uint64, isa uint8) { newTrial(seed, AVX2+ISA(isa%4)).interpret(t) })
}

var plainCosts = &Costs{
	Issue: 0.2, Load: [3]float32{0.5, 0.5, 0.5}, Store: [3]float32{1, 1, 1}, SplitStore: 1,
	Vector: [2]float32{0.3, 0.5}, Shuffle: [2]float32{1, 1}, Permute: [3]float32{1, 1, 1}, PermutePair: [3]float32{2, 2, 1},
}

func TestDump(t *testing.T) {
	l, _ := Lower(&Move{Fields: []Field{{Size: 8, Action: Action{Swap: 8}}, {Dst: 8, Src: 20, Size: 1, Action: Action{Bool: true}}, {Dst: 9, Src: 4096, Size: 32}}}, Target{AVX2, plainCosts})
	want := `load word:8 = src+0
reverse word:8
store dst+0 = word:8
load word:1 = src+20
test word:1
store dst+8 = word:1
load v0:32 = src+4096
store dst+9 = v0:32
`
	if got := step.Dump(l.Steps); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

// Counts and strides must not make the code longer, and the largest item has a bound.
func TestCodeIsSmall(t *testing.T) {
	const maxCode = 48 << 10
	widest := Move{Axes: []Axis{{0, MaxItemSize, 1 << 12}}, Prefetch: [2]bool{true, true}}
	for i := range MaxFields {
		widest.Fields = append(widest.Fields, Field{Dst: 7 * i, Src: 5000 * i, Size: 7})
	}
	for isa := range isaNames {
		moves := []*Move{&widest}
		for seed := range numSeeds() {
			moves = append(moves, &newTrial(seed, isa).Move)
		}
		for _, m := range moves {
			if l, ok := Lower(m, Target{isa, plainCosts}); ok {
				if code, _ := encodeFor(isa, l.Steps); len(code) > maxCode {
					t.Fatalf("%+v takes %d bytes on %s", m, len(code), isaNames[isa])
				}
			} else if m == &widest {
				t.Errorf("the widest item is declined on %s", isaNames[isa])
			}
		}
	}
}

// A stranger picks the strides, counts and displacements. Large ones must lie in the pool,
// and not among the instructions.
func TestDescriptionsDoNotSpellCode(t *testing.T) {
	const chosen = 0x1a5b // as are the three numbers that follow it
	m := &Move{Fields: []Field{{Dst: 0, Src: 0, Size: 4}, {Dst: 4, Src: chosen, Size: 2}}, Axes: []Axis{{0, chosen + 1, chosen + 1}, {chosen + 2, 600, chosen + 3}, {100, 6, 9}}}
	for isa := range isaNames {
		l, ok := Lower(m, Target{isa, plainCosts})
		if !ok {
			t.Fatal("the move is declined")
		}
		code, _ := encodeFor(isa, l.Steps)
		for n := chosen; n <= chosen+3; n++ {
			if bytes.Contains(code, []byte{byte(n), byte(n >> 8), 0}) {
				t.Errorf("the code for %s holds %#x", isaNames[isa], n)
			}
		}
	}
}

// encodeFor reaches the back ends of other machines too.
func encodeFor(isa ISA, steps []step.Step) ([]byte, *step.Pool) {
	if isa == NEON {
		return arm64.Encode(steps)
	}
	return amd64.Encode(steps, isa != AVX2)
}
