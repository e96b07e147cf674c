package ddt_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/check"
)

var (
	goSnippet = regexp.MustCompile("(?s)```go\n(.*?)```")
	anyCode   = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	localLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// A heading's anchor leaves out these characters.
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// readFiles returns the text of the files that match, by name.
func readFiles(t *testing.T, patterns ...string) map[string]string {
	files := map[string]string{}
	for _, pattern := range patterns {
		for _, name := range check.Must(filepath.Glob(pattern))(t) {
			files[name] = strings.ReplaceAll(string(check.Must(os.ReadFile(name))(t)), "\r\n", "\n")
		}
	}
	if len(files) == 0 {
		t.Skipf("no file here matches %v", patterns)
	}
	return files
}

// codeLines returns the lines of Go code without comments and alignment.
func codeLines(code string) []string {
	var lines []string
	for line := range strings.SplitSeq(code, "\n") {
		line, _, _ = strings.Cut(line, "//")
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

func holdsInOrder(function, snippet []string) bool {
	for _, line := range function {
		if len(snippet) > 0 && line == snippet[0] {
			snippet = snippet[1:]
		}
	}
	return len(snippet) == 0
}

// Each snippet stands in one test or example, with set-up and checks between its lines.
func TestGoSnippetsInDocsAreRun(t *testing.T) {
	var functions [][]string
	for _, source := range readFiles(t, "recipes_test.go", "example*_test.go", "*/example*_test.go") {
		for function := range strings.SplitSeq(source, "\nfunc ") {
			functions = append(functions, codeLines(function))
		}
	}
	for name, page := range readFiles(t, "docs/*.md") {
		for _, match := range goSnippet.FindAllStringSubmatch(page, -1) {
			snippet := codeLines(match[1])
			if !slices.ContainsFunc(functions, func(function []string) bool { return holdsInOrder(function, snippet) }) {
				t.Errorf("%s: neither recipes_test.go nor an example runs:\n%s", name, match[1])
			}
		}
	}
}

func TestLinksInDocsResolve(t *testing.T) {
	pages := readFiles(t, "*.md", "docs/*.md")
	for name, page := range pages {
		for _, link := range localLink.FindAllStringSubmatch(anyCode.ReplaceAllString(page, ""), -1) {
			target, anchor := name, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			if strings.HasPrefix(target, "bench") {
				continue // a module of its own, which this one's zip leaves out
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s: %s has no heading #%s", name, target, anchor)
			}
		}
	}
}

func anchors(page string) []string {
	var list []string
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		list = append(list, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return list
}
