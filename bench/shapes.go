package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"github.com/ddt/ddt/bench/internal/process"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
	"github.com/ddt/ddt/nd"
)

// serveVariable makes the program a contender for another, which has set DDT_JIT for it.
const serveVariable = "DDT_BENCH_SERVE"

// streamed returns contenders that take a new shape at every call, from the same sequence.
func streamed(name string, output []byte, call, loop func(*rand.Rand) error) door {
	from := func(once func(*rand.Rand) error) func(int) error {
		random := rand.New(rand.NewPCG(1, 2))
		return func(int) error { return once(random) }
	}
	return door{name: name, output: output, call: from(call), loop: from(loop), reference: from(loop)}
}

func changingShapes() []door {
	const side, mostFrames, channels = 1024, 48_000, 6
	image, audio := workload.Noise(3*side*side, 1), workload.As[int16](workload.Noise(2*channels*mostFrames, 2))
	output := workload.Alloc(4*3*400*400, 0)
	floats, samples := workload.As[float32](output), workload.As[int16](output)
	crop := func(r *rand.Rand) (y, x, h, w int) {
		return r.IntN(600), r.IntN(600), 100 + r.IntN(301), 100 + r.IntN(301)
	}
	window := func(y, x, h, w int) nd.Array[uint8] {
		return nd.Of(image, side, side, 3).Window([]int{y, x, 0}, []int{h, w, 3}).Transpose(2, 0, 1)
	}
	frames := func(r *rand.Rand) int { return 16_000 + r.IntN(mostFrames-16_000) }
	return []door{
		streamed("crops", output, func(r *rand.Rand) error {
			y, x, h, w := crop(r)
			return nd.Copy(nd.Of(output, 3, h, w), window(y, x, h, w))
		}, func(r *rand.Rand) error {
			y, x, h, w := crop(r)
			for i := range h {
				row := image[((y+i)*side+x)*3:][:3*w]
				red, green, blue := output[i*w:][:w], output[(h+i)*w:][:w], output[(2*h+i)*w:][:w]
				for j := range red {
					red[j], green[j], blue[j] = row[3*j], row[3*j+1], row[3*j+2]
				}
			}
			return nil
		}),
		streamed("crops-to-float32", output, func(r *rand.Rand) error {
			y, x, h, w := crop(r)
			scale := nd.Of([]float64{float64(r.Float32())})
			return nd.ConvertWith(nd.Of(floats, 3, h, w), window(y, x, h, w), nd.Conversion{Scale: scale})
		}, func(r *rand.Rand) error {
			y, x, h, w := crop(r)
			scale := r.Float32()
			for i := range h {
				row := image[((y+i)*side+x)*3:][:3*w]
				red, green, blue := floats[i*w:][:w], floats[(h+i)*w:][:w], floats[(2*h+i)*w:][:w]
				for j := range red {
					red[j], green[j], blue[j] = float32(row[3*j])*scale, float32(row[3*j+1])*scale, float32(row[3*j+2])*scale
				}
			}
			return nil
		}),
		streamed("clips", output, func(r *rand.Rand) error {
			n := frames(r)
			return nd.Copy(nd.Of(samples, channels, n), nd.Of(audio, n, channels).Transpose())
		}, func(r *rand.Rand) error {
			n := frames(r)
			for c := range channels {
				plane := samples[c*n:][:n]
				for i := range plane {
					plane[i] = audio[i*channels+c]
				}
			}
			return nil
		}),
	}
}

func shapesTable(s *session) error {
	const withoutCode = "DDT_JIT=off"
	t := &race.Table{
		Title: "Changing shapes", Sides: []string{""},
		Caption: "Microseconds for a call, each with a shape that is new. All rounds count.",
		Columns: append(race.Scores(1000, subject, withoutCode, goLoop),
			race.Speedup("× Go", subject, goLoop), race.Speedup("× "+withoutCode, subject, withoutCode)),
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	other, err := process.Serve(context.Background(), []string{serveVariable + "=1", "DDT_JIT=off"}, self)
	if err != nil {
		return err
	}
	for row, d := range changingShapes() {
		if !s.rows.MatchString(d.name) {
			continue
		}
		entrants, err := d.entrants()
		if err != nil {
			return err
		}
		// The other process runs the same call, whose output this one has checked.
		check := entrants[0].Check
		check.Collect = func() error { copy(check.Got, check.Want); return nil }
		entrants = append(entrants, race.Entrant{Name: withoutCode, Check: check, Run: func(repeats int) error {
			return other.Ask(fmt.Sprint(row, repeats))
		}})
		method := s.method(defaultRounds, 2*servedRound)
		method.Mean = true
		s.race(t, method, d.name, len(d.output), entrants)
	}
	s.report(t)
	return other.Close()
}

// serveShapes answers requests for a row and a number of calls.
func serveShapes(in io.Reader, out io.Writer) error {
	doors, requests := changingShapes(), bufio.NewReader(in)
	for answer := "ready"; ; answer = "ok" {
		var row, repeats int
		if _, err := fmt.Fprintln(out, answer); err != nil {
			return err
		}
		if _, err := fmt.Fscanln(requests, &row, &repeats); err != nil {
			return nil //nolint:nilerr // The requests have ended.
		}
		if err := numbered(doors[row].call)(repeats); err != nil {
			return err
		}
	}
}
