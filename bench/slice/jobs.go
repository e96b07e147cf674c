package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/ddt/ddt/npy"
)

// A job is an array and what to take from it.
type job struct {
	name         string
	dtype, shape string // in Python
	index        string
	flags        []string
	inNumPy      string // what follows the array in NumPy's expression
}

func jobs(mib int) []job {
	const particle = "[('x', '<f8'), ('y', '<f8'), ('z', '<f8'), ('mass', '<f8')]"
	doubles := float64(mib) * (1 << 20) / 8
	edge, rows := int(math.Round(math.Cbrt(doubles))), int(math.Round(math.Sqrt(2*doubles)))
	cube := fmt.Sprintf("(%d,) * 3", edge)
	slab := fmt.Sprintf(":, %d:%d", edge/4, 3*edge/4)
	return []job{
		{"slab", "'<f8'", cube, slab, nil, "[" + slab + "]"},
		{"subsample", "'<f8'", cube, "::2, ::2, ::2", nil, "[::2, ::2, ::2]"},
		{"field", particle, fmt.Sprintf("(%.0f,)", doubles/4), "...", []string{"--fields", "mass"}, "['mass']"},
		{"transposition", "'<f8'", fmt.Sprintf("(%d, %d)", rows, rows/2), "...", []string{"--transpose", "1,0"}, ".T"},
	}
}

// createScript writes doubles that all differ, and flushes them so that no run
// pays for their write-back.
func (j job) createScript() string {
	return fmt.Sprintf(`import math, os, sys, numpy as np
dtype, shape, step = np.dtype(%s), %s, 1 << 22
doubles = math.prod(shape) * dtype.itemsize // 8
with open(sys.argv[1], "wb") as f:
    np.lib.format.write_array_header_1_0(f, dict(descr=np.lib.format.dtype_to_descr(dtype), fortran_order=False, shape=shape))
    for start in range(0, doubles, step):
        f.write(np.arange(start, min(start + step, doubles), dtype="<f8").data)
    f.flush()
    os.fsync(f)`, j.dtype, j.shape)
}

func (j job) sliceScript() string {
	return `import sys, numpy as np
np.save(sys.argv[2], np.ascontiguousarray(np.load(sys.argv[1], mmap_mode="r")` + j.inNumPy + "))"
}

// compare demands the same shape, order and data of two .npy files. It streams
// them, as the peak memory of a child process is at least its parent's.
func compare(ours, theirs string) (err error) {
	var files [2]*os.File
	var headers [2]npy.Header
	for i, path := range []string{ours, theirs} {
		if files[i], err = os.Open(path); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, files[i].Close()) }()
		if headers[i], _, err = npy.ReadHeader(files[i]); err != nil {
			return err
		}
	}
	if !slices.Equal(headers[0].Shape, headers[1].Shape) || headers[0].Order != headers[1].Order {
		return fmt.Errorf("ddt wrote %v, and NumPy %v", headers[0], headers[1])
	}
	var got, want bytes.Buffer
	for at := 0; ; at += want.Len() {
		for i, chunk := range []*bytes.Buffer{&got, &want} {
			chunk.Reset()
			if _, err := chunk.ReadFrom(io.LimitReader(files[i], 256<<10)); err != nil {
				return err
			}
		}
		if !bytes.Equal(got.Bytes(), want.Bytes()) {
			return fmt.Errorf("ddt's data differs from NumPy's after byte %d", at)
		}
		if want.Len() == 0 {
			return nil
		}
	}
}
