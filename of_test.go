package ddt_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

type (
	point3 struct{ X, Y, Z float32 }
	tagged struct {
		Tag  uint16
		Note string
	}
	linked struct{ Depth int8 }
	// A body has pointers of several kinds between its numbers.
	body struct {
		Name     string
		Pos, Vel point3
		Next     *body
		tagged
		*linked
		Parts [2]struct {
			Mass  int32
			Owner any
		}
		id int64
	}
)

func TestOfMatchesEncodingBinary(t *testing.T) {
	type inner struct {
		A int8
		B [3]uint16
	}
	type outer struct {
		Flag bool
		point3
		Wave  complex128
		Items [2][2]inner
		_     [3]byte
		Total int64
		Last  uint8
	}
	values := []outer{{Flag: true, point3: point3{1, 2, 3}, Wave: 4 + 5i, Total: -6, Last: 7}, {}}
	values[1].Items[1][0] = inner{-8, [3]uint16{9, 10, 11}}
	for encoding, order := range map[ddt.Encoding]binary.ByteOrder{
		ddt.Native: binary.NativeEndian, ddt.BigEndian: binary.BigEndian, ddt.LittleEndian: binary.LittleEndian,
	} {
		want, got := check.Must(binary.Append(nil, order, values))(t), make([]outer, 2)
		check.Bytes(t, encoding.String(), pack(t, viewOf(t, values...).As(encoding)), want)
		check.OK(t, check.ErrOf(viewOf(t, got...).As(encoding).Unpack(want)))
		check.Equal(t, encoding.String(), [2]outer(got), [2]outer(values))
	}
	check.Equal(t, "extent", pair(ddt.Of[outer]().Extent()), pair(0, int(reflect.TypeFor[outer]().Size())))
}

func TestOf(t *testing.T) {
	type padded struct {
		a int8
		_ int16
		_ [0]func()
	}
	check.Equal(t, "named scalar", ddt.Of[time.Duration](), ddt.Int64)
	check.Equal(t, "int", ddt.Of[int]().Size(), strconv.IntSize/8)
	check.Equal(t, "array", ddt.Of[[2][3]bool]().String(), "contiguous(2, contiguous(3, bool))")
	check.Equal(t, "empty", ddt.Of[[4]struct{}]().Size(), 0)
	check.Equal(t, "blank and unexported fields", ddt.Of[padded]().Size(), 3)
	check.Bytes(t, "unexported field", pack(t, viewOf(t, padded{a: 5})), []byte{5, 0, 0})

	bodies := []body{{Pos: point3{1, 2, 3}, Vel: point3{4, 5, 6}, tagged: tagged{Tag: 7}, id: 8}}
	typ := ddt.Of[body]("id", "Vel.Y", "Tag", "Pos", "tagged.Tag")
	check.Bytes(t, "named fields", pack(t, check.Must(ddt.Bind(bodies, typ, 1))(t).As(ddt.BigEndian)),
		fromHex(t, "0000000000000008 40a00000 0007 3f800000 40000000 40400000 0007"))
	check.Equal(t, "cached", ddt.Of[body]("Pos", "Vel"), ddt.Of[body]("Pos", "Vel"))
	check.Equal(t, "cached apart", ddt.Of[body]("Pos", "Vel") == ddt.Of[body]("Vel", "Pos"), false)
	check.Equal(t, "allocations", testing.AllocsPerRun(10, func() {
		if _, err := ddt.Bind(bodies, ddt.Of[body]("Pos", "Vel"), 1); err != nil {
			t.Fatal(err)
		}
	}), 0)
}

func TestOfErrors(t *testing.T) {
	for message, typ := range map[string]*ddt.Type{
		"string holds a pointer":       ddt.Of[string](),
		"interface {} holds a pointer": ddt.Of[any](),
		"map[int]int holds a pointer":  ddt.Of[[1]map[int]int](),
		"field Name (string)":          ddt.Of[body](),
		"field Next (":                 ddt.Of[body]("Pos", "Next"),
		"field tagged.Note (string)":   ddt.Of[body]("tagged"),
		"field Parts.Owner":            ddt.Of[body]("Parts"),
		"Next.Pos lies behind":         ddt.Of[body]("Next.Pos"),
		"behind an embedded pointer":   ddt.Of[body]("Depth"),
	} {
		check.Error(t, typ.Err(), ddt.ErrPointer, message)
	}
	for message, typ := range map[string]*ddt.Type{
		`"pos" is missing`:        ddt.Of[body]("pos"),
		`"" is missing`:           ddt.Of[body](""),
		`"PosVel" is missing`:     ddt.Of[body]("PosVel"),
		"float32 is not a struct": ddt.Of[body]("Pos.X.Y"),
		"int8 is not a struct":    ddt.Of[int8]("X"),
	} {
		check.Error(t, typ.Err(), ddt.ErrInvalid, message)
	}
}

// pointerBytes marks, one by one, the bytes of a Go type that are not data.
func pointerBytes(goType reflect.Type) []bool {
	marks := make([]bool, goType.Size())
	switch goType.Kind() {
	case reflect.Struct:
		for field := range goType.Fields() {
			copy(marks[field.Offset:], pointerBytes(field.Type))
		}
	case reflect.Array:
		marks = slices.Repeat(pointerBytes(goType.Elem()), goType.Len())
	case reflect.Pointer, reflect.String, reflect.Interface, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		marks = slices.Repeat([]bool{true}, len(marks))
	default:
	}
	return marks
}

