package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/cmd/ddt/internal/atomicfile"
	"github.com/ddt/ddt/file"
)

const outputHelp = `OUT appears whole or not at all, also after Ctrl-C or on a full disk, and may not
be IN. "-" is standard input or output.`

// maxWorkers is as many goroutines as one file keeps busy.
const maxWorkers = 4

func addSync(cmd *cobra.Command, sync *bool) {
	cmd.Flags().BoolVar(sync, "sync", false, "flush the result to the disk before exiting")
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

// An output is where a result goes: a new file, or a stream that is already there.
type output struct {
	path   string
	stream *os.File // standard output, a pipe or a device
	sync   bool
}

// openOutput refuses a path that names source, which may be nil.
func openOutput(path string, source fs.FileInfo, sync bool) (output, error) {
	if path == "" {
		return output{}, errors.New("the name of the output is empty")
	}
	out := output{path: path, sync: sync}
	stdout, _ := os.Stdout.Stat()
	info, err := stdout, error(nil)
	if path != standardStream {
		if info, err = os.Stat(path); err != nil {
			return out, nil // creating the file names any cause but its absence
		}
	}
	switch {
	case os.SameFile(info, source) && isSeekable(info):
		err = fmt.Errorf("the output %s is the input; choose another name", path)
	case path == standardStream || os.SameFile(info, stdout):
		out.stream = os.Stdout
	case !info.Mode().IsRegular():
		out.stream, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	return out, err
}

func (out output) writeText(text string) error {
	write := func(f *os.File) error {
		_, err := f.WriteString(text)
		return err
	}
	if out.stream != nil {
		return write(out.stream)
	}
	return interruptible(func(context.Context) error {
		return atomicfile.Write(out.path, int64(len(text)), out.sync, write)
	})
}

// extract writes header, and then the stream of a layout of in, to path.
func extract(path string, sync bool, header []byte, in *input, from file.Layout) error {
	from, err := in.locate(from)
	if err != nil {
		return err
	}
	size, err := from.Size()
	if err != nil {
		return err
	}
	out, err := openOutput(path, in.info, sync)
	if err != nil {
		return err
	}
	bar := newProgress(size)
	defer bar.clear()
	if out.stream != nil {
		return out.send(header, in, from, transferOptions(bar))
	}
	to := file.Layout{Type: ddt.Byte, Count: size, Offset: int64(len(header))}
	err = interruptible(func(ctx context.Context) error {
		return atomicfile.Write(path, to.Offset+int64(size), sync, func(f *os.File) error {
			if _, err := f.Write(header); err != nil {
				return err
			}
			return file.Copy(ctx, f, to, in.data, from, transferOptions(bar))
		})
	})
	if errors.Is(err, errInterrupted) {
		return fmt.Errorf("%w; %s was not written", err, path)
	}
	return err
}

func (out output) send(header []byte, in *input, from file.Layout, opts *file.Options) error {
	if isTerminal(out.stream) {
		return errors.New("the output is binary and would go to the terminal; name a file, or use a pipe")
	}
	if _, err := out.stream.Write(header); err != nil {
		return err
	}
	if err := file.Pack(context.Background(), out.stream, in.data, from, opts); err != nil {
		return err
	}
	if info, err := out.stream.Stat(); out.sync && err == nil && isSeekable(info) {
		return out.stream.Sync()
	}
	return nil
}

func transferOptions(bar progress) *file.Options {
	return &file.Options{Parallel: min(runtime.GOMAXPROCS(0), maxWorkers), Progress: bar.add}
}
