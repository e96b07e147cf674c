package notation

import (
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/errs"
)

// This file reads the parts of C that stand around MPI's calls: declarations,
// casts and sizeof.

// specifiers are the words that make up the C type of a name. They are skipped:
// its value says what a name is.
var specifiers = []string{
	"const", "constexpr", "static", "unsigned", "int", "long", "size_t", "ptrdiff_t", "int32_t", "int64_t",
	"mpi_aint", "mpi_count", "mpi_offset", "mpi_datatype",
}

// maxSpecifiers is as many as in "static const unsigned long long int".
const maxSpecifiers = 6

// skipSpecifiers reports whether there were any.
func (s *scanner) skipSpecifiers() bool {
	n := 0
	for ; n < maxSpecifiers && slices.Contains(specifiers, s.word()); n++ {
		s.advance()
	}
	return n > 0
}

func (p *parser) atDeclaration() bool {
	ahead := p.scanner
	return ahead.skipSpecifiers() && ahead.word() != "" && ahead.nextIs("=[,;")
}

// declaration reads a line such as "int n = 2, sizes[2] = {8, 8}". A name without
// a value stays undefined, until a definition or a call gives it one.
func (p *parser) declaration() {
	p.skipSpecifiers()
	for more := true; more; more = p.accept(",") {
		start, name := p.start, p.newName()
		isArray, length := p.accept("["), noCount
		if isArray && !p.accept("]") {
			length = max(p.integer(), 0)
			p.expect("]")
		}
		switch {
		case isArray && p.token != "=":
			p.failExpecting(`"=" and all the entries of the array`)
		case !p.accept("="):
		case isArray:
			p.defined[name] = value{list: p.array(name, start, length)}
		default:
			p.defined[name] = p.value(name)
		}
	}
}

// array reads the entries of an array. As in C, integers that are left out are 0.
func (p *parser) array(name string, start, length int) *list {
	l := p.anyList(name)
	switch missing := length - l.len(); {
	case length == noCount || missing == 0:
	case missing < 0 || l.kind != anInteger:
		p.failAt(start, errs.Errorf(errs.ErrInvalid, "the array has a length of %d, and %d entries", length, l.len()))
	case p.repeat(length):
		return &list{kind: anInteger, ints: slices.Concat(l.ints, make([]int, missing))}
	}
	return l
}

// skipCast skips a cast such as (MPI_Aint), as all integers here have one size.
func (p *parser) skipCast() {
	if p.token != "(" {
		return
	}
	ahead := p.scanner
	ahead.advance()
	if _, defined := p.defined[ahead.word()]; !defined && ahead.skipSpecifiers() && ahead.accept(")") {
		p.scanner = ahead
	}
}

// sizeOf returns the extent of a type that has a name, which may be several words
// as in sizeof(unsigned long).
func (p *parser) sizeOf() int {
	p.advance()
	p.advance()
	ahead := p.scanner
	var words []string
	for ; len(words) < maxSpecifiers && ahead.word() != ""; ahead.advance() {
		words = append(words, ahead.word())
	}
	t := builtinType(strings.Join(words, "_"))
	if len(words) > 1 && t != nil {
		p.scanner = ahead
	} else {
		t = p.typ()
	}
	p.expect(")")
	_, extent := t.Extent()
	return extent
}
