// Package setting reads the environment variables that the host and the GPU share.
package setting

import (
	"fmt"
	"os"
	"strings"
	"sync"
)

// A JIT says when code is generated.
type JIT string

// The values of DDT_JIT.
const (
	Default JIT = "" // each back end has its own
	Off     JIT = "off"
	On      JIT = "on"
	Eager   JIT = "eager" // at the first call, for tests
)

// ReadJIT returns the value of DDT_JIT. It reports a bad one once, and ignores it.
var ReadJIT = sync.OnceValue(func() JIT {
	mode, err := parseJIT(os.Getenv("DDT_JIT"))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return mode
})

func parseJIT(text string) (JIT, error) {
	switch mode := JIT(Word(text)); mode {
	case Default, On, Off, Eager:
		return mode, nil
	case "1", "true":
		return On, nil
	case "0", "false":
		return Off, nil
	}
	return Default, fmt.Errorf("ddt: ignoring DDT_JIT=%q: it is not on, off or eager", text)
}

// Word returns a value in lower case, without spaces, dashes and underscores.
func Word(text string) string {
	isSeparator := func(r rune) bool { return r <= ' ' || r == '-' || r == '_' }
	return strings.ToLower(strings.Join(strings.FieldsFunc(text, isSeparator), ""))
}
