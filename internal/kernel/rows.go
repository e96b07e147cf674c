package kernel

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/jit/step"
	"github.com/ddt/ddt/internal/kernel/asm"
)

// This file moves rows by a list of indices that serves once, and so comes with no plan.

// Integer is the types that a list of indices may have.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Rows is a move between some rows of a table, which a list picks, and all rows of a
// sequence. Each row is one block. The pointers are to row 0, and have been through NoEscape.
type Rows struct {
	Table, Sequence         unsafe.Pointer
	TableStep, SequenceStep int
	// Span is the bytes that the table reaches over, and Size those of a row.
	Span, Size int
}

// FirstOutside returns the position of the first index that is not in [0, length), or -1.
func FirstOutside[I Integer](indices []I, length int) int {
	limit, k, size := uint64(length), 0, int(unsafe.Sizeof(indices[0]))
	if check := active().level.IndexChecks[size/8]; check != nil && size >= 4 && (size == 8 || length <= math.MaxInt32) {
		var signs int
		for (len(indices)-k)*size >= asm.LeastChecked {
			n := min(len(indices)-k, maxTouched/size)
			if check(NoEscape(unsafe.Pointer(&indices[k])), n*size, length-1, (*int)(NoEscape(unsafe.Pointer(&signs)))); signs != 0 {
				break
			}
			if k += n; k < len(indices) {
				allowPreemption()
			}
		}
	}
	for ; k < len(indices)-7; k += 8 {
		i := (*[8]I)(unsafe.Pointer(&indices[k]))
		if uint64(i[0]) >= limit || uint64(i[1]) >= limit || uint64(i[2]) >= limit || uint64(i[3]) >= limit ||
			uint64(i[4]) >= limit || uint64(i[5]) >= limit || uint64(i[6]) >= limit || uint64(i[7]) >= limit {
			break
		}
	}
	for ; k < len(indices); k++ {
		if uint64(indices[k]) >= limit {
			return k
		}
	}
	return -1
}

// CopyRows packs or unpacks the rows at the indices, in their order.
func CopyRows[I Integer](dir Direction, r *Rows, indices []I) {
	if (r.Size > 32 || r.prefetches(len(indices))) && moveListed(dir, elem.Replace, elem.Byte, r, indices) {
		return
	}
	switch size := r.Size; {
	case size > 32:
		for k, i := range indices {
			dst, src := unsafe.Add(r.Table, int(i)*r.TableStep), unsafe.Add(r.Sequence, k*r.SequenceStep)
			if dir == Pack {
				dst, src = src, dst
			}
			copyLongBlock(dst, src, size)
		}
	case size >= 16:
		copyShortRows[[16]byte](dir, r, indices)
	case size >= 8:
		copyShortRows[[8]byte](dir, r, indices)
	case size >= 4:
		copyShortRows[[4]byte](dir, r, indices)
	case size >= 2:
		copyShortRows[[2]byte](dir, r, indices)
	default:
		copyShortRows[[1]byte](dir, r, indices)
	}
}

// copyShortRows takes rows of one to two words.
func copyShortRows[W word, I Integer](dir Direction, r *Rows, indices []I) {
	size := wordSize[W]()
	switch isDense := r.Size == size && r.SequenceStep == size && r.TableStep == size; {
	case isDense && dir == Pack:
		TakeWords((*W)(r.Sequence), (*W)(r.Table), indices)
	case isDense:
		PutWords((*W)(r.Table), (*W)(r.Sequence), indices)
	case dir == Pack:
		takeEnds[W](r, r.Size-size, indices)
	default:
		putEnds[W](r, r.Size-size, indices)
	}
}

// takeEnds and putEnds move the first word of each row, and the one at offset last.
func takeEnds[W word, I Integer](r *Rows, last int, indices []I) {
	dst, src, dstStep, srcStep := r.Sequence, r.Table, r.SequenceStep, r.TableStep
	dstEnd, srcEnd, d := unsafe.Add(dst, last), unsafe.Add(src, last), 0
	for _, i := range indices {
		s := int(i) * srcStep
		*(*W)(unsafe.Add(dst, d)) = *(*W)(unsafe.Add(src, s))
		*(*W)(unsafe.Add(dstEnd, d)) = *(*W)(unsafe.Add(srcEnd, s))
		d += dstStep
	}
}

