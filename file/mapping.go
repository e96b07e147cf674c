package file

// Invariant of unsafe in this file: the address of a mapping is only compared
// with that of a fault.

import (
	"errors"
	"io"
	"os"
	"runtime/debug"
	"unsafe"
)

const (
	// mappingSize bounds the pages of a file that one worker keeps resident.
	mappingSize = 4 << 20
	// mappingAlign is a multiple of every page size. Mappings start at multiples
	// of it, so that one can hold any window.
	mappingAlign = mappingSize / 2
	// longWindow is the size from which a window gains from reading ahead, and
	// from having its pages made writable at once.
	longWindow = 16 << 10
	// minMappedSegments is the number of calls that cost as much as a mapping.
	minMappedSegments = 16
)

// errMapping says that a file could not be mapped, or that a page of it could
// not be had. Ordinary calls then do the work, or fail with the system's reason.
var errMapping = errors.New("file: the mapping failed")

// A mapping is a shared mapping of a part of a file, which slides to wherever
// bytes are wanted.
type mapping struct {
	file     *os.File // nil if the side cannot be mapped
	shift    int64    // where the side's offset 0 lies in file
	writable bool

	data  []byte
	start int64 // of data in file
	// sparse says that data has had only short windows, so that the system is
	// not to read around them.
	sparse bool
}

// sourceMapping and destinationMapping take no wrapper but the standard
// library's, as any other may do more in its calls than pass them on.
func sourceMapping(r io.ReaderAt) mapping {
	var shift int64
	if section, ok := r.(*io.SectionReader); ok {
		r, shift, _ = section.Outer()
	}
	if f, ok := r.(*os.File); ok && canMap(f, false) {
		return mapping{file: f, shift: shift}
	}
	return mapping{}
}

func destinationMapping(w io.WriterAt) mapping {
	if f, ok := w.(*os.File); ok && canMap(f, true) {
		return mapping{file: f, writable: true}
	}
	return mapping{}
}

// access gives use the size bytes at an offset, which must fit a window. If use
// touches a page that the file has lost, or that the disk has no room for, the
// error is errMapping.
func (m *mapping) access(at int64, size int, use func(window []byte) error) (err error) {
	at += m.shift
	if at < m.start || at+int64(size) > m.start+int64(len(m.data)) {
		m.unmap()
		m.start = at - at%mappingAlign
		if m.data, err = mapFile(m.file, m.start, mappingSize, m.writable); err != nil {
			return errMapping
		}
		if m.sparse = size < longWindow; m.sparse {
			setReadAhead(m.data, false)
		}
	}
	if m.sparse && size >= longWindow {
		m.sparse = false
		setReadAhead(m.data, true)
	}
	from := int(at - m.start)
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
			err = errMapping
		default:
			panic(r)
		}
	}()
	return use(m.data[from : from+size])
}

func (m *mapping) unmap() {
	if m.data != nil {
		unmapFile(m.data)
		m.data = nil
	}
}
