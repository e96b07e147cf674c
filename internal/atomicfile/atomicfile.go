// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// maxLinks bounds a chain of symbolic links, as the kernel does.
const maxLinks = 40

// Write lets fill write a new file, which then takes the place of path. On any error
// path is as it was. See [Stage] and [Commit].
func Write(path string, size int64, flush bool, fill func(*os.File) error) error {
	staged, err := Stage(path, size, flush, fill)
	if err != nil {
		return err
	}
	return Commit(staged)
}

// A Staged file is complete, and waits under a hidden name to take the place of another.
type Staged struct {
	path   string // as the user gave it
	target string // after symbolic links
	temp   string // empty if the target is only to be removed
	flush  bool
}

// Stage makes a file beside path, and lets fill write it. On any error it is removed.
//
// Room for size bytes is claimed first where the system can, so that a full disk is
// found before the work. An old file at path hands on its permissions and extended
// attributes, and its owner and group as far as the system allows. A symbolic link is
// written through.
//
// The data is flushed to the disk if an old file is at stake, as a power cut could
// otherwise lose both. With flush it always is, and [Commit] flushes the new name too.
func Stage(path string, size int64, flush bool, fill func(*os.File) error) (Staged, error) {
	target, err := resolve(path)
	if err != nil {
		return Staged{}, err
	}
	s := Staged{path: path, target: target, temp: hiddenBeside(target), flush: flush}
	f, err := create(s.temp, target)
	if err != nil {
		return Staged{}, s.blame(err)
	}
	err = reserve(f, size)
	if err == nil {
		err = fill(f)
	}
	if err == nil && (flush || exists(target)) {
		err = f.Sync()
	}
	err = cmp.Or(err, f.Close())
	if err != nil {
		s.Discard()
		return Staged{}, s.blame(err)
	}
	return s, nil
}

// Removal returns what takes the file or the link at path away, as a part of a [Commit].
func Removal(path string) Staged { return Staged{path: path, target: path} }

// Discard removes a file that is not to be committed.
func (s Staged) Discard() {
	if s.temp != "" {
		_ = os.Remove(s.temp) // the error that led here is the cause
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// folderOf does not clean the path, which would change the meaning of "link/..".
func folderOf(path string) string {
	dir, _ := filepath.Split(path)
	return dir
}

func hiddenBeside(path string) string { return folderOf(path) + ".ddt-" + rand.Text() }

// resolve follows symbolic links, also to a file that does not exist yet.
func resolve(path string) (string, error) {
	for range maxLinks {
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(link) {
			link = folderOf(path) + link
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

// blame names the path in an error about the temporary file, which the user never sees.
func (s Staged) blame(err error) error {
	onFile, ok := errors.AsType[*fs.PathError](err)
	if ok && onFile.Path == s.temp {
		return &fs.PathError{Op: onFile.Op, Path: s.path, Err: onFile.Err}
	}
	onRename, ok := errors.AsType[*os.LinkError](err)
	if ok {
		return &fs.PathError{Op: "replace", Path: s.path, Err: onRename.Err}
	}
	return err
}
