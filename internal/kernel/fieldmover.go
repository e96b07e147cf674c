package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel/asm"
)

// A FieldMove is Size bytes of a record, with a displacement on each side. Elem is Byte,
// Bool, Swap2, Swap4 or Swap8.
type FieldMove struct {
	Dst, Src, Size int
	Elem           elem.Elem
}

// A FieldMover moves the fields of records between two arrays, each with gaps of its own,
// which no plan can state. Like a plan it gets generated code once it proves hot.
type FieldMover struct {
	fields           []FieldMove
	dstStep, srcStep int
	batch            int     // records that stay in the first cache level, field after field
	grain            int     // the most records for one call of generated code
	cost             float32 // cycles for a record in the prebuilt tier
	// Calls for one record, for several, and for a part of a job beyond the caches.
	one, many, prefetching generatedCode
}

// generatedCode is the state of the generated tier for one shape of call.
type generatedCode struct {
	kernel  atomic.Pointer[jit.Kernel]
	spent   atomic.Int32 // cycles
	settled atomic.Bool  // whether code has been asked for
}

// isDue counts a call of so many cycles. It reports true once, when code has paid.
func (g *generatedCode) isDue(cfg *config, cycles float32) bool {
	if cfg.generates() && int(g.spent.Add(int32(min(cycles+callCost, float32(cfg.generateAfter))))) < cfg.generateAfter {
		return false
	}
	return !g.settled.Swap(true) && cfg.generates()
}

func (g *generatedCode) compile(cfg *config, m *jit.Move) {
	g.kernel.Store(jit.Compile(m, cfg.target, math.MaxFloat32))
}

// FirstLevelBatch is the bytes of records that leave half of the first cache level free.
const FirstLevelBatch = 16 << 10

// NewFieldMover takes fields that write no byte twice, in records that are so many bytes apart.
func NewFieldMover(fields []FieldMove, dstStep, srcStep int) *FieldMover {
	m := &FieldMover{dstStep: dstStep, srcStep: srcStep}
	both := max(dstStep+srcStep, 1)
	m.batch, m.grain = max(FirstLevelBatch/both, 1), max(maxTouched/both, 1)
	for _, f := range joinNeighbours(fields) {
		m.cost += 2*moveCost + float32(f.Size)/16
		for done := 0; done < f.Size; done += maxTouched / 2 {
			m.fields = append(m.fields, FieldMove{f.Dst + done, f.Src + done, min(f.Size-done, maxTouched/2), f.Elem})
		}
	}
	return m
}

func joinNeighbours(fields []FieldMove) (joined []FieldMove) {
	for _, f := range fields {
		if n := len(joined); n > 0 {
			if last := &joined[n-1]; last.Elem == f.Elem && last.Dst+last.Size == f.Dst && last.Src+last.Size == f.Src {
				last.Size += f.Size
				continue
			}
		}
		joined = append(joined, f)
	}
	return joined
}

// Run moves count > 0 records. Its pointers have been through NoEscape.
func (m *FieldMover) Run(dst, src unsafe.Pointer, count int) {
	if count > 1 {
		m.RunPart(dst, src, count, count)
	} else if k := m.one.kernel.Load(); k != nil {
		k.Run(dst, src, 1, nil)
	} else {
		m.interpret(dst, src)
	}
}

// fewRecords is the count below which a kernel's call for each field costs more than interpreting.
const fewRecords = 8

// prefetchFrom is the bytes of a job from which it outgrows the second cache level.
const prefetchFrom = 2 << 20

// RunPart is Run for some of the records of a job, which has total in all.
func (m *FieldMover) RunPart(dst, src unsafe.Pointer, count, total int) {
	code := &m.many
	if total > m.grain*(prefetchFrom/maxTouched) {
		code = &m.prefetching
	}
	if k := code.kernel.Load(); k != nil && count <= m.grain {
		k.Run(dst, src, count, nil)
		return
	}
	m.heat(code, count)
	k, most := code.kernel.Load(), m.grain
	if k == nil && count < fewRecords {
		most = 1
	} else if k == nil {
		most = m.batch
	}
	for done := 0; done < count; done += most {
		to, from, n := unsafe.Add(dst, done*m.dstStep), unsafe.Add(src, done*m.srcStep), min(most, count-done)
		switch {
		case k != nil:
			runPreemptibly(k, to, from, n)
		case n == 1:
			m.interpret(to, from)
		default:
			for _, f := range m.fields {
				m.moveColumn(f, to, from, n)
			}
		}
	}
}

// moveColumn moves one field of count records.
func (m *FieldMover) moveColumn(f FieldMove, dst, src unsafe.Pointer, count int) {
	t := asm.Table{DstStep: m.dstStep, SrcStep: m.srcStep}
	blockMover(active().level, Unpack, elem.Replace, f.Elem, f.Size, &t).Grid(unsafe.Add(dst, f.Dst), unsafe.Add(src, f.Src), 1, count, onStack(&t))
}

// interpret moves one record.
func (m *FieldMover) interpret(dst, src unsafe.Pointer) {
	if !m.one.settled.Load() {
		m.heat(&m.one, 1)
	}
	native := binary.NativeEndian
	for i := range m.fields {
		f := &m.fields[i]
		to, from := unsafe.Add(dst, f.Dst), unsafe.Add(src, f.Src)
		switch {
		case f.Elem == elem.Byte:
			copyBlock(to, from, f.Size)
		case f.Size > cacheLine:
			m.moveColumn(*f, dst, src, 1)
		case f.Elem == elem.Swap8:
			for at := 0; at < f.Size; at += 8 {
				native.PutUint64(wordAt[[8]byte](to, at)[:], bits.ReverseBytes64(native.Uint64(wordAt[[8]byte](from, at)[:])))
			}
		case f.Elem == elem.Swap4:
			for at := 0; at < f.Size; at += 4 {
				native.PutUint32(wordAt[[4]byte](to, at)[:], bits.ReverseBytes32(native.Uint32(wordAt[[4]byte](from, at)[:])))
			}
		case f.Elem == elem.Swap2:
			for at := 0; at < f.Size; at += 2 {
				native.PutUint16(wordAt[[2]byte](to, at)[:], bits.ReverseBytes16(native.Uint16(wordAt[[2]byte](from, at)[:])))
			}
		default:
			for at := range f.Size {
				*(*byte)(unsafe.Add(to, at)) = min(*(*byte)(unsafe.Add(from, at)), 1)
			}
		}
	}
}

func wordAt[W word](p unsafe.Pointer, offset int) *W { return (*W)(unsafe.Add(p, offset)) }

// heat counts a call that is about to be made, and asks for code once that has paid.
func (m *FieldMover) heat(code *generatedCode, count int) {
	cfg := active()
	if code.settled.Load() || !code.isDue(cfg, m.cost*float32(count)) || len(m.fields) == 0 {
		return
	}
	move := new(jit.Move)
	for _, f := range m.fields {
		if !addField(move, elem.Replace, f.Dst, f.Src, f.Size, f.Elem, elem.Byte) {
			return
		}
	}
	if prefetches := code == &m.prefetching; code != &m.one {
		move.Axes, move.Prefetch = []jit.Axis{{Dst: m.dstStep, Src: m.srcStep}}, [2]bool{prefetches, prefetches}
	}
	code.compile(cfg, move)
}
