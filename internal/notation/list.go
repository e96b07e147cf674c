package notation

import (
	"fmt"
	"strings"

	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

// A name repeats a whole list in a few bytes. So that cost stays in proportion to
// the text, it may repeat baseEntries, and entriesPerByte for each of its bytes.
const (
	baseEntries    = 1 << 20
	entriesPerByte = 4
)

// A list has entries of one kind.
type list struct {
	kind  kind
	ints  []int
	types []*layout.Type
}

func (l *list) len() int { return len(l.ints) + len(l.types) }

func (p *parser) atList() bool {
	return p.token == "[" || p.token == "{" || p.defined[p.word()].list != nil && !p.atCall()
}

// anyList reads a list whose first entry tells its kind.
func (p *parser) anyList(label string) *list {
	if v := p.defined[p.word()]; v.list != nil {
		p.advance()
		return v.list
	}
	opening := p.scanner
	p.advance()
	k := p.kindAhead()
	p.scanner = opening
	return p.list(k, fmt.Sprintf("%.40s", label))
}

// list reads a list, or the name of one. Errors call it by its label.
func (p *parser) list(k kind, label string) *list {
	if v, defined := p.defined[p.word()]; defined {
		switch {
		case v.list == nil:
			p.failKind("a list", v)
		case v.list.kind != k && v.list.len() > 0:
			p.fail("expected %v in each entry of %s, found %v", k, errs.Quote(p.token), v.list.kind)
		case p.repeat(v.list.len()):
			p.advance()
			return v.list
		}
		return new(list)
	}
	closing := "]"
	if p.accept("{") {
		closing = "}"
	} else if !p.accept("[") {
		p.failExpecting("a list in square brackets")
	}
	l := p.entries(k, label, closing)
	p.advance()
	return l
}

// entries reads up to the closing mark.
func (p *parser) entries(k kind, label, closing string) *list {
	l := &list{kind: k}
	for p.err == nil && p.token != closing {
		if k == aType {
			l.types = append(l.types, p.typ())
		} else {
			l.ints = append(l.ints, p.single(k).n)
		}
		if p.err == nil && p.token != closing && !p.accept(",") {
			p.failExpecting(`"," or "` + closing + `"`)
		}
		if p.err != nil {
			p.blame(l.len()-1, label)
		}
	}
	return l
}

// blame adds to the error the entry in which it lies, of the innermost list only.
func (p *parser) blame(i int, labels ...string) {
	if !p.blamed {
		index := fmt.Sprintf("[%d]", i)
		p.err, p.blamed = fmt.Errorf("%w (at %s%s)", p.err, strings.Join(labels, index+" and "), index), true
	}
}

// repeat counts entries that the text does not spell out, and reports whether
// they are allowed.
func (p *parser) repeat(entries int) bool {
	allowed := baseEntries + entriesPerByte*int64(len(p.text))
	if int64(entries) > allowed-p.repeated {
		p.failAt(p.start, errs.Errorf(errs.ErrLimit, "named lists stand for more than the %d entries that a text of this length may have", allowed))
	}
	p.repeated += int64(entries)
	return p.err == nil
}
