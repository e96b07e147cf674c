// Package natural orders names by the numbers in them, so that rank2 comes before rank10.
package natural

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Compare orders runs of digits as whole numbers, and all else as text.
func Compare(a, b string) int {
	for a != "" && b != "" {
		x, y := firstToken(a), firstToken(b)
		a, b = a[len(x):], b[len(y):]
		if isDigit(rune(x[0])) && isDigit(rune(y[0])) {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			if len(x) != len(y) {
				return cmp.Compare(len(x), len(y))
			}
		}
		if x != y {
			return strings.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}

// firstToken returns the digits that s begins with, or else its first byte.
func firstToken(s string) string {
	return s[:max(len(s)-len(strings.TrimLeftFunc(s, isDigit)), 1)]
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// Misordered looks for names that a shell has sorted as text, against their numbers. It
// returns two neighbours of which the first has the greater number.
func Misordered(names []string) (first, second string, found bool) {
	// One pattern may have given all of the names, or only a run of like ones.
	for _, run := range append(likeRuns(names), names) {
		if !slices.IsSorted(run) && !slices.IsSortedFunc(run, compareCollated) {
			continue
		}
		for i := 1; i < len(run); i++ {
			if hasGreaterNumber(run[i-1], run[i]) {
				return run[i-1], run[i], true
			}
		}
	}
	return "", "", false
}

// hasGreaterNumber reports whether the names first differ in a number, and a's is greater.
func hasGreaterNumber(a, b string) bool {
	for a != "" && b != "" {
		x, y := firstToken(a), firstToken(b)
		if order := Compare(x, y); order != 0 {
			return order > 0 && isDigit(rune(x[0])) && isDigit(rune(y[0]))
		}
		a, b = a[len(x):], b[len(y):]
	}
	return false
}

// likeRuns cuts names into runs that differ only in their digits.
func likeRuns(names []string) (runs [][]string) {
	start := 0
	for i := range names {
		if i+1 == len(names) || without(names[i], isDigit) != without(names[i+1], isDigit) {
			runs = append(runs, names[start:i+1])
			start = i + 1
		}
	}
	return runs
}

// compareCollated orders as most locales do, which pass over punctuation and letter case.
func compareCollated(a, b string) int {
	return strings.Compare(strings.ToLower(without(a, unicode.IsPunct)), strings.ToLower(without(b, unicode.IsPunct)))
}

func without(s string, drop func(rune) bool) string {
	return strings.Join(strings.FieldsFunc(s, drop), "")
}
