package record

import (
	"bytes"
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

func randomStruct(tr *check.Trial, depth int, tagged bool) reflect.Type {
	fields := make([]reflect.StructField, tr.Between(1, 6))
	for i := range fields {
		choice, words := tr.Between(0, len(scalars)+depth-1), []string{""}
		f := reflect.StructField{Name: fmt.Sprint("F", i)}
		if choice < len(scalars) {
			f.Type = reflect.TypeOf(scalars[choice])
		} else {
			f.Type = randomStruct(tr, depth-1, tagged)
		}
		if tr.OneIn(4) {
			f.Type = reflect.ArrayOf(typetest.Pick(tr.Source, 0, 1, 2, 3, 19), f.Type)
		}
		if tr.OneIn(15) {
			f.Name, f.PkgPath = "_", "record"
		}
		if tagged {
			if words[0] = typetest.Pick(tr.Source, "", "be", "le", "-"); words[0] != "-" && choice < 8 && tr.OneIn(2) {
				words = append(words, fmt.Sprint("bytes=", tr.Between(1, 8)))
			}
			f.Tag = reflect.StructTag(`ddt:"` + strings.Join(words, ",") + `"`)
		}
		fields[i] = f
	}
	return reflect.StructOf(fields)
}

// fillIn gives v random values that fit their tags, and appends their wire bytes, one at a time.
func fillIn(tr *check.Trial, wire []byte, v reflect.Value, big bool, width int, blank bool) []byte {
	switch v.Kind() {
	case reflect.Array, reflect.Slice:
		for i := range v.Len() {
			wire = fillIn(tr, wire, v.Index(i), big, width, blank)
		}
		return wire
	case reflect.Struct:
		for f, value := range v.Fields() {
			if order, digits, _ := strings.Cut(f.Tag.Get("ddt"), ",bytes="); order != "-" {
				width, _ := strconv.Atoi(digits)
				wire = fillIn(tr, wire, value, order == "be" || big && order != "le", width, blank || f.Name == "_")
			}
		}
		return wire
	case reflect.Complex128:
		return fillIn(tr, wire, reflect.NewAt(reflect.TypeFor[[2]float64](), v.Addr().UnsafePointer()).Elem(), big, 0, blank)
	}
	size := int(v.Type().Size())
	if width == 0 {
		width = size
	}
	bits, unused := binary.LittleEndian.Uint64(tr.Bytes(8)), 64-8*min(size, width)
	switch {
	case blank:
		bits = 0
	case v.CanInt():
		v.SetInt(int64(bits) >> unused)
		bits = uint64(v.Int())
	case v.CanUint():
		bits >>= unused
		v.SetUint(bits)
	case v.CanFloat():
		*(*uint64)(v.Addr().UnsafePointer()) = bits
	default:
		bits &= 1
		v.SetBool(bits == 1)
	}
	number := binary.LittleEndian.AppendUint64(nil, bits)[:width]
	if big {
		slices.Reverse(number)
	}
	return append(wire, number...)
}

func memoryOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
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
	f := check.Must(formatOf(typ, e))(tr)
	if f.wireSize == 0 {
		return
	}
	count := min(typetest.Pick(tr.Source, 1, 2, 9, 70, 400), 20_000/int(typ.Size())+1)
	records := reflect.MakeSlice(reflect.SliceOf(typ), count, count)
	want := fillIn(tr, nil, records, big, 0, false)
	if !tagged {
		check.Bytes(tr, "encoding/binary", check.Must(binary.Append(nil, order, records.Interface()))(tr), want)
	}
	wire, encode, decode := guarded.Any(tr.Source, count*f.wireSize), f.encoder(), f.decoder()
	copy(wire, bytes.Repeat([]byte{0xa5}, len(wire)))
	check.OK(tr, encode.run(unsafe.Pointer(&wire[0]), records.UnsafePointer(), count))
	check.Bytes(tr, "encoded", wire, want)
	back := reflect.MakeSlice(records.Type(), count, count)
	check.OK(tr, decode.run(back.UnsafePointer(), unsafe.Pointer(&wire[0]), count))
	check.Bytes(tr, "decoded", memoryOf(back), memoryOf(records))
	if bulk := f.asType(); bulk != nil {
		v := check.Must(ddt.Bind(memoryOf(records), bulk, count))(tr)
		check.Bytes(tr, "in bulk", check.Must(v.As(foreignOrder).Append(nil))(tr), want)
	}
}

// FuzzTags puts any tag on a field of a random struct. One that is taken must mean what
// its plain spelling does.
func FuzzTags(f *testing.F) {
	levels, guarded := enginetest.Settings(), typetest.NewGuarded(f, 1<<20)
	for i, tag := range []string{``, `ddt:"be"`, `json:"a" ddt:" bytes=3 ,le"`, `ddt:"-"`, `ddt:"bytes=+07,"`, `ddt:be`} {
		f.Add(tag, uint8(i), uint64(i), []byte{})
	}
	f.Fuzz(func(t *testing.T, tag string, level uint8, seed uint64, script []byte) {
		defer levels[int(level)%len(levels)].Apply()()
		check.Run(t, tag, typetest.NewSource(seed, script...), func(tr *check.Trial) {
			field, rest := reflect.TypeOf(typetest.Pick(tr.Source, scalars...)), randomStruct(tr, 1, true)
			with := func(tag reflect.StructTag) reflect.Type {
				return reflect.StructOf([]reflect.StructField{{Name: "Tagged", Type: field, Tag: tag}, {Name: "Rest", Type: rest}})
			}
			got, err := formatOf(with(reflect.StructTag(tag)), ddt.BigEndian)
			if err != nil {
				check.Error(tr, err, ddt.ErrInvalid, "field Tagged")
				return
			}
			plain := with(plainSpelling(reflect.StructTag(tag)))
			if want := check.Must(formatOf(plain, ddt.BigEndian))(tr); got.wireSize != want.wireSize || !slices.Equal(got.moves, want.moves) {
				tr.Fatalf("the moves are %v, and those of %v are %v", got.moves, plain, want.moves)
			}
			checkFormat(tr, guarded, plain, true, true)
		})
	})
}

// plainSpelling gives a valid tag in the form that fillIn reads.
func plainSpelling(tag reflect.StructTag) reflect.StructTag {
	text := tag.Get("ddt")
	words := regexp.MustCompile(`be|le|-`).FindString(text)
	if width := regexp.MustCompile(`[1-8]`).FindString(text); width != "" {
		words += ",bytes=" + width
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
		check.Error(t, check.ErrOf(formatOf(typ, ddt.Native)), c.sentinel, "field Bad", c.text)
	}
	check.Error(t, check.ErrOf(NewCodec[plain](9)), ddt.ErrInvalid, "encoding 9")
}
