package index

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
)

// The elements of the array under test are the numbers 0 to 23.
var shape = []int{2, 3, 4}

func selectFrom(text string) (Selection, error) {
	ix, err := Parse(text)
	if err != nil {
		return Selection{}, err
	}
	return ix.Apply(Whole(shape, ddt.RowMajor, 1))
}

func elements(s Selection) (all []int) {
	for disp, length := range s.Type(ddt.Byte).Segments(1, 0) {
		for i := range length {
			all = append(all, disp+i)
		}
	}
	return all
}

var selections = map[string]string{
	"1, 2, 3":                        "[] [23]",
	"[1, 2, 3]":                      "[] [23]",
	" ( -1 ,\t-1, ) ":                "[4] [20 21 22 23]",
	"…, −1":                          "[2 3] [3 7 11 15 19 23]",
	"0, ::-1, 1::2":                  "[3 2] [9 11 5 7 1 3]",
	"0, 0, None:1_0:None, None":      "[4 1] [0 1 2 3]",
	"0, 0, 99999999999999999999::-3": "[2] [3 0]",
	"0, 0, ::-99999999999999999999":  "[1] [3]",
	"2:1":                            "[0 3 4] []",
	"[[]]":                           "[0 3 4] []",
	"[1, 0, -1], 0, 0":               "[3] [12 0 12]",
	":, 0, [3, 1]":                   "[2 2] [3 1 15 13]",
	"0, :, [3, 1]":                   "[2 3] [3 7 11 1 5 9]",
	":, 0, ..., [3, 1]":              "[2 2] [3 15 1 13]",
}

func TestSelections(t *testing.T) {
	for text, want := range selections {
		s, err := selectFrom(text)
		if got := fmt.Sprint(s.Shape(), elements(s)); err != nil || got != want {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
}

var refusals = map[string]string{
	"2":                      "2 is out of bounds for axis 0, of size 2",
	"..., [-5]":              "-5 is out of bounds for axis 2",
	"99999999999999999999":   "out of range",
	":99999999999999999999x": "not a whole number",
	"[0, 1, 1, 0]":           "double brackets",
	"::0":                    "step",
	"1:2:3:4":                "more parts",
	"1.5":                    "not a whole number",
	"0 1":                    "not a whole number",
	"0,,1":                   "nothing before",
	"..., ...":               "only once",
	"[0], [1]":               "only one axis",
	"[0":                     "not closed",
	"[0][1]":                 "closes nothing",
	"[[[0]]]":                "not a whole number",
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		if _, err := selectFrom(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

// FuzzIndex checks that whatever is accepted selects as many elements as its
// shape says, all inside the array, and none twice unless a list repeats one.
func FuzzIndex(f *testing.F) {
	for text := range selections {
		f.Add(text)
	}
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agreesWithParse(t, text)
		s, err := selectFrom(text)
		if err != nil || s.Type(ddt.Byte).Err() != nil {
			return
		}
		want := 1
		for _, n := range s.Shape() {
			want *= n
		}
		got := elements(s)
		slices.Sort(got)
		if len(got) != want || want > 0 && (got[0] < 0 || got[want-1] > 23) {
			t.Fatalf("%q has shape %v and selects %v", text, s.Shape(), got)
		}
		if !strings.Contains(text, "[") && len(slices.Compact(got)) != want {
			t.Fatalf("%q selects an element twice", text)
		}
	})
}
