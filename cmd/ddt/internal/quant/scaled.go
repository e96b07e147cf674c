package quant

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/pyliteral"
	"github.com/ddt/ddt/nd"
)

var (
	e4m3Pool    pool[nd.Float8E4M3FN]
	e5m2Pool    pool[nd.Float8E5M2]
	int8Pool    pool[int8]
	float32Pool pool[float32]
	float64Pool pool[float64]
)

func (w Weight) blockFault() string {
	if w.config.err != nil {
		return "the size of its blocks is not known: " + w.config.err.Error()
	}
	return fmt.Sprintf("it has the shape %s and its scales %s, which is not one scale, one for each row, "+
		"or one for each block of %d × %d; a config.json beside the model gives other blocks",
		pyliteral.FormatTuple(w.Codes.Shape()), pyliteral.FormatTuple(w.Scales[0].Shape()),
		w.config.block[0], w.config.block[1])
}

// A grid is the scales of a weight, with an axis for each of the weight's.
type grid struct {
	scales array.Array
	block  []int
}

func (d decoder) grid() grid {
	block := d.Block(d.Scales[0])
	scales := d.Scales[0].Reshape(countBlocks(d.shape, block))
	if scales.DType().Element() == ddt.Float64 {
		scales = scales.As(dtype.Of(elem.Float32), ddt.Conversion{})
	}
	return grid{scales, block}
}

// cover returns the window of scales that a window of codes takes.
func (g grid) cover(starts, sizes []int) (first, counts []int) {
	for axis, size := range g.block {
		first = append(first, starts[axis]/size)
		counts = append(counts, (starts[axis]+sizes[axis]-1)/size-first[axis]+1)
	}
	return first, counts
}

func (d decoder) exactScaled() fill[float64] {
	g := d.grid()
	allCodes, allScales := array.BoxesOf[float32](d.Codes.Array), array.BoxesOf[float32](g.scales)
	return func(ctx context.Context, dst nd.Array[float64], starts []int) error {
		sizes := dst.Shape()
		codes, err := float32Pool.read(ctx, allCodes, starts, sizes)
		defer float32Pool.Put(codes)
		if err != nil {
			return err
		}
		first, counts := g.cover(starts, sizes)
		scales, err := float32Pool.read(ctx, allScales, first, counts)
		defer float32Pool.Put(scales)
		if err != nil {
			return err
		}
		values := dst.Data()
		for i, code := range *codes {
			scale, step, rest := 0, 1, i
			for axis, size := range slices.Backward(sizes) {
				scale += step * ((starts[axis]+rest%size)/g.block[axis] - first[axis])
				step, rest = step*counts[axis], rest/size
			}
			values[i] = product(code, (*scales)[scale])
		}
		return nil
	}
}

func fillScaled[D result](d decoder) fill[D] {
	switch d.Codes.DType().Element() {
	case ddt.Float8E4M3FN:
		return fillFrom[D](d, &e4m3Pool)
	case ddt.Float8E5M2:
		return fillFrom[D](d, &e5m2Pool)
	case ddt.Int8:
		return fillFrom[D](d, &int8Pool)
	}
	return fillFrom[D](d, &float32Pool)
}

func fillFrom[D result, S any](d decoder, buffers *pool[S]) fill[D] {
	g := d.grid()
	allCodes, allScales := array.BoxesOf[S](d.Codes.Array), array.BoxesOf[float64](g.scales)
	return func(ctx context.Context, dst nd.Array[D], starts []int) error {
		sizes := dst.Shape()
		first, counts := g.cover(starts, sizes)
		scales, err := float64Pool.read(ctx, allScales, first, counts)
		defer float64Pool.Put(scales)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(*scales, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
			return errUnusual
		}
		codes, err := buffers.read(ctx, allCodes, starts, sizes)
		defer buffers.Put(codes)
		if err != nil {
			return err
		}
		src, factors := nd.Of(*codes, sizes...), nd.Of(*scales, counts...)
		for _, r := range g.regions(starts, sizes) {
			err := nd.ConvertWith(dst.Window(r.starts, r.sizes).Reshape(r.shape...),
				src.Window(r.starts, r.sizes).Reshape(r.shape...),
				nd.Conversion{Scale: factors.Window(r.first, r.counts).Reshape(r.scaleShape...)})
			if errors.Is(err, ddt.ErrRange) {
				return errUnusual
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// A region is a part of a window in which the blocks have one size, so that its scales broadcast.
type region struct {
	starts, sizes []int // in the window
	first, counts []int // in the window's scales
	// Each axis is parted in two: blocks, and positions in a block.
	shape, scaleShape []int
}

// regions cuts each axis of a window into the rest of a block, whole blocks, and the start of one.
func (g grid) regions(starts, sizes []int) []region {
	regions := []region{{}}
	for axis, block := range g.block {
		var longer []region
		for at := 0; at < sizes[axis]; {
			position, left := starts[axis]+at, sizes[axis]-at
			count, length := 1, min(block-position%block, left)
			if length == block {
				count = left / block
			}
			for _, r := range regions {
				longer = append(longer, region{
					extend(r.starts, at), extend(r.sizes, count*length),
					extend(r.first, position/block-starts[axis]/block), extend(r.counts, count),
					extend(r.shape, count, length), extend(r.scaleShape, count, 1),
				})
			}
			at += count * length
		}
		regions = longer
	}
	return regions
}

func extend(list []int, more ...int) []int { return slices.Concat(list, more) }
