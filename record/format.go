package record

import (
	"fmt"
	"iter"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
)

// A format says where each part of a Go type lies on the wire.
type format struct {
	root     reflect.Type
	wireSize int
	// moves go from memory to the wire.
	moves []fieldMove
	// An integer with a bytes tag has more bytes on one side than on the other.
	widerInMemory, widerOnWire []extension
	hasBlanks                  bool
}

// options are what tags have said of a field.
type options struct {
	bigEndian bool
	width     int // of an integer on the wire, or 0
	blank     bool
}

// maxMoves bounds the time and the memory of NewCodec, which unrolls arrays of structs.
const maxMoves = 1 << 20

func formatOf(t reflect.Type, e ddt.Encoding) (*format, error) {
	if e < ddt.Native || e > ddt.External32 {
		return nil, errs.Errorf(ddt.ErrInvalid, "there is no encoding %d", e)
	}
	f := &format{root: t}
	return f, f.add(t, "", 0, options{bigEndian: e != ddt.LittleEndian && (e != ddt.Native || cpu.IsBigEndian)})
}

// place names a field for a message.
func (f *format) place(path string) string {
	if path == "" {
		return f.root.String()
	}
	return fmt.Sprintf("field %s of %v", strings.TrimPrefix(path, "."), f.root)
}

func (f *format) errorf(sentinel error, path, complaint string) error {
	return errs.Errorf(sentinel, "%s: %s", f.place(path), complaint)
}

// add appends to the wire a value that lies at an offset in memory.
func (f *format) add(t reflect.Type, path string, at int, o options) error {
	count := 1
	for ; t.Kind() == reflect.Array; t = t.Elem() {
		count *= t.Len()
	}
	kind, size := t.Kind(), int(t.Size())
	isInteger := reflect.Int <= kind && kind <= reflect.Uintptr
	switch {
	case kind > reflect.Complex128 && kind != reflect.Struct:
		return f.errorf(ddt.ErrPointer, path, t.String()+` holds a pointer; the tag ddt:"-" leaves a field out`)
	case o.width != 0 && !isInteger:
		return f.errorf(ddt.ErrInvalid, path, "the tag bytes is for integers, not "+t.String())
	case o.width == 0 && (kind == reflect.Int || kind == reflect.Uint || kind == reflect.Uintptr):
		return f.errorf(ddt.ErrInvalid, path, "the size of "+t.String()+` depends on the machine; give it one with a tag such as ddt:"bytes=8"`)
	case kind != reflect.Struct && (o.width == 0 || o.width == size):
		f.addNumbers(kind, at, size, count, o)
		return nil
	case size == 0:
		count = min(count, 1) // for its tags
	}
	for i := range count {
		item := path
		if count > 1 {
			item += "[" + strconv.Itoa(i) + "]"
		}
		if len(f.moves) > maxMoves {
			return f.errorf(ddt.ErrLimit, item, fmt.Sprintf("a record may have %d fields", maxMoves))
		}
		if isInteger {
			f.addResized(item, at+i*size, size, kind <= reflect.Int64, o)
		} else if err := f.addFields(t, item, at+i*size, o); err != nil {
			return err
		}
	}
	return nil
}

func (f *format) addFields(t reflect.Type, path string, at int, outer options) error {
	for field := range t.Fields() {
		tag, name := field.Tag.Get("ddt"), path+"."+field.Name
		if strings.TrimSpace(tag) == "-" {
			continue
		}
		o, err := outer.with(field.Tag)
		if err != nil {
			return f.errorf(ddt.ErrInvalid, name, fmt.Sprintf("in the tag `%s`, %v", field.Tag, err))
		}
		o.blank = o.blank || field.Name == "_"
		if err := f.add(field.Type, name, at+int(field.Offset), o); err != nil {
			return err
		}
	}
	return nil
}

// with applies a field's tag to the options of its struct.
func (o options) with(tag reflect.StructTag) (options, error) {
	text, ok := tag.Lookup("ddt")
	if !ok && strings.Contains(" "+string(tag), " ddt:") {
		return o, fmt.Errorf("the value must follow %q at once, in double quotes", "ddt:")
	}
	hasOrder := false
	for word := range strings.SplitSeq(text, ",") {
		word = strings.TrimSpace(word)
		digits, isWidth := strings.CutPrefix(word, "bytes=")
		isOrder := word == "be" || word == "le"
		switch {
		case word == "":
		case isOrder && hasOrder, isWidth && o.width != 0, word == "-":
			return o, fmt.Errorf("%q conflicts with another word", word)
		case isOrder:
			o.bigEndian, hasOrder = word == "be", true
		case isWidth:
			var err error
			if o.width, err = strconv.Atoi(digits); err != nil || o.width < 1 || o.width > 8 {
				return o, fmt.Errorf("%q is not a width from 1 to 8", digits)
			}
		default:
			return o, fmt.Errorf("%q is not be, le, bytes=N or -", word)
		}
	}
	return o, nil
}

