package npz

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/npyfile"
)

// An item is a .npy file that is to be written.
type item struct {
	name   string
	header []byte
	array  array.Array
}

func (it item) size() int64 { return int64(len(it.header)) + int64(it.array.Size()) }

func (it item) stream(ctx context.Context, w io.Writer, opts file.Options) error {
	return format.Flat("", it.header, it.array).Stream(ctx, w, opts)
}

// Create stores the arrays uncompressed. Each has its size and its checksum before its data, as
// readers that stream need, unless it comes through a pipe and goes into one.
func (Driver) Create(r format.Request) ([]format.Output, error) {
	out := format.Output{Path: r.Path}
	var items archive
	for _, a := range r.Arrays {
		if len(a.Name) > math.MaxUint16-len(suffix) || !utf8.ValidString(a.Name) || strings.Contains(a.Name, "\x00") {
			return nil, errs.Markf(ddt.ErrInvalid, "an array in an .npz cannot be named %.100q: "+
				"a name is UTF-8 of under 64 KiB, with no zero in it", a.Name)
		}
		header, err := npyfile.HeaderOf(a.Array)
		if err != nil {
			return nil, err
		}
		it := item{a.Name + suffix, header, a.Array}
		items = append(items, it)
		if !a.HasPipe() {
			out.Size += it.size()
		}
	}
	out.Stream, out.Store = items.stream, items.store
	return []format.Output{out}, nil
}

type archive []item

// create begins a member whose checksum is known. If it is nil, a descriptor follows the data.
func (it item) create(z *zip.Writer, checksum *uint32) (io.Writer, error) {
	// Zip's first day, as NumPy has it, makes the same arrays give the same file.
	const firstDay, isUTF8, version, zip64Version, zip64Tag = 1<<5 | 1, 0x800, 20, 45, 1
	h := &zip.FileHeader{Name: it.name, ModifiedDate: firstDay} // CreateRaw ignores Modified.
	if checksum == nil {
		return z.CreateHeader(h)
	}
	size := uint64(it.size())
	h.CRC32, h.CompressedSize64, h.UncompressedSize64 = *checksum, size, size
	h.Flags, h.CreatorVersion, h.ReaderVersion = isUTF8, version, version
	if size >= math.MaxUint32 {
		le := binary.LittleEndian
		h.ReaderVersion = zip64Version
		h.Extra = le.AppendUint64(le.AppendUint64(le.AppendUint16(le.AppendUint16(nil, zip64Tag), 16), size), size)
	}
	w, err := z.CreateRaw(h)
	h.Extra = nil // package zip adds its own to the directory
	return w, err
}

// stream reads each array twice, first for its checksum.
func (items archive) stream(ctx context.Context, w io.Writer, opts file.Options) error {
	z, silent := zip.NewWriter(w), opts
	silent.Progress = nil
	for _, it := range items {
		var checksum *uint32
		if !it.array.HasPipe() {
			hash := crc32.NewIEEE()
			if err := it.stream(ctx, hash, silent); err != nil {
				return err
			}
			checksum = new(hash.Sum32())
		}
		content, err := it.create(z, checksum)
		if err == nil {
			err = it.stream(ctx, content, opts)
		}
		if err != nil {
			return err
		}
	}
	return z.Close()
}

// store writes the data first, and then puts the archive around it.
func (items archive) store(ctx context.Context, f *os.File, opts file.Options) error {
	checksums := make([]uint32, len(items))
	placements, err := items.frame(nil, checksums)
	if err != nil {
		return err
	}
	for i, it := range items {
		checksums[i], err = it.store(ctx, f, placements[i], opts)
		if err != nil {
			return err
		}
	}
	_, err = items.frame(f, checksums)
	return err
}

// store returns the checksum. Reading the data back for it costs less than a transposition in order.
func (it item) store(ctx context.Context, f *os.File, at array.Placement, opts file.Options) (uint32, error) {
	hash := crc32.NewIEEE()
	_, _ = hash.Write(it.header) // a hash does not fail
	if it.array.IsRowMajor() {
		err := it.array.Stream(ctx, io.MultiWriter(hash, io.NewOffsetWriter(f, at.Offset)), opts)
		return hash.Sum32(), err
	}
	if err := array.Store(ctx, f, []array.Placement{at}, opts); err != nil {
		return 0, err
	}
	return it.readBack(ctx, f, at.Offset)
}

func (it item) readBack(ctx context.Context, f *os.File, offset int64) (uint32, error) {
	checksum, buffer := crc32.ChecksumIEEE(it.header), make([]byte, min(it.array.Size(), checksumBuffer))
	for done := 0; done < it.array.Size(); done += len(buffer) {
		buffer = buffer[:min(len(buffer), it.array.Size()-done)]
		_, err := f.ReadAt(buffer, offset+int64(done))
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return 0, err
		}
		checksum = crc32.Update(checksum, crc32.IEEETable, buffer)
	}
	return checksum, nil
}

// frame writes all of the archive but the data of its arrays, and returns where that belongs.
// With a nil file it writes nothing.
func (items archive) frame(f *os.File, checksums []uint32) ([]array.Placement, error) {
	w := &frameWriter{f: f}
	z, placements := zip.NewWriter(w), make([]array.Placement, len(items))
	blank := make([]byte, checksumBuffer)
	for i, it := range items {
		content, err := it.create(z, &checksums[i])
		if err != nil {
			return nil, err
		}
		_, err = content.Write(it.header)
		if err = cmp.Or(err, z.Flush()); err != nil {
			return nil, err
		}
		placements[i] = array.Placement{Array: it.array, Offset: w.at}
		w.dataEnd = w.at + int64(it.array.Size())
		// Package zip learns offsets only by counting what passes through it.
		for left := it.array.Size(); left > 0; left -= len(blank) {
			_, _ = content.Write(blank[:min(left, len(blank))]) // they are dropped
		}
		_ = z.Flush()
	}
	return placements, z.Close()
}

// A frameWriter drops what it is given before dataEnd. No Write may cross that offset.
type frameWriter struct {
	f           *os.File
	at, dataEnd int64
}

func (w *frameWriter) Write(p []byte) (int, error) {
	at := w.at
	w.at += int64(len(p))
	if w.f == nil || at < w.dataEnd {
		return len(p), nil
	}
	return w.f.WriteAt(p, at)
}
