package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Rename replaces each match of a regular expression in a name.
type Rename struct {
	pattern  *regexp.Regexp
	template string
}

// reference matches $$, and a group as Go, sed or Python refer to it.
var reference = regexp.MustCompile(`\$\$|[$\\](\d+)|\$\{(\w+)\}|\\g<(\w+)>|\$(\w+)`)

// ParseRename reads REGEXP=TEXT.
func ParseRename(text string) (Rename, error) {
	expression, template, ok := strings.Cut(text, "=")
	if !ok || expression == "" {
		return Rename{}, errors.New("it must be REGEXP=TEXT")
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return Rename{}, err
	}
	// Package regexp reads $1_bias as a group named "1_bias", and puts nothing for one that is absent.
	template = reference.ReplaceAllStringFunc(template, func(match string) string {
		group := cmp.Or(reference.FindStringSubmatch(match)[1:]...)
		if group == "" {
			return match
		}
		n, notNumber := strconv.Atoi(group)
		if notNumber != nil {
			n = pattern.SubexpIndex(group)
		}
		if n < 0 || n > pattern.NumSubexp() {
			err = fmt.Errorf("REGEXP has no group %s", group)
		}
		return fmt.Sprintf("${%d}", n)
	})
	return Rename{pattern, template}, err
}

func (r Rename) apply(tensors []Tensor) error {
	matched := false
	for i, t := range tensors {
		if !r.pattern.MatchString(t.Name) {
			continue
		}
		tensors[i].Name, matched = r.pattern.ReplaceAllString(t.Name, r.template), true
		if tensors[i].Name == "" {
			return fmt.Errorf("--rename %#q leaves %s with no name", r.pattern, t.Array.Name())
		}
	}
	if !matched {
		return fmt.Errorf("--rename %#q matches no array; ddt show lists them", r.pattern)
	}
	return nil
}
