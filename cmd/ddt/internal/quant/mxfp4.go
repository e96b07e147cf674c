package quant

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/pyliteral"
	"github.com/ddt/ddt/nd"
)

// A group is the values that share a scale, which is two to the power of a byte less the bias.
const (
	groupValues = 32
	groupBytes  = groupValues / 2
	scaleBias   = 127
)

// e2m1 has the numbers of three bits. The fourth is the sign.
var e2m1 = [8]float64{0, 0.5, 1, 1.5, 2, 3, 4, 6}

var bytePool pool[uint8]

func (w Weight) mxfp4Fault() string {
	codes, scales := w.Codes, w.Scales[0]
	switch {
	case codes.DType().Element() != ddt.Uint8:
		return fmt.Sprintf("it holds %s, not uint8", codes.DType().Name())
	case scales.DType().Element() != ddt.Uint8 && scales.DType().Element() != ddt.Float8E8M0FNU:
		return fmt.Sprintf("its scales are %.100s, not bytes", scales.DType().Name())
	case len(scales.Shape()) == 0 || !slices.Equal(codes.Shape(), extend(scales.Shape(), groupBytes)):
		return fmt.Sprintf("it has the shape %s and its scales %s, not (…, G, %d) and (…, G)",
			pyliteral.FormatTuple(codes.Shape()), pyliteral.FormatTuple(scales.Shape()), groupBytes)
	}
	return ""
}

func mxfp4Shape(codes []int) []int {
	last := len(codes) - 2
	return extend(codes[:last], codes[last]*groupValues)
}

// An mxfp4Table has, for each scale, the two values of each byte. It is nil for a scale that
// takes some out of range.
type mxfp4Table[D result] [256]*[256][2]D

var (
	mxfp4BFloat16 = sync.OnceValue(newMXFP4Table[nd.BFloat16])
	mxfp4Float16  = sync.OnceValue(newMXFP4Table[nd.Float16])
	mxfp4Float32  = sync.OnceValue(newMXFP4Table[float32])
	mxfp4Exact    = sync.OnceValue(newMXFP4Table[float64])
)

func newMXFP4Table[D result]() *mxfp4Table[D] {
	var table mxfp4Table[D]
	exact, rounded := make([]float64, 2*len(e2m1)), make([]D, 2*len(e2m1))
	for scale := range table {
		for code, x := range e2m1 {
			exact[code] = math.Ldexp(x, scale-scaleBias)
			exact[code+len(e2m1)] = -exact[code]
		}
		if nd.Convert(nd.Of(rounded, -1), nd.Of(exact, -1)) != nil {
			continue
		}
		table[scale] = new([256][2]D)
		for b := range table[scale] {
			table[scale][b] = [2]D{rounded[b&0xf], rounded[b>>4]}
		}
	}
	return &table
}

func fillMXFP4[D result](d decoder, table *mxfp4Table[D]) fill[D] {
	allCodes, allScales := array.BoxesOf[uint8](d.Codes.Array), array.BoxesOf[uint8](d.Scales[0].View(d.Codes.DType()))
	return func(ctx context.Context, dst nd.Array[D], starts []int) error {
		last, width := len(starts)-1, dst.Shape()[len(starts)-1]
		skip := starts[last] % groupValues
		groups := (skip + width + groupValues - 1) / groupValues
		first, counts := extend(starts[:last], starts[last]/groupValues), extend(dst.Shape()[:last], groups)
		scales, err := bytePool.read(ctx, allScales, first, counts)
		defer bytePool.Put(scales)
		if err != nil {
			return err
		}
		codes, err := bytePool.read(ctx, allCodes, extend(first, 0), extend(counts, groupBytes))
		defer bytePool.Put(codes)
		if err != nil {
			return err
		}
		if width == groups*groupValues {
			return table.decode(dst.Data(), *codes, *scales)
		}
		whole := nd.New[D](extend(counts[:last], groups*groupValues)...)
		if err := table.decode(whole.Data(), *codes, *scales); err != nil {
			return err
		}
		return nd.Copy(dst, whole.Window(extend(make([]int, last), skip), dst.Shape()))
	}
}

func (t *mxfp4Table[D]) decode(values []D, codes, scales []uint8) error {
	for i, scale := range scales {
		pairs := t[scale]
		if pairs == nil {
			return errUnusual
		}
		in, out := (*[groupBytes]uint8)(codes[i*groupBytes:]), (*[groupValues]D)(values[i*groupValues:])
		for j := 0; j < groupBytes; j += 4 {
			in, out := (*[4]uint8)(in[j:]), (*[8]D)(out[2*j:])
			*(*[2]D)(out[0:]), *(*[2]D)(out[2:]) = pairs[in[0]], pairs[in[1]]
			*(*[2]D)(out[4:]), *(*[2]D)(out[6:]) = pairs[in[2]], pairs[in[3]]
		}
	}
	return nil
}

// IsOneGroup reports whether an axis of the codes is the bytes of a group, which cannot be cut.
func (w Weight) IsOneGroup(axis int) bool {
	return w.scheme.encoding == mxfp4 && axis == len(w.Codes.Shape())-1
}
