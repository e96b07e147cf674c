package record

import (
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/gotype"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// Invariant of unsafe in this file: a table is used only with the two types that it was made
// for. Each column is then a slice of its field's type, which holds no pointer.

// Split copies fields of the rows into columns, in one pass over the rows. C is a struct of
// slices, each with the name and the element type of a field of T. Split gives each slice the
// length of rows, and allocates a new one only where its capacity is too small.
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
	split, join *engine.Site
}

func newGroup(columns []column, rowSize int) group {
	split := &nest.Problem{Axes: []nest.Axis{nest.Loop(math.MaxInt/rowSize, 0, rowSize)}, Flags: nest.ColumnsDst}
	for _, c := range columns {
		split.AddField(nest.Move(0, c.offset, c.size, elem.Byte))
	}
	join := split.Clone()
	join.Invert()
	join.Flags = nest.ColumnsSrc
	return group{columns, engine.NewSite(split), engine.NewSite(join)}
}

type column struct {
	name         string
	slice        reflect.Type
	header       int // the offset of the slice in the struct of columns
	offset, size int // of its field
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func (c *column) in(columns unsafe.Pointer) *sliceHeader {
	return (*sliceHeader)(unsafe.Add(columns, c.header))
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
		t.columns = append(t.columns, column{field.Name, field.Type, int(field.Offset), offset, int(field.Type.Elem().Size())})
	}
	moved := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.size == 0 })
	for some := range slices.Chunk(moved, engine.MaxColumns) {
		t.groups = append(t.groups, newGroup(some, t.rowSize))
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
		if s := c.in(columns); s.cap >= count && count*c.size > 0 && mem.Overlaps(s.data, count*c.size, rows, count*t.rowSize) {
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
	t.move(columns, rows, count, func(g *group) *engine.Site { return g.split })
	return nil
}

// move takes the rows through one of the Sites of each group.
func (t *table) move(columns, rows unsafe.Pointer, count int, site func(*group) *engine.Site) {
	batch := t.batch
	if len(t.groups) == 1 {
		batch = count
	}
	for done := 0; done < count; done += batch {
		// The side of the columns ignores its pointer.
		first := mem.NoEscape(unsafe.Add(rows, done*t.rowSize))
		for i := range t.groups {
			var addresses [engine.MaxColumns]unsafe.Pointer
			for k := range t.groups[i].columns {
				c := &t.groups[i].columns[k]
				addresses[k] = mem.NoEscape(unsafe.Add(c.in(columns).data, done*c.size))
			}
			site(&t.groups[i]).Run(engine.Operands{Dst: first, Src: first}, min(batch, count-done), count, addresses[:])
		}
	}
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
	t.move(columns, rows, count, func(g *group) *engine.Site { return g.join })
	return nil
}
