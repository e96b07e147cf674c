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
)

const typeHelp = `TYPE is a layout in the notation below, or @FILE to read one from a file
(@- for standard input). Strides and displacements count extents of T, but bytes
in struct, strided and the names that begin with h.

  byte bool int8..int64 uint8..uint64 float16 bfloat16 float32 float64
  complex64 complex128, and C's and MPI's names such as double and MPI_INT
  contiguous(count, T)                  resized(lb, extent, T)
  vector(count, blocklen, stride, T)    hvector(count, blocklen, stride, T)
  indexed([blocklens], [displs], T)     hindexed([blocklens], [displs], T)
  indexed_block(blocklen, [displs], T)  hindexed_block(blocklen, [displs], T)
  struct([blocklens], [displs], [T, ...])   record(T, ...)
  subarray([sizes], [subsizes], [starts], c|fortran, T)
  strided([shape], [strides], T)
  darray(procs, rank, [sizes], [block|cyclic|none, ...], [blocklens], [grid], c|fortran, T)
  cell = contiguous(5, float64); vector(64, 1, 64, cell)`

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
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer release(f)
	t, err := decodeType(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", displayName(path), err)
	}
	return t, nil
}

// decodeType reads a binary description, or text in UTF-8 or UTF-16.
func decodeType(r io.Reader) (*ddt.Type, error) {
	// A look at the start spares reading all of a data file that was named by mistake.
	const probeSize = 1 << 12
	data, err := io.ReadAll(io.LimitReader(r, probeSize))
	if err != nil {
		return nil, err
	}
	// A binary description starts with "ddt" and a version, which is no printing character.
	isBinary := len(data) > 3 && bytes.HasPrefix(data, []byte("ddt")) && data[3] < '\t'
	if !isBinary && strings.Contains(asText(data), "\x00") {
		return nil, errNotText
	}
	if data, err = io.ReadAll(io.MultiReader(bytes.NewReader(data), io.LimitReader(r, math.MaxInt32))); err != nil {
		return nil, err
	}
	if isBinary {
		return ddt.Decode(data)
	}
	return ddt.Parse(asText(data))
}

var errNotText = errors.New("it is not a type: it holds NUL bytes; save it as UTF-8, or as UTF-16 with a byte-order mark")

func asText(data []byte) string {
	// These decoders replace what is malformed, and do not fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return string(text)
}

// readInstances reads TYPE, and checks that count instances of it can be measured.
func readInstances(arg string, count int) (t *ddt.Type, segments int, err error) {
	if t, err = readType(arg); err == nil {
		segments, err = t.NumSegments(count)
	}
	return t, segments, err
}
