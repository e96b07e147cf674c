package layout

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
)

// Record lays fields out as a C compiler would. It keeps the slice.
func Record(fields ...*Type) *Type { return record.record(fields) }

// PackedRecord is Record without padding.
func PackedRecord(fields ...*Type) *Type { return packedRecord.record(fields) }

func (k kind) record(fields []*Type) *Type {
	if err := firstError(fields...); err != nil {
		return Failed(err)
	}
	t := k.withLists()
	m, displs, end := &t.m, make([]int, len(fields)), 0
	t.members, t.args[memberDispls] = fields, displs
	for i, field := range fields {
		if field.extent < 0 {
			return k.fail(errs.Errorf(errs.ErrInvalid, "field %d has the negative extent %d", i, field.extent))
		}
		if k == record {
			end = m.roundUp(end, field.m.align)
		}
		displs[i] = m.sub(end, field.lb)
		end = m.add(end, field.extent)
		data := field.m
		data.dropBounds()
		data.shift(displs[i], 1)
		m.append(&data)
	}
	if k == packedRecord {
		m.align = 1
	}
	m.resize(0, m.roundUp(end, m.align))
	return t.finish()
}

// ValueIndex is a value followed by an integer index, as in a C struct.
func ValueIndex(value, index *Type) *Type {
	switch err := firstError(value, index); {
	case err != nil:
		return Failed(err)
	case value.kind != element || value.m.elems&elem.Reals == 0:
		return valueIndex.fail(errs.Errorf(errs.ErrInvalid, "the value is %s, not a real or integer element", value.Label()))
	case index.kind != element || index.m.elems&elem.Integers == 0:
		return valueIndex.fail(errs.Errorf(errs.ErrInvalid, "the index is %s, not an integer element", index.Label()))
	}
	t, second := valueIndex.withLists(), index.m
	t.m = value.m
	disp := t.m.roundUp(value.m.size, second.align)
	t.members, t.args[memberDispls] = []*Type{value, index}, []int{0, disp}
	second.shift(disp, 1)
	t.m.append(&second)
	return t.finish()
}
