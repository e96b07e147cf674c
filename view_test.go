package ddt_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/move"
	"github.com/ddt/ddt/internal/typetest"
)

func TestViewIsSmallAndNotComparable(t *testing.T) {
	check.Equal(t, "words", unsafe.Sizeof(ddt.View{})/unsafe.Sizeof(uintptr(0)), 4)
	check.Equal(t, "comparable", reflect.TypeFor[ddt.View]().Comparable(), false)
}

// movesDoNotAllocate keeps both buffers on the stack, so that it also fails if
// they escape.
func movesDoNotAllocate(tr *trial) {
	const size = 1 << 15
	t, count := tr.Layout()
	lb, span := ddt.Contiguous(count, t).TrueExtent()
	if span > size || count*t.Size() > size || !tr.OneIn(4) {
		return
	}
	tr.Note(t.String())
	off, n := tr.byteRange(count * t.Size())
	var failure error
	check.SettlesWithoutAllocating(tr, func() {
		var memory, wire [size]byte
		v, err := ddt.BindAt(memory[:], -lb, t, count)
		part, sliceErr := v.Slice(off, n)
		failure = errors.Join(err, sliceErr, check.ErrOf(v.Pack(wire[:])), check.ErrOf(v.Unpack(wire[:])),
			check.ErrOf(part.ReadAt(wire[:n], 0)), check.ErrOf(v.WriteAt(wire[:n], int64(off))))
	})
	check.OK(tr, failure)
}

func TestMovesDoNotAllocate(t *testing.T) { forSeedsAtEveryLevel(t, movesDoNotAllocate) }

func TestOtherViewsDoNotAllocate(t *testing.T) {
	type body struct {
		Name string
		Pos  [3]float64
	}
	position := ddt.Of[body]("Pos")
	swapped := check.Must(ddt.Bind(make([]int32, 64), ddt.Vector(9, 2, 5, ddt.Int32), 1))(t).As(ddt.BigEndian)
	joined := check.Must(ddt.Concat(swapped, check.Must(ddt.Bind(make([]int64, 4), ddt.Int64, 4))(t)))(t)
	var failure error
	allocations := testing.AllocsPerRun(3, func() {
		var bodies [4]body
		var wire [128]byte
		v, err := ddt.Bind(bodies[:], position, len(bodies))
		failure = errors.Join(err, check.ErrOf(v.Pack(wire[:])), check.ErrOf(swapped.ReadAt(wire[:9], 1)), check.ErrOf(swapped.WriteAt(wire[:9], 1)),
			check.ErrOf(joined.Pack(wire[:])), check.ErrOf(joined.Unpack(wire[:])))
	})
	check.OK(t, failure)
	check.Equal(t, "allocations", allocations, 0)
}

// Parallel hands a caller's buffer to other goroutines behind the back of escape
// analysis, and counts on the compiler to keep local arrays of that size off the stack.
func TestLargeLocalArraysAreOnTheHeap(t *testing.T) {
	v := check.Must(ddt.Bind(make([]byte, move.MinParallel), ddt.Byte, move.MinParallel))(t)
	for name, packIntoLocal := range map[string]func(){
		"declared": func() {
			var wire [move.MinParallel]byte
			check.Must(v.Pack(wire[:]))(t)
		},
		"made": func() { check.Must(v.Pack(make([]byte, move.MinParallel)))(t) },
	} {
		packIntoLocal()
		if used := check.BytesAllocated(packIntoLocal); used < move.MinParallel {
			t.Errorf("an array of %d bytes that is %s locally took only %d from the heap", move.MinParallel, name, used)
		}
	}
}

//go:noinline
func packIntoResult(t *testing.T, v ddt.View) (wire [move.MinParallel]byte) {
	check.Must(v.Pack(wire[:]))(t)
	return wire
}

