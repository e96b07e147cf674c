// Command cycles fails if the files of a package use each other in a circle. It takes the
// directory of a module, and patterns of packages.
package main

import (
	"fmt"
	"go/token"
	"log"
	"maps"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// A graph has, for each file, a name that it uses from each other file.
type graph map[string]map[string]string

func graphOf(p *packages.Package) graph {
	g := graph{}
	fileAt := func(pos token.Pos) string { return p.Fset.Position(pos).Filename }
	for use, object := range p.TypesInfo.Uses {
		if from, to := fileAt(use.Pos()), fileAt(object.Pos()); object.Pkg() == p.Types && from != to {
			if g[from] == nil {
				g[from] = map[string]string{}
			}
			g[from][to] = object.Name()
		}
	}
	return g
}

// circle returns the uses that lead from the last file of a path back into it, or "".
func (g graph) circle(path []string, done map[string]bool) string {
	file := path[len(path)-1]
	if first := slices.Index(path, file); first < len(path)-1 {
		text := ""
		for i := first; i < len(path)-1; i++ {
			text += fmt.Sprintf("\n%s uses %s of %s", path[i], g[path[i]][path[i+1]], path[i+1])
		}
		return text
	}
	if done[file] {
		return ""
	}
	done[file] = true
	for _, used := range slices.Sorted(maps.Keys(g[file])) {
		if text := g.circle(append(path, used), done); text != "" {
			return text
		}
	}
	return ""
}

func main() {
	log.SetFlags(0)
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: os.Args[1]}, os.Args[2:]...)
	if err != nil {
		log.Fatal(err)
	}
	if packages.PrintErrors(loaded) > 0 {
		os.Exit(1)
	}
	for _, p := range loaded {
		g, done := graphOf(p), map[string]bool{}
		for _, file := range slices.Sorted(maps.Keys(g)) {
			if text := g.circle([]string{file}, done); text != "" {
				log.Fatalf("the files of %s use each other in a circle:%s", p.PkgPath, text)
			}
		}
	}
}
