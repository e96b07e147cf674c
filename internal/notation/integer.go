package notation

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

// integer reads a sum of products, as C does.
func (p *parser) integer() int {
	n := p.product()
	for p.token == "+" || p.token == "-" {
		n = p.operation(n, p.product)
	}
	return n
}

func (p *parser) product() int {
	n := p.factor()
	for p.token == "*" || p.token == "/" || p.token == "%" {
		n = p.operation(n, p.factor)
	}
	return n
}

// operation reads an operator and its right operand.
func (p *parser) operation(a int, operand func() int) int {
	operator, start := p.token, p.start
	p.advance()
	n, err := calculate(a, operator, operand())
	if err != nil {
		p.failAt(start, err)
	}
	return n
}

func calculate(a int, operator string, b int) (n int, err error) {
	overflows := false
	switch {
	case operator == "+":
		n = a + b
		overflows = n < a != (b < 0)
	case operator == "-":
		n = a - b
		overflows = n > a != (b < 0)
	case operator == "*":
		n = a * b
		overflows = a != 0 && n/a != b || a == -1 && b == math.MinInt
	case b == 0:
		return 0, errs.Errorf(errs.ErrInvalid, "%d %s 0 divides by zero", a, operator)
	case operator == "/":
		n = a / b
		overflows = a == math.MinInt && b == -1
	default:
		n = a % b
	}
	if overflows {
		return 0, errs.Errorf(errs.ErrOverflow, "%d %s %d overflows a %d-bit int", a, operator, b, strconv.IntSize)
	}
	return n, nil
}

// factor takes one sign only, as --n means something else in C.
func (p *parser) factor() int {
	p.skipCast()
	start, negative := p.start, p.token == "-"
	if negative || p.token == "+" {
		p.advance()
		p.skipCast()
	}
	if p.token != "" && isDigit(p.token[0]) {
		return p.number(start, negative)
	}
	n := p.operand()
	if !negative {
		return n
	}
	n, err := calculate(0, "-", n)
	if err != nil {
		p.failAt(start, err)
	}
	return n
}

func (p *parser) operand() int {
	name := p.word()
	v, defined := p.defined[name]
	switch {
	case p.token == "(":
		if p.brackets++; p.brackets > layout.MaxDepth {
			p.failAt(p.start, errs.Errorf(errs.ErrLimit, "brackets nest more than %d levels deep", layout.MaxDepth))
			return 0
		}
		p.advance()
		n := p.integer()
		p.expect(")")
		p.brackets--
		return n
	case name == "sizeof" && p.nextIs("("):
		return p.sizeOf()
	case defined && v.kind == anInteger, !defined && name == defaultBlocklen:
		p.advance()
		return v.n
	case defined:
		p.failKind(anInteger.String(), v)
	case name == "" || builtinType(name) != nil || p.atCall():
		p.failExpecting(anInteger.String())
	default:
		p.failUnknown(anInteger)
	}
	return 0
}

// number reads digits. It is told their sign, since the least int has no positive twin.
func (p *parser) number(start int, negative bool) int {
	// Base 0 admits 1_000 and 0x10, but would read 010 as eight.
	base := 0
	if p.token[0] == '0' {
		p.complete() // only leading zeros can make a long number fit
		if len(p.token) > 1 && p.token[1]|0x20 != 'x' {
			base = 10
		}
	}
	n, err := strconv.ParseUint(p.token, base, strconv.IntSize)
	limit := uint64(math.MaxInt)
	if negative {
		limit++
	}
	switch {
	case errors.Is(err, strconv.ErrRange) || n > limit:
		text := strings.TrimPrefix(p.text[start:p.start+len(p.token)], "+")
		p.failAt(start, errs.Errorf(errs.ErrOverflow, "%s overflows a %d-bit int", errs.Quote(text), strconv.IntSize))
	case err != nil:
		p.failExpecting(anInteger.String())
	}
	if p.advance(); negative {
		return -int(n)
	}
	return int(n)
}
