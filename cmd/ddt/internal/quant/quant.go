// Package quant finds the quantised weights of a checkpoint, and computes their values.
package quant

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
)

// A Part is one of the arrays that a weight is stored in.
type Part struct {
	Name string
	array.Array
}

// A Weight is an array of codes, which mean nothing without the scales beside them.
type Weight struct {
	Name   string // that its values take
	Codes  Part
	Scales []Part // and zero points, or whatever else the scheme has

	scheme scheme
	config Config
}

type encoding int

const (
	scaled encoding = iota // a code is a number of 8 bits, to be multiplied by its scale
	mxfp4                  // a byte is two E2M1 numbers, and 16 bytes share a power of two
	packed                 // several integers lie in one, in an order that ddt does not know
)

// A scheme gives the endings of the names of a weight's arrays.
type scheme struct {
	encoding      encoding
	codes, values string
	scales        []string
	others        []string // that make a value more than code × scale
}

var otherFactors = []string{"weight_zero_point", "zero_point", "weight_offset", "weight_scale_2", "weight_global_scale"}

var schemes = []scheme{
	{mxfp4, ".blocks", "", []string{".scales"}, nil},
	{mxfp4, "_blocks", "", []string{"_scales"}, nil},
	{packed, "qweight", "", []string{"scales"}, []string{"qzeros"}},
	{packed, "weight_packed", "", []string{"weight_scale"}, otherFactors},
	{scaled, "weight", "weight", []string{"weight_scale_inv", "weight_scale", "scale", "scale_weight"}, otherFactors},
	// Fused experts have no ".weight".
	{scaled, "", "", []string{"_scale_inv", "_scale"}, []string{"_zero_point", "_scale_2"}},
}

func (s scheme) suits(codes *dtype.DType) bool {
	// Without a telling name, integers beside a scale may be any data.
	return s.encoding == packed || codes.Size() <= 1 && (s.codes != "" || codes.Kind() == dtype.Float)
}

// Find returns the weight whose codes have a name, if there is one among arrays.
func Find(name string, arrays map[string]array.Array, config Config) (Weight, bool) {
	codes := arrays[name]
	for _, s := range schemes {
		stem, ok := strings.CutSuffix(name, s.codes)
		if !ok || !s.suits(codes.DType()) {
			continue
		}
		present := func(endings []string) (parts []Part) {
			for _, ending := range endings {
				if a, ok := arrays[stem+ending]; ok {
					parts = append(parts, Part{stem + ending, a})
				}
			}
			return parts
		}
		if scales := present(s.scales); scales != nil {
			return Weight{stem + s.values, Part{name, codes}, append(scales, present(s.others)...), s, config}, true
		}
	}
	return Weight{}, false
}

// Dequantize returns the values of w: each is computed in float32, and rounded once to a dtype.
func (w Weight) Dequantize(to *dtype.DType, saturate bool) (array.Array, error) {
	if err := w.Check(); err != nil {
		return array.Array{}, err
	}
	return newDecoder(w).values(to, saturate), nil
}

// Check says why w cannot be dequantised, if it cannot.
func (w Weight) Check() error {
	codes, scales := w.Codes.DType(), w.Scales[0].DType()
	var cause string
	switch {
	case w.scheme.encoding == packed:
		cause = "it holds packed integers"
	case len(w.Scales) > 1:
		cause = fmt.Sprintf("it has %.100q beside %.100q", w.Scales[1].Name, w.Scales[0].Name)
	case w.scheme.encoding == mxfp4:
		cause = w.mxfp4Fault()
	case codes.Kind() != dtype.Float && codes.Kind() != dtype.Int:
		// No real weight is all positive, so unsigned codes are packed or have an offset.
		cause = fmt.Sprintf("it holds %s, not int8 or 8-bit floats", codes.Name())
	case scales.Kind() != dtype.Float:
		cause = fmt.Sprintf("its scales are %.100s, not floats", scales.Name())
	case w.Block(w.Scales[0]) == nil:
		cause = w.blockFault()
	}
	if cause == "" {
		return nil
	}
	return fmt.Errorf("%s cannot be dequantised: %s", w.Codes.Array.Name(), cause)
}

// Block returns how many codes share one of scales along each axis of the codes, or nil if
// that is not known. The last block of an axis may be partial.
func (w Weight) Block(scales Part) []int {
	shape, counts := w.Codes.Shape(), scales.Shape()
	if !slices.ContainsFunc(counts, func(n int) bool { return n != 1 }) {
		counts = nil
	}
	if len(counts) > len(shape) {
		return nil
	}
	// One scale, or one for each row.
	block, repeats := make([]int, len(shape)), true
	for axis, n := range shape {
		block[axis] = max(n, 1)
		if axis < len(counts) && counts[axis] != 1 {
			block[axis], repeats = 1, repeats && counts[axis] == n
		}
	}
	if repeats {
		return block
	}
	if w.scheme.encoding != scaled || len(shape) < len(w.config.block) || w.config.err != nil {
		return nil
	}
	block = append(slices.Repeat([]int{1}, len(shape)-len(w.config.block)), w.config.block[:]...)
	if !slices.Equal(counts, countBlocks(shape, block)) {
		return nil
	}
	return block
}

func countBlocks(shape, block []int) []int {
	counts := make([]int, len(shape))
	for axis, n := range shape {
		counts[axis] = n/block[axis] + min(n%block[axis], 1)
	}
	return counts
}
