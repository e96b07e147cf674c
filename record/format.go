package record

import (
	"fmt"
	"reflect"
	"runtime"
	"strconv"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/gotype"
)

// A format says where each part of a Go type lies on the wire.
type format struct {
	root reflect.Type
	// padsAsC puts each part where this system's C compiler would.
	padsAsC bool
	parts   []part
	// padding is the bytes of the Go type that belong to no field.
	padding []span
	// bits is the length of the wire so far. open names the field that has left it inside a byte.
	bits   int64
	open   *part
	fields int
}

type span struct{ at, size int }

// A part is numbers that keep their size, one integer or bool that does not, or one string.
type part struct {
	kind partKind
	elem elem.Elem
	options
	span // in memory
	// start is its first bit on the wire, where it has width bits.
	start, width int64
	path         *path
}

type partKind uint8

const (
	numbers partKind = iota
	integer
	text
)

// A path leads from the root to a field. It becomes text only in an error.
type path struct {
	outer *path
	name  string
	index int // in an array, if there is no name
}

func (p *path) String() string {
	switch {
	case p == nil:
		return ""
	case p.name == "":
		return p.outer.String() + "[" + strconv.Itoa(p.index) + "]"
	case p.outer == nil:
		return p.name
	}
	return p.outer.String() + "." + p.name
}

// maxFields bounds the time and the memory of NewCodec, which unrolls arrays of structs.
const maxFields = 1 << 20

func formatOf(t reflect.Type, e ddt.Encoding, padsAsC bool) (*format, error) {
	if e < ddt.Native || e > ddt.External32 {
		return nil, errs.Errorf(ddt.ErrInvalid, "there is no encoding %d", e)
	}
	f := &format{root: t, padsAsC: padsAsC}
	o := options{bigEndian: e != ddt.LittleEndian && (e != ddt.Native || cpu.IsBigEndian)}
	if _, err := f.add(gotype.TreeOf(t), nil, 0, o); err != nil {
		return nil, err
	}
	return f, f.closeRun()
}

func (f *format) wireSize() int { return int(f.bits / 8) }

// place names a field for a message.
func (f *format) place(p *path) string {
	if p == nil {
		return f.root.String()
	}
	return fmt.Sprintf("field %v of %v", p, f.root)
}

func (f *format) errorf(sentinel error, p *path, complaint string) error {
	return errs.Errorf(sentinel, "%s: %s", f.place(p), complaint)
}

// add appends to the wire a value that lies at an offset in memory. It returns the alignment that C
// would give it.
func (f *format) add(t *gotype.Tree, p *path, at int, o options) (alignment int, err error) {
	if complaint, sentinel := o.suit(t, f.padsAsC); sentinel != nil {
		return 0, f.errorf(sentinel, p, complaint)
	}
	size, count := t.ItemSize(), t.Count
	if t.Kind == gotype.Number && o.bits == 0 && (o.bytes == 0 || o.bytes == size) {
		width := 8 * int64(count) * int64(size)
		return f.append(part{numbers, t.Elem, o, span{at, count * size}, 0, width, p}, t.Elem.Alignment())
	}
	if size == 0 || count == 0 {
		// It takes no room, but its tags must be sound, and in C it has an alignment.
		trial := format{root: f.root, padsAsC: f.padsAsC, fields: f.fields}
		alignment, err = trial.addItem(t, p, 0, o)
		f.fields = trial.fields
		f.align(alignment)
		return alignment, err
	}
	for i := 0; i < count && err == nil; i++ {
		item := p
		if count > 1 {
			item = &path{outer: p, index: i}
		}
		alignment, err = f.addItem(t, item, at+i*size, o)
	}
	return alignment, err
}

func (f *format) addItem(t *gotype.Tree, p *path, at int, o options) (alignment int, err error) {
	memory := span{at, t.ItemSize()}
	switch {
	case t.Kind == gotype.Struct:
		return f.addStruct(t, p, at, o)
	case t.Kind == gotype.Pointer:
		return f.append(part{text, elem.Byte, o, memory, 0, 8 * int64(o.bytes), p}, 1)
	case o.bits > 0:
		return f.appendBits(part{integer, t.Elem, o, memory, 0, int64(o.bits), p})
	case o.bytes&(o.bytes-1) == 0:
		alignment = o.bytes
	}
	return f.append(part{integer, t.Elem, o, memory, 0, 8 * int64(o.bytes), p}, max(alignment, 1))
}

