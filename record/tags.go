package record

import (
	"fmt"
	"reflect"
	"runtime"
	"strconv"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/gotype"
)

// options are what tags have said of a field.
type options struct {
	bigEndian, blank bool
	// One of these may give its width on the wire.
	bytes, bits int
}

// maxText is the most bytes of a string on the wire.
const maxText = 1 << 24

// with applies a field's tag to the options of its struct.
func (o options) with(tag reflect.StructTag) (field options, isLeftOut bool, err error) {
	text, ok := tag.Lookup("ddt")
	if !ok && strings.Contains(" "+string(tag), " ddt:") {
		return o, false, fmt.Errorf("the value must follow %q at once, in double quotes", "ddt:")
	}
	if strings.TrimSpace(text) == "-" {
		return o, true, nil
	}
	hasOrder := false
	for word := range strings.SplitSeq(text, ",") {
		word = strings.TrimSpace(word)
		key, digits, hasValue := strings.Cut(word, "=")
		key, digits = strings.TrimSpace(key), strings.TrimSpace(digits)
		isOrder, isWidth := word == "be" || word == "le", hasValue && (key == "bytes" || key == "bits")
		width, err := strconv.Atoi(digits)
		switch {
		case word == "":
		case isOrder && hasOrder, isWidth && o.bytes+o.bits != 0, word == "-":
			return o, false, fmt.Errorf("%q conflicts with another word", word)
		case isOrder:
			o.bigEndian, hasOrder = word == "be", true
		case !isWidth:
			return o, false, fmt.Errorf("%q is not be, le, bytes=N, bits=N or -", word)
		case key == "bits" && (err != nil || width < 1 || width > 64):
			return o, false, fmt.Errorf("%q is not a width from 1 to 64", digits)
		case key == "bits":
			o.bits = width
		case err != nil || width < 1 || width > maxText:
			return o, false, fmt.Errorf("%q is not a width from 1 to 8, or to %d for a string", digits, maxText)
		default:
			o.bytes = width
		}
	}
	return o, false, nil
}

// suit returns what is wrong, if anything, with these options on the items of t.
func (o options) suit(t *gotype.Tree, padsAsC bool) (complaint string, sentinel error) {
	kind, name := t.Item.Kind(), t.Item.String()
	isInteger := t.Kind == gotype.Number && elem.Integers.Has(t.Elem)
	switch {
	case kind == reflect.String && o.bytes > 0:
		return "", nil
	case kind == reflect.String:
		return `a string needs a width, such as ddt:"bytes=16"; the tag ddt:"-" leaves a field out`, ddt.ErrPointer
	case t.Kind == gotype.Pointer:
		return name + ` holds a pointer; the tag ddt:"-" leaves a field out`, ddt.ErrPointer
	case o.bytes > 0 && (kind < reflect.Int || kind > reflect.Uintptr):
		return "the tag bytes is for integers and strings, not " + name, ddt.ErrInvalid
	case o.bytes > 8:
		return fmt.Sprintf("an integer has 1 to 8 bytes, not %d", o.bytes), ddt.ErrInvalid
	case o.bits > 0 && !isInteger && kind != reflect.Bool:
		return "the tag bits is for integers and bools, not " + name, ddt.ErrInvalid
	case o.bytes+o.bits == 0 && (kind == reflect.Int || kind == reflect.Uint || kind == reflect.Uintptr):
		return "the size of " + name + ` depends on the machine; give it one with a tag such as ddt:"bytes=8"`, ddt.ErrInvalid
	case o.bits == 0 || !padsAsC:
		return "", nil
	case runtime.GOOS == "windows":
		return "the C compilers of Windows disagree on bit fields; spell out the padding, and use NewCodec", ddt.ErrInvalid
	case t.Shape != nil || o.bits > 8*t.ItemSize() || kind == reflect.Int || kind == reflect.Uint || kind == reflect.Uintptr:
		return "in C a bit field is one integer or bool of a fixed size, which holds all its bits", ddt.ErrInvalid
	}
	return "", nil
}
