package record

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/setting"
	"github.com/ddt/ddt/internal/typetest"
)

func eachSetting(t *testing.T, test func(*testing.T)) {
	for _, s := range enginetest.Settings() {
		t.Run(s.String(), func(t *testing.T) {
			defer s.Apply()()
			test(t)
		})
	}
}

// The first eight are integers.
var scalars = []any{int8(0), int16(0), int32(0), int64(0), uint8(0), uint16(0), uint32(0), uint64(0), false, 0.0, complex128(0)}

// randomStruct ends each run of bit fields at a byte, with a blank one if need be.
func randomStruct(tr *check.Trial, depth int, tagged bool) reflect.Type {
	var fields []reflect.StructField
	add := func(typ reflect.Type, blank bool, words ...string) {
		f := reflect.StructField{Name: fmt.Sprint("F", len(fields)), Type: typ}
		if blank {
			f.Name, f.PkgPath = "_", "record"
		}
		if tagged {
			f.Tag = reflect.StructTag(`ddt:"` + strings.Join(words, ",") + `"`)
		}
		fields = append(fields, f)
	}
	for range tr.Between(1, 6) {
		choice, order := tr.Between(0, len(scalars)+depth-1), typetest.Pick(tr.Source, "", "be", "le", "-")
		words, typ := []string{order}, reflect.TypeFor[string]()
		switch {
		case tagged && order != "-" && tr.OneIn(4):
			bits := 0
			for range tr.Between(1, 9) {
				typ, width := reflect.TypeOf(scalars[tr.Between(0, 8)]), typetest.Pick(tr.Source, 1, 3, tr.Between(1, 64))
				add(typ, tr.OneIn(15), order, fmt.Sprint("bits=", width))
				bits += width
			}
			if bits%8 != 0 {
				add(reflect.TypeFor[uint8](), tr.OneIn(2), order, fmt.Sprint("bits=", -bits&7))
			}
			continue
		case tagged && order != "-" && tr.OneIn(12):
			words = append(words, fmt.Sprint("bytes=", tr.Between(1, 20)))
		case choice >= len(scalars):
			typ = randomStruct(tr, depth-1, tagged)
		default:
			if typ = reflect.TypeOf(scalars[choice]); order != "-" && choice < 8 && tr.OneIn(2) {
				words = append(words, fmt.Sprint("bytes=", tr.Between(1, 8)))
			}
		}
		if tr.OneIn(4) {
			typ = reflect.ArrayOf(typetest.Pick(tr.Source, 0, 1, 2, 3, 19), typ)
		}
		add(typ, tr.OneIn(15), words...)
	}
	return reflect.StructOf(fields)
}

// A model writes the wire bit by bit.
type model struct {
	*check.Trial
	wire []byte
	bits int
	// spoil, once it counts down to 0, makes an integer too large for the wire. spoilt says that it has.
	spoil  int
	spoilt bool
}

func (m *model) put(x uint64, width int, big bool) {
	for i := range width {
		if m.bits%8 == 0 {
			m.wire = append(m.wire, 0)
		}
		if big {
			m.wire[m.bits/8] |= byte(x>>(width-1-i)&1) << (7 - m.bits%8)
		} else {
			m.wire[m.bits/8] |= byte(x>>i&1) << (m.bits % 8)
		}
		m.bits++
	}
}

