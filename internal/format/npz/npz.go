// Package npz reads and writes NumPy's .npz files, which are zip archives of .npy files.
package npz

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/npyfile"
	"github.com/ddt/ddt/internal/input"
)

const suffix = ".npy"

// Driver is the [format.Driver].
type Driver struct{}

// Format returns [format.NPZ].
func (Driver) Format() format.Format { return format.NPZ }

// Recognizes reports whether the first member of a zip archive is a .npy file, by its name or its bytes.
func (Driver) Recognizes(_ string, head []byte) bool {
	const methodAt, nameLengthAt, extraLengthAt, nameAt = 8, 26, 28, 30
	if len(head) < nameAt || !bytes.HasPrefix(head, []byte(npyfile.ZipMagic)) {
		return false
	}
	field := func(at int) int { return int(binary.LittleEndian.Uint16(head[at:])) }
	nameEnd := min(nameAt+field(nameLengthAt), len(head))
	var data io.Reader = bytes.NewReader(head[min(nameEnd+field(extraLengthAt), len(head)):])
	if field(methodAt) == int(zip.Deflate) {
		data = flate.NewReader(data)
	}
	return bytes.HasSuffix(head[:nameEnd], []byte(suffix)) || beginsAsNPY(data)
}

func beginsAsNPY(r io.Reader) bool {
	var head [len(format.NPYMagic)]byte
	_, err := io.ReadFull(r, head[:])
	return err == nil && string(head[:]) == format.NPYMagic
}

// List finds the .npy files in any zip archive.
func (Driver) List(in *input.File, opts format.Options) (*format.Catalog, error) {
	size, err := in.Length(input.All)
	if err != nil {
		return nil, err
	}
	directory, err := zip.NewReader(in, size)
	if errors.Is(err, zip.ErrFormat) {
		err = format.Damaged("the directory at its end is missing or malformed")
	}
	if err != nil {
		return nil, format.WithName(in.Name, asDamage(err))
	}
	names, entries := arraysAmong(directory.File)
	c := &format.Catalog{Name: in.Name, Format: format.NPZ, Names: names}
	if len(names) == 0 && len(directory.File) > 0 {
		c.Format = format.Zip
	}
	c.Open = func(i int) format.Member {
		m := &member{label: format.Label(in.Name, names[i]), entry: entries[i], in: in, opts: opts}
		opened := m.open(size)
		opened.Key = names[i]
		return opened
	}
	return c, nil
}

// arraysAmong follows NumPy: a suffix is dropped unless that gives another member's name, and the
// last of equal names counts.
func arraysAmong(all []*zip.File) (names []string, entries []*zip.File) {
	last := make(map[string]*zip.File, len(all))
	for _, entry := range all {
		if isArray(entry) {
			last[entry.Name] = entry
		}
	}
	entries = slices.DeleteFunc(slices.Clone(all), func(entry *zip.File) bool { return last[entry.Name] != entry })
	var keepsName func(name string) bool
	keepsName = func(name string) bool {
		bare, cut := strings.CutSuffix(name, suffix)
		return !cut || last[bare] != nil && keepsName(bare)
	}
	for _, entry := range entries {
		name := entry.Name
		if !keepsName(name) {
			name = strings.TrimSuffix(name, suffix)
		}
		names = append(names, name)
	}
	return names, entries
}

func isArray(entry *zip.File) bool {
	// macOS adds a file of attributes for each one that it zips.
	if strings.HasPrefix(entry.Name, "__MACOSX/") {
		return false
	}
	if strings.HasSuffix(entry.Name, suffix) {
		return true
	}
	r, err := entry.Open()
	if err != nil {
		return false
	}
	defer func() { _ = r.Close() }() // it was only read
	return beginsAsNPY(r)
}

// asDamage tells the faults of an archive from those of the disk.
func asDamage(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, zip.ErrChecksum):
		return format.Damaged("the checksum is wrong")
	case corrupt:
		return format.Damaged("the compressed data is malformed")
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return format.Damaged("its contents do not match its directory")
	}
	return err
}
