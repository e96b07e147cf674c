package mpi

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ddt/ddt"
)

// Reduce combines the src of all ranks, element by element, into the root's dst. Only
// the root's dst is used, and it may be src itself.
//
// Both Views hold one kind of element, or for [ddt.MinLoc] and [ddt.MaxLoc] one kind of
// pair. op means what it does in [ddt.Accumulate], so a NaN on any rank wins a Min or a
// Max. The library chooses the order of the ranks, which rules out [ddt.Replace].
func (c *Comm) Reduce(dst, src ddt.View, op ddt.Op, root int) error {
	return c.reduce(reduce, dst, src, op, root, true)
}

// Allreduce is [Comm.Reduce] with the result on every rank.
func (c *Comm) Allreduce(dst, src ddt.View, op ddt.Op) error {
	return c.reduce(allreduce, dst, src, op, 0, true)
}

// AllreduceValue is [Comm.Allreduce] for one value: a number, a bool, an array of them,
// or for [ddt.MinLoc] and [ddt.MaxLoc] a struct of a value and an index.
//
// Since E fixes the size, the ranks do not first check that they agree, and the call
// costs one collective and not two. All must pass the same E and op.
func AllreduceValue[E any](c *Comm, value E, op ddt.Op) (E, error) {
	values := []E{value}
	v, err := ddt.Bind(values, ddt.Of[E](), 1)
	if err == nil {
		err = c.reduce(allreduce, v, v, op, 0, false)
	}
	return values[0], err
}

func (c *Comm) reduce(a action, dst, src ddt.View, op ddt.Op, root int, agree bool) error {
	k, err := c.beginCollective(a, root)
	if err != nil {
		return err
	}
	defer k.end()
	getsResult := a == allreduce || c.rank == root
	if !getsResult {
		dst = src
	}
	r, in, out, err := k.stageReduction(dst, src, op)
	if agree {
		_, err = k.agree(claim{err: err, reduction: r.id, sizes: k.sameOnAllRanks(src.Size()), sent: src.Size(), expected: dst.Size()})
	} else {
		err = k.wrap(err)
	}
	if err != nil || len(in) == 0 {
		return err
	}
	size := r.element.Size()
	for at, step := 0, max(maxCount/size, 1)*size; at < len(in); at += step {
		piece := call{action: a, root: root, count: min(step, len(in)-at) / size, datatype: r.datatype, op: r.op, memory: in[at:], result: out[at:]}
		if err := k.run(piece); err != nil {
			return err
		}
	}
	if !getsResult {
		return nil
	}
	return k.wrap(copyElements(dst, r.view(out)))
}

// stageReduction packs src, and returns it with as much room for the result.
func (k *collective) stageReduction(dst, src ddt.View, op ddt.Op) (r reduction, in, out []byte, err error) {
	size := src.Size()
	switch err := cmp.Or(src.Err(), dst.Err(), checkSize(size, 0)); {
	case err != nil:
		return r, nil, nil, err
	case op <= ddt.Replace || op > ddt.MaxLoc:
		return r, nil, nil, invalid("%v is not an operation for a reduction", op)
	case dst.Size() != size:
		return r, nil, nil, errorf(ddt.ErrMismatch, "dst has %d bytes, and src %d", dst.Size(), size)
	case size == 0:
		return r, nil, nil, nil
	}
	if r, err = k.comm.reductions.suiting(src, op); err != nil {
		return r, nil, nil, err
	}
	if size%r.element.Size() != 0 || !startsWith(dst, r.element) {
		return r, nil, nil, errorf(ddt.ErrMismatch, "dst and src must both hold only %v", r.element)
	}
	stride := roundUp(size, cacheLine)
	buffer, err := k.reserve(2 * stride)
	if err != nil {
		return r, nil, nil, err
	}
	in, out = buffer[:size], buffer[stride:][:size]
	return r, in, out, copyElements(r.view(in), src)
}

// copyElements is Copy, but fails unless both sides hold the same elements.
func copyElements(dst, src ddt.View) error {
	if unlockFor(src.Size()) {
		defer lock()
	}
	_, err := ddt.Accumulate(dst, src, ddt.Replace)
	return err
}

// scalars are ddt's elements, the usual ones first.
var scalars = []*ddt.Type{
	ddt.Float64, ddt.Int64, ddt.Float32, ddt.Int32, ddt.Complex128, ddt.Complex64, ddt.Uint64, ddt.Uint32, ddt.Bool,
	ddt.Int16, ddt.Uint16, ddt.Int8, ddt.Uint8, ddt.Byte, ddt.Float16, ddt.BFloat16, ddt.Long, ddt.UnsignedLong, ddt.LongDouble,
	ddt.Int24, ddt.Uint24,
}

// maxElement is the size of the largest pair.
const maxElement = 32

