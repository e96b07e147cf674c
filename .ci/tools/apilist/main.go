// Command apilist prints the public API of some packages of a module, a feature
// to a line, so that a change which could break a user removes a line.
package main

import (
	"fmt"
	"go/types"
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: apilist MODULE-DIRECTORY PACKAGE-DIRECTORY...")
	}
	var patterns []string
	for _, dir := range os.Args[2:] {
		patterns = append(patterns, "./"+dir)
	}
	config := &packages.Config{Dir: os.Args[1], Mode: packages.NeedName | packages.NeedTypes, BuildFlags: []string{"-tags=mpi"}}
	loaded, err := packages.Load(config, patterns...)
	if err != nil {
		log.Fatal(err)
	}
	if packages.PrintErrors(loaded) > 0 {
		os.Exit(1)
	}
	for _, p := range loaded {
		l := lister{p.Types}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				l.list(object)
			}
		}
	}
}

type lister struct{ *types.Package }

func (l lister) line(words ...string) { fmt.Println(l.Name() + ": " + strings.Join(words, " ")) }

func (l lister) spell(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == l.Package {
			return ""
		}
		return p.Name()
	})
}

func (l lister) list(object types.Object) {
	switch name := object.Name(); o := object.(type) {
	case *types.Const:
		l.line("const", name, l.spell(o.Type()), "=", o.Val().ExactString())
	case *types.Var:
		l.line("var", name, l.spell(o.Type()))
	case *types.Func:
		l.line("func", name+l.signature(o))
	case *types.TypeName:
		l.listType(name, o.Type())
	}
}

func (l lister) listType(name string, t types.Type) {
	if s, ok := t.Underlying().(*types.Struct); ok {
		l.line("type", name, "struct")
		for field := range s.Fields() {
			if field.Exported() {
				l.line("field", name+"."+field.Name(), l.spell(field.Type()))
			}
		}
	} else {
		l.line("type", name, l.spell(t.Underlying()))
	}
	if types.Comparable(t) {
		l.line("comparable", name)
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f, ok := method.Obj().(*types.Func); ok && f.Exported() {
			l.line("method", "("+l.spell(f.Signature().Recv().Type())+")", f.Name()+l.signature(f))
		}
	}
}

// signature leaves out the names of parameters, which no caller depends on.
func (l lister) signature(f *types.Func) string {
	tuple := func(vars *types.Tuple, variadic bool) string {
		var list []string
		for v := range vars.Variables() {
			list = append(list, l.spell(v.Type()))
		}
		if variadic {
			list[len(list)-1] = "..." + strings.TrimPrefix(list[len(list)-1], "[]")
		}
		return "(" + strings.Join(list, ", ") + ")"
	}
	s, text := f.Signature(), ""
	for param := range s.TypeParams().TypeParams() {
		text += "[" + param.Obj().Name() + " " + l.spell(param.Constraint()) + "]"
	}
	text += tuple(s.Params(), s.Variadic())
	if s.Results().Len() > 0 {
		text += " " + tuple(s.Results(), false)
	}
	return text
}
