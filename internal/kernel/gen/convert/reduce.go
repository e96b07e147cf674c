package convert

import "slices"

// reductions writes the kernels of a level that combine a source into a destination, and the
// fields of its table. They count bytes.
func (f *file) reductions(m machine) {
	f.printf("step: %d,\nkernels: [elem.NumOps][elem.NumTyped]kernel{\n", 2*m.vectorSize())
	for _, op := range reductions {
		f.printf("elem.%s: {\n", op.name)
		for _, k := range []kind{i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64} {
			if size := f.reduce(m, op, k); size > 0 {
				f.printf("%s: %s,\n", k.elem, f.finish(op.name+k.title(), converts, size, 1, 1))
			}
		}
		f.printf("},\n")
	}
	f.printf("},\n")
}

// A reduction has an operation for each class of element. A logical one applies its operation to
// masks of the operands that are zero.
type reduction struct {
	name                    string
	signed, unsigned, float operation
	logical                 bool
}

const none operation = -1

var reductions = []reduction{
	{"Sum", add, add, addFloats, false},
	{"Prod", multiply, multiply, multiplyFloats, false},
	{"Min", minSigned, minUnsigned, minFloats, false},
	{"Max", maxSigned, maxUnsigned, maxFloats, false},
	{"LogicalAnd", or, or, none, true},
	{"LogicalOr", and, and, none, true},
	{"LogicalXor", xor, xor, none, true},
	{"BitAnd", and, and, none, false},
	{"BitOr", or, or, none, false},
	{"BitXor", xor, xor, none, false},
}

// reduce writes the steps of a kernel, and returns the bytes that they take, or 0 if there is none.
func (f *file) reduce(m machine, op reduction, k kind) (size int) {
	combine := op.unsigned
	switch {
	case k.float:
		combine = op.float
	case k.signed:
		combine = op.signed
	}
	if combine == none || !m.has(combine, k.size) {
		return 0
	}
	if k.float && k.size == 2 {
		if !slices.Contains([]operation{addFloats, multiplyFloats}, combine) {
			return 0
		}
		f.reduceHalves(m, combine, k)
		return m.vectorSize()
	}
	f.begin("load_both")
	m.loadBoth()
	f.begin(op.name + "_" + k.name)
	if op.logical {
		for _, r := range []int{0, 1, 4, 5} {
			m.operate(equal, k.size, r, r, m.constant(8, 0))
		}
		f.begin(op.name)
	}
	for r := range 2 {
		m.operate(combine, k.size, r, r, 4+r)
	}
	for r := range 2 {
		switch {
		case op.logical && combine == xor:
			m.operate(and, k.size, r, m.constant(k.size, 1), r)
		case op.logical:
			m.operate(andNot, k.size, r, m.constant(k.size, 1), r)
		}
	}
	f.beginStore("store")
	m.storeFloats(f32, 4)
	return 2 * m.vectorSize()
}

// reduceHalves computes in float32, which has enough bits that rounding twice does no harm.
func (f *file) reduceHalves(m machine, combine operation, k kind) {
	f.begin("load_both_" + k.name)
	load(m, k, 4)
	m.operate(or, 4, 4, 0, 0)
	m.operate(or, 4, 5, 1, 1)
	m.fromDestination(func() { load(m, k, 4) })
	f.begin("combine")
	for r := range 2 {
		m.operate(combine, 4, r, r, 4+r)
	}
	f.beginStore("store_" + k.name)
	if k == bf16 {
		storeBFloat16(m, false)
	} else {
		m.storeFloats(k, 4)
	}
}
