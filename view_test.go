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
	"github.com/ddt/ddt/internal/typetest"
)

func TestViewIsSmallAndNotComparable(t *testing.T) {
	equal(t, "words", unsafe.Sizeof(ddt.View{})/unsafe.Sizeof(uintptr(0)), 4)
	equal(t, "comparable", reflect.TypeFor[ddt.View]().Comparable(), false)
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
	tr.context = append(tr.context, t.String())
	off, n := tr.byteRange(count * t.Size())
	var failure error
	allocations := testing.AllocsPerRun(3, func() {
		var memory, wire [size]byte
		v, err := ddt.BindAt(memory[:], -lb, t, count)
		part, sliceErr := v.Slice(off, n)
		failure = errors.Join(err, sliceErr, errOf(v.Pack(wire[:])), errOf(v.Unpack(wire[:])),
			errOf(part.ReadAt(wire[:n], 0)), errOf(v.WriteAt(wire[:n], int64(off))))
	})
	check(tr, failure)
	equal(tr, "allocations", allocations, 0)
}

func TestMovesDoNotAllocate(t *testing.T) { forSeedsAtEveryLevel(t, movesDoNotAllocate) }

func TestOtherViewsDoNotAllocate(t *testing.T) {
	type body struct {
		Name string
		Pos  [3]float64
	}
	position := ddt.Of[body]("Pos")
	swapped := must(ddt.Bind(make([]int32, 64), ddt.Vector(9, 2, 5, ddt.Int32), 1))(t).As(ddt.BigEndian)
	joined := must(ddt.Concat(swapped, must(ddt.Bind(make([]int64, 4), ddt.Int64, 4))(t)))(t)
	var failure error
	allocations := testing.AllocsPerRun(3, func() {
		var bodies [4]body
		var wire [128]byte
		v, err := ddt.Bind(bodies[:], position, len(bodies))
		failure = errors.Join(err, errOf(v.Pack(wire[:])), errOf(swapped.ReadAt(wire[:9], 1)), errOf(swapped.WriteAt(wire[:9], 1)),
			errOf(joined.Pack(wire[:])), errOf(joined.Unpack(wire[:])))
	})
	check(t, failure)
	equal(t, "allocations", allocations, 0)
}

// Parallel hands a caller's buffer to other goroutines behind the back of escape
// analysis, and counts on the compiler to keep local arrays of that size off the stack.
func TestLargeLocalArraysAreOnTheHeap(t *testing.T) {
	v := must(ddt.Bind(make([]byte, ddt.MinParallel), ddt.Byte, ddt.MinParallel))(t)
	for name, packIntoLocal := range map[string]func(){
		"declared": func() {
			var wire [ddt.MinParallel]byte
			must(v.Pack(wire[:]))(t)
		},
		"made": func() { must(v.Pack(make([]byte, ddt.MinParallel)))(t) },
	} {
		packIntoLocal()
		if used := bytesAllocated(packIntoLocal); used < ddt.MinParallel {
			t.Errorf("an array of %d bytes that is %s locally took only %d from the heap", ddt.MinParallel, name, used)
		}
	}
}

//go:noinline
func packIntoResult(t *testing.T, v ddt.View) (wire [ddt.MinParallel]byte) {
	must(v.Pack(wire[:]))(t)
	return wire
}

// An array that is passed or returned by value is on the stack at any size, and a
// stack may move, so no other goroutine may be given it.
func TestParallelPackIntoAnArrayOnTheStack(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // A collection starts goroutines too.
	memory := typetest.NewSource(1).Bytes(ddt.MinParallel)
	v := must(ddt.Bind(memory, ddt.Byte, len(memory)))(t).Parallel(4)
	started := func(f func()) uint64 {
		sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
		metrics.Read(sample)
		before := sample[0].Value.Uint64()
		f()
		metrics.Read(sample)
		return sample[0].Value.Uint64() - before
	}
	equal(t, "goroutines started", started(func() {
		wire := packIntoResult(t, v)
		sameBytes(t, "stream", wire[:], memory)
	}), 0)
}

// usesOf returns the error of each call that takes a View with no bytes.
func usesOf(v ddt.View) []error {
	cursor := v.Cursor()
	return []error{
		v.Err(), v.As(ddt.BigEndian).Err(), v.Parallel(4).Err(), v.Parallel(-1).Err(),
		errOf(v.Pack(nil)), errOf(v.Unpack(nil)), errOf(v.ReadAt(nil, 0)), errOf(v.WriteAt(nil, 0)),
		errOf(v.WriteTo(nil)), errOf(v.ReadFull(nil)), errOf(v.Slice(0, 0)), errOf(ddt.Concat(v, v)),
		errOf(ddt.Copy(v, ddt.View{})), errOf(ddt.Copy(ddt.View{}, v)), errOf(ddt.Accumulate(v, v, ddt.Sum)), errOf(ddt.Convert(v, v)),
		errOf(cursor.Read(nil)), errOf(cursor.Write(nil)), errOf(cursor.Seek(0, io.SeekEnd)), errOf(cursor.NextSegments(nil)),
	}
}

