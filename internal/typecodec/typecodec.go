// Package typecodec reads and writes descriptions as bytes, as docs/format.md lays down.
package typecodec

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"strconv"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

const (
	formatMagic   = "ddt"
	formatVersion = 1
	checksumSize  = 4
	// firstDerived is the reference to the first Type of a description. The
	// numbers below it are kept for elements.
	firstDerived = 64
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// Append appends the description of t, which carries no error, to data.
func Append(data []byte, t *layout.Type) []byte {
	order, _ := t.Subtrees()
	e := encoder{data: append(append(data, formatMagic...), formatVersion), references: map[*layout.Type]int{}}
	e.unsigned(len(order))
	for i, derived := range order {
		e.call(derived.Call())
		e.references[derived] = firstDerived + i
	}
	e.reference(t)
	return binary.LittleEndian.AppendUint32(e.data, checksum(e.data[len(data):]))
}

type encoder struct {
	data       []byte
	references map[*layout.Type]int
}

func (e *encoder) unsigned(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }
func (e *encoder) signed(n int64) { e.data = binary.AppendVarint(e.data, n) }

func (e *encoder) reference(t *layout.Type) {
	if elem, ok := t.Elem(); ok {
		e.unsigned(int(elem))
		return
	}
	e.unsigned(e.references[t])
}

func (e *encoder) call(code int, args layout.Call) {
	e.unsigned(code)
	for _, kind := range layout.Constructors[code].Params {
		switch kind {
		case layout.ParamInt:
			e.signed(int64(layout.Shift(&args.Ints)))
		case layout.ParamList:
			list, previous := layout.Shift(&args.Lists), int64(0)
			e.unsigned(len(list))
			for _, n := range list {
				e.signed(int64(n) - previous)
				previous = int64(n)
			}
		case layout.ParamDistributions:
			e.unsigned(len(args.Distributions))
			for _, d := range args.Distributions {
				e.unsigned(int(d))
			}
		case layout.ParamOrder:
			e.unsigned(int(args.Order))
		case layout.ParamName:
			e.unsigned(len(args.Name))
			e.data = append(e.data, args.Name...)
		case layout.ParamType:
			e.reference(layout.Shift(&args.Types))
		case layout.ParamTypeList, layout.ParamFields:
			e.unsigned(len(args.Types))
			for _, member := range args.Types {
				e.reference(member)
			}
		}
	}
}

// Decode reads what Append writes. The bytes need not be trusted:
// damaged input is refused, and time and memory are proportional to its length.
func Decode(data []byte) (*layout.Type, error) {
	const headerSize = len(formatMagic) + 1
	switch {
	case len(data) >= layout.MaxDescription:
		return nil, errs.Errorf(errs.ErrLimit, "the description has %d bytes, and must have under %d", len(data), layout.MaxDescription)
	case len(data) < headerSize+checksumSize:
		return nil, errs.Errorf(errs.ErrSyntax, "the description is cut short, at %d bytes", len(data))
	case !bytes.HasPrefix(data, []byte(formatMagic)):
		return nil, errs.Errorf(errs.ErrSyntax, "not a binary description: it does not begin with %q", formatMagic)
	case data[headerSize-1] != formatVersion:
		return nil, errs.Errorf(errs.ErrSyntax, "the description has format version %d, and this release reads version %d",
			data[headerSize-1], formatVersion)
	}
	body, sum := data[:len(data)-checksumSize], data[len(data)-checksumSize:]
	if checksum(body) != binary.LittleEndian.Uint32(sum) {
		return nil, errs.Errorf(errs.ErrSyntax, "the description is damaged or cut short: its checksum is wrong")
	}
	d := decoder{data: body[headerSize:]}
	for n := d.length(); n > 0 && d.err == nil; n-- {
		d.derived = append(d.derived, d.call())
	}
	t := d.reference()
	if len(d.data) > 0 {
		d.fail(errs.Errorf(errs.ErrSyntax, "%d bytes follow the description", len(d.data)))
	}
	if d.err != nil {
		return nil, d.err
	}
	return t, nil
}

// A decoder's first error sticks, and ends the data.
type decoder struct {
	data    []byte
	derived []*layout.Type
	err     error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err, d.data = err, nil
	}
}

func (d *decoder) uvarint() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		if d.err == nil {
			d.fail(errs.Errorf(errs.ErrSyntax, "a number in the description is cut short or too long"))
		}
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) signed() int64 {
	zigzag := d.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// below reads a number that must be less than limit.
func (d *decoder) below(limit int, what string) int {
	n := d.uvarint()
	if n >= uint64(limit) {
		if d.err == nil {
			d.fail(errs.Errorf(errs.ErrSyntax, "the description has %d for %s, which must be under %d", n, what, limit))
		}
		return 0
	}
	return int(n)
}

// length reads a number of entries, each of which takes a byte at least.
func (d *decoder) length() int { return d.below(len(d.data), "a length") }

func (d *decoder) narrow(n int64) int {
	if int64(int(n)) != n && d.err == nil {
		d.fail(errs.Errorf(errs.ErrOverflow, "the description holds %d, which overflows a 32-bit int", n))
	}
	return int(n)
}

func (d *decoder) reference() *layout.Type {
	n := d.below(firstDerived+len(d.derived), "a type")
	switch {
	case n >= firstDerived:
		return d.derived[n-firstDerived]
	case n >= elem.NumTyped:
		d.fail(errs.Errorf(errs.ErrSyntax, "the description has the unknown element %d", n))
		return nil
	}
	return layout.Element(elem.Elem(n))
}

func (d *decoder) call() *layout.Type {
	c := &layout.Constructors[d.below(len(layout.Constructors), "a constructor")]
	var args layout.Call
	for _, kind := range c.Params {
		d.argument(kind, &args)
	}
	if d.err != nil {
		return nil
	}
	t := c.Build(&args)
	if err := t.Err(); err != nil {
		d.fail(err)
	}
	return t
}

// entries reads a list up to its first bad entry, which the error then names.
func (d *decoder) entries(n int, read func(i int)) {
	for i := 0; i < n && d.err == nil; i++ {
		if read(i); d.err != nil {
			d.err = errs.At("list entry "+strconv.Itoa(i), d.err)
		}
	}
}

func (d *decoder) argument(kind layout.Param, args *layout.Call) {
	switch kind {
	case layout.ParamInt:
		args.Ints = append(args.Ints, d.narrow(d.signed()))
	case layout.ParamList:
		list, value := make([]int, d.length()), int64(0)
		d.entries(len(list), func(i int) {
			value += d.signed()
			list[i] = d.narrow(value)
		})
		args.Lists = append(args.Lists, list)
	case layout.ParamDistributions:
		d.entries(d.length(), func(int) {
			args.Distributions = append(args.Distributions, layout.Distribution(d.below(len(layout.DistributionNames), "a distribution")))
		})
	case layout.ParamOrder:
		args.Order = layout.Order(d.below(len(layout.OrderNames), "an order"))
	case layout.ParamName:
		n := min(d.length(), len(d.data))
		args.Name, d.data = string(d.data[:n]), d.data[n:]
	case layout.ParamType:
		args.Types = append(args.Types, d.reference())
	case layout.ParamTypeList, layout.ParamFields:
		d.entries(d.length(), func(int) {
			args.Types = append(args.Types, d.reference())
		})
	}
}
