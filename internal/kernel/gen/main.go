// Command gen writes the assembly of package kernel, and the Go tables that list
// it, into the directory that it is given. It is a module of its own, so that
// users of ddt do not inherit avo.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/ddt/ddt/internal/kernel/gen/amd64"
	"github.com/ddt/ddt/internal/kernel/gen/arm64"
	"github.com/ddt/ddt/internal/kernel/gen/portable"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gen DIRECTORY")
	}
	for arch, generate := range map[string]func() (assembly, tables []byte, err error){
		"amd64": amd64.Generate,
		"arm64": arm64.Generate,
	} {
		assembly, tables, err := generate()
		if err != nil {
			log.Fatalf("%s: %v", arch, err)
		}
		write("kernels_"+arch+".s", assembly)
		write("kernels_"+arch+".go", tables)
	}
	table, err := portable.Generate()
	if err != nil {
		log.Fatal(err)
	}
	write("kernels_portable.go", table)
}

func write(name string, text []byte) {
	if err := os.WriteFile(filepath.Join(os.Args[1], name), text, 0o644); err != nil {
		log.Fatal(err)
	}
}
