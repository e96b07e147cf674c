package main

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/specialist"
	"github.com/ddt/ddt/bench/internal/workload"
)

// The specialists, as the tables name them.
const (
	oneDNN = "oneDNN"
	openCV = "OpenCV"
	libyuv = "libyuv"
)

type namedSpecialist struct {
	name string
	*specialist.Library
}

// needsSpecialists reports whether a table will race one. They take seconds to build.
func (s *session) needsSpecialists() bool {
	return (s.wants("onednn") || s.wants("opencv") || s.wants("libyuv")) && (slices.Contains(s.tables, "convert") || slices.Contains(s.tables, "images"))
}

func (s *session) findSpecialists() {
	find := func(name, key, advice string, open func() (*specialist.Library, error)) {
		if !s.wants(key) || !s.needsSpecialists() {
			return
		}
		lib, err := open()
		if err != nil {
			s.missing(name, fmt.Errorf("%w (install g++ and %s)", err, advice))
			return
		}
		s.specialists = append(s.specialists, namedSpecialist{name, lib})
		s.print(fmt.Sprintf("- %s %s\n", name, lib.Version))
	}
	find(oneDNN, "onednn", "oneDNN 3, and give its prefix with -onednn", func() (*specialist.Library, error) { return specialist.OneDNN(s.cc, s.oneDNN) })
	find(openCV, "opencv", "libopencv-core-dev", func() (*specialist.Library, error) { return specialist.OpenCV(s.cc) })
	find(libyuv, "libyuv", "libyuv-dev", func() (*specialist.Library, error) { return specialist.Libyuv(s.cc) })
}

func imagesTable(s *session) error {
	t := &race.Table{
		Title: "Images and tensors", Sides: []string{""},
		Caption: "GB/s written by `Copy`, against each specialist that has the operation.",
		Columns: append(race.Speeds(subject, oneDNN, openCV, libyuv), race.Speedup("× the fastest", subject, oneDNN, openCV, libyuv)),
	}
	s.raceTensors(t, workload.Images(), func(dst, src ddt.View, _ ddt.Conversion) (int, error) { return ddt.Copy(dst, src) })
	return nil
}

func convertTable(s *session) error {
	t := &race.Table{
		Title: "Conversions", Sides: []string{"Convert", "Saturate"},
		Caption: "GB/s written by `Convert`, which looks at every value first where one might not fit, and by `ConvertWith` with `Saturate`.",
		Columns: append(race.Speeds(subject, oneDNN, openCV), race.Speedup("× the faster", subject, oneDNN, openCV)),
	}
	s.raceTensors(t, workload.Conversions(), ddt.ConvertWith, func(dst, src ddt.View, _ ddt.Conversion) (int, error) {
		return ddt.ConvertWith(dst, src, ddt.Conversion{Saturate: true})
	})
	return nil
}

func scaledTable(s *session) error {
	t := &race.Table{
		Title: "Scaled conversions", Sides: []string{""},
		Caption: "GB/s written by `ConvertWith`.",
		Columns: append(race.Speeds(subject, goLoop), race.Speedup("× Go", subject, goLoop)),
	}
	s.raceTensors(t, workload.Scaled(), ddt.ConvertWith)
	return nil
}

// A tensorCall is how ddt does a job, on one side of a table.
type tensorCall func(dst, src ddt.View, c ddt.Conversion) (int, error)

func (s *session) raceTensors(t *race.Table, jobs []workload.Tensor, calls ...tensorCall) {
	for _, job := range jobs {
		if s.rows.MatchString(job.Name) {
			s.raceTensor(t, job, calls)
		}
	}
	s.report(t)
}

func (s *session) raceTensor(t *race.Table, job workload.Tensor, calls []tensorCall) {
	const margin = 64 // past the end, to catch a contender that writes there
	size, src := job.Count()*job.To.Size(), job.Source()
	check := race.Check{Before: workload.Noise(size+margin, 1), Got: workload.Alloc(size+margin, 0), Want: workload.Noise(size+margin, 1)}
	job.Reference(check.Want, src)
	dst := check.Got[:size]

	var peers []race.Entrant
	if job.Go != nil {
		if s.wants("go") {
			peers = append(peers, race.Entrant{Name: goLoop, Check: check, Run: race.Repeat(func() error { job.Go(dst, src); return nil })})
		}
	} else {
		for _, library := range s.specialists {
			if task := library.Prepare(job, dst, src); task != nil {
				defer task.Free()
				peers = append(peers, race.Entrant{Name: library.name, Check: check, Run: task.Run})
			}
		}
	}

	to, from := job.Layouts()
	var sides [][]race.Entrant
	for _, call := range calls {
		run := race.Repeat(func() error {
			d, _ := ddt.Bind(dst, to, 1) // The Views carry their errors to the call.
			v, _ := ddt.Bind(src, from, 1)
			if job.BigEndian {
				v = v.As(ddt.BigEndian)
			}
			return onlyError(call(d, v, job.Conversion))
		})
		sides = append(sides, append([]race.Entrant{{Name: subject, Check: check, Run: run}}, peers...))
	}
	s.race(t, s.method(defaultRounds, roundTime), job.Name, size, sides...)
}
