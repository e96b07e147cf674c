package notation

import (
	"strings"

	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

// A kind is what a value is, or each entry of a list.
type kind uint8

const (
	aType kind = iota
	anInteger
	anOrder
	aDistribution
)

func (k kind) String() string {
	return [...]string{aType: "a type", anInteger: "a whole number", anOrder: "an order", aDistribution: "a distribution"}[k]
}

// A value is what a name stands for.
type value struct {
	kind kind
	n    int // an integer, an order or a distribution
	t    *layout.Type
	list *list // if the value is a list, whose kind is then aType
}

func (v value) String() string {
	if v.list != nil {
		return "a list"
	}
	return v.kind.String()
}

// definition reads "name = value".
func (p *parser) definition() {
	name := p.newName()
	p.expect("=")
	p.defined[name] = p.value(name)
}

// newName reads a name that is about to be defined.
func (p *parser) newName() string {
	name := p.word()
	if name == "" {
		p.failExpecting("a name")
	} else if _, defined := p.defined[name]; defined {
		p.fail("%s is defined twice", errs.Quote(p.token))
	}
	p.advance()
	return name
}

// value reads what a name is to stand for.
func (p *parser) value(name string) value {
	if p.atList() {
		return value{list: p.anyList(name)}
	}
	return p.single(p.kindAhead())
}

func (p *parser) single(k kind) value {
	switch k {
	case anInteger:
		return value{kind: k, n: p.integer()}
	case anOrder:
		return value{kind: k, n: p.keyword(k, layout.OrderNames)}
	case aDistribution:
		return value{kind: k, n: p.keyword(k, layout.DistributionNames)}
	}
	return value{t: p.typ()}
}

// kindAhead tells the kind of a value from its first token.
func (p *parser) kindAhead() kind {
	name := p.word()
	v, defined := p.defined[name]
	switch {
	case name == "":
		if p.token != "" && strings.IndexByte("0123456789+-(", p.token[0]) >= 0 {
			return anInteger
		}
	case p.nextIs("("):
		if name == "sizeof" {
			return anInteger
		}
	case defined:
		return v.kind
	case keywordIndex(name, layout.OrderNames) >= 0:
		return anOrder
	case keywordIndex(name, layout.DistributionNames) >= 0:
		return aDistribution
	case name == defaultBlocklen || p.nextIs("+-*/%"):
		return anInteger
	}
	return aType
}

// failKind refuses a name that stands for the wrong kind of value.
func (p *parser) failKind(wanted string, v value) {
	p.fail("expected %s, found %s, which is %v", wanted, errs.Quote(p.token), v)
}
