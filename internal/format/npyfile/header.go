package npyfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/pyliteral"
)

const (
	magic = format.NPYMagic
	// ZipMagic begins an .npz file.
	ZipMagic = "PK\x03\x04"
	// maxHeader is a hundred times what NumPy reads by default, and holds tens of
	// thousands of fields.
	maxHeader = 1 << 20
	// dataAlignment divides the offset of the data in the files that NumPy writes.
	dataAlignment = 64
	// growthDigits is the room that NumPy leaves for the length of the outermost
	// axis, so that an array can be appended to without moving it.
	growthDigits = 21
)

// ErrNotNPY is input that does not begin as a .npy file does.
var ErrNotNPY = errors.New("not a .npy file")

func errorf(sentinel error, format string, args ...any) error {
	return fmt.Errorf("npy: %w: %s", sentinel, fmt.Sprintf(format, args...))
}

// ReadHeader reads the header from the start of a .npy file, and not a byte more.
func ReadHeader(r io.Reader) (array.Header, error) {
	text, dataOffset, err := readText(r)
	if err != nil {
		return array.Header{}, err
	}
	h, err := parseHeader(text)
	h.Offset = dataOffset
	return h, err
}

// readUpTo allocates as the bytes arrive, as n comes from the file.
func readUpTo(r io.Reader, n int) ([]byte, error) { return io.ReadAll(io.LimitReader(r, int64(n))) }

func readExactly(r io.Reader, n int) ([]byte, error) {
	p, err := readUpTo(r, n)
	if err == nil && len(p) < n {
		err = errorf(io.ErrUnexpectedEOF, "the file ends inside its header")
	}
	return p, err
}

func readText(r io.Reader) (text string, end int64, err error) {
	start, err := readUpTo(r, len(magic))
	switch {
	case err != nil:
		return "", 0, err
	case len(start) == 0:
		return "", 0, fmt.Errorf("npy: %w: it is empty (%w)", ErrNotNPY, io.EOF)
	case bytes.HasPrefix(start, []byte(ZipMagic)):
		return "", 0, errorf(ErrNotNPY, "it is a zip archive, as .npz files are, and its members are the .npy files")
	case string(start) != magic:
		return "", 0, errorf(ErrNotNPY, "it begins with %q, not %q", start, magic)
	}
	version, err := readExactly(r, 2)
	if err != nil {
		return "", 0, err
	}
	major := version[0]
	if major < 1 || major > 3 || version[1] != 0 {
		return "", 0, errorf(ddt.ErrSyntax, "the format's version is %d.%d, not 1.0, 2.0 or 3.0", major, version[1])
	}
	field, err := readExactly(r, lengthSize(major))
	if err != nil {
		return "", 0, err
	}
	length := binary.LittleEndian.Uint32(append(field, 0, 0))
	if length > maxHeader {
		return "", 0, tooLong(int64(length))
	}
	raw, err := readExactly(r, int(length))
	switch {
	case err != nil:
	case major < 3:
		raw, err = charmap.ISO8859_1.NewDecoder().Bytes(raw)
	case !utf8.Valid(raw):
		err = errorf(ddt.ErrSyntax, "the header of version 3.0 is not UTF-8")
	}
	return string(raw), int64(prefixSize(major)) + int64(length), err
}

func lengthSize(major byte) int {
	if major == 1 {
		return 2
	}
	return 4
}

func prefixSize(major byte) int { return len(magic) + 2 + lengthSize(major) }

func tooLong(length int64) error {
	return errorf(ddt.ErrLimit, "the header has %d bytes, and the limit is %d", length, maxHeader)
}

func parseHeader(text string) (h array.Header, err error) {
	dict, err := pyliteral.Parse(text)
	if err != nil {
		return h, err
	}
	values := dict.Entries()
	descr, hasDescr := values["descr"]
	shape, hasShape := values["shape"]
	fortran := values["fortran_order"]
	if len(dict.Items) != 2*3 || !hasDescr || !hasShape || fortran.Kind != pyliteral.Bool {
		return h, errorf(ddt.ErrSyntax,
			"the header is not a dictionary of descr, fortran_order (True or False) and shape: %.100q", strings.TrimSpace(text))
	}
	if fortran.Number == 1 {
		h.Order = ddt.ColumnMajor
	}
	if h.DType, err = dtype.OfDescr(descr); err != nil {
		return h, err
	}
	if h.Shape, err = shape.Shape(); err != nil {
		return h, err
	}
	_, err = h.Size()
	return h, err
}

// MarshalHeader returns a valid header as NumPy writes it, in the oldest version of
// the format that can hold it. The data belongs right after it.
func MarshalHeader(h array.Header) ([]byte, error) {
	if !h.DType.InNumPy() {
		return nil, errs.Markf(ddt.ErrMismatch, "NumPy has no dtype %.200s; convert it to another, or write %s",
			h.DType.Name(), "raw bytes or, for a float, .safetensors")
	}
	fortran, outermost := "False", 0
	if h.Order == ddt.ColumnMajor {
		fortran, outermost = "True", len(h.Shape)-1
	}
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }",
		h.DType.Descr(), fortran, pyliteral.FormatTuple(h.Shape))
	if len(h.Shape) > 0 {
		text += strings.Repeat(" ", growthDigits-len(strconv.Itoa(h.Shape[outermost])))
	}

	major := byte(3)
	if latin1, err := charmap.ISO8859_1.NewEncoder().String(text); err == nil {
		major, text = 2, latin1
		if len(padded(text, 1)) <= math.MaxUint16 {
			major = 1
		}
	}
	if text = padded(text, major); len(text) > maxHeader {
		return nil, tooLong(int64(len(text)))
	}
	prefix := binary.LittleEndian.AppendUint32(append([]byte(magic), major, 0), uint32(len(text)))
	return append(prefix[:prefixSize(major)], text...), nil
}

// padded ends a header with at least one space and a line feed.
func padded(text string, major byte) string {
	return text + strings.Repeat(" ", dataAlignment-(prefixSize(major)+len(text)+1)%dataAlignment) + "\n"
}
