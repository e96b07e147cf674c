package main

import (
	"fmt"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/workload"
	"github.com/ddt/ddt/nd"
)

// These are the rows of the doors table for the everyday calls of package nd.

func fillDoors() []door {
	const side, window = 256, 200
	gridBytes, grid := counting[float32](side*side, 1)
	imageBytes, image := counting[uint8](3*side*side, 2)
	pixels := workload.As[[3]uint8](imageBytes)
	return []door{
		plainly("fill-dense", gridBytes, func() error { return nd.Fill(nd.Of(grid, side, side), 1.5) }, func() {
			for i := range grid {
				grid[i] = 1.5
			}
		}),
		plainly("fill-window", gridBytes, func() error {
			return nd.Fill(nd.Of(grid, side, side).Window([]int{3, 5}, []int{window, window}), 2.5)
		}, func() {
			for y := range window {
				row := grid[(3+y)*side+5:][:window]
				for x := range row {
					row[x] = 2.5
				}
			}
		}),
		plainly("fill-channel", imageBytes, func() error { return nd.Fill(nd.Of(image, side, side, 3).Index("..., 1"), 7) }, func() {
			for i := range pixels {
				pixels[i][1] = 7
			}
		}),
		plainly("fill-pixels", imageBytes, func() error { return nd.Fill(nd.Of(pixels, side, side), [3]uint8{1, 2, 3}) }, func() {
			for i := range pixels {
				pixels[i] = [3]uint8{1, 2, 3}
			}
		}),
	}
}

func sumDoors() (doors []door) {
	for axis := range 3 {
		doors = append(doors, sumDoor[float32](axis), sumDoor[int32](axis))
	}
	return doors
}

// sumDoor sums over one of three axes. Floats must be added in their order, which is that of the loop.
func sumDoor[E float32 | int32](axis int) door {
	shape := []int{24, 40, 64}
	outer, length, inner := 1, shape[axis], 1
	for i, n := range shape {
		if i < axis {
			outer *= n
		} else if i > axis {
			inner *= n
		}
	}
	_, terms := counting[E](outer*length*inner, 1)
	output, sums := counting[E](outer*inner, 2)
	kept := []int{shape[0], shape[1], shape[2]}
	kept[axis] = 1
	return plainly(fmt.Sprintf("sum-%T-axis-%d", sums[0], axis), output, func() error {
		return nd.Accumulate(nd.Of(sums, kept...).Broadcast(shape...), nd.Of(terms, shape...), ddt.Sum)
	}, func() {
		for i := 0; i < outer && inner == 1; i++ {
			sum := sums[i]
			for _, x := range terms[i*length:][:length] {
				sum += x
			}
			sums[i] = sum
		}
		for i := 0; i < outer*length && inner > 1; i++ {
			row := sums[i/length*inner:][:inner]
			for k, x := range terms[i*inner:][:inner] {
				row[k] += x
			}
		}
	})
}

// scaleDoors have a scale for each channel, for each row, and for each block of a matrix.
func scaleDoors() []door {
	const side, block = 192, 32
	_, values := counting[uint8](3*side*side, 1)
	_, scales := counting[float64](side, 2)
	_, singles := counting[float32](side, 2)
	output, results := counting[float32](len(values), 3)
	convert := func(dst nd.Array[float32], src nd.Array[uint8], shape ...int) error {
		return nd.ConvertWith(dst, src, nd.Conversion{Scale: nd.Of(scales, shape...)})
	}
	const blocks = side / block
	return []door{
		plainly("scale-channels", output, func() error {
			return convert(nd.Of(results, 3, side, side), nd.Of(values, side, side, 3).Transpose(2, 0, 1), 3, 1, 1)
		}, func() {
			red, green, blue := results[:side*side], results[side*side:][:side*side], results[2*side*side:][:side*side]
			r, g, b := singles[0], singles[1], singles[2]
			for i := range red {
				red[i], green[i], blue[i] = float32(values[3*i])*r, float32(values[3*i+1])*g, float32(values[3*i+2])*b
			}
		}),
		plainly("scale-rows", output, func() error {
			return convert(nd.Of(results, side, 3*side), nd.Of(values, side, 3*side), side, 1)
		}, func() {
			for y, scale := range singles {
				row := results[y*3*side:][:3*side]
				for x, v := range values[y*3*side:][:3*side] {
					row[x] = float32(v) * scale
				}
			}
		}),
		plainly("scale-blocks", output, func() error {
			shape := []int{3 * blocks, block, blocks, block}
			return convert(nd.Of(results, shape...), nd.Of(values, shape...), 3*blocks, 1, blocks, 1)
		}, func() {
			for i := range 3 * side * blocks {
				run, scale := results[i*block:][:block], singles[i/blocks/block*blocks+i%blocks]
				for x, v := range values[i*block:][:block] {
					run[x] = float32(v) * scale
				}
			}
		}),
	}
}

// indexDoor takes one element of a window whose bounds change. Its loop is Window.
func indexDoor() door {
	const side = 1000
	_, grid := counting[float32](side*side, 1)
	output, corner := counting[float32](1, 2)
	var expressions [4096]string
	for i := range expressions {
		expressions[i] = fmt.Sprintf("%d:%d, %d:%d", i%64, 100+i%64, i/64, 200+i/64)
	}
	return door{
		name: "index", output: output,
		call: func(repeat int) error {
			corner[0] = nd.Of(grid, side, side).Index(expressions[repeat%len(expressions)]).At(1, 2)
			return nil
		},
		loop: func(repeat int) error {
			corner[0] = nd.Of(grid, side, side).Window([]int{repeat % 64, repeat / 64 % 64}, []int{100, 200}).At(1, 2)
			return nil
		},
	}
}
