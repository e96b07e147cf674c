package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/mpipeer"
	"github.com/ddt/ddt/bench/internal/native"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
)

const (
	defaultRounds = 21
	sweepRounds   = 41
	roundTime     = 2 * time.Millisecond
)

// The contenders that several tables share, as the tables name them.
const (
	subject = "ddt"
	memcpy  = "memcpy"
	cLoop   = "C loop"
	goLoop  = "Go loop"
	gonum   = "gonum"
	mpich   = "MPICH"
	openMPI = "Open MPI"
)

// peerKeys are the names that -peers takes.
var peerKeys = []string{"memcpy", "c", "go", "gonum", "mpich", "openmpi", "onednn", "opencv", "libyuv", "python"}

// A session is one run of the command: the peers that it found, and what has failed.
type session struct {
	options
	out io.Writer

	cc          *native.Compiler // nil if missing
	mpis        []mpi
	specialists []namedSpecialist

	races    int
	failures error
}

type mpi struct {
	name string
	*mpipeer.Library
}

// newSession finds the peers, and prints what is raced on what.
func newSession(o options, out io.Writer) *session {
	s := &session{options: o, out: out}
	s.print("# ddt benchmarks\n\n- " + machine() + "\n")
	if !s.wants("c") && !s.wants("mpich") && !s.wants("openmpi") && !s.needsSpecialists() {
		s.print("\n")
		return s
	}
	cc, err := native.FindCompiler()
	if err != nil {
		s.missing("the C loop and both MPIs, and any specialist", err)
	} else {
		s.cc = cc
		if s.wants("c") {
			s.print(fmt.Sprintf("- C loop: %s, `%s`, or that with `%s`\n", cc.Version, strings.Join(cFlags(), " "), strings.Join(scalarFlags, " ")))
		}
		s.findSpecialists() // before an MPI loads an older C++ library than oneDNN's
		s.findMPI(mpich, "mpich", o.mpich, "mpich", "libmpich-dev")
		s.findMPI(openMPI, "openmpi", o.openMPI, "ompi-c", "libopenmpi-dev")
	}
	s.print("\n")
	return s
}

func (s *session) findMPI(name, key, prefix, pkg, debian string) {
	if !s.wants(key) {
		return
	}
	lib, err := mpipeer.Open(s.cc, prefix, pkg)
	if err != nil {
		s.missing(name, fmt.Errorf("%w (install %s, or give a prefix with -%s)", err, debian, key))
		return
	}
	s.mpis = append(s.mpis, mpi{name, lib})
	s.print(fmt.Sprintf("- %s %s\n", name, lib.Version))
}

// missing reports a peer that cannot run. In CI that is a failure.
func (s *session) missing(peer string, why error) {
	s.print(fmt.Sprintf("- Missing: %s: %v\n", peer, why))
	if s.check && os.Getenv("CI") == "true" {
		s.fail(fmt.Errorf("missing %s: %w", peer, why))
	}
}

// close returns everything that has failed without stopping the run.
func (s *session) close() error {
	for _, m := range s.mpis {
		s.fail(m.Close())
	}
	return s.failures
}

func (s *session) fail(err error) { s.failures = errors.Join(s.failures, err) }

func (s *session) print(text string) {
	_, err := io.WriteString(s.out, text)
	s.fail(err)
}

func (s *session) wants(peer string) bool { return slices.Contains(s.peers, peer) }

// selected returns the rows that -row asks for.
func (s *session) selected(rows []workload.Row) []workload.Row {
	return slices.DeleteFunc(rows, func(r workload.Row) bool { return !s.rows.MatchString(r.Name) })
}

// method returns how to time a table whose own choice is rounds of that length.
// A check still makes one short round, so that it takes the path of a real run.
func (s *session) method(rounds int, round time.Duration) race.Method {
	if s.check {
		return race.Method{Rounds: 1}
	}
	return race.Method{Rounds: cmp.Or(s.rounds, rounds), Round: round}
}

// race adds a line to t, with one race for each of its sides.
func (s *session) race(t *race.Table, m race.Method, name string, bytes int, sides ...[]race.Entrant) race.Line {
	line := race.Line{Name: name}
	for i, entrants := range sides {
		result, err := m.Run(bytes, entrants)
		if err != nil {
			s.fail(fmt.Errorf("%s: %s, %s: %w", t.Title, name, t.Sides[i], err))
		}
		line.Results = append(line.Results, result)
		s.races++
	}
	t.Lines = append(t.Lines, line)
	return line
}

// report prints t and its appendices, or in a check only how much it covered.
func (s *session) report(t *race.Table, appendices ...string) {
	if len(t.Lines) == 0 {
		return
	}
	text := t.Markdown() + strings.Join(appendices, "")
	if s.check {
		text = fmt.Sprintf("%s: %d rows checked\n", t.Title, len(t.Lines))
	}
	s.print(text)
}

func machine() string {
	cpu := "unknown CPU"
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		field := func(name string) string {
			if match := regexp.MustCompile(`(?m)^` + name + `\s*: (.*)$`).FindSubmatch(info); match != nil {
				return string(match[1])
			}
			return ""
		}
		cpu = cmp.Or(field("model name"), cpu)
		// Virtual machines often blur the name, but not these numbers.
		if family := field("cpu family"); family != "" {
			cpu += fmt.Sprintf(" (family %s, model %s)", family, field("model"))
		}
	}
	return fmt.Sprintf("%s, %d cores, %s/%s, %s, %s kernels",
		cpu, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), ddt.Kernels())
}
