//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"golang.org/x/sys/unix"
)

var descriptorFolder = regexp.MustCompile(`^(/dev|/proc/\d+(/task/\d+)?)/fd$`)

// openDescriptor returns the descriptor that a path such as /dev/fd/3 or /dev/stderr names,
// or nil for any other path. Opening the path instead would lose the descriptor's position
// and its append mode.
func openDescriptor(path string) (*os.File, error) {
	fd, ok := descriptorNumber(path)
	if !ok {
		return nil, nil
	}
	named, err := os.Stat(path)
	if err == nil && !named.Mode().IsRegular() {
		return nil, nil // a pipe or a device has no position
	}
	// What this process has opened for itself is closed on exec. What it inherited is not.
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil, fmt.Errorf("%s: the command was not given descriptor %d", path, fd)
	}
	copied, err := unix.Dup(fd)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := os.NewFile(uintptr(copied), path)
	if info, err := f.Stat(); err != nil || !os.SameFile(info, named) {
		_ = f.Close() // nothing was written
		return nil, fmt.Errorf("%s is a descriptor of another process", path)
	}
	return f, nil
}

func isDescriptor(path string) bool {
	_, ok := descriptorNumber(path)
	return ok
}

// descriptorNumber follows symbolic links until one lies in a folder of descriptors.
func descriptorNumber(path string) (fd int, ok bool) {
	const maxLinks = 40 // the kernel's limit
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			break
		}
		if absolute, _ := filepath.Abs(dir); descriptorFolder.MatchString(absolute) {
			fd, err := strconv.Atoi(name)
			return fd, err == nil
		}
		path, err = os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(path) {
			path = dir + "/" + path
		}
	}
	return 0, false
}
