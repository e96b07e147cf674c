package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/store"
	"github.com/ddt/ddt/nd"
)

// A model has layers of 4,096 columns, and as many rows as give it its size.
const (
	layers  = 16
	columns = 4096
	block   = 128
	// minMiB gives each layer one row of blocks.
	minMiB = layers * block * columns * 2 >> 20
)

// random returns a matrix whose values depend only on the seed and on their position.
func random[E any](seed, rows, columns int, value func(bits uint64) E) array.Array {
	return array.Func([]int{rows, columns}, func(_ context.Context, dst nd.Array[E], starts []int) error {
		width, data := dst.Shape()[1], dst.Data()
		var source rand.PCG
		for i := range data {
			source.Seed(uint64(seed)<<32|uint64(starts[0]+i/width), uint64(starts[1]+i%width))
			data[i] = value(source.Uint64())
		}
		return nil
	})
}

// bell gives about a normal distribution with a deviation of 1.
func bell(bits uint64) float32 {
	sum := bits&0xffff + bits>>16&0xffff + bits>>32&0xffff + bits>>48
	return (float32(sum)/(1<<16) - 2) * 1.73
}

// writeModels writes mib MiB of bfloat16 as one file and as shards, and as many 8-bit floats.
func writeModels(ctx context.Context, mib int) error {
	rows := mib / minMiB * block
	var plain, quantised []format.Named
	for i := range layers {
		name := fmt.Sprintf("model.layers.%d.mlp.weight", i)
		plain = append(plain, format.Named{Name: name, Array: random(i, rows, columns, func(bits uint64) nd.BFloat16 {
			return nd.BFloat16(math.Float32bits(bell(bits)*0.02) >> 16)
		})})
		codes := random(i, rows, columns, func(bits uint64) float32 { return bell(bits) * 100 })
		scales := random(i, rows/block, columns/block, func(bits uint64) float32 { return (4 + bell(bits)) * 5e-5 })
		quantised = append(quantised,
			format.Named{Name: name, Array: codes.As(dtype.Of(elem.Float8E4M3FN), ddt.Conversion{})},
			format.Named{Name: name + "_scale_inv", Array: scales})
	}
	for _, r := range []format.Request{
		{Path: plainModel, Arrays: plain},
		{Path: quantisedModel, Arrays: quantised},
		{Path: shardedModel + "/model.safetensors", Arrays: plain, ShardSize: shardSize(mib)},
	} {
		outputs, err := store.Plan(format.Safetensors, r)
		if err == nil {
			err = store.Write(ctx, outputs, true, file.Options{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func shardSize(mib int) int64 { return int64(mib) << 20 / 4 }