// fillIn gives v random values that fit their tags, and writes them. width counts bits.
func (m *model) fillIn(v reflect.Value, big bool, width int, blank bool) {
	switch v.Kind() {
	case reflect.Array, reflect.Slice:
		for i := range v.Len() {
			m.fillIn(v.Index(i), big, width, blank)
		}
		return
	case reflect.Struct:
		for f, value := range v.Fields() {
			order, size, _ := strings.Cut(f.Tag.Get("ddt"), ",")
			unit, digits, _ := strings.Cut(size, "=")
			if width, _ := strconv.Atoi(digits); order != "-" {
				width *= map[string]int{"bits": 1, "bytes": 8}[unit]
				m.fillIn(value, order == "be" || big && order != "le", width, blank || f.Name == "_")
			}
		}
		return
	case reflect.Complex128:
		m.fillIn(reflect.NewAt(reflect.TypeFor[[2]float64](), v.Addr().UnsafePointer()).Elem(), big, 0, blank)
		return
	case reflect.String:
		text := make([]byte, width/8)
		if !blank {
			v.SetString("twenty letters of it"[:m.Between(0, len(text))])
			copy(text, v.String())
		}
		m.wire, m.bits = append(m.wire, text...), m.bits+width
		return
	}
	size := 8 * int(v.Type().Size())
	width = cmp.Or(width, size)
	bits, unused := binary.LittleEndian.Uint64(m.Bytes(8)), 64-min(size, width)
	spoils := uint64(0)
	if !blank && width < size && (v.CanInt() || v.CanUint()) {
		if m.spoil--; m.spoil == 0 {
			spoils, m.spoilt = 1<<m.Between(width, size-1), true
		}
	}
	switch {
	case blank:
		bits = 0
	case v.CanInt():
		v.SetInt(int64(bits)>>unused ^ int64(spoils))
		bits = uint64(v.Int())
	case v.CanUint():
		bits >>= unused
		v.SetUint(bits | spoils)
	case v.CanFloat():
		bits &^= 1 << 62 // A NaN would not equal itself.
		*(*uint64)(v.Addr().UnsafePointer()) = bits
	default:
		bits &= 1
		v.SetBool(bits == 1)
	}
	m.put(bits, width, big)
}

// A type that is made at run time cannot be a type argument, so this runs a Codec's parts.
func TestRandomStructs(t *testing.T) {
	guarded := typetest.NewGuarded(t, 1<<20)
	eachSetting(t, func(t *testing.T) {
		check.ForSeeds(t, func(tr *check.Trial) {
			tagged, big := tr.OneIn(2), tr.OneIn(2)
			typ := randomStruct(tr, 2, tagged)
			checkFormat(tr, guarded, typ, tagged, big)
		})
	})
}

func checkFormat(tr *check.Trial, guarded typetest.Guarded, typ reflect.Type, tagged, big bool) {
	e, order := ddt.LittleEndian, binary.ByteOrder(binary.LittleEndian)
	if big {
		e, order = ddt.BigEndian, binary.BigEndian
	}
	tr.Note(typ.String())
	f := check.Must(formatOf(typ, e, false))(tr)
	if f.wireSize() == 0 {
		return
	}
	count := min(typetest.Pick(tr.Source, 1, 2, 9, 31, 70, 400, 1500), 20_000/int(typ.Size())+1)
	records := reflect.MakeSlice(reflect.SliceOf(typ), count, count)
	m := model{Trial: tr, spoil: typetest.Pick(tr.Source, -1, -1, -1, tr.Between(1, 3*count))}
	m.fillIn(records, big, 0, false)
	if !tagged {
		check.Bytes(tr, "encoding/binary", check.Must(binary.Append(nil, order, records.Interface()))(tr), m.wire)
	}
	var encode, decode program
	encode.set(f, false)
	decode.set(f, true)
	wire, dirty := guarded.Any(tr.Source, count*f.wireSize()), bytes.Repeat([]byte{0xa5}, count*f.wireSize())
	copy(wire, dirty)
	err := encode.run(unsafe.Pointer(&wire[0]), records.UnsafePointer(), count)
	if m.spoilt {
		check.Error(tr, err, ddt.ErrRange, "does not fit")
		check.Bytes(tr, "after the error", wire, dirty)
		return
	}
	check.OK(tr, err)
	check.Bytes(tr, "encoded", wire, m.wire)
	// What is decoded must not depend on what was there.
	back := reflect.MakeSlice(records.Type(), count, count)
	(&model{Trial: tr}).fillIn(back, big, 0, false)
	check.OK(tr, decode.run(back.UnsafePointer(), unsafe.Pointer(&wire[0]), count))
	if !reflect.DeepEqual(back.Interface(), records.Interface()) {
		tr.Fatalf("decoded %v, want %v", back, records)
	}
}

