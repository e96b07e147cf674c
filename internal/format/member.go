package format

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/pyliteral"
)

// ErrUnknownDType is an array that is listed, but cannot be read.
var ErrUnknownDType = errors.New("its dtype is not supported")

// A Member is a whole array of a file, with what the file says of it.
type Member struct {
	array.Array
	Key        string // its name in an archive
	File       *input.File
	Header     array.Header
	Compressed bool // the offset in Header is then that in the inflated bytes
}

// Failed returns a Member that carries err.
func Failed(err error) Member { return Member{Array: array.Failed(err)} }

// End returns the offset at which the data of m ends.
func (m Member) End() int64 { return m.Header.Offset + int64(m.Size()) }

// Stored returns the array that h describes in a Medium of in. It does not look at the file.
func Stored(label string, in *input.File, medium array.Medium, h array.Header) Member {
	size, err := h.Size()
	if err != nil {
		return Failed(WithName(label, err))
	}
	if h.Offset > input.All-int64(size) {
		return Failed(errs.Markf(ddt.ErrOverflow, "%s: no file can hold %d bytes after byte %d", label, size, h.Offset))
	}
	return Member{Array: array.Stored(label, medium, h), File: in, Header: h}
}

// Within returns an array that lies in a file as it is.
func Within(label string, in *input.File, h array.Header) Member {
	return within(label, in, h, Options{})
}

func within(label string, in *input.File, h array.Header, opts Options) Member {
	medium := &plain{in: in, opts: opts}
	medium.member = Stored(label, in, medium, h)
	return medium.member
}

// Sole is [Within] for a file that is one array. It checks the length now, or, of a long pipe,
// when the array has been read.
func Sole(in *input.File, h array.Header, opts Options) Member {
	m := within(in.Name, in, h, opts)
	if m.Err() != nil {
		return m
	}
	size, settled, err := in.Peek(m.End())
	if err == nil && settled {
		err = m.CheckLength(0, size, opts)
	}
	if err != nil {
		return Failed(err)
	}
	return m
}

// CheckLength compares the array with the bytes from start to end that hold it.
func (m Member) CheckLength(start, end int64, opts Options) error {
	switch more := end - m.End(); {
	case more < 0:
		return errs.Markf(io.ErrUnexpectedEOF,
			"%s is too short: it has %d bytes, and an array of shape %s and dtype %.200s takes %d from byte %d on",
			m.Name(), end-start, pyliteral.FormatTuple(m.Header.Shape), m.Header.DType, m.Size(), m.Header.Offset-start)
	case opts.Warn == nil:
	case more > 0:
		opts.Warn("%s has %s more after its array; they are left out", m.Name(), Plural(more, "byte"))
	case m.File.HasMore():
		opts.Warn("%s has more bytes after its array; they are left out", m.Name())
	}
	return nil
}

// plain is the Medium of an array that lies in a file or a pipe as it is.
type plain struct {
	in     *input.File
	member Member
	opts   Options
	mutex  sync.Mutex // a pipe changes as it is read
}

func (p *plain) IsPipe() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.in.Awaits(p.member.End())
}

func (p *plain) Open(context.Context) (io.ReaderAt, int64, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	end := p.member.End()
	if p.in.Awaits(end) {
		if err := p.check(p.in.Length(end)); err != nil {
			return nil, 0, err
		}
	}
	return p.in.Reader(end)
}

func (p *plain) Pass(_ context.Context, l file.Layout, move func(io.ReaderAt, file.Layout) error) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := p.in.Transfer(l, move); err != nil {
		return err
	}
	return p.check(p.in.Skip(p.member.End()))
}

func (p *plain) check(size int64, err error) error {
	if err != nil {
		return err
	}
	return p.member.CheckLength(0, size, p.opts)
}
