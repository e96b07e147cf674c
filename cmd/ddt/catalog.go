package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ddt/ddt/cmd/ddt/internal/array"
	"github.com/ddt/ddt/internal/archive"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/npy"
)

// A catalog lists the arrays of a file that describes itself.
type catalog struct {
	in      *input.File
	format  format.Format
	entries []entry
	size    int64 // that a safetensors file must have
}

// An entry opens an array under the name that messages give it.
type entry struct {
	name string
	open func(label string) (*source, error)
}

func readCatalog(in *input.File) (*catalog, error) {
	kind, err := identify(in, input.All)
	if err != nil {
		return nil, err
	}
	c := &catalog{in: in, format: kind}
	switch kind {
	case format.NPY:
		c.entries = []entry{{open: c.openNPY}}
	case format.NPZ, format.Zip:
		err = c.listNPZ()
	case format.Safetensors:
		err = c.listSafetensors()
	default:
		return nil, unreadable(in, kind)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	return c, nil
}

// open opens the array with a name, or else the only one.
func (c *catalog) open(name string, named bool) (*source, error) {
	switch {
	case len(c.entries) == 0:
		return nil, fmt.Errorf("%s: it is %s with no arrays in it", c.in.Name, c.format)
	case !c.format.IsArchive() || !named && len(c.entries) == 1:
		return c.openEntry(c.entries[0])
	case !named:
		return nil, fmt.Errorf("%s is %s of %d arrays; choose one with --array: %s", c.in.Name, c.format, len(c.entries), listNames(c.names()))
	}
	// Of two with one name, NumPy takes the later.
	for _, wanted := range []string{name, strings.TrimSuffix(name, ".npy")} {
		for _, e := range slices.Backward(c.entries) {
			if e.name == wanted {
				return c.openEntry(e)
			}
		}
	}
	return nil, fmt.Errorf("%s has no array %q, only %s", c.in.Name, name, listNames(c.names()))
}

func (c *catalog) openEntry(e entry) (*source, error) {
	label := c.in.Name
	if c.format.IsArchive() {
		label += fmt.Sprintf("[%.100q]", e.name)
	}
	s, err := e.open(label)
	if err == nil {
		s.member = e.name
	}
	return s, err
}

func (c *catalog) names() (names []string) {
	for _, e := range c.entries {
		names = append(names, e.name)
	}
	return names
}

func readNPYHeader(label string, in *input.File, offset int64) (array.Header, error) {
	h, length, err := npy.ReadHeader(in.From(offset))
	if err != nil {
		return array.Header{}, withName(label, err)
	}
	return array.Header{DType: (*dtype.DType)(h.DType), Shape: h.Shape, Order: h.Order, Offset: offset + length}, nil
}

// withName puts a name before an error that does not begin with it.
func withName(name string, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), name+": ") {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (c *catalog) openNPY(label string) (*source, error) {
	h, err := readNPYHeader(label, c.in, 0)
	if err != nil {
		return nil, err
	}
	return newSource(label, c.in, h, format.NPY)
}

func (c *catalog) listNPZ() error {
	size, err := c.in.Length(input.All)
	if err != nil {
		return err
	}
	members, err := archive.ReadNPZ(c.in, size)
	for _, m := range members {
		c.format = format.NPZ
		c.entries = append(c.entries, entry{m.Name, func(label string) (*source, error) { return c.openMember(label, m) }})
	}
	return err
}

// openMember reads a stored member where it lies, and a compressed one as a pipe.
func (c *catalog) openMember(label string, m archive.Member) (*source, error) {
	in := c.in
	start, err := m.Offset()
	if err == nil && m.Compressed {
		var inflated io.Reader
		inflated, err = m.Open()
		in, start = input.OfReader(label, inflated), 0
	}
	if err != nil {
		return nil, withName(label, err)
	}
	h, err := readNPYHeader(label, in, start)
	if err != nil {
		return nil, err
	}
	s, err := describedSource(label, in, h, format.NPZ)
	if err != nil {
		return nil, err
	}
	s.zipped = &m
	return s, s.checkLength(start, start+m.Size)
}

func (c *catalog) listSafetensors() error {
	tensors, want, err := archive.ReadSafetensors(c.in.From(0))
	if err != nil {
		return err
	}
	c.size = want
	size, settled, err := c.in.Peek(want)
	if err == nil && settled {
		err = c.checkSize(size)
	}
	if err != nil {
		return err
	}
	for _, t := range tensors {
		c.entries = append(c.entries, entry{t.Name, func(label string) (*source, error) {
			if t.DType == nil {
				return nil, fmt.Errorf("%s: %w: %.40q", label, errUnknownDType, t.TypeName)
			}
			return describedSource(label, c.in, array.Header{DType: t.DType, Shape: t.Shape, Offset: t.Offset}, format.Safetensors)
		}})
	}
	return nil
}

var errUnknownDType = errors.New("its dtype is not supported")

func (c *catalog) checkSize(size int64) error {
	if size < c.size {
		return fmt.Errorf("%w: it has %d bytes, and its header describes %d", archive.ErrDamaged, size, c.size)
	}
	if size > c.size {
		warn("%s has %s after its last array", c.in.Name, plural(size-c.size, "byte"))
	}
	return nil
}

// verifyLength reads through a safetensors file in a pipe, to see that it is whole.
func (c *catalog) verifyLength() error {
	if c.format != format.Safetensors || !c.in.IsPipe() {
		return nil
	}
	size, err := c.in.Skip(c.size)
	if err == nil && size < c.size {
		err = withName(c.in.Name, c.checkSize(size))
	}
	return err
}

// headerError refuses a file of arrays for a command that takes it as bytes. better is
// the command that knows arrays.
func headerError(in *input.File, kind format.Format, better string) error {
	return fmt.Errorf("%s is %s, so displacement 0 is its header; %s", in.Name, kind, dataOffsetAdvice(in, kind, better))
}

func dataOffsetAdvice(in *input.File, kind format.Format, better string) string {
	general := fmt.Sprintf("give an --offset, even 0, or use %s", better)
	if kind == format.NPY {
		h, err := readNPYHeader(in.Name, in, 0)
		if err != nil {
			return general
		}
		return fmt.Sprintf("for the data give --offset %d, or use %s", h.Offset, better)
	}
	// The directory of an .npz is at its end.
	if kind == format.NPZ && in.IsPipe() {
		return general
	}
	c, err := readCatalog(in)
	if err != nil {
		return general
	}
	var offsets []string
	for _, e := range c.entries[:min(len(c.entries), maxListed)] {
		if s, err := c.openEntry(e); err == nil && !s.isCompressed() {
			offsets = append(offsets, fmt.Sprintf("--offset %d for %.100q", s.header.Offset, e.name))
		}
	}
	if offsets == nil {
		return general
	}
	return fmt.Sprintf("for the data give %s, or use %s", strings.Join(offsets, ", "), better)
}
