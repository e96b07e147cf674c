package main

import (
	"math"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/workload"
	"github.com/ddt/ddt/nd"
)

// The rows of this table are moves that a planner is likely to forget.

func cliffsTable(s *session) error {
	return s.raceDoors("Cliffs", "Nanoseconds for a hot call, against a plain Go loop.", slices.Concat(
		halfSums(), recordCliffs(), inPlaceCliffs(s.check), listCliffs(), rowCliffs(), shortConversions(), likeFields(),
	))
}

const items = 20_000

// counting returns memory for n numbers, which are small and whole.
func counting[T int16 | int32 | int64 | uint8 | float32 | float64](n, seed int) ([]byte, []T) {
	p := workload.Alloc(n*ddt.Of[T]().Size(), seed%7*512)
	values := workload.As[T](p)
	for i := range values {
		values[i] = T(1 + (i*7+seed)%97)
	}
	return p, values
}

// view binds all of a slice. It carries its error to the call.
func view[E any](s []E) ddt.View {
	v, _ := ddt.Bind(s, ddt.Of[E](), len(s))
	return v
}

// plainly returns a door whose calls are all alike.
func plainly(name string, output []byte, call func() error, loop func()) door {
	return door{name: name, output: output, call: func(int) error { return call() }, loop: func(int) error { loop(); return nil }}
}

func halfSums() []door {
	brains, halves := workload.Alloc(2*items, 0), workload.Alloc(2*items, 0)
	b, h := workload.As[nd.BFloat16](brains), workload.As[nd.Float16](halves)
	bTerms, hTerms := make([]nd.BFloat16, items), make([]nd.Float16, items)
	for i := range items {
		b[i], h[i], bTerms[i], hTerms[i] = 0x3f80, 0x3c00, nd.BFloat16(0x3f00+i%256), nd.Float16(0x3800+i%2048)
	}
	// Both loops leave out NaNs and subnormal numbers, which these sums never meet.
	widen := func(x nd.Float16) float32 { return math.Float32frombits(uint32(x)<<13 + 112<<23) }
	toBrains, fromBrains, toHalves, fromHalves := view(b), view(bTerms), view(h), view(hTerms)
	return []door{
		plainly("sum-bfloat16", brains, func() error { return onlyError(ddt.Accumulate(toBrains, fromBrains, ddt.Sum)) }, func() {
			for i, x := range bTerms {
				sum := math.Float32bits(b[i].Float32() + x.Float32())
				b[i] = nd.BFloat16((sum + 0x7fff + sum>>16&1) >> 16)
			}
		}),
		plainly("sum-float16", halves, func() error { return onlyError(ddt.Accumulate(toHalves, fromHalves, ddt.Sum)) }, func() {
			for i, x := range hTerms {
				sum := math.Float32bits(widen(h[i]) + widen(x))
				h[i] = nd.Float16((sum - 112<<23 + 0xfff + sum>>13&1) >> 13)
			}
		}),
	}
}

func recordCliffs() []door {
	type located struct {
		Value float64
		Index int32
	}
	type total struct {
		Sum   float64
		Count int64
	}
	type hit struct {
		X, Y int32
		Q    uint16
		Flag uint8
	}
	type point struct {
		X, Y    float64
		Q, Flag float32
	}
	heldBytes, totalBytes, pointBytes := workload.Alloc(16*items, 0), workload.Alloc(16*(items+2), 0), workload.Alloc(24*items, 0)
	held, totals, points := workload.As[located](heldBytes), workload.As[total](totalBytes), workload.As[point](pointBytes)
	offered, terms, hits := make([]located, items), make([]total, items+2), make([]hit, items)
	for i := range items {
		held[i], offered[i] = located{float64(i % 89), 1}, located{float64(i % 97), int32(i % 3)}
		terms[i], hits[i] = total{float64(i % 13), 1}, hit{int32(i), int32(-i), uint16(i), uint8(i)}
	}
	to, from := view(held), view(offered)
	sums, _ := view(totals).Slice(16, 16*items)
	added, _ := view(terms).Slice(32, 16*items)
	wide, narrow := view(points), view(hits)
	return []door{
		plainly("min-loc", heldBytes, func() error { return onlyError(ddt.Accumulate(to, from, ddt.MinLoc)) }, func() {
			for i, x := range offered {
				if h := &held[i]; x.Value < h.Value || x.Value == h.Value && x.Index < h.Index {
					h.Value, h.Index = x.Value, x.Index
				}
			}
		}),
		plainly("sum-records", totalBytes, func() error { return onlyError(ddt.Accumulate(sums, added, ddt.Sum)) }, func() {
			sums := totals[1:][:items]
			for i, x := range terms[2:] {
				sums[i].Sum += x.Sum
				sums[i].Count += x.Count
			}
		}),
		plainly("convert-records", pointBytes, func() error { return onlyError(ddt.Convert(wide, narrow)) }, func() {
			for i, h := range hits {
				points[i] = point{float64(h.X), float64(h.Y), float32(h.Q), float32(h.Flag)}
			}
		}),
	}
}

