// Package native compiles C into shared libraries and calls them, without cgo.
package native

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Compiler is a C compiler with a cache of what it has built.
type Compiler struct {
	Version string // the first line of its own account

	command  []string
	language string
	cache    string
}

// FindCompiler returns the compiler that the variable CC names, or else gcc.
func FindCompiler() (*Compiler, error) {
	if errNoLoader != nil {
		return nil, errNoLoader
	}
	c := &Compiler{language: "c", command: strings.Fields(os.Getenv("CC"))}
	if len(c.command) == 0 {
		c.command = []string{"gcc"}
	}
	version, err := c.run("", "--version")
	if err != nil {
		return nil, fmt.Errorf("no C compiler (install gcc, or set CC): %w", err)
	}
	c.Version, _, _ = strings.Cut(version, "\n")
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	c.cache = filepath.Join(cache, "ddt-bench")
	return c, os.MkdirAll(c.cache, 0o700)
}

// ForCPlusPlus returns the same compiler for C++. The caller links that language's library.
func (c *Compiler) ForCPlusPlus() *Compiler {
	other := *c
	other.language = "c++"
	return &other
}

func (c *Compiler) run(input string, args ...string) (string, error) {
	cmd := exec.Command(c.command[0], slices.Concat(c.command[1:], args)...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", c.command[0], err, strings.TrimSpace(string(exit.Stderr)))
	}
	return string(out), err
}

// Load compiles source with the given flags, unless the cache has the result,
// and loads it.
func (c *Compiler) Load(source string, flags ...string) (Library, error) {
	// With its macros kept, the preprocessor's output also covers the headers,
	// the compiler's version, and the CPU that -march=native stands for.
	expanded, err := c.run(source, slices.Concat([]string{"-E", "-dD", "-x", c.language, "-"}, flags)...)
	if err != nil {
		return Library{}, err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", c.command, flags, expanded))
	path := filepath.Join(c.cache, fmt.Sprintf("%x.so", key[:16]))
	if _, err := os.Stat(path); err != nil {
		if err := c.compile(path, source, flags); err != nil {
			return Library{}, err
		}
	}
	return open(path)
}

// compile renames its output into place, so that the cache never holds half a file.
func (c *Compiler) compile(path, source string, flags []string) error {
	partial := fmt.Sprintf("%s.%d", path, os.Getpid())
	if _, err := c.run(source, slices.Concat([]string{"-shared", "-fPIC", "-o", partial, "-x", c.language, "-"}, flags)...); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// A Library is a loaded shared library. Its symbols, and those of the libraries
// that it needs, are its own: two MPIs can live in one process.
type Library struct{ handle uintptr }
