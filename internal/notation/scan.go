package notation

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ddt/ddt/internal/errs"
)

const (
	byteOrderMark = '\uFEFF'
	// maxGlance is how much of a token is read before it is known to be wanted.
	// It is more than a message shows.
	maxGlance = 256
)

// A scanner cuts the notation into tokens: words, numbers, quoted names and
// single marks. Its first error sticks, and ends the text. A copy of it can look
// ahead.
type scanner struct {
	text  string
	start int    // of token
	token string // empty at the end
	// partial says that the token may go on. A large file of something else is
	// often one long token, which can then be refused unread.
	partial bool
	lower   string // the token in lower case, once word has been asked
	err     error
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (s *scanner) advance() {
	if s.err == nil {
		s.start = len(s.text) - len(s.rest())
		s.scan(maxGlance)
	}
}

// rest returns the text from the next token on.
func (s *scanner) rest() string {
	s.complete()
	return skipBlanks(s.text[s.start+len(s.token):])
}

func (s *scanner) complete() {
	if s.partial {
		s.scan(len(s.text))
	}
}

// scan reads the token at start, or about limit bytes of it.
func (s *scanner) scan(limit int) {
	rest := s.text[s.start:]
	limit = min(limit, len(rest))
	first, length := utf8.DecodeRuneInString(rest)
	s.partial = false
	switch {
	case first == '"':
		if quoted, err := strconv.QuotedPrefix(rest[:limit]); err == nil {
			length = len(quoted)
		} else {
			s.partial = limit < len(rest)
		}
	case isWordRune(first):
		length = wordLength(rest, limit)
		s.partial = limit <= length && length < len(rest)
	case strings.HasPrefix(rest, "/*"):
		length = len("/*") // of a comment that does not end
	}
	s.token, s.lower = rest[:length], ""
}

// wordLength keeps a point in the token, so that 1.5 is refused whole.
func wordLength(text string, limit int) int {
	n := 0
	for n < limit {
		if c := text[n]; isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '.' {
			n++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[n:])
		if !isWordRune(r) {
			break
		}
		n += size
	}
	return n
}

func skipBlanks(text string) string {
	for text != "" {
		r, length := utf8.DecodeRuneInString(text)
		switch {
		case unicode.IsSpace(r) || r == byteOrderMark:
		case r == '#' || strings.HasPrefix(text, "//"):
			if length = strings.IndexAny(text, "\r\n"); length < 0 {
				return ""
			}
		case strings.HasPrefix(text, "/*"):
			_, after, closed := strings.Cut(text[len("/*"):], "*/")
			if !closed {
				return text
			}
			length = len(text) - len(after)
		default:
			return text
		}
		text = text[length:]
	}
	return text
}

// nextIs reports whether the token after this one is any of the given marks.
func (s *scanner) nextIs(marks string) bool {
	rest := s.rest()
	return rest != "" && strings.IndexByte(marks, rest[0]) >= 0
}

func (s *scanner) accept(mark string) bool {
	found := s.token == mark
	if found {
		s.advance()
	}
	return found
}

func (s *scanner) expect(mark string) {
	if !s.accept(mark) {
		s.failExpecting(strconv.Quote(mark))
	}
}

// failAt records an error at a byte offset in the text.
func (s *scanner) failAt(offset int, err error) {
	if s.err != nil {
		return
	}
	before := strings.TrimPrefix(s.text[:offset], string(byteOrderMark))
	line := 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexAny(before, "\r\n")+1:])
	*s = scanner{err: errs.At(fmt.Sprintf("line %d, column %d", line, column), err)}
}

// fail records an error of syntax at the token.
func (s *scanner) fail(format string, args ...any) {
	s.failAt(s.start, errs.Errorf(errs.ErrSyntax, format, args...))
}

func (s *scanner) failExpecting(what string) {
	switch s.token {
	case "":
		s.fail("expected %s, found the end of the text", what)
	case "/*":
		s.fail(`the comment has no "*/"`)
	default:
		s.fail("expected %s, found %s", what, errs.Quote(s.token))
	}
}

// word returns the token in lower case, or "" if it is not a word.
func (s *scanner) word() string {
	if s.lower == "" {
		if first, _ := utf8.DecodeRuneInString(s.token); first == '_' || unicode.IsLetter(first) {
			s.complete()
			s.lower = strings.ToLower(s.token)
		}
	}
	return s.lower
}

func (s *scanner) quoted() string {
	if s.token == `"` {
		s.complete()
	}
	name, err := strconv.Unquote(s.token)
	if err != nil {
		s.failExpecting("a name in double quotes")
	}
	s.advance()
	return name
}
