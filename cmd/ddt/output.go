package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/store"
)

const outputHelp = `OUT appears whole or not at all, also after Ctrl-C or on a full disk, and may not
be IN. "-" is standard input or output.`

func addSync(cmd *cobra.Command, sync *bool) {
	cmd.Flags().BoolVar(sync, "sync", false, "wait until the result is on the disk")
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

var errInterrupted = errors.New("interrupted")

// interruptible turns Ctrl-C and its like into an error while work runs, for work
// that has to clean up or to say what it left. At other times they end the process.
func interruptible(work func(context.Context) error) error {
	// Under nohup, or in the background of a script, some signals are meant to be ignored.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), append(signals, syscall.SIGTERM)...)
	defer stop()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// A precious file is one that a command reads, and so must not write.
type precious struct {
	role string
	info fs.FileInfo // nil if there is no such file
}

func theInput(in *input.File) precious { return precious{"the input", in.Info} }

// roleOf returns the role of the precious file that info describes, or "".
func roleOf(info fs.FileInfo, files []precious) string {
	for _, f := range files {
		if os.SameFile(info, f.info) && input.IsSeekable(info) {
			return f.role
		}
	}
	return ""
}

// isStandardOutput is also true of another name for the same file.
func isStandardOutput(path string) bool {
	stdout, _ := os.Stdout.Stat()
	info, _ := os.Stat(path)
	return path == input.Standard || os.SameFile(info, stdout)
}

// isStream is true of an output that is already there: a descriptor, a pipe or a device.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return isStandardOutput(path) || isDescriptor(path) || err == nil && !info.Mode().IsRegular()
}

func openStream(path string) (*os.File, error) {
	if isStandardOutput(path) {
		return os.Stdout, nil
	}
	if f, err := openDescriptor(path); f != nil || err != nil {
		return f, err
	}
	return os.OpenFile(path, os.O_WRONLY, 0)
}

// A content is what a command writes.
type content struct {
	files  []format.Output
	size   int64 // in the bytes that progress counts
	isText bool
}

func textFile(path, text string) content {
	return content{files: []format.Output{format.Flat(path, []byte(text))}, isText: true}
}

func (c content) checkKeeps(keep []precious) error {
	for _, f := range c.files {
		info, _ := os.Stat(f.Path) // creating the file names any cause but its absence
		if f.Path == input.Standard {
			info, _ = os.Stdout.Stat()
		}
		if role := roleOf(info, keep); role != "" {
			return fmt.Errorf("the output %s is %s; choose another name", f.Path, role)
		}
	}
	return nil
}

// write writes all of the files or none, and never one of those to keep.
func (c content) write(sync bool, keep ...precious) error {
	if err := c.checkKeeps(keep); err != nil {
		return err
	}
	for _, f := range c.files {
		switch {
		case f.Path == "":
			return errors.New("the name of the output is empty")
		case isStream(f.Path) && len(c.files) > 1:
			return fmt.Errorf("%s is not a regular file, as one of several outputs must be", f.Path)
		case isStream(f.Path):
			return c.send(sync)
		}
	}
	files := make([]format.Output, len(c.files))
	for i, f := range c.files {
		files[i] = abandonable(f)
	}
	bar := beginWork(c.size)
	defer bar.clear()
	err := interruptible(func(ctx context.Context) error { return store.Write(ctx, files, sync, bar.options()) })
	switch {
	case !errors.Is(err, errInterrupted):
		return err
	case len(files) > 1:
		return fmt.Errorf("%w; nothing was written", err)
	}
	return fmt.Errorf("%w; %s was not written", err, files[0].Path)
}

// abandonable lets an interrupt end the command while it waits on a pipe, which no context can end.
func abandonable(out format.Output) format.Output {
	fill := out.Fill
	out.Store = func(ctx context.Context, f *os.File, opts file.Options) error {
		done := make(chan error, 1)
		go func() { done <- fill(ctx, f, opts) }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return out
}

func (c content) send(sync bool) error {
	stream, err := openStream(c.files[0].Path)
	if err != nil {
		return err
	}
	if isTerminal(stream) {
		if !c.isText {
			return errors.New("the output is binary and would go to the terminal; name a file, or use a pipe")
		}
		c.size = 0 // a bar would run into the text
	}
	bar := beginWork(c.size)
	defer bar.clear()
	if err := c.files[0].Stream(context.Background(), stream, bar.options()); err != nil {
		return err
	}
	if info, err := stream.Stat(); sync && err == nil && input.IsSeekable(info) {
		return stream.Sync()
	}
	if stream == os.Stdout {
		return nil
	}
	return stream.Close()
}
