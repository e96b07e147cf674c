package main

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"math"
	"testing"
)

func drawn(t *testing.T, shape string, values []float64, args ...string) image.Image {
	data, err := binary.Append(nil, binary.BigEndian, values)
	check(t, err)
	write(t, "in.npy", npyFile(">f8", shape, data))
	mustRun(t, append([]string{"show", "in.npy", "--png", "out.png"}, args...)...)
	picture, err := png.Decode(bytes.NewReader(read(t, "out.png")))
	check(t, err)
	return picture
}

func TestPictures(t *testing.T) {
	t.Chdir(t.TempDir())
	inf, red := math.Inf(1), color.RGBA{R: 0xe5, G: 0x48, B: 0x4d, A: 0xff}
	gray := func(y uint8) color.RGBA { return color.RGBA{y, y, y, 0xff} }
	for _, c := range []struct {
		values []float64
		index  string
		want   [2][2]color.RGBA
	}{
		{[]float64{10, 12, 16, 20}, "::-1", [2][2]color.RGBA{{gray(153), gray(255)}, {gray(0), gray(51)}}},
		{[]float64{-1e308, math.NaN(), 1e308, inf}, ":", [2][2]color.RGBA{{gray(0), red}, {gray(255), gray(255)}}},
		{[]float64{7, 7, -inf, inf}, ":", [2][2]color.RGBA{{gray(0), gray(0)}, {gray(0), gray(255)}}},
	} {
		picture := drawn(t, "2, 2", c.values, c.index)
		for y, row := range c.want {
			for x, want := range row {
				if got := color.RGBAModel.Convert(picture.At(x, y)); got != want {
					t.Errorf("%v: row %d, column %d is %v, want %v", c.values, y, x, got, want)
				}
			}
		}
	}
	if size := drawn(t, "2, 5000", make([]float64, 10000)).Bounds().Size(); size != image.Pt(2500, 2) {
		t.Errorf("a long array was drawn at %v", size)
	}
}
