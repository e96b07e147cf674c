// Command gen writes the assembly of the prebuilt tier, and the Go tables that list it, below
// the directory that it is given for internal/kernel. It is a module of its own, so that
// users of ddt do not inherit avo.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/ddt/ddt/internal/kernel/gen/amd64"
	"github.com/ddt/ddt/internal/kernel/gen/arm64"
	"github.com/ddt/ddt/internal/kernel/gen/convert"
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
		write("asm/generated_"+arch+".s", assembly)
		write("asm/generated_"+arch+".go", tables)
	}
	convert.Generate(write)
}

func write(name string, text []byte) {
	path := filepath.Join(os.Args[1], name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)); err != nil {
		log.Fatal(err)
	}
}
