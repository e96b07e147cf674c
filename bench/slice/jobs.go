package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/ddt/ddt/npy"
)

// A job is one command, and NumPy's way of doing the same.
type job struct {
	name   string
	input  array
	inputs int // how many there are of that dtype and shape
	// target, if the job has one, is the output as it is before being changed in place.
	target *array
	args   string // with IN for the inputs, and OUT
	script string // with ins for the inputs as mapped arrays, and out for a path
}

// An array is described in Python.
type array struct{ dtype, shape string }

func jobs(mib int) []job {
	const particle = "[('x', '<f8'), ('y', '<f8'), ('z', '<f8'), ('mass', '<f8')]"
	doubles := float64(mib) * (1 << 20) / 8
	edge, rows := int(math.Round(math.Cbrt(doubles))), int(math.Round(math.Sqrt(2*doubles)))
	of := func(shape string, args ...any) array { return array{"'<f8'", fmt.Sprintf(shape, args...)} }
	cube := of("(%d,) * 3", edge)
	slab := fmt.Sprintf(":,%d:%d", edge/4, edge/4+edge/2)

	slice := func(name string, in array, args, inNumPy string) job {
		return job{name, in, 1, nil, "slice IN " + args + " OUT", "np.save(out, np.ascontiguousarray(" + inNumPy + "))"}
	}
	put := func(name, index string, in array) job {
		return job{name, in, 1, &cube, "put OUT " + index + " IN", `np.load(out, mmap_mode="r+")[` + index + "] = ins[0]"}
	}
	concat := func(name string, n int, in array, flags, inNumPy string) job {
		return job{name, in, n, nil, "concat IN -o OUT " + flags, "np.save(out, np." + inNumPy + ")"}
	}
	return []job{
		slice("slab", cube, slab, "ins[0]["+slab+"]"),
		slice("subsample", cube, "::2,::2,::2", "ins[0][::2, ::2, ::2]"),
		slice("field", array{particle, fmt.Sprintf("(%.0f,)", doubles/4)}, "... --fields mass", "ins[0]['mass']"),
		slice("transposition", of("(%d, %d)", rows, rows/2), "... --transpose 1,0", "ins[0].T"),
		put("put-slab", slab, of("(%d, %d, %[1]d)", edge, edge/2)),
		put("put-all", "...", cube),
		put("put-subsample", "::2,::2,::2", of("(%d,) * 3", (edge+1)/2)),
		concat("concat", 8, of("(%d, %d, %[2]d)", edge/8, edge), "", "concatenate(ins)"),
		concat("concat-axis-1", 8, of("(%d, %d, %[1]d)", edge, edge/8), "--axis 1", "concatenate(ins, 1)"),
		concat("stack", edge, of("(%d,) * 2", edge), "--stack", "stack(ins)"),
		slice("as-float32", cube, "... --as float32", "ins[0].astype('f4')"),
		slice("as-big-endian", cube, "... --as >f8", "ins[0].astype('>f8')"),
		slice("as-scaled-int16", cube, "... --as int16 --scale 0.001 --saturate", "np.rint(ins[0] * 0.001).clip(-32768, 32767).astype('i2')"),
	}
}

// command returns the arguments of ddt.
func (j job) command(ins []string, out string) (args []string) {
	for arg := range strings.FieldsSeq(j.args) {
		switch arg {
		case "IN":
			args = append(args, ins...)
		case "OUT":
			args = append(args, out)
		default:
			args = append(args, arg)
		}
	}
	return args
}

// numpyScript takes the output and then the inputs as its arguments.
func (j job) numpyScript() string {
	return `import sys, numpy as np
out, ins = sys.argv[1], [np.load(path, mmap_mode="r") for path in sys.argv[2:]]
` + j.script
}

// createScript writes the array to each of its arguments, with doubles that all differ
// and begin at first. It flushes them, so that no run pays for their write-back.
func (a array) createScript(first int) string {
	return fmt.Sprintf(`import math, os, sys, numpy as np
dtype, shape, first, step = np.dtype(%s), %s, %d, 1 << 22
doubles = math.prod(shape) * dtype.itemsize // 8
for path in sys.argv[1:]:
    with open(path, "wb") as f:
        np.lib.format.write_array_header_1_0(f, dict(descr=np.lib.format.dtype_to_descr(dtype), fortran_order=False, shape=shape))
        for start in range(first, first + doubles, step):
            f.write(np.arange(start, min(start + step, first + doubles), dtype="<f8").data)
        f.flush()
        os.fsync(f)
    first += doubles`, a.dtype, a.shape, first)
}

// compare demands the same dtype, shape, order and data of two .npy files. It streams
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
	if headers[0].DType.String() != headers[1].DType.String() || !slices.Equal(headers[0].Shape, headers[1].Shape) || headers[0].Order != headers[1].Order {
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
