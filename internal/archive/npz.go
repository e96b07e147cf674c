package archive

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"
)

const memberSuffix = ".npy"

// IsNPZ reports whether a file that begins with head is a zip archive whose first
// member is a .npy file.
func IsNPZ(head []byte) bool {
	const nameLengthAt, nameAt = 26, 30
	if len(head) < nameAt || !bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return false
	}
	end := nameAt + int(binary.LittleEndian.Uint16(head[nameLengthAt:]))
	return end <= len(head) && bytes.HasSuffix(head[:end], []byte(memberSuffix))
}

// A Member is a .npy file inside an .npz archive.
type Member struct {
	Name       string // without the suffix
	Size       int64  // once it is decompressed
	Compressed bool

	entry       *zip.File
	archiveSize int64
}

// ReadNPZ lists the .npy files in a zip archive of size bytes.
func ReadNPZ(r io.ReaderAt, size int64) ([]Member, error) {
	directory, err := zip.NewReader(r, size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, damaged("the directory at its end is missing or malformed")
	}
	if err != nil {
		return nil, asDamage(err)
	}
	var members []Member
	for _, entry := range directory.File {
		// macOS adds a file of attributes for each one that it zips.
		if name, ok := strings.CutSuffix(entry.Name, memberSuffix); ok && !strings.HasPrefix(name, "__MACOSX/") {
			members = append(members, Member{name, int64(min(entry.UncompressedSize64, math.MaxInt64)), entry.Method != zip.Store, entry, size})
		}
	}
	return members, nil
}

// Offset checks that the archive can hold m, and returns where its bytes begin.
func (m Member) Offset() (int64, error) {
	// maxRatio is the most that deflate can shrink data by.
	const encrypted, maxRatio = 1, 1032
	switch {
	case m.entry.Flags&encrypted != 0:
		return 0, errors.New("it is encrypted; unzip it first")
	case m.Compressed && m.entry.Method != zip.Deflate:
		return 0, fmt.Errorf("it is compressed by zip's method %d, not by deflate; unzip it first", m.entry.Method)
	}
	offset, err := m.entry.DataOffset()
	stored := m.entry.CompressedSize64
	switch {
	case err != nil:
		return 0, asDamage(err)
	case offset > m.archiveSize || stored > uint64(m.archiveSize-offset):
		return 0, damaged("it claims %d bytes from byte %d on, and the file has %d", stored, offset, m.archiveSize)
	case m.Compressed && uint64(m.Size)/maxRatio > stored, !m.Compressed && uint64(m.Size) != stored:
		return 0, damaged("it claims %d bytes, which its %d cannot hold", m.Size, stored)
	}
	return offset, nil
}

// Open returns the bytes of m. In place of io.EOF, the reader gives [ErrDamaged] if
// their checksum is wrong.
func (m Member) Open() (io.Reader, error) {
	if _, err := m.Offset(); err != nil {
		return nil, err
	}
	r, err := m.entry.Open()
	return memberReader{r}, asDamage(err)
}

type memberReader struct{ r io.Reader }

func (m memberReader) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, asDamage(err)
}

// asDamage tells the faults of an archive from those of the disk.
func asDamage(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, zip.ErrChecksum):
		return damaged("the checksum is wrong")
	case corrupt:
		return damaged("the compressed data is malformed")
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return damaged("its contents do not match its directory")
	}
	return err
}

// WriteNPZ writes an archive of one uncompressed member, which fill writes.
func WriteNPZ(w io.Writer, name string, fill func(io.Writer) error) error {
	archive := zip.NewWriter(w)
	member, err := CreateMember(archive, name)
	if err != nil {
		return err
	}
	if err := fill(member); err != nil {
		return err
	}
	return archive.Close()
}

// SaveNPZ is [WriteNPZ] for a member of size bytes, which fill writes to f in any order
// from an offset on. They are read back for their checksum.
func SaveNPZ(f *os.File, name string, size int64, fill func(offset int64) error) error {
	frame := &frameWriter{f: f}
	archive := zip.NewWriter(frame)
	member, err := CreateMember(archive, name)
	if err != nil {
		return err
	}
	if err := archive.Flush(); err != nil {
		return err
	}
	frame.dataStart, frame.dataEnd = frame.at, frame.at+size
	if err := fill(frame.dataStart); err != nil {
		return err
	}
	if _, err := io.CopyBuffer(member, io.NewSectionReader(f, frame.dataStart, size), make([]byte, 256<<10)); err != nil {
		return err
	}
	if err := archive.Flush(); err != nil {
		return err
	}
	return archive.Close()
}

// CreateMember adds an uncompressed .npy file to an archive.
func CreateMember(archive *zip.Writer, name string) (io.Writer, error) {
	// Zip's first day, as NumPy has it, makes the same array give the same file.
	epoch := time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)
	return archive.CreateHeader(&zip.FileHeader{Name: name + memberSuffix, Modified: epoch})
}

// A frameWriter writes an archive around a member's data, which is there already. No
// Write may cross either end of that data.
type frameWriter struct {
	f                      *os.File
	at, dataStart, dataEnd int64
}

func (w *frameWriter) Write(p []byte) (int, error) {
	at := w.at
	if w.at += int64(len(p)); w.dataStart <= at && at < w.dataEnd {
		return len(p), nil
	}
	return w.f.WriteAt(p, at)
}
