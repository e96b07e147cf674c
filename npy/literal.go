package npy

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ddt/ddt"
)

// maxNesting bounds the brackets around a value. Each level of a structured
// dtype takes two.
const maxNesting = 128

// A literal is a value in the subset of Python that headers are written in.
type literal struct {
	kind   literalKind
	text   string
	number int       // of an integer, or 1 for True
	items  []literal // of a dictionary: a key, its value, the next key
}

type literalKind int

const (
	pyString literalKind = iota
	pyInt
	pyBool
	pyTuple
	pyList
	pyDict
)

func (k literalKind) String() string {
	return [...]string{"a string", "an integer", "a boolean", "a tuple", "a list", "a dictionary"}[k]
}

type scanner struct {
	text string
	at   int
}

func parseLiteral(text string) (literal, error) {
	s := scanner{text: text}
	v, err := s.value(0)
	if s.skipSpace(); err == nil && s.at < len(text) {
		err = s.expected("nothing more")
	}
	return v, err
}

func (s *scanner) rest() string { return s.text[s.at:] }

func (s *scanner) skipSpace() { s.at = len(s.text) - len(strings.TrimLeft(s.rest(), " \t\r\n")) }

// take moves past a token, if it is the next.
func (s *scanner) take(token string) bool {
	s.skipSpace()
	found := strings.HasPrefix(s.rest(), token)
	if found {
		s.at += len(token)
	}
	return found
}

func (s *scanner) expected(what string) error {
	return errorf(ddt.ErrSyntax, "expected %s at byte %d, before %.20q", what, s.at, s.rest())
}

func (s *scanner) value(depth int) (literal, error) {
	switch {
	case depth > maxNesting:
		return literal{}, errorf(ddt.ErrLimit, "brackets nest more than %d deep", maxNesting)
	case s.take("("):
		return s.collection(pyTuple, ")", depth)
	case s.take("["):
		return s.collection(pyList, "]", depth)
	case s.take("{"):
		return s.collection(pyDict, "}", depth)
	case s.take("True"):
		return literal{kind: pyBool, number: 1}, nil
	case s.take("False"):
		return literal{kind: pyBool}, nil
	case s.take("'"), s.take(`"`), s.take("u'"), s.take(`u"`):
		return s.quoted(s.text[s.at-1])
	}
	return s.integer()
}

func (s *scanner) collection(kind literalKind, closing string, depth int) (literal, error) {
	v := literal{kind: kind}
	for !s.take(closing) {
		item, err := s.value(depth + 1)
		if err == nil && kind == pyDict {
			if !s.take(":") {
				return v, s.expected("a colon")
			}
			v.items = append(v.items, item)
			item, err = s.value(depth + 1)
		}
		if err != nil {
			return v, err
		}
		v.items = append(v.items, item)
		switch {
		case s.take(","):
		case !s.take(closing):
			return v, s.expected("a comma or " + closing)
		case kind == pyTuple && len(v.items) == 1:
			return item, nil // Without a comma, parentheses only group.
		default:
			return v, nil
		}
	}
	return v, nil
}

func (s *scanner) integer() (literal, error) {
	start := s.at
	after := strings.TrimLeft(strings.TrimPrefix(s.rest(), "-"), digits)
	number := s.text[start : len(s.text)-len(after)]
	if number == "" || number == "-" {
		return literal{}, s.expected("a value")
	}
	n, err := strconv.Atoi(number)
	if err != nil {
		return literal{}, errorf(ddt.ErrOverflow, "the number %.40s does not fit an int", number)
	}
	s.at += len(number)
	s.take("L") // Python 2 marked its long integers.
	return literal{kind: pyInt, number: n}, nil
}

const digits = "0123456789"

func (s *scanner) quoted(quote byte) (literal, error) {
	var text strings.Builder
	for {
		rest := s.rest()
		switch {
		case rest == "" || rest[0] == '\n':
			return literal{}, s.expected("the end of a string")
		case rest[0] == quote:
			s.at++
			return literal{kind: pyString, text: text.String()}, nil
		case strings.HasPrefix(rest, `\'`), strings.HasPrefix(rest, `\"`):
			text.WriteByte(rest[1])
			s.at += 2
		default:
			// Go's escapes are Python's, but that \xe9 is a character here, not a byte.
			r, _, after, err := strconv.UnquoteChar(rest, quote)
			if err != nil {
				return literal{}, s.expected("a valid escape")
			}
			text.WriteRune(r)
			s.at += len(rest) - len(after)
		}
	}
}

// quote is Python's repr of a string.
func quote(s string) string {
	mark := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		mark = '"'
	}
	text := []byte{byte(mark)}
	for _, r := range s {
		switch named := strings.IndexRune("\t\n\r", r); {
		case r == mark || r == '\\':
			text = append(text, '\\', byte(r))
		case named >= 0:
			text = append(text, '\\', "tnr"[named])
		case unicode.IsPrint(r):
			text = utf8.AppendRune(text, r)
		case r <= unicode.MaxLatin1:
			text = fmt.Appendf(text, `\x%02x`, r)
		case r <= 0xffff:
			text = fmt.Appendf(text, `\u%04x`, r)
		default:
			text = fmt.Appendf(text, `\U%08x`, r)
		}
	}
	return string(append(text, byte(mark)))
}

// tuple is Python's repr of a tuple of integers.
func tuple(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprintf("(%d,)", numbers[0])
	}
	parts := make([]string, len(numbers))
	for i, n := range numbers {
		parts[i] = strconv.Itoa(n)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
