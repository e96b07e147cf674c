// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// maxLinks bounds a chain of symbolic links, as the kernel does.
const maxLinks = 40

// Write makes a file beside path, lets fill write size bytes to it, and renames it
// to path. On any error the file is removed and path is as it was.
//
// Room for the bytes is claimed first where the system can, so that a full disk
// is found before the work. A file that is replaced hands on its permissions and
// extended attributes, and its owner and group as far as the system allows. A
// symbolic link is written through. If flush is set, the data and the new name are
// on the disk when Write returns.
func Write(path string, size int64, flush bool, fill func(*os.File) error) (err error) {
	target, err := resolve(path)
	if err != nil {
		return err
	}
	// Split does not clean the path, which would change the meaning of "link/..".
	dir, _ := filepath.Split(target)
	temp := dir + ".ddt-" + rand.Text()
	defer func() { err = blame(err, temp, path) }()

	f, err := create(temp, target)
	if err != nil {
		return err
	}
	if err = reserve(f, size); err == nil {
		err = fill(f)
	}
	if err == nil && flush {
		err = f.Sync()
	}
	if closing := f.Close(); err == nil {
		err = closing
	}
	if err == nil {
		err = os.Rename(temp, target)
	}
	if err != nil {
		_ = os.Remove(temp) // the first error is the cause
		return err
	}
	if flush {
		return syncDir(dir + ".")
	}
	return nil
}

// resolve follows symbolic links, also to a file that does not exist yet.
func resolve(path string) (string, error) {
	for range maxLinks {
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(link) {
			dir, _ := filepath.Split(path)
			link = dir + link
		}
		path = link
	}
	return "", &fs.PathError{Op: "open", Path: path, Err: errors.New("too many levels of symbolic links")}
}

func create(temp, target string) (*os.File, error) {
	old, err := os.Stat(target)
	if errors.Is(err, fs.ErrNotExist) {
		return createIn(temp, target, 0o666)
	}
	if err != nil {
		return nil, err
	}
	// A rename asks only the directory, and would replace a write-protected file.
	probe, err := os.OpenFile(target, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) || old.IsDir() {
		return nil, err
	}
	_ = probe.Close() // nothing was written
	// Nobody else may open the file before it has its group.
	f, err := createIn(temp, target, old.Mode().Perm()&0o700)
	if err != nil {
		return nil, err
	}
	mode := old.Mode().Perm()
	if keepOwner(f, old) {
		copyAttributes(f, target)
	} else {
		// What the old group was allowed must not pass to another.
		mode = mode&^0o070 | mode&0o007<<3
	}
	_ = f.Chmod(mode) // not every file system has modes
	return f, nil
}

// createIn blames the directory, as it is what refuses a new file.
func createIn(temp, target string, mode fs.FileMode) (*os.File, error) {
	f, err := os.OpenFile(temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("writing %s takes a new file in the directory %s: %w", target, filepath.Dir(temp), e.Err)
	}
	return f, err
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a directory cannot be flushed there
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// blame names path in an error about the temporary file, which the user never sees.
func blame(err error, temp, path string) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == temp {
		return &fs.PathError{Op: e.Op, Path: path, Err: e.Err}
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok && e.Old == temp {
		return &fs.PathError{Op: "replace", Path: path, Err: e.Err}
	}
	return err
}
