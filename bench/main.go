// Bench races ddt against MPICH, Open MPI, a C loop written for each layout, a
// plain Go loop and other peers, and prints Markdown tables. It checks every
// contender's output before it times it.
//
//	go run . -table cache,tiny -peers c
//
// README.md describes the tables and the method.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

type table struct {
	name string
	run  func(*session) error
}

var tables = []table{
	{"cache", cacheTable}, {"large", largeTable}, {"parallel", parallelTable}, {"tiny", tinyTable},
	{"swap", swapTable}, {"sweep", sweepTable}, {"once", onceTable}, {"build", buildTable}, {"pieces", piecesTable},
	{"seek", seekTable}, {"copy", copyTable}, {"tcp", tcpTable}, {"records", recordsTable},
	{"sum", sumTable}, {"convert", convertTable}, {"scaled", scaledTable}, {"images", imagesTable},
	{"tensors", tensorsTable}, {"shapes", shapesTable}, {"cliffs", cliffsTable}, {"hunt", huntTable},
	{"doors", doorsTable}, {"latency", latencyTable},
}

type options struct {
	tables, peers  []string
	rows           *regexp.Regexp
	rounds         int // 0 for each table's own default
	check          bool
	chart          string
	mpich, openMPI string
	oneDNN, python string
}

func main() {
	if os.Getenv(spinVariable) != "" {
		spinUntilEOF()
		return
	}
	o, err := parseOptions(os.Args[1:], flag.ExitOnError)
	if os.Getenv(serveVariable) != "" {
		err = serveShapes(os.Stdin, os.Stdout)
	} else if err == nil {
		err = run(o, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseOptions(args []string, handling flag.ErrorHandling) (options, error) {
	var names []string
	for _, t := range tables {
		names = append(names, t.name)
	}
	var o options
	flags := flag.NewFlagSet("bench", handling)
	tableList := flags.String("table", "cache,large,parallel,tiny,swap", "the `tables` to run: all, or some of "+strings.Join(names, ","))
	peerList := flags.String("peers", "all", "the `peers` to race: all, none, or some of "+strings.Join(peerKeys, ","))
	rows := flags.String("row", "", "run only the rows whose names match this `regexp`")
	flags.IntVar(&o.rounds, "rounds", 0, fmt.Sprintf("rounds for each contender (default %d in most tables)", defaultRounds))
	flags.BoolVar(&o.check, "check", false, "check every contender's output, and print no figures")
	flags.StringVar(&o.chart, "chart", "", "draw the cache table's ratios into this SVG `file`")
	flags.StringVar(&o.mpich, "mpich", os.Getenv("DDT_MPICH"), "the `prefix` of MPICH (default $DDT_MPICH, or else ask pkg-config)")
	flags.StringVar(&o.openMPI, "openmpi", os.Getenv("DDT_OPENMPI"), "the `prefix` of Open MPI (default $DDT_OPENMPI, or else ask pkg-config)")
	flags.StringVar(&o.oneDNN, "onednn", os.Getenv("DDT_ONEDNN"), "the `prefix` of oneDNN (default $DDT_ONEDNN, or else the system's)")
	flags.StringVar(&o.python, "python", cmp.Or(os.Getenv("DDT_TENSORS"), "python3"), "a Python `program` that has torch and jax")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	var tableErr, peerErr, rowErr error
	o.tables, tableErr = choose("table", *tableList, names)
	if *peerList != "none" {
		o.peers, peerErr = choose("peer", *peerList, peerKeys)
	}
	o.rows, rowErr = regexp.Compile(*rows)
	switch err := errors.Join(tableErr, peerErr, rowErr); {
	case err != nil:
		return o, err
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q: name tables with -table", flags.Arg(0))
	case o.rounds < 0:
		return o, fmt.Errorf("-rounds is negative: %d", o.rounds)
	case o.chart != "" && (o.check || !slices.Contains(o.tables, "cache")):
		return o, errors.New("-chart needs a timed run of the cache table")
	}
	return o, nil
}

// choose reads a list, separated by commas, of the known names.
func choose(what, list string, known []string) ([]string, error) {
	if list == "all" {
		return known, nil
	}
	chosen := strings.Split(list, ",")
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no %s %q; choose from %s", what, name, strings.Join(known, ","))
		}
	}
	return chosen, nil
}

func run(o options, out io.Writer) (err error) {
	s := newSession(o, out)
	defer func() { err = errors.Join(err, s.close()) }()
	for _, t := range tables {
		if slices.Contains(o.tables, t.name) {
			if err := t.run(s); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
		}
	}
	if s.races == 0 {
		return fmt.Errorf("no row of %s matches %q", strings.Join(o.tables, ","), o.rows)
	}
	return nil
}