// FuzzTags puts any tag on a field of a random struct. One that is taken must mean what
// its plain spelling does.
func FuzzTags(f *testing.F) {
	levels, guarded := enginetest.Settings(), typetest.NewGuarded(f, 1<<20)
	for i, tag := range []string{``, `ddt:"be"`, `json:"a" ddt:" bytes=3 ,le"`, `ddt:"-"`, `ddt:"bytes=+07,"`, `ddt:be`, `ddt:"bits = 24"`} {
		f.Add(tag, uint8(i), uint64(i), []byte{})
	}
	f.Fuzz(func(t *testing.T, tag string, level uint8, seed uint64, script []byte) {
		defer levels[int(level)%len(levels)].Apply()()
		check.Run(t, tag, typetest.NewSource(seed, script...), func(tr *check.Trial) {
			field, rest := reflect.TypeOf(typetest.Pick(tr.Source, scalars...)), randomStruct(tr, 1, true)
			with := func(tag reflect.StructTag) reflect.Type {
				return reflect.StructOf([]reflect.StructField{{Name: "Tagged", Type: field, Tag: tag}, {Name: "Rest", Type: rest}})
			}
			got, err := formatOf(with(reflect.StructTag(tag)), ddt.BigEndian, false)
			if err != nil {
				check.Error(tr, err, ddt.ErrInvalid, "field Tagged")
				return
			}
			plain := with(plainSpelling(reflect.StructTag(tag)))
			if want := check.Must(formatOf(plain, ddt.BigEndian, false))(tr); !reflect.DeepEqual(got.parts, want.parts) {
				tr.Fatalf("the parts are %v, and those of %v are %v", got.parts, plain, want.parts)
			}
			checkFormat(tr, guarded, plain, true, true)
		})
	})
}

// plainSpelling gives a valid tag in the form that fillIn reads.
func plainSpelling(tag reflect.StructTag) reflect.StructTag {
	text := tag.Get("ddt")
	words := regexp.MustCompile(`be|le|-`).FindString(text)
	if width := regexp.MustCompile(`[1-9][0-9]*`).FindString(text); width != "" {
		words += "," + regexp.MustCompile(`bytes|bits`).FindString(text) + "=" + width
	}
	return reflect.StructTag(`ddt:"` + words + `"`)
}

type sample struct {
	ID    uint32
	Note  string `ddt:"-"`
	On    bool
	_     [3]byte
	Level int32 `ddt:"le, bytes=3"`
	Gain  float32
	Count uint8 `ddt:"bytes=2"`
}

type plain struct {
	A    uint16 `ddt:"le"`
	Next *plain `ddt:"-"`
	On   bool
	Z    complex64
}

func roundTrip[T comparable](t *testing.T, value, kept T, wire string, boolAt int) {
	c := check.Must(NewCodec[T](ddt.BigEndian))(t)
	check.Equal(t, "Size", c.Size(), len(wire))
	for _, n := range []int{0, 1, 2, 50, 3000} {
		dirty := bytes.Repeat([]byte{0xff}, 1+n*len(wire))
		got := check.Must(c.Append(dirty[:1], slices.Repeat([]T{value}, n)...))(t)
		check.Bytes(t, "Append", got, []byte("\xff"+strings.Repeat(wire, n)))
		if n > 0 {
			got[1+boolAt] = 0x80
		}
		records := slices.Repeat([]T{kept}, n)
		check.Equal(t, "bytes read", check.Must(c.Decode(records, append(got[1:], 7)))(t), n*len(wire))
		for _, r := range records {
			check.Equal(t, "Decode", r, value)
		}
		check.SettlesWithoutAllocating(t, func() {
			var buffer [64]byte
			one := [1]T{value}
			message, _ := c.Append(buffer[:0], one[0])
			_, _ = c.Decode(one[:], message)
			got, _ = c.Append(got[:0], records...)
			_, _ = c.Decode(records, got)
		})
	}
}

func TestTags(t *testing.T) {
	eachSetting(t, func(t *testing.T) {
		roundTrip(t, sample{ID: 0x01020304, Note: "kept", On: true, Level: -2, Gain: 1, Count: 9}, sample{Note: "kept"},
			"\x01\x02\x03\x04\x01\x00\x00\x00\xfe\xff\xff\x3f\x80\x00\x00\x00\x09", 4)
		next := new(plain)
		roundTrip(t, plain{0x0102, next, true, 1 + 2i}, plain{Next: next}, "\x02\x01\x01\x3f\x80\x00\x00\x40\x00\x00\x00", 2)
	})
}

