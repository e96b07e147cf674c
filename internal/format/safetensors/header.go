package safetensors

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
)

type header struct {
	tensors  []tensor // in the order of their data
	metadata map[string]string
	size     int64 // that the file must have
}

type tensor struct {
	name, typeName string
	shape          []int
	offset, size   int64 // in the file
}

// dtype returns nil for a name that is not known here.
func (t tensor) dtype() *dtype.DType {
	if i := slices.Index(typeNames, t.typeName); i >= 0 {
		return dtypes[i]
	}
	return nil
}

// An entry is a tensor as the header spells it.
type entry struct {
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

func readHeader(r io.Reader) (h header, err error) {
	var length uint64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return h, headerFault(err)
	}
	if length > MaxHeader {
		return h, format.Damaged("its header claims %d bytes, and the limit is %d", length, MaxHeader)
	}
	h.size = lengthSize + int64(length)
	text := &io.LimitedReader{R: r, N: int64(length)}
	if err := h.decode(jsontext.NewDecoder(bufio.NewReaderSize(text, min(int(length), 64<<10)))); err != nil {
		return h, err
	}
	if text.N > 0 {
		return h, headerFault(io.EOF)
	}
	slices.SortStableFunc(h.tensors, func(a, b tensor) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.size, b.size))
	})
	for _, t := range h.tensors {
		if t.offset != h.size {
			return h, format.Damaged("%.100q begins at byte %d, but what is before it ends at %d", t.name, t.offset, h.size)
		}
		h.size += t.size
	}
	return h, nil
}

// decode takes one entry at a time, so that the text is never in memory whole.
func (h *header) decode(d *jsontext.Decoder) error {
	if open, err := d.ReadToken(); err != nil || open.Kind() != '{' {
		return headerFault(err)
	}
	var e entry
	for d.PeekKind() != '}' {
		key, err := d.ReadToken()
		if err != nil {
			return headerFault(err)
		}
		if name := key.String(); name == metadataKey {
			err = h.decodeMetadata(d)
		} else {
			err = h.decodeTensor(d, name, &e)
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return headerFault(err)
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return headerFault(err)
	}
	return nil
}

// A text is a value of the metadata. One that is no string, which some writers allow, is its JSON.
type text string

func (t *text) UnmarshalJSON(value []byte) error {
	if unquoted, err := jsontext.AppendUnquote(nil, value); err == nil {
		value = unquoted
	}
	*t = text(value)
	return nil
}

func (h *header) decodeMetadata(d *jsontext.Decoder) error {
	var metadata map[string]text
	if err := json.UnmarshalDecode(d, &metadata); err != nil {
		return headerFault(err)
	}
	h.metadata = make(map[string]string, len(metadata))
	for key, value := range metadata {
		h.metadata[key] = string(value)
	}
	return nil
}

func (h *header) decodeTensor(d *jsontext.Decoder, name string, e *entry) error {
	*e = entry{Offsets: e.Offsets[:0]}
	if err := json.UnmarshalDecode(d, e); err != nil {
		return headerFault(err)
	}
	if e.DType == "" || e.Shape == nil || len(e.Offsets) != 2 {
		return format.Damaged("%.100q lacks a dtype, a shape or two data_offsets", name)
	}
	begin, end := e.Offsets[0], e.Offsets[1]
	if begin < 0 || end < begin || end > math.MaxInt64-h.size {
		return format.Damaged("%.100q has the data_offsets %d", name, e.Offsets)
	}
	t := tensor{name, e.DType, e.Shape, h.size + begin, end - begin}
	h.tensors = append(h.tensors, t)
	if t.dtype() == nil {
		return nil
	}
	size, err := t.dtype().ArraySize(t.shape)
	if err != nil {
		return fmt.Errorf("%.100q: %w", name, err)
	}
	if int64(size) != t.size {
		return format.Damaged("%.100q has %d bytes, and its dtype and shape take %d", name, t.size, size)
	}
	return nil
}

func headerFault(err error) error {
	syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
	wrong, mistyped := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return format.Damaged("its header ends early")
	case malformed && errors.Is(err, jsontext.ErrDuplicateName):
		return format.Damaged("the name %.100q occurs twice", syntax.JSONPointer.LastToken())
	case malformed:
		return format.Damaged("its header is not JSON: %v at byte %d", syntax.Err, lengthSize+syntax.ByteOffset)
	case mistyped:
		return format.Damaged("its header has an unsuitable %v at %.200q", wrong.JSONKind, wrong.JSONPointer)
	case err == nil:
		return format.Damaged("its header is not one JSON object")
	}
	return err
}
