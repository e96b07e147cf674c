package input

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"os"
)

// A Group is the inputs of one job, which may be more than a process can keep open. The zero
// Group is empty.
type Group struct {
	Files []*File
	Spool Spool
	// MaxOpen, if it is not zero, keeps fewer files open than the system would allow.
	MaxOpen int
}

// Open is [Open] for a file that the Group closes.
func (g *Group) Open(path string) (*File, error) {
	in, err := Open(path)
	if err != nil {
		return nil, err
	}
	g.Files = append(g.Files, in)
	if len(g.Files) > min(cmp.Or(g.MaxOpen, math.MaxInt), maxOpen()) && !in.IsPipe() {
		in.Suspend()
	}
	return in, nil
}

// Close releases all of the files.
func (g *Group) Close() {
	for _, in := range g.Files {
		in.Close()
	}
	g.Spool.Close()
}

// Suspend closes a file, which is then opened anew for each read. Of a pipe, only what has been
// kept can be read after this.
func (in *File) Suspend() {
	if in.pipe != nil {
		in.pipe.r, in.pipe.ended = nil, true
	}
	if in.opened == os.Stdin || in.opened == nil {
		return
	}
	if in.pipe == nil {
		in.data = reopened{in.opened.Name(), in.Info}
	}
	_ = in.opened.Close()
	in.opened = nil
}

type reopened struct {
	path string
	info fs.FileInfo
}

func (r reopened) ReadAt(p []byte, off int64) (int, error) {
	f, err := os.Open(r.path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil || !os.SameFile(info, r.info) {
		return 0, fmt.Errorf("%s was replaced while it was read", r.path)
	}
	return f.ReadAt(p, off)
}
