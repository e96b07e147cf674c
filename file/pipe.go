package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/ddt/ddt/internal/plan"
)

const (
	// maxElement is the size of the largest element.
	maxElement = 16
	// maxSkip is what a pipe usually holds.
	maxSkip = 64 << 10
)

// openSource checks that the source holds its layout. A pipe cannot be checked,
// and is set to be read forwards.
func (t *transfer) openSource() error {
	s := &t.src
	err := s.check(s.reader)
	r, ok := s.reader.(io.Reader)
	if !ok || !errors.Is(err, syscall.ESPIPE) {
		return err
	}
	if !readsForwards(s.root, map[*plan.Node]bool{}) {
		return fmt.Errorf("file: the layout goes backwards, which a pipe cannot: %w", err)
	}
	_, end := s.bounds()
	s.reader = &pipe{r: r, ctx: t.ctx, end: end, skipped: make([]byte, min(maxSkip, t.limits.window))}
	s.inOrder = true
	return nil
}

// readsForwards reports whether each byte of n's stream lies after the one before.
func readsForwards(n *plan.Node, known map[*plan.Node]bool) bool {
	return remember(&known, n, func() bool {
		switch n.Kind {
		case plan.Block:
			return true
		case plan.Loop:
			return n.Stride >= n.Child.Span() && readsForwards(n.Child, known)
		}
		hi := n.Lo
		for it := range itemsOf(n.Whole(0), 0) {
			if it.lo < hi || !readsForwards(it.Node, known) {
				return false
			}
			hi = it.hi
		}
		return true
	})
}

// A pipe serves reads at rising offsets, and throws away what lies between them.
type pipe struct {
	r       io.Reader
	ctx     context.Context
	at, end int64 // bytes read, and bytes that the layout needs
	skipped []byte
	// tail holds the last read if it was short. Two tiles may share an element,
	// and then both read it.
	tail [maxElement]byte
}

func (p *pipe) ReadAt(buf []byte, off int64) (int, error) {
	if off < p.at {
		return copy(buf, p.tail[:p.at-off]), nil
	}
	for p.at < off {
		if err := p.fill(p.skipped[:min(off-p.at, int64(len(p.skipped)))]); err != nil {
			return 0, err
		}
	}
	if err := p.fill(buf); err != nil {
		return 0, err
	}
	copy(p.tail[:], buf)
	return len(buf), nil
}

func (p *pipe) fill(buf []byte) error {
	if err := p.ctx.Err(); err != nil {
		return err
	}
	n, err := io.ReadFull(p.r, buf)
	p.at += int64(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return endedEarly(nameOf(p.r), p.end, p.at)
	}
	return err
}
