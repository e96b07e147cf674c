package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
)

// A ranked array has the position of its dtype in typeNames.
type ranked struct {
	format.Named
	rank int
}

// An entry is a tensor as the header spells it.
type entry struct {
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// Create lays a file out as the reference does. The widest dtypes come first, and spaces pad the
// header, so that every tensor is aligned where the file is mapped.
func (Driver) Create(r format.Request) ([]format.Output, error) {
	tensors := make([]ranked, len(r.Arrays))
	for i, a := range r.Arrays {
		rank := slices.IndexFunc(dtypes, func(d *dtype.DType) bool { return dtype.SameValues(d, a.DType()) })
		switch {
		case a.Name == metadataKey || !utf8.ValidString(a.Name):
			return nil, errs.Markf(ddt.ErrInvalid, "a tensor cannot be named %.100q", a.Name)
		case rank < 0:
			return nil, errs.Markf(ddt.ErrMismatch, "%s: safetensors has no dtype %.100s; it holds only plain numbers and booleans",
				a.Array.Name(), a.DType().Name())
		}
		a.Array = a.As(dtypes[rank], ddt.Conversion{})
		tensors[i] = ranked{a, rank}
	}
	slices.SortFunc(tensors, func(a, b ranked) int { return cmp.Or(b.rank-a.rank, strings.Compare(a.Name, b.Name)) })
	header, err := marshalHeader(tensors, r.Metadata)
	arrays := make([]array.Array, len(tensors))
	for i, t := range tensors {
		arrays[i] = t.Array
	}
	return []format.Output{format.Flat(r.Path, header, arrays...)}, err
}

func marshalHeader(tensors []ranked, metadata map[string]string) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, lengthSize))
	e := jsontext.NewEncoder(buffer, json.Deterministic(true))
	err := e.WriteToken(jsontext.BeginObject)
	if len(metadata) > 0 {
		err = cmp.Or(err, e.WriteToken(jsontext.String(metadataKey)), json.MarshalEncode(e, metadata))
	}
	if err != nil {
		return nil, errs.Markf(ddt.ErrInvalid, "the metadata is not UTF-8")
	}
	var end int64
	for _, t := range tensors {
		spelled := entry{typeNames[t.rank], t.Shape(), []int64{end, end + int64(t.Size())}}
		end = spelled.Offsets[1]
		err = cmp.Or(err, e.WriteToken(jsontext.String(t.Name)), json.MarshalEncode(e, &spelled))
	}
	err = cmp.Or(err, e.WriteToken(jsontext.EndObject))
	header := bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...)
	length := len(header) - lengthSize
	if length > MaxHeader {
		return nil, errs.Markf(ddt.ErrLimit, "the header would have %d bytes, and the limit is %d; write shards", length, MaxHeader)
	}
	binary.LittleEndian.PutUint64(header, uint64(length))
	return header, err
}
