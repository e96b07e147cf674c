package main

import (
	"fmt"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
)

// An operation is what "ddt explain --into" is asked about: an Op, or else a conversion.
type operation struct {
	op       elem.Op
	converts bool
}

func operations() map[string]operation {
	all := map[string]operation{"copy": {}, "convert": {converts: true}}
	for op := elem.Sum; op < elem.NumOps; op++ {
		all[strings.ToLower(op.String())] = operation{op: op}
	}
	return all
}

// route returns the lines that tell how count instances of src move into as many of dst as they fill.
func (o operation) route(dst, src *ddt.Type, count int) ([]string, error) {
	unit, length := "bytes", (*ddt.Type).Size
	if o != (operation{}) {
		unit, length = "elements", numElements
	}
	total, each := count*length(src), max(length(dst), 1)
	if total%each != 0 {
		return nil, fmt.Errorf("%d %s do not fill whole instances of --into, which has %d", total, unit, each)
	}
	if err := layout.Of(dst).CheckCount(total / each); err != nil {
		return nil, err
	}
	var rules *elem.Rules
	if o.converts {
		rules = new(elem.Rules)
	}
	text, err := move.ExplainMove(move.Unbound(layout.Of(dst), total/each), move.Unbound(layout.Of(src), count), o.op, rules)
	return lines(text), err
}

func numElements(t *ddt.Type) (n int) {
	for _, count := range t.Elements() {
		n += count
	}
	return n
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }
