package ddt

import (
	"slices"

	"github.com/ddt/ddt/internal/plan"
)

// Record lays fields out one after another as a C compiler would: each takes
// its extent, at the next multiple of its alignment. The result has explicit
// bounds from 0 to the padded end. Use [Contiguous] for a field that is an array.
func Record(fields ...*Type) *Type { return record("record", fields, true) }

// PackedRecord is [Record] without padding.
func PackedRecord(fields ...*Type) *Type { return record("packed_record", fields, false) }

func record(constructor string, fields []*Type, padded bool) *Type {
	made := Contents{Constructor: constructor, Types: slices.Clone(fields)}
	if err := made.check(); err != nil {
		return failed(err)
	}
	var m measure
	displs := make([]int, len(fields))
	end := 0
	for i, field := range made.Types {
		if field.extent < 0 {
			return failed(errorf(ErrInvalid, "%s: field %d has the negative extent %d", constructor, i, field.extent))
		}
		if padded {
			end = m.roundUp(end, field.m.align)
		}
		displs[i] = m.sub(end, field.lb)
		end = m.add(end, field.extent)
		m = m.then(field.m.data().shift(displs[i], 1))
	}
	if !padded {
		m.align = 1
	}
	end = m.roundUp(end, m.align)
	return derive(made, m.resize(0, end), members(made.Types, displs))
}

// ValueIndex is a value followed by an integer index, laid out as in a C struct:
// what [MinLoc] and [MaxLoc] work on. MPI_DOUBLE_INT is ValueIndex(Float64, Int32).
func ValueIndex(value, index *Type) *Type {
	made := Contents{Constructor: "value_index", Types: []*Type{value, index}}
	if err := made.check(); err != nil {
		return failed(err)
	}
	switch {
	case !value.isElement() || value.m.elems&orderedElems == 0:
		return failed(errorf(ErrInvalid, "value_index: the value is %s, not a real or integer element", value.label()))
	case !index.isElement() || index.m.elems&integerElems == 0:
		return failed(errorf(ErrInvalid, "value_index: the index is %s, not an integer element", index.label()))
	}
	m := value.m
	disp := m.roundUp(m.size, index.m.align)
	return derive(made, m.then(index.m.shift(disp, 1)), members(made.Types, []int{0, disp}))
}

// members lowers one instance of each type.
func members(types []*Type, displs []int) func(*lowering) plan.Plan {
	return func(l *lowering) plan.Plan {
		parts := make([]plan.Plan, len(types))
		for i, t := range types {
			parts[i] = l.lower(t).Shift(displs[i])
		}
		return l.Seq(parts)
	}
}