func checkPointerProof[E any](tr *trial) {
	marks := pointerBytes(reflect.TypeFor[E]())
	size := len(marks)
	tr.Elements = []*ddt.Type{ddt.Byte, ddt.Int16, ddt.Bool}
	typ, count := ddt.Resized(0, size*tr.Between(-2, 2)+typetest.Pick(tr.Source, 0, 0, 1, -4, size/2), tr.Tangle(tr.Between(0, 2))), tr.Between(1, 5)
	if tr.OneIn(2) {
		typ = ddt.IndexedBlock(1, tr.Ints(tr.Between(1, 9), -3, 3), typ)
	}
	m := typetest.MapOf(typ, count)
	lb, span := m.TrueExtent()
	memory, places := make([]E, span/size+3), m.Places(ddt.Native)
	for shift := range 2 * size {
		origin := shift - lb
		covers := slices.ContainsFunc(places, func(p typetest.Place) bool { return marks[(origin+p.Disp)%size] })
		if _, err := ddt.BindAt(memory, origin, typ, count); covers {
			check.Error(tr, err, ddt.ErrPointer)
		} else if err != nil {
			tr.Fatalf("%d × %v at origin %d: %v", count, typ, origin, err)
		}
	}
}

func pointerProofMatchesModel(tr *trial) {
	type roomy struct {
		Head [90]byte
		Link *int
		Tail [50]byte
	}
	type assorted struct {
		A [24]byte
		M map[int]int
		B [24]byte
		C chan int
		F func()
		D [24]byte
		S []byte
	}
	typetest.Pick(tr.Source, checkPointerProof[body], checkPointerProof[roomy], checkPointerProof[roomy], checkPointerProof[assorted])(tr)
}

func TestPointerProofMatchesModel(t *testing.T) { forSeeds(t, pointerProofMatchesModel) }

func TestPointerProofIsStructural(t *testing.T) {
	bodies, fields := make([]body, 4), ddt.Of[body]("Pos", "Vel")
	for _, typ := range []*ddt.Type{fields, check.Parse(t, fields.String()), check.Must(ddt.Decode(check.Must(fields.MarshalBinary())(t)))(t)} {
		// What one Go type or origin allowed says nothing about the next.
		check.OK(t, check.ErrOf(ddt.BindAt(make([]byte, 999), 1, typ, 3)))
		check.OK(t, check.ErrOf(ddt.Bind(bodies, typ, 4)))
		check.Error(t, check.ErrOf(ddt.BindAt(bodies, 1, typ, 3)), ddt.ErrPointer, "ddt_test.body")
		check.Error(t, check.ErrOf(ddt.BindAt(bodies, -1, typ, 3)), ddt.ErrPointer)
		check.Error(t, check.ErrOf(ddt.Bind(make([]string, 99), typ, 1)), ddt.ErrPointer)
	}
	check.OK(t, check.ErrOf(ddt.Bind(bodies, ddt.IndexedBlock(1, typetest.NewSource(0).Ints(1<<21, 0, 3), fields), 1)))
}

func TestPointerProofOfLargeElements(t *testing.T) {
	type table struct {
		Title string
		Rows  [1 << 18]struct {
			Flag  bool
			Count int32
		}
	}
	const n = 16
	check.OK(t, check.ErrOf(ddt.Bind(make([]table, n), ddt.Contiguous(n, ddt.Of[table]("Rows")), 1)))
}

// Run it under -race and -gcflags=all=-d=checkptr too.
func TestPointersSurviveTheCollector(t *testing.T) {
	const n = 500
	bodies, source := make([]body, n), typetest.NewSource(0)
	picked := ddt.IndexedBlock(1, source.Perm(n), ddt.Of[body]("Vel", "Pos", "Tag", "id"))
	relink := func() {
		for i := range bodies {
			bodies[i].Name, bodies[i].Next, bodies[i].Parts[1].Owner = fmt.Sprint("body ", i), &body{id: int64(i)}, &i
		}
	}
	// One goroutine writes the pointers and collects while another writes between them.
	var group sync.WaitGroup
	done := make(chan struct{})
	group.Go(func() {
		defer close(done)
		for range 10 {
			relink()
			runtime.GC()
		}
	})
	defer group.Wait()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		v, wire := check.Must(ddt.Bind(bodies, picked, 1))(t).As(ddt.BigEndian), source.Bytes(picked.Size())
		check.OK(t, check.ErrOf(v.ReadFull(bytes.NewReader(wire))))
		check.Bytes(t, "fields", pack(t, v), wire)
	}
	runtime.GC()
	for i := range bodies {
		b := &bodies[i]
		check.Equal(t, "pointers", fmt.Sprint(b.Name, b.Next.id, *b.Parts[1].Owner.(*int)), fmt.Sprint(fmt.Sprint("body ", i), i, i))
	}
}

func TestViewKeepsItsMemoryAlive(t *testing.T) {
	// The origin and the last instance's padding both lie outside the slice.
	backwards := ddt.Resized(0, -8, ddt.HIndexedBlock(1, []int{-100}, ddt.Byte))
	v := check.Must(ddt.BindAt(bytes.Repeat([]byte{7}, 1<<16), 1<<16+99, backwards, 1<<13))(t)
	for range 3 {
		runtime.GC()
		runtime.KeepAlive(bytes.Repeat([]byte{9}, 1<<16))
	}
	check.Bytes(t, "stream", pack(t, v), bytes.Repeat([]byte{7}, 1<<13))
}
