package ddt

import "strconv"

// String returns t in the notation that [Parse] reads. A subtree that is used
// more than once is printed once, under a name.
func (t *Type) String() string {
	if err := t.Err(); err != nil {
		return "invalid(" + strconv.Quote(err.Error()) + ")"
	}
	return string(t.appendText(nil))
}

func (t *Type) appendText(text []byte) []byte {
	p := printer{text: text, names: map[*Type]string{}}
	order, uses := t.derivedTypes()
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
	names map[*Type]string
}

func (p *printer) write(s string) { p.text = append(p.text, s...) }

func (p *printer) printInt(n int) { p.text = strconv.AppendInt(p.text, int64(n), 10) }

func (p *printer) printType(t *Type) {
	if name, ok := p.names[t]; ok {
		p.write(name)
		return
	}
	args := t.call()
	if p.write(args.Constructor); t.isElement() {
		return
	}
	printList(p, "(", ")", constructors[constructorCode(args.Constructor)].params, func(kind param) {
		switch kind {
		case paramInt:
			p.printInt(shift(&args.Ints))
		case paramList:
			printList(p, "[", "]", shift(&args.Lists), p.printInt)
		case paramDistributions:
			printList(p, "[", "]", args.Distributions, func(d Distribution) { p.write(d.String()) })
		case paramOrder:
			p.write(args.Order.String())
		case paramName:
			p.text = strconv.AppendQuote(p.text, args.Name)
		case paramType:
			p.printType(shift(&args.Types))
		case paramTypeList:
			printList(p, "[", "]", args.Types, p.printType)
		case paramFields:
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
