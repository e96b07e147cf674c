package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// A FieldMove is Size bytes of a record, with a displacement on each side. Elem is Byte,
// Bool, Swap2, Swap4 or Swap8.
type FieldMove struct {
	Dst, Src, Size int
	Elem           plan.Elem
}

// A FieldMover moves the fields of records between two arrays, each with gaps of its own,
// which no plan can state. Like a Program it gets generated code once it proves hot.
type FieldMover struct {
	fields           []FieldMove
	dstStep, srcStep int
	batch            int     // records that stay in the first cache level, field after field
	grain            int     // the most records for one call of generated code
	cost             float32 // cycles for a record in the prebuilt tier
	one, many        generatedCode
}

// generatedCode is the state of the generated tier for one shape of call.
type generatedCode struct {
	kernel  atomic.Pointer[jit.Kernel]
	spent   atomic.Int32 // cycles
	settled atomic.Bool  // whether code has been asked for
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
		m.runMany(dst, src, count)
	} else if k := m.one.kernel.Load(); k != nil {
		k.Run(dst, src, 1, nil)
	} else {
		m.interpret(dst, src)
	}
}

// fewRecords is the count below which a kernel's call for each field costs more than interpreting.
const fewRecords = 8

func (m *FieldMover) runMany(dst, src unsafe.Pointer, count int) {
	m.heat(&m.many, count)
	k, most := m.many.kernel.Load(), m.grain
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
	blockMover(active().level, Unpack, Replace, f.Elem, f.Size, &t).Grid(unsafe.Add(dst, f.Dst), unsafe.Add(src, f.Src), 1, count, onStack(&t))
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
		case f.Elem == plan.Byte:
			copyBlock(to, from, f.Size)
		case f.Size > cacheLine:
			m.moveColumn(*f, dst, src, 1)
		case f.Elem == plan.Swap8:
			for at := 0; at < f.Size; at += 8 {
				native.PutUint64(wordAt[[8]byte](to, at)[:], bits.ReverseBytes64(native.Uint64(wordAt[[8]byte](from, at)[:])))
			}
		case f.Elem == plan.Swap4:
			for at := 0; at < f.Size; at += 4 {
				native.PutUint32(wordAt[[4]byte](to, at)[:], bits.ReverseBytes32(native.Uint32(wordAt[[4]byte](from, at)[:])))
			}
		case f.Elem == plan.Swap2:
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
	if code.settled.Load() {
		return
	}
	cfg := active()
	cost := min(m.cost*float32(count)+callCost, float32(cfg.generateAfter))
	if cfg.generates() && int(code.spent.Add(int32(cost))) < cfg.generateAfter {
		return
	}
	if code.settled.Swap(true) || !cfg.generates() || len(m.fields) == 0 {
		return
	}
	move := new(jit.Move)
	for _, f := range m.fields {
		field := jit.Field{Dst: f.Dst, Src: f.Src, Size: f.Size, Bool: f.Elem == plan.Bool}
		if f.Elem.IsSwap() {
			field.Swap = f.Elem.Size()
		}
		move.Fields = append(move.Fields, field)
	}
	if code == &m.many {
		move.Axes = []jit.Axis{{Dst: m.dstStep, Src: m.srcStep}}
	}
	code.kernel.Store(jit.Compile(move, cfg.target, math.MaxFloat32))
}
