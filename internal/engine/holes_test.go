//go:build unix

package engine_test

import (
	"bytes"
	"os"
	"runtime/debug"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
)

// TestPagesInGapsAreNeverTouched ends a row flush with a page, and leaves gaps of
// about a page after it and the rows that follow.
func TestPagesInGapsAreNeverTouched(t *testing.T) {
	page := os.Getpagesize()
	atEachLevel(t, func(s sweeper) {
		for range s.cases(30) {
			row := s.smallItem()
			if _, span := row.TrueExtent(); s.Between(0, 2) > 0 {
				row = ddt.HVector(s.Between(2, 40), 1, span+s.Between(0, 5), row)
			}
			lb, span := row.TrueExtent()
			rows, pitch := s.Between(2, 40), typetest.Pick(s.Source, 2*page, span+page, span+page+s.Between(-2, 2))
			layout := ddt.HVector(rows, 1, pitch, row)
			if s.Between(0, 2) == 0 {
				layout = ddt.HIndexed(s.Ints(rows, 1, s.Between(1, 2)), s.offsets(rows, pitch, true), row)
			}
			s.checkAroundHoles(layout, 4*page-(lb+span)%page)
		}
	})
}

// checkAroundHoles packs and unpacks t while every page that it does not name faults.
func (s sweeper) checkAroundHoles(t *ddt.Type, origin int) {
	page := os.Getpagesize()
	lb, span := t.TrueExtent()
	memory := s.memory.First(((origin+lb+span)/page + 1) * page)
	places := typetest.MapOf(t, 1).Places(ddt.Native)
	named := map[int]bool{}
	for _, segment := range places.Segments() {
		for at := segment[0]; at < segment[0]+segment[1]; at++ {
			named[(origin+at)/page] = true
		}
	}
	protect := func(p []byte, protection int) {
		if err := unix.Mprotect(p, protection); err != nil {
			s.Fatal(err)
		}
	}
	s.Fill(memory)
	want, wire := places.Pack(memory, origin), s.wire.Last(len(places))
	defer protect(memory, unix.PROT_READ|unix.PROT_WRITE)
	for i := range len(memory) / page {
		if !named[i] {
			protect(memory[i*page:][:page], unix.PROT_NONE)
		}
	}

	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			s.Fatalf("%.500v at origin %d: %v", t, origin, r)
		}
	}()
	v := s.bind(memory, origin, t, 1)
	if _, err := v.Pack(wire); err != nil || !bytes.Equal(wire, want) {
		s.Fatalf("packing %.500v: wrong bytes, or the error %v", t, err)
	}
	if _, err := v.Unpack(wire); err != nil {
		s.Fatal(err)
	}
}
