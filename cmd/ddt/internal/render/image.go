package render

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/pyliteral"
)

// maxSide bounds the memory of an image.
const maxSide = 4096

// Drawn returns the part of a that [Image] takes: one item for each pixel. Along an
// axis that is too long, that is every second item, or third, and so on.
func Drawn(a array.Array) (array.Array, error) {
	shape := a.Shape()
	switch kind := a.DType().Kind(); {
	case len(shape) != 2:
		return a, fmt.Errorf("a picture takes 2 axes, and the shape is %s; give an INDEX that leaves 2", pyliteral.FormatTuple(shape))
	case shape[0] == 0 || shape[1] == 0:
		return a, fmt.Errorf("the shape %s is empty", pyliteral.FormatTuple(shape))
	case kind == dtype.Record:
		return a, errors.New("a picture takes real numbers; choose one field with --fields")
	case len(allSeries(a.DType())) != 1:
		return a, fmt.Errorf("a picture takes real numbers, not %s", a.DType().Name())
	}
	steps := []int{(shape[0]-1)/maxSide + 1, (shape[1]-1)/maxSide + 1}
	return a.Select(func(s index.Selection) index.Selection { return s.Every(steps) }), nil
}

// Image draws what [Drawn] returned, reading it twice. The least finite value is
// black, the greatest white, and NaN red.
func Image(ctx context.Context, a array.Array, opts file.Options) (image.Image, error) {
	each := func(a array.Array, use func(x float64)) error {
		r := reader[float64]{allSeries(a.DType())[0]}
		return a.EachBatch(ctx, opts, func(items []byte) error {
			return r.each(items, func(values []float64) {
				for _, x := range values {
					use(x)
				}
			})
		})
	}
	least, greatest, hasNaN := math.MaxFloat64, -math.MaxFloat64, false
	if err := each(a.InStorageOrder(), func(x float64) {
		if hasNaN = hasNaN || math.IsNaN(x); isFinite(x) {
			least, greatest = min(least, x), max(greatest, x)
		}
	}); err != nil {
		return nil, err
	}
	// Halves keep the range finite.
	low, span := least/2, greatest/2-least/2

	const nanIndex = math.MaxUint8
	white := float64(math.MaxUint8)
	if hasNaN {
		white--
	}
	gray := image.NewGray(image.Rect(0, 0, a.Shape()[1], a.Shape()[0]))
	pixels := gray.Pix[:0]
	err := each(a, func(x float64) {
		var level float64
		switch {
		case math.IsNaN(x):
			level = nanIndex
		case math.IsInf(x, 1):
			level = white
		case span > 0 && isFinite(x):
			level = math.Round((x/2 - low) / span * white)
		}
		pixels = append(pixels, uint8(level))
	})
	if !hasNaN {
		return gray, err
	}
	palette := make(color.Palette, nanIndex, nanIndex+1)
	for i := range palette {
		palette[i] = color.Gray{Y: uint8(math.Round(float64(i) * math.MaxUint8 / white))}
	}
	palette = append(palette, color.RGBA{R: 0xe5, G: 0x48, B: 0x4d, A: 0xff})
	return &image.Paletted{Pix: gray.Pix, Stride: gray.Stride, Rect: gray.Rect, Palette: palette}, err
}
