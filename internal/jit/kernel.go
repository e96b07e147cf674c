package jit

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/jit/execmem"
	"github.com/ddt/ddt/internal/jit/step"
	"github.com/ddt/ddt/internal/mem"
)

// Invariant of unsafe in this file: the caller of Run has proved that every byte which the
// move names lies in live, pointer-free memory, and that the two sides do not overlap.

// A Kernel is the code for one shape of move. Its pages are freed when it is collected.
type Kernel struct {
	// The assembly reads these two.
	entry, constants *byte

	// Method and Cost are those of its Lowering.
	Method string
	Cost   float32

	// pool has the constants, and arguments says where the tables of scales and offsets lie among them.
	pool      []byte
	arguments []int
	filled    atomic.Pointer[filledPool]
}

// Run moves count turns of the first axis. On a listed side the pointer is the one that the
// offsets from list on are added to. On any other it is to the first turn.
func (k *Kernel) Run(dst, src unsafe.Pointer, count int, list *int32) {
	call(k, dst, src, count, list)
	runtime.KeepAlive(k)
}

// A Call is a kernel with the arguments that do not change.
type Call struct {
	// The assembly reads these four.
	entry, constants *byte
	Count            int
	list             *int32

	kernel *Kernel
}

// With returns the call of k for a count and a list.
func (k *Kernel) With(count int, list *int32) Call { return Call{k.entry, k.constants, count, list, k} }

// Run is that of its kernel, in fewer instructions. The kernel outlives the call, since no cycle
// of the collector can begin or end while the code runs.
func (c *Call) Run(dst, src unsafe.Pointer) { callWith(c, dst, src) }

const (
	// maxMapped bounds the executable memory. Past it, moves stay in the prebuilt tier.
	maxMapped = 16 << 20
	// numRecent kernels are kept even without a user, so that a Type which is built anew
	// at every step of a simulation finds its code again. They give way once room is short.
	numRecent = 256
)

type shape struct {
	target Target
	move   string
}

var cache struct {
	sync.Mutex
	kernels map[shape]weak.Pointer[Kernel]
	recent  [numRecent]*Kernel
	next    int
	mapped  int
	refused bool // the system allows no executable memory
}

// Compile returns the kernel for m, if its cost is under limit. It returns nil if it is not,
// if m is past the limits, or if there is no executable memory to be had.
func Compile(m *Move, t Target, limit float32) *Kernel {
	key := shape{t, string(m.appendShape(make([]byte, 0, 128)))}
	k, hasRoom := lookUp(key)
	if k == nil && hasRoom {
		if l, ok := Lower(m, t); ok && l.Cost < limit {
			k = load(key, l)
		}
	}
	if k == nil || k.Cost >= limit {
		return nil
	}
	return k
}

func lookUp(key shape) (k *Kernel, hasRoom bool) {
	cache.Lock()
	defer cache.Unlock()
	if k = cache.kernels[key].Value(); k != nil && !slices.Contains(cache.recent[:], k) {
		keepRecent(k)
	}
	if cache.mapped >= maxMapped {
		clear(cache.recent[:])
	}
	return k, !cache.refused && cache.mapped < maxMapped
}

// keepRecent lets the kernels without a user take a quarter of the room, whatever the size of a page.
func keepRecent(k *Kernel) {
	cache.recent[cache.next], cache.next = k, (cache.next+1)%min(numRecent, maxMapped/4/os.Getpagesize())
}

func load(key shape, l Lowering) *Kernel {
	code, pool := key.target.ISA.encode(l.Steps)
	var arguments []int
	step.Visit(l.Steps, func(s *step.Step) {
		if (s.Op == step.Multiply || s.Op == step.Add) && !slices.Contains(arguments, pool.Table(s.Table)) {
			arguments = append(arguments, pool.Table(s.Table))
		}
	})
	if len(arguments) > 0 && len(pool.Bytes) > maxScaledPool {
		return nil
	}
	cache.Lock()
	defer cache.Unlock()
	if k := cache.kernels[key].Value(); k != nil {
		return k // Another goroutine was faster.
	}
	region, err := execmem.Load(code)
	if err != nil {
		cache.refused = errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)
		return nil
	}
	k := &Kernel{entry: &region[0], constants: unsafe.SliceData(pool.Bytes), Method: l.Method, Cost: l.Cost}
	k.pool, k.arguments = pool.Bytes, arguments
	if cache.kernels == nil {
		cache.kernels = map[shape]weak.Pointer[Kernel]{}
	}
	cache.kernels[key] = weak.Make(k)
	cache.mapped += pagesOf(region)
	keepRecent(k)
	runtime.AddCleanup(k, func(region execmem.Region) { unload(key, region) }, region)
	return k
}

func unload(key shape, region execmem.Region) {
	cache.Lock()
	defer cache.Unlock()
	if cache.kernels[key].Value() == nil {
		delete(cache.kernels, key)
	}
	if region.Free() == nil {
		cache.mapped -= pagesOf(region)
	}
}

func pagesOf(r execmem.Region) int { return arith.CeilDiv(len(r), os.Getpagesize()) * os.Getpagesize() }

// IsFull reports whether new code must wait until some has been collected.
func IsFull() bool { return Mapped() >= maxMapped }

// Mapped returns the bytes of executable memory in use.
func Mapped() int {
	cache.Lock()
	defer cache.Unlock()
	return cache.mapped
}

// maxScaledPool bounds the constants of a kernel that has arguments among them.
const maxScaledPool = 2 << 10

// Factors are the scales and then the offsets of a call, by Channel, as the bits of float32s.
type Factors [2][MaxChannels]uint32

// A filledPool is a copy of the constants, with some Factors among them.
type filledPool struct {
	factors Factors
	bytes   []byte
}

// RunScaled is Run for a move with scales or offsets. It puts them in a copy of the constants, so
// that one piece of code serves all values. The first copy is kept, since most programs have no other.
func (k *Kernel) RunScaled(dst, src unsafe.Pointer, count int, list *int32, factors *Factors) {
	if k.filled.Load() == nil {
		k.filled.Store(&filledPool{*factors, k.fill(make([]byte, len(k.pool)), factors)})
	}
	if kept := k.filled.Load(); kept.factors == *factors {
		k.runOn(kept.bytes, dst, src, count, list)
		return
	}
	var pool [maxScaledPool]byte
	k.runOn(k.fill(pool[:], factors), dst, src, count, list)
}

func (k *Kernel) fill(pool []byte, factors *Factors) []byte {
	copy(pool, k.pool)
	for _, start := range k.arguments {
		from, to := (*step.Table)(k.pool[start:]), (*step.Table)(pool[start:])
		for at := 0; at < step.MaxWidth; at += floatSize {
			binary.LittleEndian.PutUint32(to[at:at+floatSize], factors[from[at+1]&1][from[at]%MaxChannels])
		}
	}
	return pool
}

func (k *Kernel) runOn(pool []byte, dst, src unsafe.Pointer, count int, list *int32) {
	callWith(mem.OnStack(&Call{k.entry, (*byte)(mem.Start(pool)), count, list, k}), dst, src)
	runtime.KeepAlive(k)
	runtime.KeepAlive(pool)
}