func putEnds[W word, I Integer](r *Rows, last int, indices []I) {
	dst, src, dstStep, srcStep := r.Table, r.Sequence, r.TableStep, r.SequenceStep
	dstEnd, srcEnd, s := unsafe.Add(dst, last), unsafe.Add(src, last), 0
	for _, i := range indices {
		d := int(i) * dstStep
		*(*W)(unsafe.Add(dst, d)) = *(*W)(unsafe.Add(src, s))
		*(*W)(unsafe.Add(dstEnd, d)) = *(*W)(unsafe.Add(srcEnd, s))
		s += srcStep
	}
}

// Nth returns the address of element i of the dense array that begins at first.
func Nth[T any, I Integer](first *T, i I) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), uintptr(i)*unsafe.Sizeof(*first)))
}

// TakeWords does sequence[k] = table[indices[k]]. It is unrolled to win back the pass that checked
// the indices. W holds no pointer.
func TakeWords[W any, I Integer](sequence, table *W, indices []I) {
	k := 0
	for ; k < len(indices)-7; k += 8 {
		to, i := (*[8]W)(unsafe.Pointer(Nth(sequence, k))), (*[8]I)(unsafe.Pointer(&indices[k]))
		to[0], to[1], to[2], to[3] = *Nth(table, i[0]), *Nth(table, i[1]), *Nth(table, i[2]), *Nth(table, i[3])
		to[4], to[5], to[6], to[7] = *Nth(table, i[4]), *Nth(table, i[5]), *Nth(table, i[6]), *Nth(table, i[7])
	}
	for ; k < len(indices); k++ {
		*Nth(sequence, k) = *Nth(table, indices[k])
	}
}

// PutWords is the reverse of TakeWords.
func PutWords[W any, I Integer](table, sequence *W, indices []I) {
	k := 0
	for ; k < len(indices)-7; k += 8 {
		from, i := (*[8]W)(unsafe.Pointer(Nth(sequence, k))), (*[8]I)(unsafe.Pointer(&indices[k]))
		*Nth(table, i[0]), *Nth(table, i[1]), *Nth(table, i[2]), *Nth(table, i[3]) = from[0], from[1], from[2], from[3]
		*Nth(table, i[4]), *Nth(table, i[5]), *Nth(table, i[6]), *Nth(table, i[7]) = from[4], from[5], from[6], from[7]
	}
	for ; k < len(indices); k++ {
		*Nth(table, indices[k]) = *Nth(sequence, k)
	}
}

// AddRows adds the rows of the sequence, which hold elements e, to those at the indices.
// It does nothing and reports false where a plain loop does as well.
func AddRows[I Integer](e elem.Elem, r *Rows, indices []I) bool {
	return (r.Size > e.Size() || r.prefetches(len(indices))) && (moveListed(Unpack, elem.Sum, e, r, indices) || addEachRow(e, r, indices))
}

// addEachRow calls a vector kernel for each row, if the rows are long enough to pay for that.
func addEachRow[I Integer](e elem.Elem, r *Rows, indices []I) bool {
	if r.Size < 8*e.Size() || r.Size > maxTouched/2 {
		return false
	}
	mover := blockClass(active().level, actionOf(elem.Sum, e), r.Size, -1)
	if mover == nil {
		return false
	}
	t, left := asm.Table{Size: r.Size}, maxTouched
	for k, i := range indices {
		mover.Grid(unsafe.Add(r.Table, int(i)*r.TableStep), unsafe.Add(r.Sequence, k*r.SequenceStep), 1, 1, onStack(&t))
		if left -= r.Size; left <= 0 {
			allowPreemption()
			left = maxTouched
		}
	}
	return true
}

