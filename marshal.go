package ddt

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/ddt/ddt/internal/plan"
)

// The binary format is laid down in docs/format.md.
const (
	formatMagic   = "ddt"
	formatVersion = 1
	checksumSize  = 4
	// firstDerived is the reference to the first Type of a description. The
	// numbers below it are kept for elements.
	firstDerived = 64
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// MarshalBinary returns a compact, versioned description of t for [Decode].
// It is the same on every architecture and keeps shared subtrees.
func (t *Type) MarshalBinary() ([]byte, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	order, _ := t.derivedTypes()
	e := encoder{data: append([]byte(formatMagic), formatVersion), references: map[*Type]int{}}
	e.unsigned(len(order))
	for i, derived := range order {
		e.call(derived.call())
		e.references[derived] = firstDerived + i
	}
	e.reference(t)
	return binary.LittleEndian.AppendUint32(e.data, checksum(e.data)), nil
}

type encoder struct {
	data       []byte
	references map[*Type]int
}

func (e *encoder) unsigned(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }
func (e *encoder) signed(n int64) { e.data = binary.AppendVarint(e.data, n) }

func (e *encoder) reference(t *Type) {
	if t.isElement() {
		elem, _ := t.m.elems.only()
		e.unsigned(int(elem))
		return
	}
	e.unsigned(e.references[t])
}

func (e *encoder) call(args Contents) {
	code := constructorCode(args.Constructor)
	e.unsigned(code)
	for _, kind := range constructors[code].params {
		switch kind {
		case paramInt:
			e.signed(int64(shift(&args.Ints)))
		case paramList:
			list, previous := shift(&args.Lists), int64(0)
			e.unsigned(len(list))
			for _, n := range list {
				e.signed(int64(n) - previous)
				previous = int64(n)
			}
		case paramDistributions:
			e.unsigned(len(args.Distributions))
			for _, d := range args.Distributions {
				e.unsigned(int(d))
			}
		case paramOrder:
			e.unsigned(int(args.Order))
		case paramName:
			e.unsigned(len(args.Name))
			e.data = append(e.data, args.Name...)
		case paramType:
			e.reference(shift(&args.Types))
		case paramTypeList, paramFields:
			e.unsigned(len(args.Types))
			for _, member := range args.Types {
				e.reference(member)
			}
		}
	}
}

// Decode reads what [Type.MarshalBinary] writes. The bytes need not be trusted:
// damaged input is refused, and time and memory are proportional to its length.
func Decode(data []byte) (*Type, error) {
	const headerSize = len(formatMagic) + 1
	switch {
	case len(data) >= maxDescription:
		return nil, errorf(ErrLimit, "the description has %d bytes, and must have under %d", len(data), maxDescription)
	case len(data) < headerSize+checksumSize:
		return nil, errorf(ErrSyntax, "the description is cut short, at %d bytes", len(data))
	case !bytes.HasPrefix(data, []byte(formatMagic)):
		return nil, errorf(ErrSyntax, "not a binary description: it does not begin with %q", formatMagic)
	case data[headerSize-1] != formatVersion:
		return nil, errorf(ErrSyntax, "the description has format version %d, and this release reads version %d",
			data[headerSize-1], formatVersion)
	}
	body, sum := data[:len(data)-checksumSize], data[len(data)-checksumSize:]
	if checksum(body) != binary.LittleEndian.Uint32(sum) {
		return nil, errorf(ErrSyntax, "the description is damaged or cut short: its checksum is wrong")
	}
	d := decoder{data: body[headerSize:]}
	for n := d.length(); n > 0 && d.err == nil; n-- {
		d.derived = append(d.derived, d.call())
	}
	t := d.reference()
	if len(d.data) > 0 {
		d.fail(errorf(ErrSyntax, "%d bytes follow the description", len(d.data)))
	}
	if d.err != nil {
		return nil, d.err
	}
	return t, nil
}

// A decoder's first error sticks, and ends the data.
type decoder struct {
	data    []byte
	derived []*Type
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
			d.fail(errorf(ErrSyntax, "a number in the description is cut short or too long"))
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
			d.fail(errorf(ErrSyntax, "the description has %d for %s, which must be under %d", n, what, limit))
		}
		return 0
	}
	return int(n)
}

// length reads a number of entries, each of which takes a byte at least.
func (d *decoder) length() int { return d.below(len(d.data), "a length") }

func (d *decoder) narrow(n int64) int {
	if int64(int(n)) != n && d.err == nil {
		d.fail(errorf(ErrOverflow, "the description holds %d, which overflows a 32-bit int", n))
	}
	return int(n)
}

func (d *decoder) reference() *Type {
	n := d.below(firstDerived+len(d.derived), "a type")
	switch {
	case n >= firstDerived:
		return d.derived[n-firstDerived]
	case n >= plan.NumTyped:
		d.fail(errorf(ErrSyntax, "the description has the unknown element %d", n))
		return nil
	}
	return elements[n]
}

func (d *decoder) call() *Type {
	c := &constructors[d.below(len(constructors), "a constructor")]
	var args Contents
	for _, kind := range c.params {
		d.argument(kind, &args)
	}
	if d.err != nil {
		return nil
	}
	t := c.build(&args)
	if err := t.Err(); err != nil {
		d.fail(err)
	}
	return t
}

func (d *decoder) argument(kind param, args *Contents) {
	switch kind {
	case paramInt:
		args.Ints = append(args.Ints, d.narrow(d.signed()))
	case paramList:
		list, value := make([]int, d.length()), int64(0)
		for i := range list {
			value += d.signed()
			list[i] = d.narrow(value)
		}
		args.Lists = append(args.Lists, list)
	case paramDistributions:
		for range d.length() {
			args.Distributions = append(args.Distributions, Distribution(d.below(len(distributionNames), "a distribution")))
		}
	case paramOrder:
		args.Order = Order(d.below(len(orderNames), "an order"))
	case paramName:
		n := min(d.length(), len(d.data))
		args.Name, d.data = string(d.data[:n]), d.data[n:]
	case paramType:
		args.Types = append(args.Types, d.reference())
	case paramTypeList, paramFields:
		for range d.length() {
			args.Types = append(args.Types, d.reference())
		}
	}
}

// UnmarshalBinary lets a *Type be a field in gob and the like. Types are
// immutable, so t must be a zero Type; programs call [Decode].
func (t *Type) UnmarshalBinary(data []byte) error { return t.become(Decode(data)) }

// MarshalText returns [Type.String], and lets a *Type be a field in JSON and the like.
func (t *Type) MarshalText() ([]byte, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	return t.appendText(nil), nil
}

// UnmarshalText is to [Parse] what [Type.UnmarshalBinary] is to Decode.
func (t *Type) UnmarshalText(text []byte) error { return t.become(Parse(string(text))) }

func (t *Type) become(read *Type, err error) error {
	switch {
	case err != nil:
		return err
	case t == nil || t.err != nil || t.lowerOne != nil:
		return errorf(ErrInvalid, "a Type is immutable: unmarshal into a nil *Type field or a zero Type")
	}
	t.description = read.description
	return nil
}
