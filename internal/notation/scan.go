package notation

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ddt/ddt/internal/errs"
)

const byteOrderMark = '\uFEFF'

// A scanner cuts the notation into tokens: words, numbers, quoted names and
// single marks. Its first error sticks, and ends the text.
type scanner struct {
	text  string
	start int    // of token
	token string // empty at the end
	err   error
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (s *scanner) advance() {
	if s.err != nil {
		return
	}
	rest := skipBlanks(s.text[s.start+len(s.token):])
	s.start = len(s.text) - len(rest)
	first, length := utf8.DecodeRuneInString(rest)
	switch {
	case first == '"':
		if quoted, err := strconv.QuotedPrefix(rest); err == nil {
			length = len(quoted)
		}
	case first == '-' || first == '+' || isWordRune(first):
		// A point stays in the token, so that 1.5 is refused whole.
		end := strings.IndexFunc(rest[length:], func(r rune) bool { return !isWordRune(r) && r != '.' })
		if length += end; end < 0 {
			length = len(rest)
		}
	}
	s.token = rest[:length]
}

func skipBlanks(text string) string {
	for {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == byteOrderMark })
		if !strings.HasPrefix(text, "#") {
			return text
		}
		end := strings.IndexAny(text, "\r\n")
		if end < 0 {
			return ""
		}
		text = text[end:]
	}
}

// nextIs reports whether the token after this one is the given mark.
func (s *scanner) nextIs(mark string) bool {
	return strings.HasPrefix(skipBlanks(s.text[s.start+len(s.token):]), mark)
}

func (s *scanner) accept(mark string) bool {
	found := s.token == mark
	if found {
		s.advance()
	}
	return found
}

// failAt records an error at a byte offset in the text.
func (s *scanner) failAt(offset int, err error) {
	if s.err != nil {
		return
	}
	before := strings.TrimPrefix(s.text[:offset], string(byteOrderMark))
	line := 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexAny(before, "\r\n")+1:])
	s.err, s.token = errs.At(fmt.Sprintf("line %d, column %d", line, column), err), ""
}

func (s *scanner) failExpecting(what string) {
	found := "the end of the text"
	if s.token != "" {
		found = errs.Quote(s.token)
	}
	s.failAt(s.start, errs.Errorf(errs.ErrSyntax, "expected %s, found %s", what, found))
}

// word returns the token in lower case, or "" if it is not a word.
func (s *scanner) word() string {
	if first, _ := utf8.DecodeRuneInString(s.token); first != '_' && !unicode.IsLetter(first) {
		return ""
	}
	return strings.ToLower(s.token)
}

func (s *scanner) integer() int {
	// Base 0 admits 1_000 and 0x10, but would read 010 as eight.
	base := 0
	if digits := strings.TrimLeft(s.token, "+-"); len(digits) > 1 && digits[0] == '0' && digits[1]|0x20 != 'x' {
		base = 10
	}
	n, err := strconv.ParseInt(s.token, base, strconv.IntSize)
	switch {
	case errors.Is(err, strconv.ErrRange):
		s.failAt(s.start, errs.Errorf(errs.ErrOverflow, "%s overflows a %d-bit int", errs.Quote(s.token), strconv.IntSize))
	case err != nil:
		s.failExpecting("a whole number")
	}
	s.advance()
	return int(n)
}

func (s *scanner) quoted() string {
	name, err := strconv.Unquote(s.token)
	if err != nil {
		s.failExpecting("a name in double quotes")
	}
	s.advance()
	return name
}
