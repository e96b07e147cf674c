package ddt

import (
	"github.com/ddt/ddt/internal/inspect"
	"github.com/ddt/ddt/internal/plan"
)

func init() {
	inspect.InPlace = func(v inspect.View) (read, write bool) {
		return v.(interface{ inPlace() (bool, bool) }).inPlace()
	}
}

func (w window) inPlace() (read, write bool) {
	read = w.form != nil && w.form.err == nil && !w.form.recodes
	return read, read && !w.form.elems.has(plan.Bool)
}
