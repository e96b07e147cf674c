//go:build unix

package notation_test

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ddt/ddt/internal/notation"
)

// All but the first page of the text is unreadable, so work on it would fault.
func TestEarlyMistakeLeavesTheRestUnread(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 4*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		err = unix.Mprotect(memory[page:], unix.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for _, c := range []struct{ start, filler string }{
		{"?", "x"}, {"?", " "}, {"", "\x00"}, {"", "\xff"}, {"", "7"}, {"", "1,"}, {`"`, "x"}, {"", "a,b\n"}, {"", "int "},
		{"-", "7"}, {"int; ", "x"}, {"dup(int ", "x"}, {"flaot64;", " "}, {"contiguous(", "7"}, {"contiguous(-1, int)", " "},
		{"indexed_block(1, [0, ?", "1,"}, {"n = 1/0;", " "},
	} {
		copy(memory[:page], c.start+strings.Repeat(c.filler, page))
		if _, err := notation.Parse(unsafe.String(&memory[0], len(memory))); err == nil {
			t.Errorf("%+q parsed", c)
		}
	}
	if err := unix.Munmap(memory); err != nil {
		t.Error(err)
	}
}