// startsWith reports whether the first elements of v are those of t. A View does not
// tell its elements, but Accumulate refuses unlike ones.
func startsWith(v ddt.View, t *ddt.Type) bool {
	var scratch [maxElement]byte
	head, err := v.As(ddt.Native).Slice(0, t.Size())
	if err == nil {
		to, _ := ddt.Bind(scratch[:], t, 1)
		_, err = ddt.Accumulate(to, head, ddt.Replace)
	}
	return err == nil
}

// scalarAt returns the element of v at a stream offset, or nil.
func scalarAt(v ddt.View, offset int) *ddt.Type {
	v = v.As(ddt.Native)
	rest, err := v.Slice(offset, v.Size()-offset)
	if i := slices.IndexFunc(scalars, func(t *ddt.Type) bool { return err == nil && startsWith(rest, t) }); i >= 0 {
		return scalars[i]
	}
	return nil
}

// A reduction is an operation on one kind of element, in ddt's terms and in MPI's.
type reduction struct {
	element      *ddt.Type // a scalar, or a packed pair
	operation    ddt.Op
	id           int // the same in every process
	datatype, op handle
	custom       bool // MPI calls back for ddt.Accumulate
}

// view takes whole elements, so Bind cannot fail.
func (r *reduction) view(stream []byte) ddt.View {
	v, _ := ddt.Bind(stream, r.element, len(stream)/r.element.Size())
	return v
}

func (r *reduction) combine(dst, src []byte) error {
	_, err := ddt.Accumulate(r.view(dst), r.view(src), r.operation)
	return err
}

// isBuiltin reports whether MPI's own operation gives ddt's result in every library.
// Elsewhere MPI lacks the element, or a Max loses a NaN, or narrow integers saturate,
// or unsigned ones are compared as signed.
func isBuiltin(element *ddt.Type, op ddt.Op) bool {
	signed := element == ddt.Int32 || element == ddt.Int64
	integer := signed || element == ddt.Uint32 || element == ddt.Uint64
	float := element == ddt.Float32 || element == ddt.Float64
	switch op {
	case ddt.Sum:
		return integer || float || element == ddt.Complex64 || element == ddt.Complex128
	case ddt.Prod:
		return integer || float
	case ddt.Min, ddt.Max:
		return signed
	case ddt.BitAnd, ddt.BitOr, ddt.BitXor:
		return integer
	}
	return false
}

// customReductions finds a *reduction by its datatype, which is all that MPI tells an
// operation. A library may call from a thread of its own, without the lock.
var customReductions sync.Map

// reductions are those that a Comm has used. The last one used comes first.
type reductions []reduction

// suiting returns the reduction for the elements that v starts with.
func (list *reductions) suiting(v ddt.View, op ddt.Op) (reduction, error) {
	if i := slices.IndexFunc(*list, func(r reduction) bool { return r.operation == op && startsWith(v, r.element) }); i >= 0 {
		(*list)[0], (*list)[i] = (*list)[i], (*list)[0]
		return (*list)[0], nil
	}
	value := scalarAt(v, 0)
	if value == nil {
		return reduction{}, errorf(ddt.ErrSplit, "src does not start with a whole element")
	}
	if op != ddt.MinLoc && op != ddt.MaxLoc {
		return list.add(value, nil, op)
	}
	index := scalarAt(v, value.Size())
	if index == nil {
		return reduction{}, errorf(ddt.ErrMismatch, "%v takes pairs of a value and an index", op)
	}
	return list.add(value, index, op)
}

// find returns the reduction for a scalar.
func (list *reductions) find(value *ddt.Type, op ddt.Op) (reduction, error) {
	if i := slices.IndexFunc(*list, func(r reduction) bool { return r.operation == op && r.element == value }); i >= 0 {
		return (*list)[i], nil
	}
	return list.add(value, nil, op)
}

func (list *reductions) add(value, index *ddt.Type, op ddt.Op) (reduction, error) {
	r := reduction{element: value, operation: op, custom: !isBuiltin(value, op)}
	r.id = int(op)<<16 | slices.Index(scalars, value)<<8 | (slices.Index(scalars, index) + 1)
	if index != nil {
		r.element = ddt.PackedRecord(value, index)
	}
	// A trial on zeros finds whether op suits the elements.
	if err := r.combine(make([]byte, r.element.Size()), make([]byte, r.element.Size())); err != nil {
		return reduction{}, err
	}
	if r.custom {
		var typeCode, opCode code
		if r.datatype, typeCode = commitBytes(r.element.Size()); typeCode == 0 {
			r.op, opCode = createOp()
		}
		if err := check("create the operation", cmp.Or(typeCode, opCode)); err != nil {
			freeType(r.datatype)
			return reduction{}, err
		}
		customReductions.Store(r.datatype, &r)
	} else {
		r.datatype, r.op = builtinReduction(value, op)
	}
	*list = append(*list, r)
	return r, nil
}

func (list *reductions) free() {
	for _, r := range *list {
		if r.custom {
			customReductions.Delete(r.datatype)
			freeType(r.datatype)
			freeOp(r.op)
		}
	}
	*list = nil
}
