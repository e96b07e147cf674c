package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func text(s string) func(*os.File) error {
	return func(f *os.File) error {
		_, err := f.WriteString(s)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, path, content string, entries int) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, content)
	}
	if list, _ := os.ReadDir(filepath.Dir(path)); len(list) != entries {
		t.Errorf("the directory holds %v, want %d entries", list, entries)
	}
}

func TestOldFileStaysUntilTheEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, 3, true, text("old")))
	must(t, Write(path, 3, false, func(f *os.File) error {
		defer expect(t, path, "old", 2)
		return text("new")(f)
	}))
	expect(t, path, "new", 1)
}

func TestFailureLeavesNothingAndNamesTheOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, 3, false, text("old")))
	full := errors.New("no space left")
	err := Write(path, 4, false, func(f *os.File) error {
		must(t, text("ha")(f))
		return &fs.PathError{Op: "write", Path: f.Name(), Err: full}
	})
	if !errors.Is(err, full) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want the cause and %s", err, path)
	}
	expect(t, path, "old", 1)
}

func TestTheDirectoryIsBlamedForRefusingAFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "absent")
	if err := Write(filepath.Join(dir, "out"), 0, false, text("")); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "the directory "+dir+":") {
		t.Errorf("got %v", err)
	}
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and modes")
	}
	dir := t.TempDir()
	path, link := filepath.Join(dir, "out"), filepath.Join(dir, "link")
	must(t, os.Symlink("out", link))
	must(t, Write(link, 3, false, text("old")))
	must(t, os.Chmod(path, 0o606))
	must(t, Write(link, 3, false, text("new")))
	expect(t, path, "new", 2)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o606 {
		t.Errorf("the mode became %v", info.Mode())
	}

	loop := filepath.Join(dir, "loop")
	must(t, os.Symlink("loop", loop))
	if Write(loop, 0, false, text("")) == nil {
		t.Error("a loop of links was written")
	}
}

func TestAFolderThatCannotBeRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix modes")
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	must(t, Write(path, 3, false, text("old")))
	must(t, os.Chmod(dir, 0o333))
	err := Write(path, 3, true, text("new"))
	must(t, errors.Join(err, os.Chmod(dir, 0o700)))
	expect(t, path, "new", 1)
}

func TestAnErrorAtCloseKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	if err := Write(path, 0, false, (*os.File).Close); !errors.Is(err, os.ErrClosed) || exists(path) {
		t.Errorf("got %v", err)
	}
	// Only a flush can see the closed file first, so this shows that a replacement has one.
	must(t, Write(path, 3, false, text("old")))
	err := Write(path, 0, false, (*os.File).Close)
	if err == nil || !strings.HasPrefix(err.Error(), "sync "+path) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "old", 1)
}

func TestSeveralFilesAreReplacedTogetherOrNotAtAll(t *testing.T) {
	t.Chdir(t.TempDir())
	stage := func(content string, names ...string) (files []Staged) {
		for _, name := range names {
			s, err := Stage(name, 3, false, text(content))
			must(t, err)
			files = append(files, s)
		}
		return files
	}
	must(t, Commit(stage("old", "a", "b", "stale")...))
	for lost := range 3 {
		files := stage("new", "a", "fresh", "b")
		files[lost].Discard()
		if Commit(append(files, Removal("stale"))...) == nil {
			t.Fatal("a file that is gone was committed")
		}
		for _, name := range []string{"a", "b", "stale"} {
			expect(t, name, "old", 3)
		}
	}
	must(t, Commit(append(stage("new", "a", "fresh", "b"), Removal("stale"))...))
	for _, name := range []string{"a", "b", "fresh"} {
		expect(t, name, "new", 3)
	}
}