// An array that is passed or returned by value is on the stack at any size, and a
// stack may move, so no other goroutine may be given it.
func TestParallelPackIntoAnArrayOnTheStack(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // A collection starts goroutines too.
	memory := typetest.NewSource(1).Bytes(move.MinParallel)
	v := check.Must(ddt.Bind(memory, ddt.Byte, len(memory)))(t).Parallel(4)
	started := func(f func()) uint64 {
		sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
		metrics.Read(sample)
		before := sample[0].Value.Uint64()
		f()
		metrics.Read(sample)
		return sample[0].Value.Uint64() - before
	}
	check.Equal(t, "goroutines started", started(func() {
		wire := packIntoResult(t, v)
		check.Bytes(t, "stream", wire[:], memory)
	}), 0)
}

// usesOf returns the error of each call that takes a View with no bytes.
func usesOf(v ddt.View) []error {
	cursor := v.Cursor()
	return []error{
		v.Err(), v.As(ddt.BigEndian).Err(), v.Parallel(4).Err(), v.Parallel(-1).Err(),
		check.ErrOf(v.Pack(nil)), check.ErrOf(v.Unpack(nil)), check.ErrOf(v.ReadAt(nil, 0)), check.ErrOf(v.WriteAt(nil, 0)),
		check.ErrOf(v.WriteTo(nil)), check.ErrOf(v.ReadFull(nil)), check.ErrOf(v.Slice(0, 0)), check.ErrOf(ddt.Concat(v, v)),
		check.ErrOf(ddt.Copy(v, ddt.View{})), check.ErrOf(ddt.Copy(ddt.View{}, v)), check.ErrOf(ddt.Accumulate(v, v, ddt.Sum)), check.ErrOf(ddt.Convert(v, v)),
		check.ErrOf(cursor.Read(nil)), check.ErrOf(cursor.Write(nil)), check.ErrOf(cursor.Seek(0, io.SeekEnd)), check.ErrOf(cursor.NextSegments(nil)),
	}
}

func TestEmptyViews(t *testing.T) {
	full := check.Must(ddt.BindBuffers([][]byte{{1}, {2}}))(t)
	for i, v := range []ddt.View{
		{}, check.Must(ddt.Concat())(t), check.Must(ddt.BindBuffers(nil))(t), check.Must(ddt.BindBuffers([][]byte{nil, {}}))(t),
		check.Must(ddt.BindSeq(slices.Values([][]byte{nil})))(t), check.Must(full.Slice(1, 0))(t), check.Must(full.Slice(2, 0))(t),
		check.Must(ddt.Bind([]int(nil), ddt.Long, 0))(t), check.Must(ddt.Bind([]int(nil), ddt.Contiguous(0, ddt.Long), 5))(t).As(ddt.External32),
		check.Must(check.Must(ddt.Bind([]int64{1}, ddt.Long, 1))(t).Slice(3, 0))(t),
	} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			check.OK(t, errors.Join(usesOf(v)...))
			stream, ok := v.Bytes()
			check.Equal(t, "is one slice", ok, true)
			check.Equal(t, "text", v.String(), "0 bytes")
			check.Equal(t, "measures", [...]int{
				v.Size(), len(stream), v.NumSegments(), v.SegmentOffset(1), len(slices.Collect(v.Segments())), v.Cursor().Segment(),
			}, [6]int{})
			p := []byte{1}
			for _, err := range []error{check.ErrOf(v.ReadAt(p, 0)), check.ErrOf(v.Cursor().Read(p)), check.ErrOf(v.Cursor().NextSegments([][]byte{nil}))} {
				check.Equal(t, "reading", err, io.EOF)
			}
			check.Error(t, check.ErrOf(v.WriteAt(p, math.MaxInt64)), io.ErrShortWrite)
			check.Error(t, check.ErrOf(v.Cursor().Write(p)), io.ErrShortWrite)
			check.Error(t, check.ErrOf(v.Slice(0, 1)), ddt.ErrBounds)
		})
	}
	check.Equal(t, "zero Cursor", check.ErrOf(new(ddt.Cursor).Read([]byte{0})), io.EOF)
}

