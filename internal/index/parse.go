// Package index reads NumPy's index expressions and applies them to the shape
// and strides of an array.
package index

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An Index is what stands between the brackets of a[...] in NumPy: integers,
// slices, None, one ellipsis, and one list of integers.
type Index []term

type kind int

const (
	position kind = iota
	span
	list
	newAxis
	ellipsis
)

type term struct {
	kind      kind
	positions []int // of a position or a list
	slice           // of a span
}

// A slice is start:stop:step. An end that was left out is the int furthest in its direction.
type slice struct{ start, stop, step int }

// newSlice takes start, stop and step, and which of them were given.
func newSlice(values [3]int, given [3]bool) slice {
	s := slice{0, math.MaxInt, 1}
	if given[2] && values[2] < 0 {
		s = slice{math.MaxInt, math.MinInt, 1}
	}
	if given[0] {
		s.start = values[0]
	}
	if given[1] {
		s.stop = values[1]
	}
	if given[2] {
		s.step = values[2]
	}
	return s
}

// typeset undoes what word processors and web pages do to an index.
var typeset = strings.NewReplacer("−", "-", "…", "...")

// Parse reads an index, with or without the brackets around it. So "[1, 2]"
// names one element of a matrix, and a list on its own is "[[1, 2]]" or "[1, 2],".
func Parse(text string) (Index, error) {
	if err := refuseGroupedDigits(text); err != nil {
		return nil, err
	}
	parts, err := Split(typeset.Replace(text))
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 && (enclosed(parts[0], "[]") || enclosed(parts[0], "()")) {
		if parts, err = Split(inside(parts[0])); err != nil {
			return nil, err
		}
	}
	var ix Index
	for _, part := range withoutTrailingComma(parts) {
		t, err := parseTerm(part)
		if err != nil {
			return nil, err
		}
		ix = append(ix, t)
	}
	switch {
	case ix.count(ellipsis) > 1:
		return nil, errors.New(`"..." may stand only once`)
	case ix.count(list) > 1:
		return nil, errors.New("a list may stand on only one axis")
	}
	return ix, nil
}

var groupedDigits = regexp.MustCompile(`\b[1-9]\d{0,2}(,\d{3})*,0\d\d\b`)

// refuseGroupedDigits catches 1,002, which would otherwise be two numbers.
func refuseGroupedDigits(text string) error {
	if number := groupedDigits.FindString(text); number != "" {
		return fmt.Errorf("%.40s looks like one number; write it without commas, or put a space after each", number)
	}
	return nil
}

func (ix Index) count(kinds ...kind) (n int) {
	for _, t := range ix {
		if slices.Contains(kinds, t.kind) {
			n++
		}
	}
	return n
}

// Split cuts text at the commas outside brackets, and trims the parts.
func Split(text string) ([]string, error) {
	var parts []string
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case r == '[' || r == '(':
			depth++
		case r == ']' || r == ')':
			if depth--; depth < 0 {
				return nil, fmt.Errorf(`"%c" closes nothing`, r)
			}
		case r == ',' && depth == 0:
			parts = append(parts, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	if depth > 0 {
		return nil, errors.New("a bracket is not closed")
	}
	return append(parts, strings.TrimSpace(text[start:])), nil
}

func enclosed(text, marks string) bool {
	return strings.HasPrefix(text, marks[:1]) && strings.HasSuffix(text, marks[1:])
}

func inside(text string) string { return text[1 : len(text)-1] }

func withoutTrailingComma(parts []string) []string {
	if last := len(parts) - 1; strings.TrimSpace(parts[last]) == "" {
		return parts[:last]
	}
	return parts
}

func parseTerm(text string) (term, error) {
	switch strings.ToLower(text) {
	case "":
		return term{}, errors.New(`a comma has nothing before it; ":" takes a whole axis`)
	case "...", "ellipsis":
		return term{kind: ellipsis}, nil
	case "none", "newaxis", "np.newaxis":
		return term{kind: newAxis}, nil
	}
	switch {
	case enclosed(text, "[]"):
		positions, err := integers(inside(text))
		return term{kind: list, positions: positions}, err
	case strings.Contains(text, ":"):
		return parseSpan(text)
	}
	n, err := integer(text)
	return term{kind: position, positions: []int{n}}, err
}

func parseSpan(text string) (term, error) {
	var values [3]int
	var given [3]bool
	parts := strings.Split(text, ":")
	if len(parts) > len(values) {
		return term{}, fmt.Errorf("%q has more parts than start:stop:step", text)
	}
	for i, part := range parts {
		if part = strings.TrimSpace(part); part == "" || strings.EqualFold(part, "none") {
			continue
		}
		// A number too large for an int comes back as the nearest, which cuts alike.
		n, err := integer(part)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return term{}, err
		}
		values[i], given[i] = n, true
	}
	t := term{kind: span, slice: newSlice(values, given)}
	if t.step == 0 {
		return term{}, fmt.Errorf("the step of %q is zero", text)
	}
	return t, nil
}

// Integers reads a shape or a list of axes, such as "2, 0, 1", also in brackets
// or as Python prints a tuple.
func Integers(text string) ([]int, error) {
	if err := refuseGroupedDigits(text); err != nil {
		return nil, err
	}
	if text = strings.TrimSpace(typeset.Replace(text)); enclosed(text, "[]") || enclosed(text, "()") {
		text = inside(text)
	}
	return integers(text)
}

func integers(text string) ([]int, error) {
	parts := withoutTrailingComma(strings.Split(text, ","))
	values := make([]int, len(parts))
	for i, part := range parts {
		var err error
		if values[i], err = integer(strings.TrimSpace(part)); err != nil {
			return nil, inEntry(i, len(parts), err)
		}
	}
	return values, nil
}

// inEntry says which of a list's n entries an error is about, counting from 0.
func inEntry(i, n int, err error) error {
	if n == 1 {
		return err
	}
	return fmt.Errorf("entry %d of the list: %w", i, err)
}

func integer(text string) (int, error) {
	digits := strings.ReplaceAll(text, "_", "")
	n, err := strconv.Atoi(digits)
	// Atoi reports an overflow before it has seen the rest of the text.
	if errors.Is(err, strconv.ErrRange) && strings.Trim(digits[1:], "0123456789") == "" {
		return n, fmt.Errorf("%s: %w", text, strconv.ErrRange)
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}
