package dtype

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
)

const digits = "0123456789"

// fixed holds the dtypes whose code has no length or unit in it.
var fixed = withElements(map[string]DType{
	// The format of an extended float depends on the machine that wrote it.
	"f12": {size: 12}, "f16": {size: 16}, "c24": {size: 24}, "c32": {size: 32},

	"float4_e2m1fn": {size: 1, values: 2, notInNumPy: true},
	"float6_e2m3fn": {size: 3, values: 4, notInNumPy: true},
	"float6_e3m2fn": {size: 3, values: 4, notInNumPy: true},
})

var kindOfClass = map[elem.Class]Kind{
	elem.Boolean: Bool, elem.Signed: Int, elem.Unsigned: Uint, elem.Float: Float, elem.Complex: Complex,
}

// withElements adds the elements that are the same on every machine.
func withElements(dtypes map[string]DType) map[string]DType {
	const ofC = 1<<elem.Byte | 1<<elem.Long | 1<<elem.UnsignedLong | 1<<elem.LongDouble
	for e := range (elem.All &^ ofC).All {
		element, _ := ddt.Parse(e.String()) // the notation has every element
		dtypes[codeOf(e)] = DType{kind: kindOfClass[e.Class()], elem: e, element: element, notInNumPy: e.NumPy() == ""}
	}
	return dtypes
}

func codeOf(e elem.Elem) string { return cmp.Or(e.NumPy(), e.String()) }

// Of returns the dtype of a number or a boolean, in the host's byte order.
func Of(e elem.Elem) *DType {
	d := fixed[codeOf(e)]
	d.order, d.code = orderMark(cpu.IsBigEndian), codeOf(e)
	return d.complete()
}

// aliases holds the names and letters of NumPy 1 and 2, with the sizes that they
// have on x86-64 Linux.
var aliases = byAlias(map[string]string{
	"b1":  "? bool bool_ bool8",
	"i1":  "b int8 byte",
	"u1":  "B uint8 ubyte",
	"i2":  "h int16 short",
	"u2":  "H uint16 ushort",
	"i4":  "i int32 intc",
	"u4":  "I uint32 uintc",
	"i8":  "l q n p int64 int int_ int0 intp long longlong",
	"u8":  "L Q N P uint64 uint uint0 uintp ulong ulonglong",
	"f2":  "e float16 half",
	"f4":  "f float32 single",
	"f8":  "d float64 float float_ double",
	"f12": "float96",
	"f16": "g float128 longdouble longfloat",
	"c8":  "F complex64 csingle singlecomplex",
	"c16": "D complex128 complex complex_ cdouble cfloat",
	"c24": "complex192",
	"c32": "G complex256 clongdouble clongfloat longcomplex",
	"S0":  "S a bytes bytes_ bytes0 string_",
	"S1":  "c",
	"U0":  "U str str_ str0 unicode unicode_",
	"V0":  "V void void0",
	"M8":  "M",
	"m8":  "m",
	"O":   "T object object_ object0",

	"float8_e5m2": "f1", // as NumPy saves that of ml_dtypes

	"bfloat16": "bf16",
	"int24":    "i3",
	"uint24":   "u3",
})

func byAlias(names map[string]string) map[string]string {
	codes := map[string]string{}
	for code, list := range names {
		for name := range strings.FieldsSeq(list) {
			codes[name] = code
		}
	}
	return codes
}

var (
	objectCode = regexp.MustCompile(`^O\d*$`)
	stringCode = regexp.MustCompile(`^([SaUV])(\d+)$`)
	timeCode   = regexp.MustCompile(`^(M8|m8|datetime64|timedelta64)(?:\[(\d*)([YMWDhms]|[muμnpfa]s|generic)\])?$`)
)

// parseCode reads a code or a name, with or without a byte order before it.
func parseCode(text string) (*DType, error) {
	code, order := text, orderMark(cpu.IsBigEndian)
	if strings.IndexAny(code, "<>") == 0 {
		order, code = code[:1], code[1:]
	} else if strings.IndexAny(code, "=|") == 0 {
		code = code[1:]
	}
	if alias, ok := aliases[code]; ok {
		code = alias
	}
	if d, ok := fixed[code]; ok {
		d.order, d.code = order, code
		return d.complete(), nil
	}
	if m := stringCode.FindStringSubmatch(code); m != nil {
		return characters(order, m[1], m[2])
	}
	if m := timeCode.FindStringSubmatch(code); m != nil {
		return times(order, m[1], m[2], m[3])
	}
	if objectCode.MatchString(code) {
		return nil, errorf(ErrObject, "the dtype %.40q holds pickled Python objects", text)
	}
	return nil, errorf(ddt.ErrSyntax, "there is no dtype %.40q; some are float64, <i4, u1 and S10", text)
}

// complete works out the Types of a dtype that is not a record.
func (d *DType) complete() *DType {
	if d.typed = d.element; d.element == nil {
		d.typed = ddt.Contiguous(d.size, ddt.Byte)
	}
	if d.size, d.reversed = d.typed.Size(), d.typed; d.size == 1 || d.IsPacked() {
		d.order = "|"
	}
	if d.element == nil || d.size == 1 {
		return d
	}
	if d.little, d.big = d.order == "<", d.order == ">"; d.big != cpu.IsBigEndian {
		width := d.size
		if d.kind == Complex {
			width /= 2 // the halves are reversed apart
		}
		backwards := ddt.HIndexedBlock(1, []int{width - 1}, ddt.HVector(width, 1, -1, ddt.Byte))
		d.reversed = ddt.Contiguous(d.size/width, backwards)
	}
	return d
}

func characters(order, letter, length string) (*DType, error) {
	d, width := DType{kind: Bytes, order: "|"}, 1
	switch letter {
	case "a":
		letter = "S"
	case "V":
		d.kind = Void
	case "U":
		d.kind, d.order, width = Unicode, order, 4
	}
	n, err := strconv.Atoi(length)
	if err != nil || n > math.MaxInt/width {
		return nil, errorf(ddt.ErrOverflow, "the dtype %s%.40s is too long", letter, length)
	}
	d.code, d.size = letter+strconv.Itoa(n), n*width
	return d.complete(), nil
}

func times(order, name, count, unit string) (*DType, error) {
	d := DType{kind: Duration, order: order, code: "m8", size: 8}
	if name == "M8" || name == "datetime64" {
		d.kind, d.code = Date, "M8"
	}
	if count != "" {
		n, err := strconv.ParseInt(count, 10, 32)
		if err != nil {
			return nil, errorf(ddt.ErrSyntax, "a tick of %.40s%s is longer than NumPy allows", count, unit)
		}
		if count = strconv.FormatInt(n, 10); n == 1 {
			count = ""
		}
	}
	if unit != "" && unit != "generic" {
		d.code += "[" + count + strings.ReplaceAll(unit, "μ", "u") + "]"
	}
	return d.complete(), nil
}
