package ddt

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// maxDescription bounds the length of a text or binary description. It leaves
// room for an index list of 10^8 entries.
const maxDescription = math.MaxInt32

// Parse reads a Type in the notation that [Type.String] writes, which has the
// constructors' names and argument order:
//
//	cell = contiguous(5, float64);  # a name shares a subtree
//	subarray([64, 64], [64, 1], [0, 63], c, cell)
//
// Letter case, white space, a byte-order mark, trailing commas and comments do
// not matter. C's and MPI's names for elements, such as double and MPI_INT, are
// understood. Errors give the line and the column.
func Parse(text string) (*Type, error) {
	if len(text) >= maxDescription {
		return nil, errorf(ErrLimit, "the text has %d bytes, and must have under %d", len(text), maxDescription)
	}
	p := parser{scanner: scanner{text: text}, defined: map[string]*Type{}}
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
	defined map[string]*Type
	depth   int
}

func (p *parser) definition() {
	name := p.word()
	if p.defined[name] != nil {
		p.failAt(p.start, errorf(ErrSyntax, "%s is defined twice", quoteBriefly(p.token)))
	}
	p.advance()
	p.advance()
	p.defined[name] = p.expression()
	if p.token != "" && !p.accept(";") {
		p.failExpecting(`";" after the definition`)
	}
}

func (p *parser) expression() *Type {
	name := p.word()
	if name == "" {
		p.failExpecting("a type")
		return nil
	}
	code := constructorCode(name)
	if code >= 0 && p.nextIs("(") {
		return p.call(&constructors[code])
	}
	// A user's name goes first, so that new built-in names break no text.
	t := p.defined[name]
	if t == nil {
		t = builtinType(name)
	}
	switch {
	case t != nil:
	case code >= 0:
		p.failAt(p.start, errorf(ErrSyntax, "%s needs arguments: %v", name, &constructors[code]))
	default:
		p.failAt(p.start, errorf(ErrSyntax, "unknown name %s%s", quoteBriefly(p.token), p.suggest(name)))
	}
	p.advance()
	return t
}

func (c *constructor) String() string { return c.name + "(" + c.usage + ")" }

func (p *parser) call(c *constructor) *Type {
	start := p.start
	if p.depth++; p.depth > maxDepth {
		p.failAt(start, errorf(ErrLimit, "types nest more than %d levels deep", maxDepth))
	}
	p.advance()
	p.advance()
	var args Contents
	for i, kind := range c.params {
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
	t := c.build(&args)
	if err := t.Err(); err != nil {
		p.failAt(start, err)
	}
	return t
}

func (p *parser) argument(kind param, args *Contents) {
	member := func() { args.Types = append(args.Types, p.expression()) }
	switch kind {
	case paramInt:
		args.Ints = append(args.Ints, p.integer())
	case paramList:
		var list []int
		p.list(func() { list = append(list, p.integer()) })
		args.Lists = append(args.Lists, list)
	case paramDistributions:
		p.list(func() { args.Distributions = append(args.Distributions, Distribution(p.keyword(distributionNames))) })
	case paramOrder:
		args.Order = Order(p.keyword(orderNames))
	case paramName:
		args.Name = p.quoted()
	case paramType:
		member()
	case paramTypeList:
		p.list(member)
	case paramFields:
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
	for _, c := range constructors {
		known = append(known, c.name)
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
