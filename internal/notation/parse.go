// Package notation reads and writes descriptions as text, as docs/notation.md lays down.
package notation

import (
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

// Parse reads a Type. Errors give the line and the column.
func Parse(text string) (*layout.Type, error) {
	if len(text) >= layout.MaxDescription {
		return nil, errs.Errorf(errs.ErrLimit, "the text has %d bytes, and must have under %d", len(text), layout.MaxDescription)
	}
	p := parser{scanner: scanner{text: text}, defined: map[string]value{}}
	p.advance()
	t := p.statements()
	if p.err != nil {
		return nil, p.err
	}
	return t, nil
}

type parser struct {
	scanner
	defined map[string]value
	// made is the Type that MPI's calls have last stored or committed, since the
	// last definition. The text may end with it.
	made *layout.Type
	// stored says that the last call ended in &name.
	stored bool

	depth, brackets int   // of calls, and of arithmetic
	repeated        int64 // entries of named lists
	blamed          bool  // the error names an entry
}

// statements reads the whole text, and returns the Type that it describes.
func (p *parser) statements() *layout.Type {
	for first := true; first || p.token != ""; first = false {
		ending := `";" after the definition`
		switch name := p.word(); {
		case name != "" && p.nextIs("="):
			p.definition()
			p.made = nil
		case p.atDeclaration():
			p.declaration()
			p.made = nil
		case (name == "mpi_type_commit" || name == "mpi_type_free") && p.nextIs("("):
			ending = `";" after the call`
			if t := p.handle(); name == "mpi_type_commit" {
				p.made = t
			}
		default:
			ending = `";" after the call`
			p.stored = false
			if t := p.typ(); !p.stored {
				if p.accept(";"); p.token != "" {
					p.failExpecting("the end of the text")
				}
				return t
			}
		}
		if p.token != "" && !p.accept(";") {
			p.failExpecting(ending)
		}
	}
	if p.made == nil {
		p.failExpecting("the type itself after the definitions, such as the last name")
	}
	return p.made
}

func (p *parser) typ() *layout.Type {
	if p.atCall() {
		return p.call()
	}
	name := p.word()
	// A user's name goes first, so that new built-in names break no text.
	v, defined := p.defined[name]
	if !defined {
		v.t = builtinType(name)
	}
	switch {
	case v.t != nil:
	case name == "":
		p.failExpecting(aType.String())
	case defined:
		p.failKind(aType.String(), v)
	default:
		p.failUnknown(aType)
	}
	p.advance()
	return v.t
}

// keyword reads one of names, or a word that is defined as one.
func (p *parser) keyword(k kind, names []string) int {
	i := keywordIndex(p.word(), names)
	if v := p.defined[p.word()]; i < 0 && v.kind == k {
		i = v.n
	}
	if i < 0 {
		p.failExpecting(strings.Join(names, " or "))
	}
	p.advance()
	return i
}

func keywordIndex(word string, names []string) int {
	return slices.Index(names, strings.TrimPrefix(strings.TrimPrefix(word, "mpi_order_"), "mpi_distribute_"))
}