func TestFailedViewsFailEverywhere(t *testing.T) {
	v := check.Must(check.Must(ddt.Bind([]int64{1}, ddt.Int64, 1))(t).Slice(1, 2))(t).As(ddt.BigEndian)
	for _, err := range append(usesOf(v), check.ErrOf(v.ReadAt([]byte{0}, 0)), check.ErrOf(v.WriteAt([]byte{0}, 0))) {
		check.Error(t, err, ddt.ErrSplit)
	}
	_, ok := v.Bytes()
	check.Equal(t, "is one slice", ok, false)
	check.Equal(t, "segments", v.NumSegments()+len(slices.Collect(v.Segments())), 0)
	check.Equal(t, "text", v.String()[:8], "invalid(")
}

func TestNilArgumentsOfViews(t *testing.T) {
	v := check.Must(ddt.Bind([]byte{1}, ddt.Byte, 1))(t)
	for _, err := range []error{check.ErrOf(v.WriteTo(nil)), check.ErrOf(v.ReadFull(nil)), check.ErrOf(ddt.BindSeq(nil)), check.ErrOf(ddt.Bind([]byte{1}, nil, 1))} {
		check.Error(t, err, ddt.ErrInvalid, "nil")
	}
	check.Error(t, check.ErrOf(v.Pack(nil)), io.ErrShortBuffer)
	check.Error(t, check.ErrOf(v.Unpack(nil)), io.ErrShortBuffer)
	check.Error(t, check.ErrOf(ddt.Bind([]byte(nil), ddt.Byte, 1)), ddt.ErrBounds)
	check.Error(t, check.ErrOf(ddt.Copy(v, ddt.View{})), ddt.ErrMismatch)
}

// atOnce runs each function on a goroutine of its own, all from one signal.
func atOnce(calls ...func() error) error {
	var group sync.WaitGroup
	start, errs := make(chan struct{}), make([]error, len(calls))
	for i, call := range calls {
		group.Go(func() {
			<-start
			errs[i] = call()
		})
	}
	close(start)
	group.Wait()
	return errors.Join(errs...)
}

// readers returns several ways to read v, each of which checks what it gets.
func readers(v func() (ddt.View, error), want []byte) []func() error {
	var calls []func() error
	for i, read := range []func(v ddt.View, p []byte) error{
		func(v ddt.View, p []byte) error { return check.ErrOf(v.Pack(p)) },
		func(v ddt.View, p []byte) error { return check.ErrOf(v.WriteTo(bytes.NewBuffer(p[:0]))) },
		func(v ddt.View, p []byte) error {
			return check.ErrOf(v.As(ddt.BigEndian).As(ddt.Native).Parallel(2).Pack(p))
		},
		func(v ddt.View, p []byte) error {
			cut := v.SegmentOffset(v.NumSegments() / 2)
			return errors.Join(check.ErrOf(v.ReadAt(p[:cut], 0)), check.ErrOf(v.ReadAt(p[cut:], int64(cut))))
		},
		func(v ddt.View, p []byte) error {
			halves, err := ddt.BindBuffers([][]byte{p[:len(p)/2], p[len(p)/2:]})
			return errors.Join(err, check.ErrOf(ddt.Copy(halves, v)))
		},
	} {
		calls = append(calls, func() error {
			got := make([]byte, len(want))
			view, err := v()
			return errors.Join(err, read(view, got), errorIf(!bytes.Equal(got, want), fmt.Errorf("reader %d got % x, want % x", i, got, want)))
		})
	}
	return slices.Repeat(calls, 2)
}

