package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/input"
)

const typeHelp = `TYPE is a layout in the notation below, or @FILE to read one from a file
(@- for standard input). Strides and displacements count extents of T, but bytes
in struct, strided and the names that begin with h.

  byte bool int8..int64 uint8..uint64 float16 bfloat16 float32 float64
  float8_e4m3fn float8_e5m2 complex64 complex128 int24 uint24, and the names of C,
  Fortran and MPI
  contiguous(count, T)                  resized(lb, extent, T)
  vector(count, blocklen, stride, T)    hvector(count, blocklen, stride, T)
  indexed([blocklens], [displs], T)     hindexed([blocklens], [displs], T)
  indexed_block(blocklen, [displs], T)  hindexed_block(blocklen, [displs], T)
  struct([blocklens], [displs], [T, ...])   record(T, ...)
  subarray([sizes], [subsizes], [starts], c|fortran, T)
  strided([shape], [strides], T)
  darray(procs, rank, [sizes], [block|cyclic|none, ...], [blocklens], [grid], c|fortran, T)
  cell = contiguous(5, float64); vector(64, 1, 64, cell)
  nx = 64; MPI_Type_vector(nx, 1, (nx + 2) * 3, MPI_DOUBLE)`

// readType reads the operand TYPE.
func readType(arg string) (*ddt.Type, error) {
	path, isFile := strings.CutPrefix(arg, "@")
	if !isFile {
		t, err := ddt.Parse(arg)
		if err == nil {
			return t, nil
		}
		if info, missing := os.Stat(arg); missing == nil && !info.IsDir() {
			return nil, fmt.Errorf("TYPE: %w; to read the file, write @%s", err, arg)
		}
		return nil, fmt.Errorf("TYPE: %w", err)
	}
	in, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	t, err := decodeType(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	return t, nil
}

// typeFile returns the file that the operand TYPE names, if any.
func typeFile(arg string) precious {
	file := precious{role: "the type file"}
	if path, isFile := strings.CutPrefix(arg, "@"); isFile && path == input.Standard {
		file.info, _ = os.Stdin.Stat()
	} else if isFile {
		file.info, _ = os.Stat(path)
	}
	return file
}

// decodeType reads a binary description, or text in UTF-8 or UTF-16. A file that is
// wrong from its start, or too long, is refused before it is loaded.
func decodeType(in *input.File) (*ddt.Type, error) {
	const headSize, textProbe = 1 << 20, 1 << 12
	head, err := in.Head(headSize)
	if err != nil {
		return nil, err
	}
	// A binary description starts with "ddt" and a version, which is no printing character.
	isBinary := len(head) > 3 && bytes.HasPrefix(head, []byte("ddt")) && head[3] < '\t'
	switch {
	case !isBinary && strings.Contains(asText(head[:min(len(head), textProbe)]), "\x00"):
		err = errNotText
	case len(head) < headSize:
	case isBinary:
		err = wrongVersion(head)
	default:
		err = wrongStart(asText(head))
	}
	if err != nil {
		return nil, err
	}

	limit := int64(math.MaxInt32) // that of Parse and Decode
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		limit = min(2*limit, math.MaxInt)
	}
	size, err := in.Length(limit)
	switch {
	case err != nil:
		return nil, err
	case size >= limit:
		return nil, fmt.Errorf("it is too long: a type must have under %d bytes", limit)
	case isBinary:
		data := make([]byte, size)
		if _, err := io.ReadFull(in.From(0), data); err != nil {
			return nil, err
		}
		return ddt.Decode(data)
	}
	var text strings.Builder
	text.Grow(int(size))
	if _, err := io.Copy(&text, transform.NewReader(in.From(0), newTextDecoder())); err != nil {
		return nil, err
	}
	return ddt.Parse(text.String())
}

// wrongVersion returns the error of a binary description that begins with head, if
// this release cannot read its version.
func wrongVersion(head []byte) error {
	newest, err := ddt.Byte.MarshalBinary()
	if err == nil && (head[3] == 0 || head[3] > newest[3]) {
		_, err = ddt.Decode(head)
	}
	return err
}

// wrongStart returns the error of a text that begins with head, if it has one
// whatever follows. An error that comes only from the cut changes when the cut moves,
// or when a string, a comment or a call that was cut goes on.
func wrongStart(head string) error {
	_, early := ddt.Parse(head[:len(head)/2])
	_, late := ddt.Parse(head + "\"*/\n(")
	if early != nil && late != nil && early.Error() == late.Error() {
		return early
	}
	return nil
}

var errNotText = errors.New("it is not a type: it holds NUL bytes; save it as UTF-8, or as UTF-16 with a byte-order mark")

// newTextDecoder replaces what is malformed, and does not fail.
func newTextDecoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }

func asText(data []byte) string {
	text, _, _ := transform.Bytes(newTextDecoder(), data)
	return string(text)
}

// readInstances reads TYPE, and checks that count instances of it can be measured.
func readInstances(arg string, count int) (t *ddt.Type, segments int, err error) {
	if t, err = readType(arg); err == nil {
		segments, err = t.NumSegments(count)
	}
	return t, segments, err
}
