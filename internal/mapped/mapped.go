// Package mapped reaches the bytes of a file through a mapping of bounded size, and turns
// its faults into errors.
package mapped

// Invariant of unsafe in this file: the address of a mapping is only compared
// with that of a fault.

import (
	"errors"
	"io"
	"os"
	"runtime/debug"
	"unsafe"

	"github.com/ddt/ddt/internal/engine"
)

const (
	// mappingSize bounds the pages of a file that one worker keeps resident.
	mappingSize = 4 << 20
	// MaxWindow is a multiple of every page size. Mappings start at multiples of it, so
	// that one can hold any window up to that size.
	MaxWindow = mappingSize / 2
	// longWindow is the size from which a window gains from reading ahead, and
	// from having its pages made writable at once.
	longWindow = 16 << 10
)

// ErrFailed says that a file could not be mapped, or that a page of it could
// not be had. Ordinary calls then do the work, or fail with the system's reason.
var ErrFailed = errors.New("the mapping failed")

// A Mapping is a shared mapping of a part of a file, which slides to wherever
// bytes are wanted. It serves one goroutine, and may be copied before its first use.
type Mapping struct {
	File     *os.File // nil if it cannot be mapped
	shift    int64    // where offset 0 lies in File
	writable bool

	data  []byte
	start int64 // of data in file
	// sparse says that data has had only short windows, so that the system is
	// not to read around them.
	sparse bool
}

// Source returns the Mapping for reading r. It takes no wrapper but the standard
// library's, as any other may do more in its calls than pass them on.
func Source(r io.ReaderAt) Mapping {
	var shift int64
	if section, ok := r.(*io.SectionReader); ok {
		r, shift, _ = section.Outer()
	}
	if f, ok := r.(*os.File); ok && canMap(f, false) {
		return Mapping{File: f, shift: shift}
	}
	return Mapping{}
}

// Destination returns the Mapping for writing w, which must be an [os.File] itself.
func Destination(w io.WriterAt) Mapping {
	if f, ok := w.(*os.File); ok && canMap(f, true) {
		return Mapping{File: f, writable: true}
	}
	return Mapping{}
}

// Access gives use the size bytes at an offset, up to MaxWindow. If use
// touches a page that the file has lost, or that the disk has no room for, the
// error is ErrFailed.
func (m *Mapping) Access(at int64, size int, use func(window []byte) error) (err error) {
	from, err := m.slide(at, size)
	if err != nil {
		return err
	}
	if m.sparse && size >= longWindow {
		m.sparse = false
		setReadAhead(m.data, true)
	}
	if m.writable && size >= longWindow {
		prefault(m.data, from, from+size)
	}

	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch r := recover(); fault := r.(type) {
		case nil:
		case interface{ Addr() uintptr }:
			if fault.Addr()-uintptr(unsafe.Pointer(&m.data[0])) >= mappingSize {
				panic(r)
			}
			err = ErrFailed
		default:
			panic(r)
		}
	}()
	return use(m.data[from : from+size])
}

// Overwrite copies p to a window without reading the old bytes into the caches.
func Overwrite(window, p []byte) { engine.CopyPastCaches(window, p) }

// slide maps a window, and returns its offset in data.
func (m *Mapping) slide(at int64, size int) (from int, err error) {
	at += m.shift
	if at < m.start || at+int64(size) > m.start+int64(len(m.data)) {
		m.Unmap()
		m.start = at - at%MaxWindow
		if m.data, err = mapFile(m.File, m.start, mappingSize, m.writable); err != nil {
			return 0, ErrFailed
		}
		if m.sparse = size < longWindow; m.sparse {
			setReadAhead(m.data, false)
		}
	}
	return int(at - m.start), nil
}

// IsCached reports whether all of a window is in memory. A store to any other page would
// first read it from the disk.
func (m *Mapping) IsCached(at int64, size int) bool {
	from, err := m.slide(at, size)
	return err == nil && isCached(m.data[from-from%os.Getpagesize():from+size])
}

// IsInUse reports whether anything is mapped.
func (m *Mapping) IsInUse() bool { return m.data != nil }

// Unmap gives back what is mapped, until the next use.
func (m *Mapping) Unmap() {
	if m.data != nil {
		unmapFile(m.data)
		m.data = nil
	}
}