// typesAndViewsAreShared is for the race detector: goroutines meet at the first
// use of a Type, and of a View.
func typesAndViewsAreShared(tr *trial) {
	if !tr.OneIn(4) {
		return
	}
	t, count := tr.Layout()
	m := typetest.MapOf(t, count)
	lb, span := m.TrueExtent()
	memory := tr.Bytes(span)
	want := m.Places(ddt.Native).Pack(memory, -lb)
	tr.Note(t.String())
	check.OK(tr, atOnce(append(readers(func() (ddt.View, error) { return ddt.BindAt(memory, -lb, t, count) }, want),
		t.Commit,
		func() error {
			return errorIf(t.IsDisjoint(count) && len(want) > span, errors.New("too large to be disjoint"))
		},
		func() error {
			return errorIf(len(slices.Collect(t.TypedLeaves(count, 0))) > len(want), errors.New("too many leaves"))
		},
	)...))

	v := check.Must(ddt.BindAt(memory, -lb, ddt.Dup(t), count))(tr)
	v = check.Must(ddt.Concat(v, check.Must(ddt.BindSeq(slices.Chunk(want, 50)))(tr), v))(tr)
	check.OK(tr, atOnce(readers(func() (ddt.View, error) { return v, nil }, bytes.Repeat(want, 3))...))
}

func TestTypesAndViewsAreShared(t *testing.T) { forSeeds(t, typesAndViewsAreShared) }

// The race detector cannot see into assembly, so each goroutine also checks that
// what it stored has stayed.
func TestInterleavedUnpacksLeaveEachOtherAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const count = 500
	picks := typetest.NewSource(1).Perm(count)
	atEveryLevel(t, func(t *testing.T) {
		for _, length := range []int{1, 2, 3, 4, 8, 12, 16, 24, 40, 100} {
			block := ddt.Resized(0, 2*length, ddt.Contiguous(length, ddt.Byte))
			record := ddt.Resized(0, 8*length, ddt.IndexedBlock(1, []int{0, 3, 1}, block))
			for _, layout := range []*ddt.Type{ddt.Contiguous(count, block), ddt.IndexedBlock(1, picks, block), ddt.Contiguous(count/4, record)} {
				memory := make([]byte, 2*count*length)
				unpacker := func(start int) func() error {
					v := check.Must(ddt.Bind(memory[start:], layout, 1))(t)
					return func() error {
						got := make([]byte, v.Size())
						for round := range 100 {
							want := bytes.Repeat([]byte{byte(round)}, v.Size())
							if err := errors.Join(check.ErrOf(v.Unpack(want)), check.ErrOf(v.Pack(got))); err != nil || !bytes.Equal(got, want) {
								return errors.Join(err, errors.New("another goroutine has changed blocks of "+strconv.Itoa(length)))
							}
						}
						return nil
					}
				}
				check.OK(t, atOnce(unpacker(0), unpacker(length)))
			}
		}
	})
}

func TestAViewThatFailedCarriesItsError(t *testing.T) {
	good := check.Must(ddt.Bind(make([]byte, 4), ddt.Byte, 4))(t)
	huge := check.Must(ddt.Bind(make([]byte, 1), ddt.Resized(0, 0, ddt.Byte), math.MaxInt))(t)
	carries := func(v ddt.View, err error) func(sentinel error) {
		return func(sentinel error) {
			t.Helper()
			for _, err := range append(usesOf(v), err, check.ErrOf(v.Pack(make([]byte, 8))), check.ErrOf(ddt.Copy(good, v))) {
				check.Error(t, err, sentinel)
			}
		}
	}
	carries(ddt.Bind(make([]byte, 3), ddt.Int32, 1))(ddt.ErrBounds)
	carries(ddt.BindAt(make([]byte, 8), -1, ddt.Int32, 2))(ddt.ErrBounds)
	carries(ddt.Bind(make([]byte, 8), ddt.Int32, -1))(ddt.ErrInvalid)
	carries(ddt.Bind(make([]byte, 8), nil, 1))(ddt.ErrInvalid)
	carries(ddt.Bind(make([]string, 1), ddt.Int32, 1))(ddt.ErrPointer)
	carries(ddt.BindSeq(nil))(ddt.ErrInvalid)
	carries(good.Slice(3, 2))(ddt.ErrBounds)
	carries(ddt.Concat(huge, good))(ddt.ErrOverflow)
}
