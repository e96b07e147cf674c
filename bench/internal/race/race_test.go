package race

import (
	"encoding/xml"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestOnlyRightEntrantsAreScored(t *testing.T) {
	got := make([]byte, 3)
	check := Check{Before: []byte("..."), Got: got, Want: []byte("ab.")}
	writing := func(name, output string) Entrant {
		return Entrant{Name: name, Check: check, Run: Repeat(func() error { copy(got, output); return nil })}
	}
	vacuous := writing("vacuous", "")
	vacuous.Check.Want = check.Before
	broken := errors.New("broken")
	result, err := Method{Rounds: 2}.Run(2, []Entrant{
		writing("right", "ab"), writing("idle", ""), writing("stray", "abc"), vacuous,
		writing("half", "ab"), writing("half", "ax"),
		{Name: "failing", Check: check, Run: func(int) error { return broken }},
		{Name: "excused", Excuse: "traps"},
	})
	if len(result.Scores) != 1 || result.Scores["right"] <= 0 || result.Excuses["excused"] != "traps" {
		t.Errorf("got %+v", result)
	}
	if !errors.Is(err, broken) {
		t.Fatalf("got the error %v", err)
	}
	for _, want := range []string{"idle: byte 0", "stray: byte 2", "half: byte 1", "vacuous: its check"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in %q", want, err)
		}
	}
}

var speedup = Speedup("ratio", "us", "a", "b")

func example() *Table {
	result := func(us, a, b float64) Result {
		return Result{Bytes: 100, Scores: map[string]float64{"us": us, "a": a, "b": b}}
	}
	trapped := Result{Bytes: 100, Scores: map[string]float64{"us": 10, "a": 40}, Excuses: map[string]string{"b": "traps"}}
	return &Table{
		Title: "Title", Caption: "Caption.", Sides: []string{"pack", "unpack"},
		Columns: append(Speeds("us", "b", "absent"), speedup),
		Lines: []Line{
			{"x/1", []Result{result(10, 20, 50), result(100, 80, 50)}},
			{"y/<&>", []Result{result(1, 8, 9), trapped}},
		},
	}
}

func TestMarkdown(t *testing.T) {
	const want = `## Title

Caption. Each cell is pack / unpack.

| row            |          us |            b |       ratio |
| -------------- | ----------: | -----------: | ----------: |
| x/1            | 10.0 / 1.00 |  2.00 / 2.00 | 2.00 / 0.50 |
| y/<&>          |  100 / 10.0 | 11.1 / traps | 8.00 / 4.00 |
| geometric mean |             |              | 4.00 / 1.41 |

- ratio: geometric mean **2.38**, worst 0.50 (x/1, unpack)

### Families

| family | races | ratio, geometric mean | worst | cliffs |
| ------ | ----: | --------------------: | ----: | -----: |
| x      |     2 |           2.00 / 0.50 |  0.50 |      1 |
| y      |     2 |           8.00 / 4.00 |  4.00 |      0 |
| all    |     4 |           4.00 / 1.41 |  0.50 |      1 |

### Cliffs, under 0.9

| race        | ratio |
| ----------- | ----: |
| x/1, unpack |  0.50 |

`
	if got := example().Markdown() + example().Families(speedup, 0.9); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheWorstCostIsTheHighest(t *testing.T) {
	if worst := example().samples(Cost("cost", "us", "a"))[0]; worst != (sample{"x/1", "unpack", 1.25}) {
		t.Errorf("got %v", worst)
	}
}

func TestChart(t *testing.T) {
	svg, err := example().Chart("title", "</svg>", speedup)
	if err != nil {
		t.Fatal(err)
	}
	var parsed struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(svg), &parsed); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"y/<&>", "</svg>", "geometric mean 2.38×", "1/2", "8×", "0.50"} {
		if !slices.Contains(parsed.Texts, want) {
			t.Errorf("%q is not among %q", want, parsed.Texts)
		}
	}
	if _, err := example().Chart("title", "", Speedup("ratio", "us", "absent")); err == nil {
		t.Error("a chart of nothing was drawn")
	}
}
