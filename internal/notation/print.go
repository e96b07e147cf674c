package notation

import (
	"strconv"

	"github.com/ddt/ddt/internal/layout"
)

// Append appends t, which carries no error, to text. A subtree that is used more
// than once is printed once, under a name.
func Append(text []byte, t *layout.Type) []byte {
	p := printer{text: text, names: map[*layout.Type]string{}}
	order, uses := t.Subtrees()
	for _, shared := range order {
		if uses[shared] > 1 {
			name := "t" + strconv.Itoa(len(p.names)+1)
			p.write(name + " = ")
			p.printType(shared)
			p.write("; ")
			p.names[shared] = name
		}
	}
	p.printType(t)
	return p.text
}

type printer struct {
	text  []byte
	names map[*layout.Type]string
}

func (p *printer) write(s string) { p.text = append(p.text, s...) }

func (p *printer) printInt(n int) { p.text = strconv.AppendInt(p.text, int64(n), 10) }

func (p *printer) printType(t *layout.Type) {
	if name, ok := p.names[t]; ok {
		p.write(name)
		return
	}
	code, args := t.Call()
	if code < 0 {
		p.write(t.Name())
		return
	}
	p.write(layout.Constructors[code].Name())
	printList(p, "(", ")", layout.Constructors[code].Params, func(kind layout.Param) {
		switch kind {
		case layout.ParamInt:
			p.printInt(layout.Shift(&args.Ints))
		case layout.ParamList:
			printList(p, "[", "]", layout.Shift(&args.Lists), p.printInt)
		case layout.ParamDistributions:
			printList(p, "[", "]", args.Distributions, func(d layout.Distribution) { p.write(d.String()) })
		case layout.ParamOrder:
			p.write(args.Order.String())
		case layout.ParamName:
			p.text = strconv.AppendQuote(p.text, args.Name)
		case layout.ParamType:
			p.printType(layout.Shift(&args.Types))
		case layout.ParamTypeList:
			printList(p, "[", "]", args.Types, p.printType)
		case layout.ParamFields:
			printList(p, "", "", args.Types, p.printType)
		}
	})
}

func printList[T any](p *printer, opening, closing string, items []T, printItem func(T)) {
	p.write(opening)
	for i, item := range items {
		if i > 0 {
			p.write(", ")
		}
		printItem(item)
	}
	p.write(closing)
}
