package record

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/gotype"
	"github.com/ddt/ddt/internal/kernel"
)

// Invariant of unsafe in this file: a table is used only with the two types that it was made
// for. Each column is then a slice of its field's type, which holds no pointer.

// Split copies fields of the rows into columns, in one pass over the rows. C is a struct of
// slices, each with the name and the element type of a field of T. Split gives each slice the
// length of rows, and allocates only where its capacity is too small.
//
// Fields of T that have no column are left out, and may hold pointers. So are fields of C with
// the tag ddt:"-".
func Split[C, T any](columns *C, rows []T) error {
	return tableOf[C, T]().split(unsafe.Pointer(columns), unsafe.Pointer(unsafe.SliceData(rows)), len(rows))
}

// Join is the reverse of [Split]. Each column must have the length of rows. Fields that have
// no column keep their values.
func Join[C, T any](rows []T, columns *C) error {
	return tableOf[C, T]().join(unsafe.Pointer(columns), unsafe.Pointer(unsafe.SliceData(rows)), len(rows))
}

// A table pairs the fields of a type of rows with those of a type of columns.
type table struct {
	columns []column
	groups  []group
	rowSize int
	batch   int // rows that stay in the first cache level, column after column
	err     error
}

// A group is some columns, none of empty elements, that are moved in one pass.
type group struct {
	columns     []column
	split, join *kernel.ColumnMover
}

type column struct {
	name         string
	slice        reflect.Type
	header       int // the offset of the slice in the struct of columns
	offset, size int // of its field
	split, join  *kernel.FieldMover
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func (c *column) in(columns unsafe.Pointer) *sliceHeader {
	return (*sliceHeader)(unsafe.Add(columns, c.header))
}

// at returns the address of element i of each column.
func (g *group) at(columns unsafe.Pointer, i int) (values [kernel.MaxColumns]unsafe.Pointer) {
	for k := range g.columns {
		c := &g.columns[k]
		values[k] = kernel.NoEscape(unsafe.Add(c.in(columns).data, i*c.size))
	}
	return values
}

// batchSize is the bytes of rows that go to all columns before the next do. It is small, so
// that the waits for memory of one batch overlap the work on another.
const batchSize = 6 << 10

var tables gotype.Cache[table]

func tableOf[C, T any]() *table {
	// The key is any type that names both.
	return tables.Get(reflect.TypeFor[func(*C, *T)](), func() table { return newTable(reflect.TypeFor[C](), reflect.TypeFor[T]()) })
}

func newTable(columns, row reflect.Type) table {
	if columns.Kind() != reflect.Struct || row.Kind() != reflect.Struct {
		return table{err: errs.Errorf(ddt.ErrInvalid, "the columns %v and the rows %v must both be structs", columns, row)}
	}
	t := table{rowSize: int(row.Size())}
	t.batch = max(batchSize/max(t.rowSize, 1)&^15, 16)
	for field := range columns.Fields() {
		if field.Name == "_" || field.Tag.Get("ddt") == "-" {
			continue
		}
		offset, err := findField(row, field)
		if err != nil {
			return table{err: errs.At("column "+field.Name+" of "+columns.String(), err)}
		}
		size := int(field.Type.Elem().Size())
		t.columns = append(t.columns, column{
			name: field.Name, slice: field.Type, header: int(field.Offset), offset: offset, size: size,
			split: kernel.NewFieldMover([]kernel.FieldMove{{Src: offset, Size: size, Elem: elem.Byte}}, size, t.rowSize),
			join:  kernel.NewFieldMover([]kernel.FieldMove{{Dst: offset, Size: size, Elem: elem.Byte}}, t.rowSize, size),
		})
	}
	for some := range slices.Chunk(slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.size == 0 }), kernel.MaxColumns) {
		var fields []kernel.Column
		for _, c := range some {
			fields = append(fields, kernel.Column{Offset: c.offset, Size: c.size})
		}
		t.groups = append(t.groups, group{some, kernel.NewColumnMover(kernel.Pack, fields, t.rowSize), kernel.NewColumnMover(kernel.Unpack, fields, t.rowSize)})
	}
	return t
}

// findField returns the offset in a row of the field that a column stands for.
func findField(row reflect.Type, column reflect.StructField) (offset int, err error) {
	field, ok := row.FieldByName(column.Name)
	switch {
	case column.Type.Kind() != reflect.Slice:
		return 0, errs.Errorf(ddt.ErrInvalid, "%v is not a slice", column.Type)
	case !ok:
		return 0, errs.Errorf(ddt.ErrInvalid, "the field is missing or ambiguous in %v", row)
	case field.Type != column.Type.Elem():
		return 0, errs.Errorf(ddt.ErrMismatch, "it is %v, and the field of %v is %v", column.Type, row, field.Type)
	case gotype.Pointers(field.Type) != nil:
		return 0, errs.Errorf(ddt.ErrPointer, "%v holds a pointer", field.Type)
	}
	for _, i := range field.Index {
		if row.Kind() == reflect.Pointer {
			return 0, errs.Errorf(ddt.ErrPointer, "the field lies behind an embedded pointer")
		}
		offset, row = offset+int(row.Field(i).Offset), row.Field(i).Type
	}
	return offset, nil
}

// check refuses what neither direction can do.
func (t *table) check(columns, rows unsafe.Pointer, count int) error {
	if t.err != nil {
		return t.err
	}
	if columns == nil {
		return errs.Errorf(ddt.ErrInvalid, "the pointer to the columns is nil")
	}
	for i := range t.columns {
		c := &t.columns[i]
		if s := c.in(columns); s.cap >= count && count*c.size > 0 && kernel.Overlaps(s.data, count*c.size, rows, count*t.rowSize) {
			return errs.Errorf(ddt.ErrOverlap, "column %s shares memory with the rows", c.name)
		}
	}
	return nil
}

func (t *table) split(columns, rows unsafe.Pointer, count int) error {
	if err := t.check(columns, rows, count); err != nil {
		return err
	}
	for i := range t.columns {
		s := t.columns[i].in(columns)
		if s.cap < count {
			s.data, s.cap = reflect.MakeSlice(t.columns[i].slice, count, count).UnsafePointer(), count
		}
		s.len = count
	}
	for done := 0; done < count; done += t.batch {
		batch, n := kernel.NoEscape(unsafe.Add(rows, done*t.rowSize)), min(t.batch, count-done)
		for i := range t.groups {
			g, values := &t.groups[i], t.groups[i].at(columns, done)
			if g.split.TryRun(batch, &values, n, count) {
				continue
			}
			for k := range g.columns {
				g.columns[k].split.RunPart(values[k], batch, n, count)
			}
		}
	}
	return nil
}

func (t *table) join(columns, rows unsafe.Pointer, count int) error {
	if err := t.check(columns, rows, count); err != nil {
		return err
	}
	for i := range t.columns {
		if c := &t.columns[i]; c.in(columns).len != count {
			return errs.Errorf(ddt.ErrMismatch, "column %s has length %d, and there are %d rows", c.name, c.in(columns).len, count)
		}
	}
	for done := 0; done < count; done += t.batch {
		batch, n := kernel.NoEscape(unsafe.Add(rows, done*t.rowSize)), min(t.batch, count-done)
		for i := range t.groups {
			g, values := &t.groups[i], t.groups[i].at(columns, done)
			if g.join.TryRun(batch, &values, n, count) {
				continue
			}
			for k := range g.columns {
				g.columns[k].join.RunPart(batch, values[k], n, count)
			}
		}
	}
	return nil
}