func (f *format) addStruct(t *gotype.Tree, p *path, at int, outer options) (alignment int, err error) {
	// In C a struct starts at its own alignment, which is known only once its fields are.
	before, first, counted, end := int64(0), len(f.parts), f.fields, 0
	if f.padsAsC {
		before, f.bits = f.bits, 0
	}
	alignment = 1
	for _, field := range t.Fields {
		f.addPadding(at+end, field.Offset-end)
		end = field.Offset + field.Count*field.ItemSize()
		name := &path{outer: p, name: field.Name}
		o, isLeftOut, err := outer.with(field.Tag)
		if err != nil {
			return 0, f.errorf(ddt.ErrInvalid, name, fmt.Sprintf("in the tag `%s`, %v", field.Tag, err))
		}
		if isLeftOut {
			continue
		}
		o.blank = o.blank || field.Name == "_"
		own, err := f.add(field.Tree, name, at+field.Offset, o)
		if err != nil {
			return 0, err
		}
		alignment = max(alignment, own)
	}
	f.addPadding(at+end, t.ItemSize()-end)
	if f.padsAsC {
		f.align(alignment)
		size := f.bits
		f.bits = before
		f.align(alignment)
		for i := first; i < len(f.parts); i++ {
			f.parts[i].start += f.bits
		}
		f.bits += size
	}
	if f.fields == counted {
		return alignment, f.count(p) // An array of such structs takes time too.
	}
	return alignment, nil
}

func (f *format) addPadding(at, size int) {
	if size > 0 {
		f.padding = append(f.padding, span{at, size})
	}
}

func (f *format) count(p *path) error {
	f.fields++
	switch {
	case f.fields > maxFields:
		return f.errorf(ddt.ErrLimit, p, fmt.Sprintf("a record may have %d fields", maxFields))
	case int64(f.wireSize()) != f.bits/8:
		return f.errorf(ddt.ErrOverflow, p, "the record is too long for a slice")
	}
	return nil
}

// align pads the wire to a multiple of some bytes, if that is C's.
func (f *format) align(bytes int) {
	if f.padsAsC && bytes > 0 {
		f.bits += -f.bits & (8*int64(bytes) - 1)
	}
}

// inC returns the alignment in a struct of a number that has a natural one.
func inC(natural int) int {
	if runtime.GOARCH == "386" && runtime.GOOS != "windows" {
		return min(natural, 4)
	}
	return natural
}

// append takes a part of whole bytes.
func (f *format) append(p part, natural int) (alignment int, err error) {
	if err := f.closeRun(); err != nil {
		return 0, err
	}
	f.align(inC(natural))
	return inC(natural), f.keep(p)
}

func (f *format) keep(p part) error {
	p.start = f.bits
	f.bits += p.width
	if !p.blank && p.width > 0 {
		f.parts = append(f.parts, p)
	}
	return f.count(p.path)
}

// appendBits takes a bit field. In C one does not reach across a boundary of its own type.
func (f *format) appendBits(p part) (alignment int, err error) {
	if f.bits%8 != 0 && f.open.bigEndian != p.bigEndian {
		return 0, f.errorf(ddt.ErrInvalid, p.path, "it shares a byte with bits of the other byte order")
	}
	alignment = inC(p.size)
	if unit := 8 * int64(alignment); f.bits%unit+p.width > 8*int64(p.size) {
		f.align(alignment)
	}
	// Only on ARM does a bit field without a name align its struct.
	if isARM := runtime.GOARCH == "arm" || runtime.GOARCH == "arm64"; p.blank && (!isARM || runtime.GOOS == "darwin") {
		alignment = 1
	}
	f.open = &p
	return alignment, f.keep(p)
}

// closeRun fails if the bit fields so far end inside a byte, which C would pad.
func (f *format) closeRun() error {
	if spare := -f.bits & 7; spare != 0 && !f.padsAsC {
		return f.errorf(ddt.ErrInvalid, f.open.path,
			fmt.Sprintf("its run of bit fields is %d short of whole bytes; add _ uint8 `ddt:\"bits=%[1]d\"`", spare))
	}
	return nil
}
