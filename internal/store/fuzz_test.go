package store

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/format/npyfile"
	"github.com/ddt/ddt/internal/input"
)

// readAll demands that each array of a file gives as many bytes as it states, and that these are
// the file's own unless they are compressed. It returns the arrays that could be read.
func readAll(t *testing.T, contents []byte) (members []format.Member) {
	var inputs input.Group
	defer inputs.Close()
	c, err := List(input.OfSection("file", bytes.NewReader(contents), 0, int64(len(contents))), format.Options{Inputs: &inputs})
	if err != nil {
		return nil
	}
	for _, name := range c.Names {
		m := c.Member(name)
		if m.Err() != nil {
			continue
		}
		check.Equal(t, "the name", m.Key, name)
		var data bytes.Buffer
		switch err := m.InStorageOrder().Stream(t.Context(), &data, file.Options{}); {
		case errors.Is(err, ddt.ErrSyntax), errors.Is(err, io.ErrUnexpectedEOF):
			continue
		case err != nil || data.Len() != m.Size():
			t.Fatalf("read %d bytes of %d: %v", data.Len(), m.Size(), err)
		case !m.Compressed:
			check.Bytes(t, name, contents[m.Header.Offset:m.End()], data.Bytes())
		}
		members = append(members, m)
	}
	return members
}

func FuzzNPZ(f *testing.F) {
	header := check.Must(npyfile.MarshalHeader(array.Header{DType: dtype.Of(elem.Uint8), Shape: []int{3, 2}}))(f)
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		var contents bytes.Buffer
		archive := zip.NewWriter(&contents)
		for _, name := range []string{"a.npy", "a", "b/c.npy"} {
			member := check.Must(archive.CreateHeader(&zip.FileHeader{Name: name, Method: method}))(f)
			check.Must(member.Write(append(header, "abcdef"...)))(f)
		}
		check.OK(f, archive.Close())
		f.Add(contents.Bytes())
	}
	f.Fuzz(func(t *testing.T, contents []byte) { readAll(t, contents) })
}

func safetensorsFile(header string, dataSize int) []byte {
	contents := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	return append(contents, bytes.Repeat([]byte{1, 2, 3}, dataSize)[:dataSize]...)
}

// FuzzSafetensors also demands that no two tensors share a byte.
func FuzzSafetensors(f *testing.F) {
	f.Add(`{"__metadata__":{"a":"b"},"x":{"dtype":"BF16","shape":[2,3],"data_offsets":[4,16]},`+
		`"y":{"dtype":"F32","shape":[],"data_offsets":[0,4]},"z":{"dtype":"F6_E2M3","shape":[2,2],"data_offsets":[16,19]}}  `, uint8(19))
	f.Fuzz(func(t *testing.T, header string, dataSize uint8) {
		end := int64(8 + len(header))
		for _, m := range readAll(t, safetensorsFile(header, int(dataSize))) {
			if m.Header.Offset < end {
				t.Fatalf("%s begins at %d, before byte %d", m.Name(), m.Header.Offset, end)
			}
			end = m.End()
		}
	})
}

// FuzzIndex demands that an index reaches no file outside its folder, and names just what its shards hold.
func FuzzIndex(f *testing.F) {
	f.Add(`{"metadata": {"total_size": 2}, "weight_map": {"a": "a.safetensors", "b": "./b.safetensors"}}`)
	f.Add(`{"weight_map": {"outside": "../outside.safetensors"}}`)
	root := f.TempDir()
	check.OK(f, os.Mkdir(filepath.Join(root, "model"), 0o700))
	for _, path := range []string{"model/a", "model/b", "outside"} {
		header := `{"` + filepath.Base(path) + `":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`
		check.OK(f, os.WriteFile(filepath.Join(root, path+".safetensors"), safetensorsFile(header, 1), 0o600))
	}
	f.Fuzz(func(t *testing.T, index string) {
		var inputs input.Group
		defer inputs.Close()
		in := input.OfSection(filepath.Join(root, "model", "index.json"), bytes.NewReader([]byte(index)), 0, int64(len(index)))
		c, err := List(in, format.Options{Inputs: &inputs})
		if err != nil || c.Format != format.Sharded {
			return
		}
		for i, name := range c.Names {
			if m := c.Open(i); name != "a" && name != "b" || m.Size() != 1 {
				t.Fatalf("the model has %q: %v", name, m.Err())
			}
		}
	})
}
