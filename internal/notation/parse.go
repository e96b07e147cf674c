// Package notation reads and writes descriptions as text, as docs/notation.md lays down.
package notation

import (
	"fmt"
	"maps"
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
	p := parser{scanner: scanner{text: text}, defined: map[string]*layout.Type{}}
	p.advance()
	for p.word() != "" && p.nextIs("=") {
		p.definition()
	}
	if p.token == "" && len(p.defined) > 0 {
		p.failExpecting("the type itself after the definitions, such as the last name")
	}
	t := p.expression()
	if p.accept(";"); p.token != "" {
		p.failExpecting("the end of the text")
	}
	if p.err != nil {
		return nil, p.err
	}
	return t, nil
}

type parser struct {
	scanner
	defined map[string]*layout.Type
	depth   int
}

func (p *parser) definition() {
	name := p.word()
	if p.defined[name] != nil {
		p.failAt(p.start, errs.Errorf(errs.ErrSyntax, "%s is defined twice", errs.Quote(p.token)))
	}
	p.advance()
	p.advance()
	p.defined[name] = p.expression()
	if p.token != "" && !p.accept(";") {
		p.failExpecting(`";" after the definition`)
	}
}

func (p *parser) expression() *layout.Type {
	name := p.word()
	if name == "" {
		p.failExpecting("a type")
		return nil
	}
	code := layout.CodeOf(name)
	if code >= 0 && p.nextIs("(") {
		return p.call(&layout.Constructors[code])
	}
	// A user's name goes first, so that new built-in names break no text.
	t := p.defined[name]
	if t == nil {
		t = builtinType(name)
	}
	switch {
	case t != nil:
	case code >= 0:
		p.failAt(p.start, errs.Errorf(errs.ErrSyntax, "%s needs arguments: %v", name, &layout.Constructors[code]))
	default:
		p.failAt(p.start, errs.Errorf(errs.ErrSyntax, "unknown name %s%s", errs.Quote(p.token), p.suggest(name)))
	}
	p.advance()
	return t
}

func (p *parser) call(c *layout.Constructor) *layout.Type {
	start := p.start
	if p.depth++; p.depth > layout.MaxDepth {
		p.failAt(start, errs.Errorf(errs.ErrLimit, "types nest more than %d levels deep", layout.MaxDepth))
	}
	p.advance()
	p.advance()
	var args layout.Call
	for i, kind := range c.Params {
		if i > 0 && !p.accept(",") {
			p.failExpecting(fmt.Sprintf(`"," and argument %d of %v`, i+1, c))
		}
		if p.err != nil {
			return nil
		}
		p.argument(kind, &args)
	}
	if p.accept(","); p.err == nil && !p.accept(")") {
		p.failExpecting(fmt.Sprintf(`")" to close %v`, c))
	}
	if p.depth--; p.err != nil {
		return nil
	}
	t := c.Build(&args)
	if err := t.Err(); err != nil {
		p.failAt(start, err)
	}
	return t
}

func (p *parser) argument(kind layout.Param, args *layout.Call) {
	member := func() { args.Types = append(args.Types, p.expression()) }
	switch kind {
	case layout.ParamInt:
		args.Ints = append(args.Ints, p.integer())
	case layout.ParamList:
		var list []int
		p.list(func() { list = append(list, p.integer()) })
		args.Lists = append(args.Lists, list)
	case layout.ParamDistributions:
		p.list(func() {
			args.Distributions = append(args.Distributions, layout.Distribution(p.keyword(layout.DistributionNames)))
		})
	case layout.ParamOrder:
		args.Order = layout.Order(p.keyword(layout.OrderNames))
	case layout.ParamName:
		args.Name = p.quoted()
	case layout.ParamType:
		member()
	case layout.ParamTypeList:
		p.list(member)
	case layout.ParamFields:
		p.items(")", member)
	}
}

func (p *parser) list(item func()) {
	if !p.accept("[") {
		p.failExpecting("a list in square brackets")
	}
	p.items("]", item)
	p.advance()
}

// items reads up to the closing mark.
func (p *parser) items(closing string, item func()) {
	for p.err == nil && p.token != closing {
		if item(); p.err == nil && p.token != closing && !p.accept(",") {
			p.failExpecting(`"," or "` + closing + `"`)
		}
	}
}

func (p *parser) keyword(names []string) int {
	word := strings.TrimPrefix(strings.TrimPrefix(p.word(), "mpi_order_"), "mpi_distribute_")
	i := slices.Index(names, word)
	if i < 0 {
		p.failExpecting(strings.Join(names, " or "))
	}
	p.advance()
	return i
}

// suggest offers the known name that is nearest to a misspelt one.
func (p *parser) suggest(name string) string {
	const maxSuggested = 64
	if len(name) > maxSuggested {
		return ""
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "mpi_"), "type_")
	known := slices.Concat(slices.Sorted(maps.Keys(p.defined)), slices.Sorted(maps.Keys(builtinTypes())))
	for _, c := range layout.Constructors {
		known = append(known, c.Name())
	}
	best, least := "", 1+max(1, len(name)/3)
	for _, candidate := range known {
		if len(candidate) <= maxSuggested {
			if d := editDistance(name, candidate); d < least {
				best, least = candidate, d
			}
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
