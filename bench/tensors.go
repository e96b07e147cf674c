package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/process"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
)

//go:embed frameworks.py
var frameworksScript string

const (
	pyTorch  = "PyTorch"
	xla      = "XLA"
	twoCalls = "two calls"
	// servedRound is long enough that a request to another process counts for little.
	servedRound = 8 * time.Millisecond
)

func tensorsTable(s *session) error {
	t := &race.Table{
		Title: "Tensors", Sides: []string{""},
		Caption: "GB/s, as the mean of the bytes read and written. Two calls are a `Pack`, and then the cast or the sum.",
		Columns: append(race.Speeds(subject, pyTorch, xla, memcpy), race.Speedup("× the faster", subject, pyTorch, xla),
			race.Speedup("of memcpy", subject, memcpy), race.Speedup("× two calls", subject, twoCalls)),
	}
	var frameworks *process.Server
	if s.wants("python") {
		var err error
		frameworks, err = process.Serve(context.Background(), nil, s.python, "-c", frameworksScript)
		if err != nil {
			s.missing("PyTorch and XLA", fmt.Errorf("%w (give a Python with torch and jax with -python)", err))
		} else {
			defer func() { s.fail(frameworks.Close()) }()
			s.print("- " + frameworks.Greeting + "\n\n")
		}
	}
	folder, err := os.MkdirTemp("", "ddt-bench")
	if err != nil {
		return err
	}
	defer func() { s.fail(os.RemoveAll(folder)) }()
	for _, job := range workload.Permutations() {
		if !s.rows.MatchString(job.Name) {
			continue
		}
		source, before, after := job.Tensors()
		check := race.Check{Before: before, Got: workload.Alloc(len(after), 0), Want: after}
		entrants := permuters(job, source, check)
		size := (len(source) + len(after)) / 2
		if s.wants("memcpy") {
			from, to := workload.Noise(size, 1), workload.Alloc(size, 0)
			entrants = append(entrants, race.Entrant{
				Name: memcpy, Run: race.Repeat(func() error { copy(to, from); return nil }),
				Check: race.Check{Before: make([]byte, size), Got: to, Want: from},
			})
		}
		if frameworks != nil {
			peers, err := served(frameworks, folder, job, source, check)
			if err != nil {
				return err
			}
			entrants = append(entrants, peers...)
		}
		s.race(t, s.method(defaultRounds/2, servedRound), job.Name, size, entrants)
	}
	s.report(t)
	return nil
}

// permuters returns ddt, and ddt in two calls if the job does more than move.
func permuters(job workload.Permutation, source []byte, check race.Check) []race.Entrant {
	shape, strides := job.Strided()
	for i := range strides {
		strides[i] *= job.From.Size()
	}
	turned, buffer := ddt.Strided(shape, strides, job.From), workload.Alloc(len(source), 0)
	finish := func(src ddt.View) error {
		dst, _ := ddt.Bind(check.Got, job.To, job.Count()) // The Views carry their errors to the call.
		switch {
		case job.Adds:
			return onlyError(ddt.Accumulate(dst, src, ddt.Sum))
		case job.To == job.From:
			return onlyError(ddt.Copy(dst, src))
		}
		return onlyError(ddt.ConvertWith(dst, src, ddt.Conversion{Saturate: true}))
	}
	entrants := []race.Entrant{{Name: subject, Check: check, Run: race.Repeat(func() error {
		src, _ := ddt.Bind(source, turned, 1)
		return finish(src)
	})}}
	if len(shape) == 1 || job.To == job.From && !job.Adds {
		return entrants
	}
	return append(entrants, race.Entrant{Name: twoCalls, Check: check, Run: race.Repeat(func() error {
		src, _ := ddt.Bind(source, turned, 1)
		packed, _ := ddt.Bind(buffer, job.From, job.Count())
		return errors.Join(onlyError(src.Pack(buffer)), finish(packed))
	})})
}

// served hands a job to the frameworks, through files.
func served(frameworks *process.Server, folder string, job workload.Permutation, source []byte, check race.Check) ([]race.Entrant, error) {
	request, err := json.Marshal(struct {
		Shape  []int  `json:"shape"`
		Axes   []int  `json:"axes"`
		Source string `json:"source"`
		Target string `json:"target"`
		Adds   bool   `json:"adds"`
		Folder string `json:"folder"`
	}{job.Shape, job.Axes, job.From.String(), job.To.String(), job.Adds, folder})
	err = errors.Join(err, os.WriteFile(filepath.Join(folder, "source"), source, 0o600),
		os.WriteFile(filepath.Join(folder, "before"), check.Before, 0o600))
	if err == nil {
		err = frameworks.Ask("prepare " + string(request))
	}
	var entrants []race.Entrant
	for _, name := range []string{pyTorch, xla} {
		check.Collect = func() error {
			if err := frameworks.Ask("save " + name); err != nil {
				return err
			}
			result, err := os.ReadFile(filepath.Join(folder, "result"))
			copy(check.Got, result)
			return err
		}
		entrants = append(entrants, race.Entrant{Name: name, Check: check, Run: func(repeats int) error {
			return frameworks.Ask(fmt.Sprint("run ", name, " ", repeats))
		}})
	}
	return entrants, err
}
