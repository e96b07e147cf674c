// Package pyliteral reads and writes the subset of Python's literals in which
// NumPy spells headers and dtypes. Nothing is evaluated.
package pyliteral

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ddt/ddt"
)

// maxNesting bounds the brackets around a value. Each level of a structured
// dtype takes two.
const maxNesting = 128

// A Value is a parsed literal.
type Value struct {
	Kind   Kind
	Source string  // as it was written
	Text   string  // of a string
	Number int     // of an integer, or 1 for True
	Items  []Value // of a dictionary: a key, its value, the next key
}

// A Kind is the Python type of a Value.
type Kind int

// The kinds. Only the Source of an Other is kept.
const (
	String Kind = iota
	Int
	Bool
	Tuple
	List
	Dict
	Other
)

func (k Kind) String() string {
	return [...]string{"a string", "an integer", "a boolean", "a tuple", "a list", "a dictionary", "a float, bytes or None"}[k]
}

// IsPair reports whether v is a tuple of two.
func (v Value) IsPair() bool { return v.Kind == Tuple && len(v.Items) == 2 }

// Entries returns the values of a dictionary by their keys, and otherwise none.
func (v Value) Entries() map[string]Value {
	entries := map[string]Value{}
	for i := 0; v.Kind == Dict && i < len(v.Items); i += 2 {
		entries[v.Items[i].Text] = v.Items[i+1]
	}
	return entries
}

// Shape reads a tuple of integers.
func (v Value) Shape() ([]int, error) {
	if v.Kind != Tuple {
		return nil, errorf(ddt.ErrSyntax, "a shape is a tuple, not %v", v.Kind)
	}
	shape := make([]int, len(v.Items))
	for i, n := range v.Items {
		if n.Kind != Int {
			return nil, errorf(ddt.ErrSyntax, "a shape holds integers, not %v", n.Kind)
		}
		shape[i] = n.Number
	}
	return shape, nil
}

func errorf(sentinel error, format string, args ...any) error {
	return fmt.Errorf("npy: %w: %s", sentinel, fmt.Sprintf(format, args...))
}

type scanner struct {
	text string
	at   int
}

// Parse reads text, which must be one literal.
func Parse(text string) (Value, error) {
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

func (s *scanner) value(depth int) (Value, error) {
	s.skipSpace()
	start := s.at
	v, err := s.bareValue(depth)
	v.Source = s.text[start:s.at]
	return v, err
}

var float = regexp.MustCompile(`^-?\d+(\.\d*(e[-+]?\d+)?|e[-+]?\d+)`)

func (s *scanner) bareValue(depth int) (Value, error) {
	switch {
	case depth > maxNesting:
		return Value{}, errorf(ddt.ErrLimit, "brackets nest more than %d deep", maxNesting)
	case s.take("("):
		return s.collection(Tuple, ")", depth)
	case s.take("["):
		return s.collection(List, "]", depth)
	case s.take("{"):
		return s.collection(Dict, "}", depth)
	case s.take("True"):
		return Value{Kind: Bool, Number: 1}, nil
	case s.take("False"):
		return Value{Kind: Bool}, nil
	case s.take("'"), s.take(`"`), s.take("u'"), s.take(`u"`):
		return s.quoted(s.text[s.at-1])
	case s.take("b'"), s.take(`b"`):
		_, err := s.quoted(s.text[s.at-1])
		return Value{Kind: Other}, err
	case s.take("None"):
		return Value{Kind: Other}, nil
	}
	if number := float.FindString(s.rest()); number != "" {
		s.at += len(number)
		return Value{Kind: Other}, nil
	}
	return s.integer()
}

func (s *scanner) collection(kind Kind, closing string, depth int) (Value, error) {
	v := Value{Kind: kind}
	for !s.take(closing) {
		item, err := s.value(depth + 1)
		if err == nil && kind == Dict {
			if !s.take(":") {
				return v, s.expected("a colon")
			}
			v.Items = append(v.Items, item)
			item, err = s.value(depth + 1)
		}
		if err != nil {
			return v, err
		}
		v.Items = append(v.Items, item)
		switch {
		case s.take(","):
		case !s.take(closing):
			return v, s.expected("a comma or " + closing)
		case kind == Tuple && len(v.Items) == 1:
			return item, nil // Without a comma, parentheses only group.
		default:
			return v, nil
		}
	}
	return v, nil
}

func (s *scanner) integer() (Value, error) {
	start := s.at
	after := strings.TrimLeft(strings.TrimPrefix(s.rest(), "-"), digits)
	number := s.text[start : len(s.text)-len(after)]
	if number == "" || number == "-" {
		return Value{}, s.expected("a value")
	}
	n, err := strconv.Atoi(number)
	if err != nil {
		return Value{}, errorf(ddt.ErrOverflow, "the number %.40s does not fit an int", number)
	}
	// Python refuses these too. They are what thousands separators make of (1002, 2).
	if n != 0 && strings.TrimPrefix(number, "-")[0] == '0' {
		return Value{}, errorf(ddt.ErrSyntax, "the number %.40s at byte %d has a leading zero; are its digits grouped with commas?", number, start)
	}
	s.at += len(number)
	s.take("L") // Python 2 marked its long integers.
	return Value{Kind: Int, Number: n}, nil
}

const digits = "0123456789"

func (s *scanner) quoted(quote byte) (Value, error) {
	var text strings.Builder
	for {
		rest := s.rest()
		switch {
		case rest == "" || rest[0] == '\n':
			return Value{}, s.expected("the end of a string")
		case rest[0] == quote:
			s.at++
			return Value{Kind: String, Text: text.String()}, nil
		case strings.HasPrefix(rest, `\'`), strings.HasPrefix(rest, `\"`):
			text.WriteByte(rest[1])
			s.at += 2
		default:
			// Go's escapes are Python's, but that \xe9 is a character here, not a byte.
			r, _, after, err := strconv.UnquoteChar(rest, quote)
			if err != nil {
				return Value{}, s.expected("a valid escape")
			}
			text.WriteRune(r)
			s.at += len(rest) - len(after)
		}
	}
}

// Quote is Python's repr of a string.
func Quote(s string) string { return quote(s, unicode.MaxRune) }

// QuoteBytes is Python's repr of bytes.
func QuoteBytes(s string) string {
	latin1 := make([]rune, len(s))
	for i := range len(s) {
		latin1[i] = rune(s[i])
	}
	return "b" + quote(string(latin1), unicode.MaxASCII)
}

// quote escapes all characters above highest.
func quote(s string, highest rune) string {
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
		case r <= highest && unicode.IsPrint(r):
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

// FormatTuple is Python's repr of a tuple of integers.
func FormatTuple(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprintf("(%d,)", numbers[0])
	}
	parts := make([]string, len(numbers))
	for i, n := range numbers {
		parts[i] = strconv.Itoa(n)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
