package checkpoint

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Glob is a shell's pattern for names, in which * also matches dots and slashes.
type Glob struct{ text, pattern string }

// ParseGlob reads a pattern, and drops the white space around it.
func ParseGlob(text string) (Glob, error) {
	g := Glob{text, hideSlashes(strings.ReplaceAll(strings.TrimSpace(text), "[!", "[^"))}
	if g.pattern == "" {
		return g, errors.New("the pattern is empty")
	}
	if _, err := path.Match(g.pattern, ""); err != nil {
		return g, errors.New(`a [ is not closed, or a \ ends the pattern; write \[ and \\ for the characters`)
	}
	return g, nil
}

// hideSlashes stops package path from treating them as separators.
func hideSlashes(s string) string { return strings.ReplaceAll(s, "/", "\x00") }

// Matches is also true of the pattern's own text, so that a name can be given as it is.
func (g Glob) Matches(name string) bool {
	matched, _ := path.Match(g.pattern, hideSlashes(name)) // ParseGlob has checked it
	return matched || name == g.text
}

// checkMatches refuses a pattern that is of no effect, as it is surely mistyped.
func (g Glob) checkMatches(flag string, names []string) error {
	if slices.ContainsFunc(names, g.Matches) {
		return nil
	}
	advice := "ddt show lists them"
	if slices.ContainsFunc(names, Glob{pattern: "*" + g.pattern + "*"}.Matches) {
		advice = "it must match the whole of a name, so add *"
	}
	return fmt.Errorf("%s %q matches no array; %s", flag, g.text, advice)
}

func matchesAny(globs []Glob, names ...string) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return slices.ContainsFunc(names, g.Matches) })
}
