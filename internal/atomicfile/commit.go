package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"syscall"
)

// Commit puts staged files in their places, all or none of them.
//
// One file takes one rename. Of several, the old ones are first renamed to NAME.old-…,
// from the last to the first, and the new ones then appear from the first to the last.
// So old and new files never stand side by side, even if the process is killed, and an
// index that is given last names only files that are there.
func Commit(files ...Staged) error {
	var done journal
	olds, err := done.replace(files)
	if err != nil {
		done.undo()
		for _, s := range files {
			s.Discard()
		}
		return err
	}
	flushed := map[string]bool{}
	for _, s := range files {
		dir := folderOf(s.target)
		if (s.flush || len(olds) > 0) && !flushed[dir] {
			flushed[dir] = true
			err = errors.Join(err, syncDir(dir+"."))
		}
	}
	for _, old := range olds {
		_ = os.Remove(old) // the new files are in place, whatever becomes of this one
	}
	if err != nil {
		return fmt.Errorf("%s is written, but its name may not be on the disk yet: %w", files[0].path, err)
	}
	return nil
}

// A journal lists the renames that have been done.
type journal []struct{ from, to string }

func (j *journal) rename(from, to string) error {
	err := os.Rename(from, to)
	if err == nil {
		*j = append(*j, struct{ from, to string }{from, to})
	}
	return err
}

func (j journal) undo() {
	for _, step := range slices.Backward(j) {
		_ = os.Rename(step.to, step.from) // nothing more can be done
	}
}

// replace returns the names under which the old files wait to be removed.
func (j *journal) replace(files []Staged) (olds []string, err error) {
	if len(files) == 1 && files[0].temp != "" {
		return nil, files[0].blame(j.rename(files[0].temp, files[0].target))
	}
	if slices.ContainsFunc(files, func(s Staged) bool { return exists(s.target) }) {
		// Stage has flushed only the files that take an old one's very name.
		for _, s := range files {
			if err := s.sync(); err != nil {
				return nil, s.blame(err)
			}
		}
	}
	for _, s := range slices.Backward(files) {
		if !exists(s.target) {
			continue
		}
		old := s.target + ".old-" + rand.Text()[:8]
		if err := j.rename(s.target, old); err != nil {
			return nil, s.blame(err)
		}
		olds = append(olds, old)
	}
	for _, s := range files {
		if s.temp == "" {
			continue
		}
		if err := j.rename(s.temp, s.target); err != nil {
			return nil, s.blame(err)
		}
	}
	return olds, nil
}

func (s Staged) sync() error {
	if s.temp == "" || s.flush || exists(s.target) {
		return nil
	}
	f, err := os.OpenFile(s.temp, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// syncDir flushes the names in a folder, where that can be done: not on Windows, not in a
// folder that may be written but not read, and not on every file system.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	d, err := os.Open(dir)
	if err == nil {
		err = errors.Join(d.Sync(), d.Close())
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