// prefetches reports whether count short rows are likely to miss the second cache level.
func (r *Rows) prefetches(count int) bool {
	const secondLevel = 512 << 10
	return r.Span > secondLevel && count > secondLevel/cacheLine
}

// moveListed runs a list kernel, if there is one that suits, on offsets that it works out a
// few at a time.
func moveListed[I Integer](dir Direction, op elem.Op, e elem.Elem, r *Rows, indices []I) bool {
	const chunk = 128
	if r.SequenceStep != r.Size || r.Span > math.MaxInt32 || r.Size > maxTouched/2 {
		return false
	}
	t, most, cfg := asm.Table{Size: r.Size}, chunk, active()
	if r.prefetches(len(indices)) {
		t.SrcAhead = listAhead
	}
	var prebuilt *asm.Mover
	generated := cfg.listKernel(dir, op, e, r.Size, t.SrcAhead > 0, len(indices))
	if generated == nil {
		if prebuilt = blockClass(cfg.level, actionOf(op, e), r.Size, int(dir)); prebuilt == nil {
			return false
		}
	}
	if each := r.Size + 2*cacheLine; each > maxTouched/chunk {
		most = maxTouched / each
	}
	var offsets [chunk + listAhead]int32
	list := (*int32)(NoEscape(unsafe.Pointer(&offsets)))
	for done := 0; done < len(indices); done += most {
		n := min(most, len(indices)-done)
		// At the end of the list, stale offsets are prefetched, which does no harm.
		scaleIndices(offsets[:], indices[done:min(done+n+t.SrcAhead, len(indices))], int32(r.TableStep))
		dst, src := r.Table, unsafe.Add(r.Sequence, done*r.Size)
		if dir == Pack {
			dst, src = src, dst
		}
		if generated != nil {
			generated.Run(dst, src, n, list)
		} else {
			prebuilt.List[dir](dst, src, list, n, onStack(&t))
		}
		allowPreemption()
	}
	return true
}

func scaleIndices[I Integer](offsets []int32, indices []I, stride int32) {
	k := 0
	for ; k < len(indices)-3; k += 4 {
		o, i := (*[4]int32)(offsets[k:]), (*[4]I)(unsafe.Pointer(&indices[k]))
		o[0], o[1], o[2], o[3] = int32(i[0])*stride, int32(i[1])*stride, int32(i[2])*stride, int32(i[3])*stride
	}
	for ; k < len(indices); k++ {
		offsets[k] = int32(indices[k]) * stride
	}
}

// maxListedRow is the size up to which rows get generated code. Longer ones gain nothing by it.
const maxListedRow = 256

// listCodes holds the code for lists of rows, by action, direction, prefetching and size in
// words of 4 bytes.
type listCodes struct {
	config *config
	codes  [asm.OtherAction][Mirror][2][maxListedRow/4 + 1]generatedCode
}

var currentListCodes atomic.Pointer[listCodes]

// listKernel counts a call for so many rows, and returns the code for it once that has paid.
func (cfg *config) listKernel(dir Direction, op elem.Op, e elem.Elem, size int, prefetch bool, count int) *jit.Kernel {
	action := actionOf(op, e)
	if size > maxListedRow || size%4 != 0 || action == asm.OtherAction || !cfg.generates() {
		return nil
	}
	all := currentListCodes.Load()
	if all == nil || all.config != cfg {
		all = &listCodes{config: cfg}
		currentListCodes.Store(all)
	}
	code := &all.codes[action][dir][0][size/4]
	if prefetch {
		code = &all.codes[action][dir][1][size/4]
	}
	if !code.settled.Load() && code.isDue(cfg, float32(count)*(2*moveCost+float32(size)/8)) {
		m := &jit.Move{Axes: []jit.Axis{{Dst: size, Src: size}}, Listed: [2]bool{step.Dst: dir == Unpack, step.Src: dir == Pack}}
		if prefetch {
			m.Prefetch = m.Listed
		}
		if addField(m, op, 0, 0, size, e, e) {
			code.compile(cfg, m)
		}
	}
	return code.kernel.Load()
}
