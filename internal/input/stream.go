package input

import (
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
)

// A pipe counts what a reader gives, and names it in errors.
type pipe struct {
	r     io.Reader
	name  string
	count int64
	ended bool
}

func (p *pipe) Read(data []byte) (int, error) {
	if p.ended {
		return 0, io.EOF
	}
	n, err := p.r.Read(data)
	p.count += int64(n)
	if p.ended = errors.Is(err, io.EOF); err != nil && !p.ended {
		err = fmt.Errorf("%s: %w", p.name, err)
	}
	return n, err
}

// stream returns a pipe from its start, and keeps no more of it.
func (in *File) stream() io.Reader {
	return io.MultiReader(io.NewSectionReader(in.data, in.start, in.size), in.pipe)
}

// unseekable is how package file knows a pipe.
type unseekable struct{ io.Reader }

func (unseekable) ReadAt([]byte, int64) (int, error) { return 0, syscall.ESPIPE }

// Transfer has move, a call of package file, read l from the file. A pipe is
// streamed if l reads forwards, and cannot be read again after that.
func (in *File) Transfer(l file.Layout, move func(io.ReaderAt, file.Layout) error) error {
	_, end, err := l.Bounds()
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	// What fits in memory is kept, so that a short pipe is refused before any output.
	if in.pipe != nil && end > max(in.size, maxInMemory) {
		switch err := move(unseekable{in.stream()}, l); {
		case errors.Is(err, io.ErrUnexpectedEOF) && in.pipe.ended:
			return TooShort(in.Name, in.pipe.count, end)
		case !errors.Is(err, syscall.ESPIPE):
			return err
		}
	}
	r, start, err := in.Reader(end)
	if err != nil {
		return err
	}
	l.Offset += start
	return in.Blame(move(r, l))
}

// StreamsAll reports whether [File.PackAll] can serve t: whether its instances move
// on through a pipe, and each fits in memory.
func (in *File) StreamsAll(t *ddt.Type) bool {
	const maxSpan = 32 << 20
	_, extent := t.Extent()
	_, span := t.TrueExtent()
	return in.pipe != nil && extent > 0 && span <= maxSpan
}

// PackAll writes the stream of as many instances of l's Type as a pipe holds.
func (in *File) PackAll(w io.Writer, l file.Layout) error {
	l.Count = 1
	skip, end, err := l.Bounds()
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	_, extent := l.Type.Extent()
	lb, span := l.Type.TrueExtent()
	const batch = 256 << 10
	r, window := in.stream(), make([]byte, span+batch)
	for held := 0; ; {
		if _, err := io.Copy(io.Discard, io.LimitReader(r, skip)); err != nil {
			return err
		}
		n, err := io.ReadFull(r, window[held:])
		if held += n; err != nil && !in.pipe.ended {
			return err
		}
		if held < span {
			break
		}
		count := (held-span)/extent + 1
		v, err := ddt.BindAt(window[:held], -lb, l.Type, count)
		if err != nil {
			return err
		}
		if _, err := v.As(l.Encoding).WriteTo(w); err != nil {
			return err
		}
		// The next instance begins inside the window, or some way after it.
		next := int64(count) * int64(extent)
		skip, held = max(next-int64(held), 0), copy(window, window[min(next, int64(held)):held])
	}
	if size := in.pipe.count; size < end && size != l.Offset {
		return TooShort(in.Name, size, end)
	}
	return nil
}

// Skip is [File.Length], but keeps no more of a pipe.
func (in *File) Skip(limit int64) (int64, error) {
	if in.pipe == nil {
		return in.size, nil
	}
	_, err := io.Copy(io.Discard, io.LimitReader(in.pipe, limit-in.pipe.count))
	return in.pipe.count, err
}

// HasMore reports whether a pipe is known to have bytes waiting. It takes none, as
// they may be for the next command that reads it.
func (in *File) HasMore() bool { return in.pipe != nil && in.opened != nil && waiting(in.opened) }
