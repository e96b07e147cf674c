package npz

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/npyfile"
	"github.com/ddt/ddt/internal/input"
)

// checksumBuffer stays in the second cache level between being read and summed.
const checksumBuffer = 256 << 10

// A member is the Medium of an array. A stored one is read where it lies, and a compressed one
// as a pipe that can be begun again.
type member struct {
	label string
	entry *zip.File
	in    *input.File
	opts  format.Options

	mutex sync.Mutex
	ready io.ReaderAt // nil until it has been verified or inflated
	start int64       // of the archive, or of the inflated bytes, in ready
}

func (m *member) isCompressed() bool { return m.entry.Method != zip.Store }

func (m *member) size() int64 { return int64(min(m.entry.UncompressedSize64, math.MaxInt64)) }

func (m *member) open(archiveSize int64) format.Member {
	start, err := m.offset(archiveSize)
	if err != nil {
		return format.Failed(format.WithName(m.label, err))
	}
	r := m.reader(context.Background())
	defer r.close()
	h, err := npyfile.ReadHeader(r)
	if err != nil {
		return format.Failed(format.WithName(m.label, err))
	}
	if m.isCompressed() {
		start = 0
	}
	h.Offset += start
	opened := format.Stored(m.label, m.in, m, h)
	opened.Compressed = m.isCompressed()
	if opened.Err() != nil {
		return opened
	}
	if err := opened.CheckLength(start, start+m.size(), m.opts); err != nil {
		return format.Failed(err)
	}
	return opened
}

// offset checks that the archive can hold m, and returns where its bytes begin.
func (m *member) offset(archiveSize int64) (int64, error) {
	// maxRatio is the most that deflate can shrink data by.
	const encrypted, maxRatio = 1, 1032
	switch {
	case m.entry.Flags&encrypted != 0:
		return 0, errors.New("it is encrypted; unzip it first")
	case m.isCompressed() && m.entry.Method != zip.Deflate:
		return 0, fmt.Errorf("it is compressed by zip's method %d, not by deflate; unzip it first", m.entry.Method)
	}
	offset, err := m.entry.DataOffset()
	stored, size := m.entry.CompressedSize64, uint64(m.size())
	switch {
	case err != nil:
		return 0, asDamage(err)
	case offset > archiveSize || stored > uint64(archiveSize-offset):
		return 0, format.Damaged("it claims %d bytes from byte %d on, and the file has %d", stored, offset, archiveSize)
	case m.isCompressed() && size/maxRatio > stored, !m.isCompressed() && size != stored:
		return 0, format.Damaged("it claims %d bytes, which its %d cannot hold", size, stored)
	}
	return offset, nil
}

func (m *member) IsPipe() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.isCompressed() && m.ready == nil
}

func (m *member) Open(ctx context.Context) (io.ReaderAt, int64, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.ready == nil {
		r, start, err := m.prepare(ctx)
		if err != nil {
			return nil, 0, format.WithName(m.label, err)
		}
		m.ready, m.start = r, start
	}
	return m.ready, m.start, nil
}

func (m *member) prepare(ctx context.Context) (io.ReaderAt, int64, error) {
	r := m.reader(ctx)
	defer r.close()
	if m.isCompressed() {
		return m.opts.Inputs.Spool.Keep(m.label, r, m.size())
	}
	if !m.opts.NoVerify {
		// Without its ReadFrom, Discard takes reads as long as the buffer.
		buffer := make([]byte, min(m.size(), checksumBuffer))
		if _, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r, buffer); err != nil {
			return nil, 0, err
		}
	}
	return m.in.Reader(0)
}

func (m *member) Pass(ctx context.Context, l file.Layout, move func(io.ReaderAt, file.Layout) error) error {
	r := m.reader(ctx)
	defer r.close()
	inflated := input.OfReader(m.label, r)
	defer inflated.Close()
	err := inflated.Transfer(l, move)
	if err == nil && !m.opts.NoVerify {
		_, err = inflated.Skip(input.All)
	}
	return err
}

// A reader gives the bytes of a member. In place of io.EOF it reports a wrong checksum.
type reader struct {
	ctx      context.Context
	noVerify bool
	r        io.ReadCloser
	err      error
}

func (m *member) reader(ctx context.Context) reader {
	r, err := m.entry.Open()
	return reader{ctx, m.opts.NoVerify, r, asDamage(err)}
}

func (r reader) Read(p []byte) (int, error) {
	if err := cmp.Or(r.err, r.ctx.Err()); err != nil {
		return 0, err
	}
	n, err := r.r.Read(p)
	if errors.Is(err, io.EOF) || r.noVerify && errors.Is(err, zip.ErrChecksum) {
		return n, io.EOF
	}
	return n, asDamage(err)
}

// close hands the decompressor on to the next member.
func (r reader) close() {
	if r.err == nil {
		_ = r.r.Close() // it was only read
	}
}
