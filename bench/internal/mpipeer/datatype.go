package mpipeer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ddt/ddt"
)

// A Datatype is a committed MPI datatype, made by the same calls as a Type.
type Datatype struct {
	lib     *Library
	handle  uintptr
	members []*Datatype

	// The call that makes it, in the shim's form. An element has no members.
	constructor string
	args        []int
	lists       []int32
	wide        []int
	fortran     int
}

// Datatype builds t in l.
func (l *Library) Datatype(t *ddt.Type) (*Datatype, error) {
	c := t.Contents()
	d := &Datatype{lib: l, constructor: c.Constructor, args: c.Ints, fortran: flag(c.Order == ddt.ColumnMajor)}
	switch {
	case len(c.Types) == 0:
		return d, l.element(c.Constructor, &d.handle).in(c.Constructor)
	case c.Constructor == "named" || c.Constructor == "dup":
		return l.Datatype(c.Types[0])
	}
	for _, list := range c.Lists {
		d.wide = list
		for _, v := range list {
			d.lists = append(d.lists, int32(v))
		}
	}
	for _, member := range c.Types {
		made, err := l.Datatype(member)
		if err != nil {
			return nil, err
		}
		d.members = append(d.members, made)
	}
	return d, d.build()
}

func (d *Datatype) memberHandles() []uintptr {
	handles := make([]uintptr, len(d.members))
	for i, member := range d.members {
		handles[i] = member.handle
	}
	return handles
}

func (d *Datatype) build() error {
	return d.lib.derive(d.constructor, d.args, len(d.wide), d.lists, d.wide, d.fortran, d.memberHandles(), &d.handle).in(d.constructor)
}

// Rebuild frees d, and repeats its outermost constructor and its commit.
func (d *Datatype) Rebuild() error {
	if len(d.members) == 0 {
		return fmt.Errorf("%s is an element, which is never built", d.constructor)
	}
	if err := d.lib.free(d.handle).in("MPI_Type_free"); err != nil {
		return err
	}
	return d.build()
}

// Free releases d and its members.
func (d *Datatype) Free() error {
	if len(d.members) == 0 {
		return nil
	}
	err := d.lib.free(d.handle).in("MPI_Type_free")
	for _, member := range slices.Backward(d.members) {
		err = errors.Join(err, member.Free())
	}
	return err
}

// A Transfer is count instances over memory, and their stream.
type Transfer struct {
	Memory   *byte // displacement 0
	Stream   []byte
	Count    int
	External bool // the stream is in external32
}

// Pack packs repeats times without leaving C.
func (d *Datatype) Pack(t Transfer, repeats int) error {
	return d.lib.pack(d.handle, t.Count, t.Stream, len(t.Stream), t.Memory, flag(t.External), repeats).in("MPI_Pack")
}

// Once repeats d's outermost constructor, commits, packs one instance and frees, all without leaving C.
func (d *Datatype) Once(t Transfer, repeats int) error {
	return d.lib.once(d.constructor, d.args, len(d.wide), d.lists, d.wide, d.fortran, d.memberHandles(),
		t.Stream, len(t.Stream), t.Memory, repeats).in(d.constructor)
}

// Unpack unpacks repeats times without leaving C.
func (d *Datatype) Unpack(t Transfer, repeats int) error {
	return d.lib.unpack(d.handle, t.Count, t.Stream, len(t.Stream), t.Memory, flag(t.External), repeats).in("MPI_Unpack")
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}
