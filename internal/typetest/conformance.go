package typetest

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"testing"
)

//go:embed conformance.jsonl.gz
var conformance []byte

// A Case is a layout with answers that were computed from the type map's
// definition, and confirmed by MPICH, Open MPI or both.
type Case struct {
	Type       string
	Size       int
	LB         int
	Extent     int
	TrueLB     int `json:"true_lb"`
	TrueExtent int `json:"true_extent"`
	// Segments are those of Count instances, as displacement and length.
	Count       int
	Segments    [][2]int
	ConfirmedBy []string `json:"confirmed_by"`
}

// Conformance returns the worked answers.
func Conformance(tb testing.TB) []Case {
	tb.Helper()
	text, err := gzip.NewReader(bytes.NewReader(conformance))
	if err != nil {
		tb.Fatal(err)
	}
	var cases []Case
	for lines := json.NewDecoder(text); lines.More(); {
		var c Case
		if err := lines.Decode(&c); err != nil {
			tb.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// Places returns the native stream of the case, byte by byte.
func (c Case) Places() Places {
	var places Places
	for _, segment := range c.Segments {
		for i := range segment[1] {
			places = append(places, Place{Disp: segment[0] + i})
		}
	}
	return places
}