var swaps = map[int]elem.Elem{2: elem.Swap2, 4: elem.Swap4, 8: elem.Swap8}

// addNumbers appends numbers or booleans that keep their size.
func (f *format) addNumbers(kind reflect.Kind, at, size, count int, o options) {
	move := fieldMove{Dst: f.wireSize, Src: at, Size: count * size, Elem: elem.Byte}
	f.wireSize += move.Size
	switch {
	case move.Size == 0:
		return
	case o.blank:
		f.hasBlanks = true
		return
	case kind == reflect.Bool:
		move.Elem = elem.Bool
	case size == 1 || o.bigEndian == cpu.IsBigEndian:
	case kind == reflect.Complex64 || kind == reflect.Complex128:
		move.Elem = swaps[size/2]
	default:
		move.Elem = swaps[size]
	}
	f.moves = append(f.moves, move)
}

// An integer is the place of one on either side.
type integer struct {
	at, size  int
	bigEndian bool
}

// part returns the offset of n bytes, of which the least significant is byte number low.
func (i integer) part(low, n int) int {
	if i.bigEndian {
		return i.at + i.size - low - n
	}
	return i.at + low
}

// addResized appends an integer whose size differs on the wire. The bytes that both sides
// have are moved, and the others are an extension.
func (f *format) addResized(path string, at, size int, signed bool, o options) {
	memory, wire := integer{at, size, cpu.IsBigEndian}, integer{f.wireSize, o.width, o.bigEndian}
	if f.wireSize += o.width; o.blank {
		f.hasBlanks = true
		return
	}
	common := min(size, o.width)
	for low, n := range powersOfTwo(0, common) {
		move := fieldMove{Dst: wire.part(low, n), Src: memory.part(low, n), Size: n, Elem: elem.Byte}
		if n > 1 && wire.bigEndian != memory.bigEndian {
			move.Elem = swaps[n]
		}
		f.moves = append(f.moves, move)
	}
	wider, list := memory, &f.widerInMemory
	if o.width > size {
		wider, list = wire, &f.widerOnWire
	}
	for low, n := range powersOfTwo(common, wider.size) {
		*list = append(*list, extension{at: wider.part(low, n), size: n, top: wider.part(common-1, 1), signed: signed, whole: wider, fits: common, place: f.place(path)})
	}
}

// powersOfTwo cuts the range from start to end, of under 8, into pieces of 4, 2 and 1.
func powersOfTwo(start, end int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for n := 4; n > 0; n /= 2 {
			if end-start >= n {
				if !yield(start, n) {
					return
				}
				start += n
			}
		}
	}
}

// foreignOrder is the byte order that this machine does not have.
var foreignOrder = map[bool]ddt.Encoding{false: ddt.BigEndian, true: ddt.LittleEndian}[cpu.IsBigEndian]

var elements = map[elem.Elem]*ddt.Type{
	elem.Byte: ddt.Byte, elem.Bool: ddt.Bool, elem.Swap2: ddt.Uint16, elem.Swap4: ddt.Uint32, elem.Swap8: ddt.Uint64,
}

// asType returns the Type whose stream in foreignOrder is the wire, or nil if there is none.
func (f *format) asType() *ddt.Type {
	if f.hasBlanks || len(f.widerInMemory)+len(f.widerOnWire) > 0 {
		return nil
	}
	var counts, offsets []int
	var types []*ddt.Type
	for _, m := range f.moves {
		counts, offsets, types = append(counts, m.Size/m.Elem.Size()), append(offsets, m.Src), append(types, elements[m.Elem])
	}
	return ddt.Resized(0, int(f.root.Size()), ddt.Struct(counts, offsets, types))
}

func (f *format) encoder() program {
	return newProgram(f.moves, f.wireSize, int(f.root.Size()), f.widerInMemory, f.widerOnWire, f.hasBlanks)
}

func (f *format) decoder() program {
	moves := make([]fieldMove, len(f.moves))
	for i, m := range f.moves {
		moves[i] = fieldMove{Dst: m.Src, Src: m.Dst, Size: m.Size, Elem: m.Elem}
	}
	return newProgram(moves, int(f.root.Size()), f.wireSize, f.widerOnWire, f.widerInMemory, false)
}
