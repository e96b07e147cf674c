package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/atomicfile"
	"github.com/ddt/ddt/internal/input"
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

// An output is where a result goes: a new file, or a stream that is already there.
type output struct {
	path   string
	stream *os.File // a descriptor, a pipe or a device
	sync   bool
}

func openOutput(path string, sync bool, keep ...precious) (output, error) {
	if path == "" {
		return output{}, errors.New("the name of the output is empty")
	}
	out := output{path: path, sync: sync}
	stdout, _ := os.Stdout.Stat()
	info := stdout
	if path != input.Standard {
		info, _ = os.Stat(path) // creating the file names any cause but its absence
	}
	if role := roleOf(info, keep); role != "" {
		return out, fmt.Errorf("the output %s is %s; choose another name", path, role)
	}
	if path == input.Standard || os.SameFile(info, stdout) {
		out.stream = os.Stdout
		return out, nil
	}
	var err error
	out.stream, err = openDescriptor(path)
	if out.stream == nil && err == nil && info != nil && !info.Mode().IsRegular() {
		out.stream, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	return out, err
}

// A content is what an output gets.
type content struct {
	size    int   // in the bytes that progress counts
	reserve int64 // bytes that the file is sure to take
	isText  bool
	names   []string // of the arrays in an archive
	stream  func(context.Context, io.Writer, file.Options) error
	// save, if it is not nil, does the same as stream but is free in its order.
	save func(context.Context, *os.File, file.Options) error
	// check, if it is not nil, has the last word on whether a new file appears.
	check func() error
}

func (out output) writeText(text string) error {
	return out.write(content{isText: true, stream: func(_ context.Context, w io.Writer, _ file.Options) error {
		_, err := io.WriteString(w, text)
		return err
	}})
}

func (out output) write(c content) error {
	if out.stream != nil {
		return out.send(c)
	}
	bar := newProgress(c.size)
	defer bar.clear()
	err := interruptible(func(ctx context.Context) error {
		return atomicfile.Write(out.path, c.reserve, out.sync, func(f *os.File) error {
			// The work may be waiting on a pipe, which no context can end.
			done := make(chan error, 1)
			go func() { done <- c.fill(ctx, f, true, bar.options()) }()
			select {
			case err := <-done:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	if errors.Is(err, errInterrupted) {
		return fmt.Errorf("%w; %s was not written", err, out.path)
	}
	return err
}

func (c content) fill(ctx context.Context, f *os.File, isNew bool, opts file.Options) (err error) {
	if isNew && c.save != nil {
		err = c.save(ctx, f, opts)
	} else {
		err = c.stream(ctx, f, opts)
	}
	if err == nil && c.check != nil {
		return c.check()
	}
	return err
}

func (out output) send(c content) error {
	var bar progress
	switch {
	case !isTerminal(out.stream):
		bar = newProgress(c.size)
		defer bar.clear()
	case !c.isText:
		return errors.New("the output is binary and would go to the terminal; name a file, or use a pipe")
	}
	if err := c.fill(context.Background(), out.stream, false, bar.options()); err != nil {
		return err
	}
	if info, err := out.stream.Stat(); out.sync && err == nil && input.IsSeekable(info) {
		return out.stream.Sync()
	}
	if out.stream == os.Stdout {
		return nil
	}
	return out.stream.Close()
}
