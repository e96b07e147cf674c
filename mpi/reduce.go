package mpi

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/move"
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
		sizes := c.sameOnAllRanks(hash(src.Size()))
		_, err = k.agree(claim{err: err, reduction: r.id(), sizes: sizes, sent: src.Size(), expected: dst.Size()})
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
	held, err := operandsOf(src, op)
	if err == nil {
		r, err = k.comm.reductions.find(held, op)
	}
	if err != nil {
		return r, nil, nil, err
	}
	if inDst, _ := operandsOf(dst, op); inDst != held || size%r.element.Size() != 0 {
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

// operands are the elements that a reduction combines: a value, and for MinLoc and MaxLoc an index.
type operands struct {
	value, index elem.Elem
	isPair       bool
}

// operandsOf returns those that v starts with.
func operandsOf(v ddt.View, op ddt.Op) (o operands, err error) {
	value, ok := move.Of(v).ElementAt(0)
	if !ok {
		return o, errorf(ddt.ErrSplit, "src does not start with a whole element")
	}
	if op != ddt.MinLoc && op != ddt.MaxLoc {
		return operands{value: value}, nil
	}
	index, ok := move.Of(v).ElementAt(value.Size())
	if !ok {
		return o, errorf(ddt.ErrMismatch, "%v takes pairs of a value and an index", op)
	}
	return operands{value, index, true}, nil
}

func typeOf(e elem.Elem) *ddt.Type {
	t, _ := ddt.Parse(e.String()) // the notation has every element
	return t
}

// A reduction is an operation on one kind of element, in ddt's terms and in MPI's.
type reduction struct {
	operands
	element      *ddt.Type // a scalar, or a packed pair
	operation    ddt.Op
	datatype, op handle
	custom       bool // MPI calls back for ddt.Accumulate
}

// id is the same in every process.
func (r *reduction) id() int { return int(r.operation)<<16 | int(r.value)<<8 | int(r.index) }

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
func isBuiltin(e elem.Elem, op ddt.Op) bool {
	signed := e == elem.Int32 || e == elem.Int64
	integer := signed || e == elem.Uint32 || e == elem.Uint64
	float := e == elem.Float32 || e == elem.Float64
	switch op {
	case ddt.Sum:
		return integer || float || elem.Complexes.Has(e)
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

// reductions are those that a Comm has used.
type reductions []reduction

func (list *reductions) find(o operands, op ddt.Op) (reduction, error) {
	if i := slices.IndexFunc(*list, func(r reduction) bool { return r.operation == op && r.operands == o }); i >= 0 {
		return (*list)[i], nil
	}
	r := reduction{operands: o, element: typeOf(o.value), operation: op, custom: !isBuiltin(o.value, op)}
	if o.isPair {
		r.element = ddt.PackedRecord(r.element, typeOf(o.index))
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
		r.datatype, r.op = builtinReduction(o.value, op)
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