func inPlaceCliffs(isBrief bool) []door {
	const side, window = 1024, 300
	count := 200 << 20 / 4
	if isBrief {
		count /= 100
	}
	longBytes, long := counting[float32](count, 1)
	imageBytes, image := counting[uint8](3*side*side, 2)
	all, negated := view(long), ddt.Conversion{Scale: []float64{-1}}
	at := func(row int) nd.Array[uint8] {
		return nd.Of(image, side, side, 3).Window([]int{row, 100, 0}, []int{window, window, 3})
	}
	return []door{
		plainly("scale-in-place", longBytes, func() error { return onlyError(ddt.ConvertWith(all, all, negated)) }, func() {
			scale := float32(negated.Scale[0])
			for i := range long {
				long[i] *= scale
			}
		}),
		plainly("scroll", imageBytes, func() error { return nd.Copy(at(100), at(101)) }, func() {
			for row := 100; row < 100+window; row++ {
				copy(image[(row*side+100)*3:][:3*window], image[((row+1)*side+100)*3:])
			}
		}),
	}
}

func listCliffs() []door {
	const rows, cols, picked = 16384, 256, 128
	picks := workload.Pick(picked, cols)
	_, table := counting[float32](rows*cols, 1)
	_, terms := counting[float32](rows*picked, 2)
	sumBytes, sums := counting[float32](rows*cols, 3)
	takenBytes, taken := counting[float32](rows*picked, 4)
	return []door{
		plainly("take-columns", takenBytes, func() error {
			return nd.Take(nd.Of(taken, rows, picked).Transpose(), nd.Of(table, rows, cols).Transpose(), picks)
		}, func() {
			for r := range rows {
				takeLoop(taken[r*picked:][:picked], table[r*cols:][:cols], picks, 1)
			}
		}),
		plainly("add-columns", sumBytes, func() error {
			return nd.AddAt(nd.Of(sums, rows, cols).Transpose(), nd.Of(terms, rows, picked).Transpose(), picks)
		}, func() {
			for r := range rows {
				addLoop(sums[r*cols:][:cols], terms[r*picked:][:picked], picks, 1)
			}
		}),
	}
}

func rowCliffs() []door {
	const width = 4096
	_, quantised := counting[uint8](width, 1)
	_, scales := counting[float64](width, 2)
	_, singles := counting[float32](width, 2)
	rowBytes, row := counting[float32](width, 3)
	_, triples := counting[float32](3*items, 4)
	totalBytes, totals := counting[float32](3, 5)
	_, planes := counting[float32](3*11*31, 6)
	pixelBytes, pixels := counting[float32](3*11*31, 7)
	to, from, terms := view(row), view(quantised), view(triples)
	standing, _ := ddt.Bind(totals, ddt.Strided([]int{items, 3}, []int{0, 4}, ddt.Float32), 1)
	return []door{
		plainly("many-scales", rowBytes, func() error { return onlyError(ddt.ConvertWith(to, from, ddt.Conversion{Scale: scales})) }, func() {
			for i, q := range quantised {
				row[i] = float32(q) * singles[i]
			}
		}),
		plainly("column-sums", totalBytes, func() error { return onlyError(ddt.Accumulate(standing, terms, ddt.Sum)) }, func() {
			x, y, z := totals[0], totals[1], totals[2]
			for t := triples; len(t) >= 3; t = t[3:] {
				x, y, z = x+t[0], y+t[1], z+t[2]
			}
			totals[0], totals[1], totals[2] = x, y, z
		}),
		plainly("small-planes", pixelBytes, func() error {
			return nd.Copy(nd.Of(pixels, 11, 31, 3), nd.Of(planes, 3, 11, 31).Transpose(1, 2, 0))
		}, func() {
			for i := range 11 * 31 {
				pixels[3*i], pixels[3*i+1], pixels[3*i+2] = planes[i], planes[11*31+i], planes[2*11*31+i]
			}
		}),
	}
}

func shortConversions() []door {
	return []door{shortConversion[float32, int16]("128-int16-float32"), shortConversion[float64, float32]("128-float32-float64")}
}

func shortConversion[D float32 | float64, S int16 | float32](name string) door {
	const n = 128
	_, src := counting[S](2*n, 1)
	output, dst := counting[D](n, 2)
	from, _ := ddt.Bind(src, ddt.Vector(n, 1, 2, ddt.Of[S]()), 1)
	to := view(dst)
	return plainly(name, output, func() error { return onlyError(ddt.Convert(to, from)) }, func() {
		for i := range dst {
			dst[i] = D(src[2*i])
		}
	})
}

// likeFields converts some fields of one element, with a check of their values.
func likeFields() []door {
	const count, pitch = items / 4, 10
	_, records := counting[float32](pitch*count, 1)
	output, shorts := counting[int16](6*count, 2)
	fields := ddt.Resized(0, 4*pitch, ddt.Indexed([]int{3, 1, 2}, []int{0, 4, 7}, ddt.Float32))
	from, _ := ddt.Bind(records, fields, count)
	to := view(shorts)
	return []door{plainly("narrow-fields", output, func() error { return onlyError(ddt.Convert(to, from)) }, func() {
		for i := range count {
			d, s := (*[6]int16)(shorts[6*i:]), (*[pitch]float32)(records[pitch*i:])
			d[0], d[1], d[2], d[3], d[4], d[5] = int16(s[0]), int16(s[1]), int16(s[2]), int16(s[4]), int16(s[7]), int16(s[8])
		}
	})}
}