func TestNothingIsWrittenOnAnError(t *testing.T) {
	c := check.Must(NewCodec[sample](ddt.BigEndian))(t)
	records, room := make([]sample, 2000), make([]byte, 2000*c.Size())
	records[0].ID, records[1].Level, records[2].Level = 1, 1<<23-1, -1<<23
	for _, level := range []int32{1 << 23, -1<<23 - 1} {
		records[1500].Level = level
		got, err := c.Append(room[:0], records...)
		check.Error(t, err, ddt.ErrRange, "record 1500", "field Level", fmt.Sprint(level, " does not fit in 24 bits"))
		check.Error(t, check.ErrOf(c.Append(room[:0], records[1500])), ddt.ErrRange, "record 0")
		check.Bytes(t, "the buffer", room[len(got):], make([]byte, len(room)))
	}
	room[2*c.Size()-2] = 1
	check.Error(t, check.ErrOf(c.Decode(records, room)), ddt.ErrRange, "record 1,", "field Count", "256")
	check.Error(t, check.ErrOf(c.Decode(records[:3], room[:2*c.Size()+1])), io.ErrUnexpectedEOF, "record 2 of 3")
	check.Equal(t, "the first record", records[0].ID, 1)
	for _, c := range []*Codec[sample]{nil, {}} {
		check.Error(t, check.ErrOf(c.Append(nil, sample{})), ddt.ErrInvalid, "NewCodec")
		check.Error(t, check.ErrOf(c.Decode(make([]sample, 1), nil)), ddt.ErrInvalid, "NewCodec")
		check.Equal(t, "size", c.Size(), 0)
	}
}

// One hot message goes straight to generated code, which checks nothing.
func TestAHotMessageIsStillChecked(t *testing.T) {
	type note struct {
		Level int32  `ddt:"bytes=3"`
		Text  string `ddt:"bytes=4"`
	}
	defer enginetest.Best(setting.Eager).Apply()()
	samples, notes := check.Must(NewCodec[sample](ddt.BigEndian))(t), check.Must(NewCodec[note](ddt.BigEndian))(t)
	for i := range 10 {
		check.Bytes(t, "the level", check.Must(samples.Append(nil, sample{Level: int32(i)}))(t)[8:11], []byte{byte(i), 0, 0})
		check.Bytes(t, "the note", check.Must(notes.Append(nil, note{int32(i), "ab"}))(t), []byte{0, 0, byte(i), 'a', 'b', 0, 0})
	}
	check.Error(t, check.ErrOf(samples.Append(nil, sample{Level: 1 << 23})), ddt.ErrRange, "field Level")
	check.Error(t, check.ErrOf(notes.Append(nil, note{Level: 1 << 23})), ddt.ErrRange, "field Level")
	check.Error(t, check.ErrOf(notes.Append(nil, note{Text: "abcde"})), ddt.ErrRange, "field Text")
}

func TestText(t *testing.T) {
	type entry struct {
		Name string `ddt:"bytes=4"`
	}
	c := check.Must(NewCodec[entry](ddt.Native))(t)
	room := []byte("........")
	check.Error(t, check.ErrOf(c.Append(room[:0], entry{"ok"}, entry{"héllo"})), ddt.ErrRange, "record 1", "Name", "6 bytes")
	check.Error(t, check.ErrOf(c.Append(room[:0], entry{"hello"})), ddt.ErrRange, "record 0")
	check.Equal(t, "the buffer", string(room), "........")
	var got [1]entry
	check.Must(c.Decode(got[:], []byte("a\x00b\x00")))(t)
	check.Equal(t, "with a zero inside", got[0].Name, "a\x00b")
	check.Must(check.Must(NewCCodec[entry](ddt.Native))(t).Decode(got[:], []byte("a\x00b\x00")))(t)
	check.Equal(t, "from C", got[0].Name, "a")
}

