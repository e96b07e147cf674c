package main

import (
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/input"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(oneLine(err), says) {
		t.Errorf("got %v, want an error that says %q", err, says)
	}
}

// endless repeats a text for ever, and counts what is taken.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestTypeFileThatStartsWrongIsNotReadOn(t *testing.T) {
	for _, c := range []struct{ start, rest, says string }{
		{"!", " ", "column 1"},
		{"", "x", "unknown name"},
		{"", "1,2,3\n", "expected a type"},
		{"indexed_block(1, [0, 1.5", ", 2", `"1.5"`},
		{"ddt\x07", "a", "version 7"},
	} {
		rest := &endless{text: c.rest}
		in := input.OfReader("type", io.MultiReader(strings.NewReader(c.start), io.LimitReader(rest, 8<<20)))
		_, err := decodeType(in)
		if wantError(t, err, c.says); rest.read > 1<<20 {
			t.Errorf("%q: %d bytes were read", c.start, rest.read)
		}
	}
}

func TestLongTypeFilesAreRead(t *testing.T) {
	long := strings.Repeat("1234567 ", 140_000)
	for _, text := range []string{
		"indexed_block(1, [" + strings.ReplaceAll(long, " ", ",") + "], int8)",
		`named("` + long + `", int8)`,
		"vector #" + long + "\n(1, 1, 1, int8)",
		"int8 #" + long,
		"/*" + long + "*/ int8",
	} {
		want, err := ddt.Parse(text)
		check(t, err)
		if got, err := decodeType(input.OfReader("type", strings.NewReader(text))); err != nil || got.Size() != want.Size() {
			t.Errorf("%.30q: %v", text, err)
		}
	}
}

func TestTypeFilePastTheLimitIsNotLoaded(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "long", bytes.Repeat([]byte(" "), 1<<20))
	check(t, os.Truncate("long", math.MaxInt32))
	_, err := run("segments", "@long")
	wantError(t, err, "long: it is too long")
}

func TestTargetThatChangesUnderTheWork(t *testing.T) {
	t.Chdir(t.TempDir())
	cut := func() error { return os.Truncate("target", 1) }
	for _, c := range []struct {
		before, during func() error
		says           string
	}{
		{before: cut, says: "target shrank from 4 bytes to 1; nothing was written"},
		{during: cut, says: "target shrank from 4 bytes to 1; target may be changed in part"},
		{during: func() error { return os.Rename("target", "moved") }, says: "target was moved"},
	} {
		write(t, "target", []byte("abcd"))
		target, err := openTarget("target")
		check(t, err)
		if c.before != nil {
			check(t, c.before())
		}
		wantError(t, target.change(4, false, func(context.Context, io.WriterAt, file.Options) error { return c.during() }), c.says)
		target.close()
	}
}

func TestInputThatShrinksIsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "in", []byte("abcd"))
	in, err := input.Open("in")
	check(t, err)
	defer in.Close()
	check(t, os.Truncate("in", 1))
	wantError(t, in.Transfer(file.Layout{Type: ddt.Byte, Count: 4}, func(r io.ReaderAt, from file.Layout) error {
		return file.Pack(t.Context(), io.Discard, r, from, nil)
	}), "in shrank while it was read")
}
