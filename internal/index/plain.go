package index

import "strings"

// An Axis has Count positions, Stride apart.
type Axis struct{ Count, Stride int }

// A plainTerm is a term that is no list. A position is in start.
type plainTerm struct {
	kind kind
	slice
}

// The limits of a plain index. Nine digits fit an int on every system.
const (
	maxPlainTerms  = 8
	maxPlainDigits = 9
)

// ApplyPlain is [Parse] and [Index.Apply] with no allocation, for an index as programs write it:
// decimal integers, slices, None and "...", between commas and spaces. It stores the axes of
// the result in to, and returns their number and the offset of the first element.
//
// It reports false for any other index, for one that is wrong, and if to is too short.
func ApplyPlain(text string, from, to []Axis) (offset, rank int, ok bool) {
	var storage [maxPlainTerms]plainTerm
	terms := scanPlain(text, &storage)
	indexed, dropped, added, ellipses := 0, 0, 0, 0
	for i := range terms {
		switch terms[i].kind {
		case position:
			indexed, dropped = indexed+1, dropped+1
		case span:
			indexed++
		case newAxis:
			added++
		default:
			ellipses++
		}
	}
	skipped := len(from) - indexed
	if len(terms) == 0 || skipped < 0 || ellipses > 1 || len(from)-dropped+added > len(to) {
		return 0, 0, false
	}
	for i := range terms {
		switch t := &terms[i]; t.kind {
		case position:
			p := t.start
			if p < 0 {
				p += from[0].Count
			}
			if uint(p) >= uint(from[0].Count) {
				return 0, 0, false
			}
			offset, from = offset+p*from[0].Stride, from[1:]
		case span:
			first, cut := t.cut(from[0])
			to[rank] = cut
			offset, rank, from = offset+first, rank+1, from[1:]
		case newAxis:
			to[rank] = Axis{Count: 1}
			rank++
		default:
			rank, from = rank+copy(to[rank:], from[:skipped]), from[skipped:]
		}
	}
	return offset, rank + copy(to[rank:], from), true
}

// scanPlain returns the terms of a plain index, and nil for any other.
func scanPlain(text string, storage *[maxPlainTerms]plainTerm) []plainTerm {
	for n := range storage {
		t, ok := &storage[n], true
		switch text = skipSpaces(text); {
		case strings.HasPrefix(text, "..."):
			t.kind, text = ellipsis, skipSpaces(text[len("..."):])
		case strings.HasPrefix(text, "None"):
			t.kind, text = newAxis, skipSpaces(text[len("None"):])
		default:
			text, ok = t.scanNumbers(text)
		}
		switch {
		case ok && text == "":
			return storage[:n+1]
		case !ok || text[0] != ',':
			return nil
		}
		text = text[1:]
	}
	return nil
}

// scanNumbers reads a position or a span from the start of text, and returns the rest.
func (t *plainTerm) scanNumbers(text string) (rest string, ok bool) {
	var values [3]int
	var given [3]bool
	for part := range values {
		values[part], given[part], text = scanInteger(skipSpaces(text))
		text = skipSpaces(text)
		switch {
		case strings.HasPrefix(text, ":"):
			text = text[1:]
		case part == 0:
			t.kind, t.start = position, values[0]
			return text, given[0]
		default:
			t.kind, t.slice = span, newSlice(values, given)
			return text, t.step != 0
		}
	}
	return "", false
}

// scanInteger reads an integer from the start of text, if one is there. It leaves one with
// leading zeros, which may be the end of 1,002.
func scanInteger(text string) (n int, found bool, rest string) {
	digits := strings.TrimPrefix(text, "-")
	i := 0
	for ; i < len(digits) && digits[i]-'0' <= 9; i++ {
		n = 10*n + int(digits[i]-'0')
	}
	switch {
	case i == 0 || i > maxPlainDigits || i > 1 && digits[0] == '0':
		return 0, false, text
	case len(digits) < len(text):
		n = -n
	}
	return n, true, digits[i:]
}

func skipSpaces(text string) string {
	for text != "" && text[0] == ' ' {
		text = text[1:]
	}
	return text
}