func TestBitsOfTheWire(t *testing.T) {
	type flags struct {
		Any   bool `ddt:"bits=11"`
		Small int8 `ddt:"bits=13"`
	}
	type clash struct {
		A uint8 `ddt:"bits=4,le"`
		B uint8 `ddt:"bits=4,be"`
	}
	eachSetting(t, func(t *testing.T) {
		c, got := check.Must(NewCodec[flags](ddt.BigEndian))(t), make([]flags, 3)
		check.Must(c.Decode(got, []byte("\x80\x1f\x80\x00\x40\x7f\x00\x00\x00")))(t)
		check.Equal(t, "records", [3]flags(got), [3]flags{{true, -128}, {true, 127}, {}})
		check.Error(t, check.ErrOf(c.Decode(got[:1], []byte("\x00\x00\x80"))), ddt.ErrRange, "128 does not fit in 8 bits")
	})
	check.Error(t, check.ErrOf(NewCodec[clash](ddt.Native)), ddt.ErrInvalid, "field B", "other byte order")
}

func TestTheLimitCountsEachFieldOnce(t *testing.T) {
	with := func(n int, item any, tag reflect.StructTag) error {
		array := reflect.ArrayOf(n, reflect.TypeOf(item))
		return check.ErrOf(formatOf(reflect.StructOf([]reflect.StructField{{Name: "A", Type: array, Tag: tag}}), ddt.BigEndian, false))
	}
	check.OK(t, with(maxFields, int32(0), `ddt:"bytes=3"`))
	check.Error(t, with(maxFields+1, int32(0), `ddt:"bytes=3"`), ddt.ErrLimit)
	check.Error(t, with(1<<28, struct {
		A byte `ddt:"-"`
	}{}, ""), ddt.ErrLimit)
}

func TestInPlace(t *testing.T) {
	c := check.Must(NewCodec[byte](ddt.Native))(t)
	b := []byte("abcdefghijklmnop")
	check.Must(c.Decode(b[1:], b))(t)
	check.Equal(t, "Decode", string(b), "aabcdefghijklmno")
	check.Equal(t, "Append", string(check.Must(c.Append(b[:2], b[:14]...))(t)), "aaaabcdefghijklm")
}

func TestBadTypes(t *testing.T) {
	for _, c := range []struct {
		value    any
		tag      reflect.StructTag
		sentinel error
		text     string
	}{
		{"", ``, ddt.ErrPointer, "string"},
		{[]byte{}, `ddt:"bytes=4"`, ddt.ErrPointer, "[]uint8"},
		{0.0, `ddt:"bits=8"`, ddt.ErrInvalid, "float64"},
		{0, `ddt:"bits=65"`, ddt.ErrInvalid, "1 to 64"},
		{0, `ddt:"bits=8,bytes=1"`, ddt.ErrInvalid, "conflicts"},
		{0, `ddt:"bits=13"`, ddt.ErrInvalid, "3 short of whole bytes"},
		{0, ``, ddt.ErrInvalid, "bytes=8"},
		{0.0, `ddt:"bytes=3"`, ddt.ErrInvalid, "float64"},
		{0, `ddt:"bytes=9"`, ddt.ErrInvalid, "1 to 8"},
		{0, `ddt:"bytes=0"`, ddt.ErrInvalid, "1 to 8"},
		{0, `ddt:"bytes=2,bytes=3"`, ddt.ErrInvalid, "conflicts"},
		{true, `ddt:"be,le"`, ddt.ErrInvalid, "conflicts"},
		{true, `ddt:"-,le"`, ddt.ErrInvalid, "conflicts"},
		{true, `ddt:"big"`, ddt.ErrInvalid, `"big"`},
		{true, `ddt: "be"`, ddt.ErrInvalid, "double quotes"},
	} {
		typ := reflect.StructOf([]reflect.StructField{{Name: "Bad", Type: reflect.TypeOf(c.value), Tag: c.tag}})
		check.Error(t, check.ErrOf(formatOf(typ, ddt.Native, false)), c.sentinel, "field Bad", c.text)
	}
	check.Error(t, check.ErrOf(NewCodec[plain](9)), ddt.ErrInvalid, "encoding 9")
}
