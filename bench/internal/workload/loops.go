package workload

import "gonum.org/v1/gonum/mat"

// The loops are safe Go over typed slices, with their bounds checks, and with no
// tiling or unrolling: what a program has before anyone tunes it. The two
// directions are written out apart, since a shared body would cost a branch or a
// call for each element.

// cells takes every stride-th T.
func cells[T any](stride int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		data, wire := As[T](memory), As[T](stream)
		return func() {
				for i := range wire {
					wire[i] = data[i*stride]
				}
			}, func() {
				for i := range wire {
					data[i*stride] = wire[i]
				}
			}
	}
}

// rows takes count rows of width T, the first at start.
func rows[T any](count, width, stride, start int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		data, wire := As[T](memory)[start:], As[T](stream)
		return func() {
				for i := range count {
					copy(wire[i*width:], data[i*stride:][:width])
				}
			}, func() {
				for i := range count {
					copy(data[i*stride:][:width], wire[i*width:])
				}
			}
	}
}

func picked[T any](indices []int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		data, wire := As[T](memory), As[T](stream)
		return func() {
				for i, at := range indices {
					wire[i] = data[at]
				}
			}, func() {
				for i, at := range indices {
					data[at] = wire[i]
				}
			}
	}
}

func transposed[T any](height, width int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		data, wire := As[T](memory), As[T](stream)
		return func() {
				for x := range width {
					for y := range height {
						wire[x*height+y] = data[y*width+x]
					}
				}
			}, func() {
				for x := range width {
					for y := range height {
						data[y*width+x] = wire[x*height+y]
					}
				}
			}
	}
}

func gonumReal(n int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		data, wire := mat.NewDense(n, n, As[float64](memory)), mat.NewDense(n, n, As[float64](stream))
		return func() { wire.Copy(data.T()) }, func() { data.Copy(wire.T()) }
	}
}

func gonumComplex(n int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		data, wire := mat.NewCDense(n, n, As[complex128](memory)), mat.NewCDense(n, n, As[complex128](stream))
		return func() { wire.Copy(data.T()) }, func() { data.Copy(wire.T()) }
	}
}

func faceX(memory, stream []byte) (pack, unpack func()) {
	const n, side = 64, 66
	grid, wire := As[float64](memory), As[float64](stream)
	return func() {
			for z := range n {
				for y := range n {
					wire[z*n+y] = grid[((z+1)*side+y+1)*side+1]
				}
			}
		}, func() {
			for z := range n {
				for y := range n {
					grid[((z+1)*side+y+1)*side+1] = wire[z*n+y]
				}
			}
		}
}

func milc(memory, stream []byte) (pack, unpack func()) {
	const slabs, lines, width, lineStride, slabStride = 2, 64, 8, 128, 16384
	sites, wire := As[[6]float32](memory), As[[6]float32](stream)
	return func() {
			out := wire
			for slab := range slabs {
				for line := range lines {
					out = out[copy(out, sites[slab*slabStride+line*lineStride:][:width]):]
				}
			}
		}, func() {
			in := wire
			for slab := range slabs {
				for line := range lines {
					in = in[copy(sites[slab*slabStride+line*lineStride:][:width], in):]
				}
			}
		}
}

func wrfHalo(memory, stream []byte) (pack, unpack func()) {
	const fields, depth, height, width, halo = 3, 40, 65, 46, 3
	data, wire := As[float32](memory), As[float32](stream)
	return func() {
			n := 0
			for f := range fields {
				for z := halo; z < depth-halo; z++ {
					for y := range height {
						at := ((f*depth+z)*height+y)*width + halo
						wire[n], wire[n+1], wire[n+2] = data[at], data[at+1], data[at+2]
						n += halo
					}
				}
			}
		}, func() {
			n := 0
			for f := range fields {
				for z := halo; z < depth-halo; z++ {
					for y := range height {
						at := ((f*depth+z)*height+y)*width + halo
						data[at], data[at+1], data[at+2] = wire[n], wire[n+1], wire[n+2]
						n += halo
					}
				}
			}
		}
}

// atomData takes the position and three scalars of some atoms, each from an
// array of its own.
func atomData(atoms []int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		var packs, unpacks [4]func()
		packs[0], unpacks[0] = picked[[3]float64](atoms)(memory, stream)
		for i := 1; i < len(packs); i++ {
			packs[i], unpacks[i] = picked[float64](atoms)(memory[(2+i)*8*20000:], stream[(2+i)*8*len(atoms):])
		}
		inTurn := func(steps [4]func()) func() {
			return func() {
				for _, step := range steps {
					step()
				}
			}
		}
		return inTurn(packs), inTurn(unpacks)
	}
}

func raggedBlocks(lengths, starts []int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		data, wire := As[float64](memory), As[float64](stream)
		return func() {
				n := 0
				for i, start := range starts {
					n += copy(wire[n:], data[start:start+lengths[i]])
				}
			}, func() {
				n := 0
				for i, start := range starts {
					n += copy(data[start:start+lengths[i]], wire[n:])
				}
			}
	}
}

func dropAlpha(rgba, rgb []byte) (pack, unpack func()) {
	return func() {
			for i, j := 0, 0; i < len(rgb); i, j = i+3, j+4 {
				rgb[i], rgb[i+1], rgb[i+2] = rgba[j], rgba[j+1], rgba[j+2]
			}
		}, func() {
			for i, j := 0, 0; i < len(rgb); i, j = i+3, j+4 {
				rgba[j], rgba[j+1], rgba[j+2] = rgb[i], rgb[i+1], rgb[i+2]
			}
		}
}

func planes(pixels, stream []byte) (pack, unpack func()) {
	n := len(stream) / 3
	r, g, b := stream[:n], stream[n:2*n], stream[2*n:]
	return func() {
			for i := range r {
				r[i], g[i], b[i] = pixels[3*i], pixels[3*i+1], pixels[3*i+2]
			}
		}, func() {
			for i := range r {
				pixels[3*i], pixels[3*i+1], pixels[3*i+2] = r[i], g[i], b[i]
			}
		}
}

func fiveDeep(memory, stream []byte) (pack, unpack func()) {
	// Each level takes every second of the level below, which spans 15, then 7 of those.
	const strideD, strideC, strideB, strideA = 2 * 15, 2 * 15 * 7, 2 * 15 * 7 * 7, 2 * 15 * 7 * 7 * 7
	data, wire := As[int32](memory), As[int32](stream)
	return func() {
			n := 0
			for a := range 4 {
				for b := range 4 {
					for c := range 4 {
						for d := range 4 {
							for e := range 8 {
								wire[n] = data[a*strideA+b*strideB+c*strideC+d*strideD+2*e]
								n++
							}
						}
					}
				}
			}
		}, func() {
			n := 0
			for a := range 4 {
				for b := range 4 {
					for c := range 4 {
						for d := range 4 {
							for e := range 8 {
								data[a*strideA+b*strideB+c*strideC+d*strideD+2*e] = wire[n]
								n++
							}
						}
					}
				}
			}
		}
}
