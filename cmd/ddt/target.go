package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/input"
)

// A target is a file that is changed in place.
type target struct {
	path     string
	contents *input.File
	writer   *os.File
	size     int64
}

func openTarget(path string, keep ...precious) (*target, error) {
	if path == input.Standard {
		return nil, errors.New("TARGET is changed in place, so it cannot be standard output")
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; TARGET must be a file that exists", err)
	case !input.IsSeekable(info):
		return nil, fmt.Errorf("%s is not a regular file, so it cannot be changed in place", path)
	case roleOf(info, keep) != "":
		return nil, fmt.Errorf("the target %s is %s; read from a copy", path, roleOf(info, keep))
	}
	t := &target{path: path}
	if t.writer, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	if t.contents, err = input.Of(path, t.writer); err != nil {
		return nil, err
	}
	t.size, err = t.contents.Length(input.All)
	return t, err
}

func (t *target) close() { t.contents.Close() }

// change lets write move size bytes into the target, and then closes it.
func (t *target) change(size int, sync bool, write func(context.Context, io.WriterAt, file.Options) error) error {
	// Much time may have passed in waiting for a pipe.
	if err := t.checkIntact(); err != nil {
		return fmt.Errorf("%w; nothing was written", err)
	}
	bar := beginWork(int64(size))
	defer bar.clear()
	err := interruptible(func(ctx context.Context) error { return write(ctx, t.writer, bar.options()) })
	if err == nil && sync {
		err = t.writer.Sync()
	}
	if err = cmp.Or(t.checkIntact(), err, t.writer.Close()); err != nil {
		return fmt.Errorf("%w; %s may be changed in part", err, t.path)
	}
	return nil
}

// checkIntact fails if the file is shorter than it was, or no longer has its name.
// Package file watches the length during a transfer.
func (t *target) checkIntact() error {
	if info, err := os.Stat(t.path); err != nil || !os.SameFile(info, t.contents.Info) {
		return fmt.Errorf("%s was moved, removed or replaced", t.path)
	}
	size, err := t.writer.Seek(0, io.SeekEnd)
	if err == nil && size < t.size {
		return fmt.Errorf("%s shrank from %d bytes to %d", t.path, t.size, size)
	}
	return err
}
