// Package safetensors reads and writes the format of that name: a length, a header in JSON, and
// little-endian tensors in row-major order.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
)

const (
	// lengthSize is the bytes before the JSON, which give its length.
	lengthSize = 8
	// MaxHeader is the format's own limit.
	MaxHeader   = 100_000_000
	metadataKey = "__metadata__"
)

// typeNames are in the reference's order, which is that of rising alignment.
var typeNames = []string{
	"BOOL", "F4", "F6_E2M3", "F6_E3M2", "U8", "I8", "F8_E5M2", "F8_E4M3", "F8_E8M0", "F8_E4M3FNUZ", "F8_E5M2FNUZ",
	"I16", "U16", "F16", "BF16", "I32", "U32", "F32", "C64", "F64", "I64", "U64",
}

// dtypes has the dtype of each of typeNames.
var dtypes = func() (dtypes []*dtype.DType) {
	packed := map[string]string{"F4": "float4_e2m1fn", "F6_E2M3": "float6_e2m3fn", "F6_E3M2": "float6_e3m2fn"}
	for _, name := range typeNames {
		code := packed[name]
		if e, ok := elem.FromSafetensors(name); ok {
			code = e.String()
		}
		d, err := dtype.Parse(code)
		if err != nil {
			panic("the table of elements lacks " + name)
		}
		dtypes = append(dtypes, d.WithOrder(false))
	}
	return dtypes
}()

// Driver is the [format.Driver].
type Driver struct{}

// Format returns [format.Safetensors].
func (Driver) Format() format.Format { return format.Safetensors }

// Recognizes looks for a length, and then a JSON object.
func (Driver) Recognizes(_ string, head []byte) bool {
	const space = " \t\r\n"
	if len(head) <= lengthSize || binary.LittleEndian.Uint64(head) > math.MaxUint32 {
		return false
	}
	text := bytes.TrimLeft(head[lengthSize:], space)
	rest, opened := bytes.CutPrefix(text, []byte("{"))
	rest = bytes.TrimLeft(rest, space)
	if len(rest) == 0 {
		return len(head) == format.HeadSize // white space may go on
	}
	return opened && (rest[0] == '"' || rest[0] == '}')
}

// List reads the header, and checks the length of the file against it.
func (Driver) List(in *input.File, opts format.Options) (*format.Catalog, error) {
	h, err := readHeader(in.From(0))
	if err != nil {
		return nil, format.WithName(in.Name, err)
	}
	c := &format.Catalog{Name: in.Name, Format: format.Safetensors, Metadata: h.metadata}
	c.Names = make([]string, len(h.tensors))
	for i, t := range h.tensors {
		c.Names[i] = t.name
	}
	if name, found := c.Repeated(); found {
		err = twice(name)
	}
	if err = cmp.Or(err, h.checkTiling()); err == nil {
		err = checkSize(in, h.size, opts)
	}
	if err != nil {
		return nil, format.WithName(in.Name, err)
	}
	c.Open = func(i int) format.Member { return h.open(in, h.tensors[i]) }
	c.Drain = func() error {
		size, err := in.Skip(h.size)
		if err == nil && size < h.size {
			err = format.WithName(in.Name, cutShort(size, h.size))
		}
		return err
	}
	return c, nil
}

func checkSize(in *input.File, want int64, opts format.Options) error {
	if !opts.Once {
		if _, err := in.Length(want); err != nil {
			return err
		}
	}
	size, settled, err := in.Peek(want)
	switch {
	case err != nil || !settled:
	case size < want:
		return cutShort(size, want)
	case size > want && opts.Warn != nil:
		opts.Warn("%s has %s after its last array", in.Name, format.Plural(size-want, "byte"))
	}
	return err
}

func cutShort(size, want int64) error {
	return format.Damaged("it has %d bytes, and its header describes %d", size, want)
}

func (h *header) open(in *input.File, t tensor) (m format.Member) {
	label := format.Label(in.Name, t.name)
	if d := t.dtype(); d != nil {
		m = format.Within(label, in, array.Header{DType: d, Shape: h.shape(t), Offset: t.offset})
	} else {
		m = format.Failed(fmt.Errorf("%s: %w: %.40q", label, format.ErrUnknownDType, t.typeName))
	}
	m.Key = t.name
	return m
}
