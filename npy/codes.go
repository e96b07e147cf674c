package npy

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt"
)

var numbers = map[string]*ddt.Type{
	"b1": ddt.Bool,
	"i1": ddt.Int8, "i2": ddt.Int16, "i4": ddt.Int32, "i8": ddt.Int64,
	"u1": ddt.Uint8, "u2": ddt.Uint16, "u4": ddt.Uint32, "u8": ddt.Uint64,
	"f2": ddt.Float16, "f4": ddt.Float32, "f8": ddt.Float64,
	"c8": ddt.Complex64, "c16": ddt.Complex128,
}

// extended floats have a format that depends on the machine that wrote them.
var extended = map[string]int{"f12": 12, "f16": 16, "c24": 24, "c32": 32}

// aliases are NumPy's names and letters whose size is the same everywhere, and
// Python's three number types.
var aliases = map[string]string{
	"bool": "b1", "?": "b1", "int": "i8", "float": "f8", "complex": "c16",
	"int8": "i1", "int16": "i2", "int32": "i4", "int64": "i8", "b": "i1", "h": "i2", "i": "i4", "q": "i8",
	"uint8": "u1", "uint16": "u2", "uint32": "u4", "uint64": "u8", "B": "u1", "H": "u2", "I": "u4", "Q": "u8",
	"float16": "f2", "float32": "f4", "float64": "f8", "float128": "f16", "e": "f2", "f": "f4", "d": "f8",
	"half": "f2", "single": "f4", "double": "f8",
	"complex64": "c8", "complex128": "c16", "complex256": "c32", "F": "c8", "D": "c16",
}

var (
	objectCode = regexp.MustCompile(`^(O\d*|object_?)$`)
	stringCode = regexp.MustCompile(`^([SaUV])(\d+)$`)
	dateCode   = regexp.MustCompile(`^(M8|m8|datetime64|timedelta64)(\[\d{0,9}(?:[YMWDhms]|[munpfa]s)\])?$`)
)

// parseCodes reads one code, or several between commas, which are the fields f0,
// f1 and so on. A field may begin with a count.
func parseCodes(text string) (*DType, error) {
	if !strings.Contains(text, ",") {
		return parseCode(text)
	}
	var r record
	for code := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		f := Field{Name: "f" + strconv.Itoa(len(r.fields))}
		code = strings.TrimSpace(code)
		bare := strings.TrimLeft(code, digits)
		if count, err := strconv.Atoi(code[:len(code)-len(bare)]); err == nil {
			f.Shape, code = []int{count}, bare
		}
		var err error
		if f.DType, err = parseCode(code); err != nil {
			return nil, err
		}
		if err := r.add(f); err != nil {
			return nil, err
		}
	}
	return r.dtype()
}

func parseCode(text string) (*DType, error) {
	code, order := text, "<"
	if cpu.IsBigEndian {
		order = ">"
	}
	if strings.IndexAny(code, "<>") == 0 {
		order, code = code[:1], code[1:]
	} else if strings.IndexAny(code, "=|") == 0 {
		code = code[1:]
	}
	if alias, ok := aliases[code]; ok {
		code = alias
	}
	if element, ok := numbers[code]; ok {
		return number(order, code, element), nil
	}
	if size, ok := extended[code]; ok {
		return opaque(order+code, size), nil
	}
	if m := stringCode.FindStringSubmatch(code); m != nil {
		return characters(order, m[1], m[2])
	}
	if m := dateCode.FindStringSubmatch(code); m != nil {
		if m[1] == "M8" || m[1] == "datetime64" {
			return opaque(order+"M8"+m[2], 8), nil
		}
		return opaque(order+"m8"+m[2], 8), nil
	}
	if objectCode.MatchString(code) {
		return nil, errorf(ErrObject, "the dtype %.40q holds pickled Python objects", text)
	}
	return nil, errorf(ddt.ErrSyntax, "there is no dtype %.40q; some are float64, <i4, u1 and S10", text)
}

func number(order, code string, element *ddt.Type) *DType {
	d := &DType{code: "|" + code, size: element.Size(), typed: element, reversed: element}
	if d.size == 1 {
		return d
	}
	d.code, d.little, d.big = order+code, order == "<", order == ">"
	if d.big != cpu.IsBigEndian {
		// The halves of a complex number are reversed apart.
		width := element.Alignment()
		backwards := ddt.HIndexedBlock(1, []int{width - 1}, ddt.HVector(width, 1, -1, ddt.Byte))
		d.reversed = ddt.Contiguous(d.size/width, backwards)
	}
	return d
}

func characters(order, kind, length string) (*DType, error) {
	width := 4
	if kind != "U" {
		order, kind, width = "|", strings.ReplaceAll(kind, "a", "S"), 1
	}
	n, err := strconv.Atoi(length)
	if err != nil || n > math.MaxInt/width {
		return nil, errorf(ddt.ErrOverflow, "the dtype %s%.40s is too long", kind, length)
	}
	return opaque(order+kind+strconv.Itoa(n), n*width), nil
}

func opaque(code string, size int) *DType {
	t := ddt.Contiguous(size, ddt.Byte)
	return &DType{code: code, size: size, typed: t, reversed: t}
}
