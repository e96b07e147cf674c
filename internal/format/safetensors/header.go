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
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
)

type header struct {
	tensors  []tensor // in the order of their data
	sizes    []int    // of all shapes, one after another
	metadata map[string]string
	size     int64 // that the file must have
}

// A tensor is small, as a header may list millions.
type tensor struct {
	name, typeName string
	offset, size   int64 // in the file
	first, rank    int32 // in sizes
}

// dtype returns nil for a name that is not known here.
func (t tensor) dtype() *dtype.DType {
	if i := slices.Index(typeNames, t.typeName); i >= 0 {
		return dtypes[i]
	}
	return nil
}

func (h *header) shape(t tensor) []int { return slices.Clip(h.sizes[t.first:][:t.rank]) }

func readHeader(r io.Reader) (*header, error) {
	var length uint64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return nil, headerFault(err)
	}
	if length > MaxHeader {
		return nil, format.Damaged("its header claims %d bytes, and the limit is %d", length, MaxHeader)
	}
	text := &io.LimitedReader{R: r, N: int64(length)}
	p := parser{header: &header{size: lengthSize + int64(length)}}
	// The catalog's index finds a name that occurs twice, so the decoder need not keep one too.
	p.d = jsontext.NewDecoder(bufio.NewReaderSize(text, min(int(length), 64<<10)), jsontext.AllowDuplicateNames(true))
	p.parse()
	if text.N > 0 {
		p.fail(headerFault(io.EOF))
	}
	if p.err != nil {
		return nil, p.err
	}
	h := p.header
	slices.SortStableFunc(h.tensors, func(a, b tensor) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.size, b.size))
	})
	return h, nil
}

// checkTiling demands that the tensors follow each other, and adds their bytes to the size.
func (h *header) checkTiling() error {
	for _, t := range h.tensors {
		if t.offset != h.size {
			return format.Damaged("%.100q begins at byte %d, but what is before it ends at %d", t.name, t.offset, h.size)
		}
		h.size += t.size
	}
	return nil
}

// A parser takes a token at a time, so that the text is never in memory whole. After an error
// every token is invalid, which ends its loops.
type parser struct {
	*header
	d   *jsontext.Decoder
	err error
}

func (p *parser) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *parser) next() (token jsontext.Token) {
	if p.err == nil {
		var err error
		if token, err = p.d.ReadToken(); err != nil {
			p.fail(headerFault(err))
		}
	}
	return token
}

// expect takes a token that must be of one kind.
func (p *parser) expect(kind jsontext.Kind) jsontext.Token {
	token := p.next()
	if token.Kind() != kind && p.err == nil {
		p.failHere()
	}
	return token
}

func (p *parser) failHere() {
	p.fail(format.Damaged("its header has an unsuitable value at %.200q", p.d.StackPointer()))
}

// keys yields those of an object. The caller takes each one's value.
func (p *parser) keys(yield func(string) bool) {
	p.expect('{')
	for key := p.next(); key.Kind() == '"'; key = p.next() {
		if !yield(key.String()) {
			return
		}
	}
}

// integers appends those of an array, which may have up to limit.
func (p *parser) integers(list []int64, limit int) []int64 {
	p.expect('[')
	for token := p.next(); p.err == nil && token.Kind() != ']'; token = p.next() {
		n, err := strconv.ParseInt(token.String(), 10, 64)
		if token.Kind() != '0' || err != nil || len(list) == limit {
			p.failHere()
		}
		list = append(list, n)
	}
	return list
}

func (p *parser) parse() {
	for name := range p.keys {
		if name == metadataKey {
			p.parseMetadata()
		} else {
			p.parseTensor(name)
		}
	}
	if _, err := p.d.ReadToken(); !errors.Is(err, io.EOF) {
		p.fail(headerFault(err))
	}
}

// parseMetadata takes a value that is no string, which some writers allow, as its JSON.
func (p *parser) parseMetadata() {
	if p.metadata != nil {
		p.fail(twice(metadataKey))
	}
	p.metadata = map[string]string{}
	if p.d.PeekKind() == 'n' {
		p.next()
		return
	}
	for key := range p.keys {
		if p.d.PeekKind() == '"' {
			p.metadata[key] = p.next().String()
		} else {
			p.metadata[key] = string(p.value())
		}
	}
}

func (p *parser) value() jsontext.Value {
	value, err := p.d.ReadValue()
	if err != nil {
		p.fail(headerFault(err))
	}
	return value
}

func twice(name string) error { return format.Damaged("the name %.100q occurs twice", name) }

func (p *parser) parseTensor(name string) {
	t := tensor{name: name, first: int32(len(p.sizes))}
	var shapeRoom [dtype.MaxAxes]int64
	var offsetsRoom [2]int64
	var shape, offsets []int64
	for key := range p.keys {
		switch {
		case key == "dtype" && t.typeName == "":
			t.typeName = p.typeName()
		case key == "shape" && shape == nil:
			shape = p.integers(shapeRoom[:0], len(shapeRoom))
		case key == "data_offsets" && offsets == nil:
			offsets = p.integers(offsetsRoom[:0], len(offsetsRoom))
		case key == "dtype", key == "shape", key == "data_offsets":
			p.fail(twice(key))
		default:
			p.value()
		}
	}
	if p.err == nil {
		p.fail(p.add(t, shape, offsets))
	}
}

// typeName shares the string of one that is known.
func (p *parser) typeName() string {
	token := p.expect('"')
	if i := slices.Index(typeNames, token.String()); i >= 0 {
		return typeNames[i]
	}
	return token.String()
}

func (h *header) add(t tensor, shape, offsets []int64) error {
	if t.typeName == "" || shape == nil || len(offsets) != 2 {
		return format.Damaged("%.100q lacks a dtype, a shape or two data_offsets", t.name)
	}
	begin, end := offsets[0], offsets[1]
	if begin < 0 || end < begin || end > math.MaxInt64-h.size {
		return format.Damaged("%.100q has the data_offsets [%d, %d]", t.name, begin, end)
	}
	t.offset, t.size, t.rank = h.size+begin, end-begin, int32(len(shape))
	for _, n := range shape {
		h.sizes = append(h.sizes, int(min(max(n, -1), math.MaxInt)))
	}
	if len(h.tensors) == cap(h.tensors) {
		h.tensors = slices.Grow(h.tensors, len(h.tensors)) // append alone would copy five times as much
	}
	h.tensors = append(h.tensors, t)
	if t.dtype() == nil {
		return nil
	}
	size, err := t.dtype().ArraySize(h.shape(t))
	if err != nil {
		return fmt.Errorf("%.100q: %w", t.name, err)
	}
	if int64(size) != t.size {
		return format.Damaged("%.100q has %d bytes, and its dtype and shape take %d", t.name, t.size, size)
	}
	return nil
}

func headerFault(err error) error {
	syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return format.Damaged("its header ends early")
	case malformed:
		return format.Damaged("its header is not JSON: %v at byte %d", syntax.Err, lengthSize+syntax.ByteOffset)
	case err == nil:
		return format.Damaged("its header is not one JSON object")
	}
	return err
}