func TestEmptyViews(t *testing.T) {
	full := must(ddt.BindBuffers([][]byte{{1}, {2}}))(t)
	for i, v := range []ddt.View{
		{}, must(ddt.Concat())(t), must(ddt.BindBuffers(nil))(t), must(ddt.BindBuffers([][]byte{nil, {}}))(t),
		must(ddt.BindSeq(slices.Values([][]byte{nil})))(t), must(full.Slice(1, 0))(t), must(full.Slice(2, 0))(t),
		must(ddt.Bind([]int(nil), ddt.Long, 0))(t), must(ddt.Bind([]int(nil), ddt.Contiguous(0, ddt.Long), 5))(t).As(ddt.External32),
		must(must(ddt.Bind([]int64{1}, ddt.Long, 1))(t).Slice(3, 0))(t),
	} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			check(t, errors.Join(usesOf(v)...))
			stream, ok := v.Bytes()
			equal(t, "is one slice", ok, true)
			equal(t, "text", v.String(), "0 bytes")
			equal(t, "measures", [...]int{
				v.Size(), len(stream), v.NumSegments(), v.SegmentOffset(1), len(slices.Collect(v.Segments())), v.Cursor().Segment(),
			}, [6]int{})
			p := []byte{1}
			for _, err := range []error{errOf(v.ReadAt(p, 0)), errOf(v.Cursor().Read(p)), errOf(v.Cursor().NextSegments([][]byte{nil}))} {
				equal(t, "reading", err, io.EOF)
			}
			wantError(t, errOf(v.WriteAt(p, math.MaxInt64)), io.ErrShortWrite)
			wantError(t, errOf(v.Cursor().Write(p)), io.ErrShortWrite)
			wantError(t, errOf(v.Slice(0, 1)), ddt.ErrBounds)
		})
	}
	equal(t, "zero Cursor", errOf(new(ddt.Cursor).Read([]byte{0})), io.EOF)
}

func TestFailedViewsFailEverywhere(t *testing.T) {
	v := must(must(ddt.Bind([]int64{1}, ddt.Int64, 1))(t).Slice(1, 2))(t).As(ddt.BigEndian)
	for _, err := range append(usesOf(v), errOf(v.ReadAt([]byte{0}, 0)), errOf(v.WriteAt([]byte{0}, 0))) {
		wantError(t, err, ddt.ErrSplit)
	}
	_, ok := v.Bytes()
	equal(t, "is one slice", ok, false)
	equal(t, "segments", v.NumSegments()+len(slices.Collect(v.Segments())), 0)
	equal(t, "text", v.String()[:8], "invalid(")
}

func TestNilArgumentsOfViews(t *testing.T) {
	v := must(ddt.Bind([]byte{1}, ddt.Byte, 1))(t)
	for _, err := range []error{errOf(v.WriteTo(nil)), errOf(v.ReadFull(nil)), errOf(ddt.BindSeq(nil)), errOf(ddt.Bind([]byte{1}, nil, 1))} {
		wantError(t, err, ddt.ErrInvalid, "nil")
	}
	wantError(t, errOf(v.Pack(nil)), io.ErrShortBuffer)
	wantError(t, errOf(v.Unpack(nil)), io.ErrShortBuffer)
	wantError(t, errOf(ddt.Bind([]byte(nil), ddt.Byte, 1)), ddt.ErrBounds)
	wantError(t, errOf(ddt.Copy(v, ddt.View{})), ddt.ErrMismatch)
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
		func(v ddt.View, p []byte) error { return errOf(v.Pack(p)) },
		func(v ddt.View, p []byte) error { return errOf(v.WriteTo(bytes.NewBuffer(p[:0]))) },
		func(v ddt.View, p []byte) error { return errOf(v.As(ddt.BigEndian).As(ddt.Native).Parallel(2).Pack(p)) },
		func(v ddt.View, p []byte) error {
			cut := v.SegmentOffset(v.NumSegments() / 2)
			return errors.Join(errOf(v.ReadAt(p[:cut], 0)), errOf(v.ReadAt(p[cut:], int64(cut))))
		},
		func(v ddt.View, p []byte) error {
			halves, err := ddt.BindBuffers([][]byte{p[:len(p)/2], p[len(p)/2:]})
			return errors.Join(err, errOf(ddt.Copy(halves, v)))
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
	tr.context = append(tr.context, t.String())
	check(tr, atOnce(append(readers(func() (ddt.View, error) { return ddt.BindAt(memory, -lb, t, count) }, want),
		t.Commit,
		func() error {
			return errorIf(t.IsDisjoint(count) && len(want) > span, errors.New("too large to be disjoint"))
		},
		func() error {
			return errorIf(len(slices.Collect(t.TypedLeaves(count, 0))) > len(want), errors.New("too many leaves"))
		},
	)...))

	v := must(ddt.BindAt(memory, -lb, ddt.Dup(t), count))(tr)
	v = must(ddt.Concat(v, must(ddt.BindSeq(slices.Chunk(want, 50)))(tr), v))(tr)
	check(tr, atOnce(readers(func() (ddt.View, error) { return v, nil }, bytes.Repeat(want, 3))...))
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
					v := must(ddt.Bind(memory[start:], layout, 1))(t)
					return func() error {
						got := make([]byte, v.Size())
						for round := range 100 {
							want := bytes.Repeat([]byte{byte(round)}, v.Size())
							if err := errors.Join(errOf(v.Unpack(want)), errOf(v.Pack(got))); err != nil || !bytes.Equal(got, want) {
								return errors.Join(err, errors.New("another goroutine has changed blocks of "+strconv.Itoa(length)))
							}
						}
						return nil
					}
				}
				check(t, atOnce(unpacker(0), unpacker(length)))
			}
		}
	})
}
