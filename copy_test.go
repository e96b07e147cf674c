package ddt_test

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

func areRawBytes(places typetest.Places) bool {
	return !slices.ContainsFunc(places, func(p typetest.Place) bool { return p.Elem != ddt.Byte && p.Elem != ddt.Uint8 })
}

// twoSides builds two subjects that can mostly be copied: of one element, or with raw bytes on one side.
func (tr *trial) twoSides(build func() subject) (a, b subject) {
	choice := tr.Between(0, 7)
	if choice < 3 {
		tr.Elements = []*ddt.Type{typetest.Pick(tr.Source, tr.Elements...)}
	}
	a = build()
	if choice > 3 {
		tr.Elements = []*ddt.Type{ddt.Byte, ddt.Uint8, ddt.Contiguous(2, ddt.Byte), ddt.Contiguous(4, ddt.Byte), ddt.Contiguous(8, ddt.Uint8)}
	}
	if b = build(); tr.OneIn(2) {
		return b, a
	}
	return a, b
}

// checkCopy holds Copy to packing all of src, and then unpacking that into dst.
func checkCopy(tr *trial, dst, src subject) {
	alike := slices.EqualFunc(dst.places, src.places, func(a, b typetest.Place) bool { return a.Elem == b.Elem })
	if !alike && !areRawBytes(dst.places) && !areRawBytes(src.places) {
		before := bytes.Clone(dst.memory)
		check.Error(tr, check.ErrOf(ddt.Copy(dst.View, src.View)), ddt.ErrMismatch, "Convert")
		check.Bytes(tr, "after an error", dst.memory, before)
		return
	}
	tr.mayRecur(dst, func() (int, error) { return ddt.Copy(dst.View, src.View) })
	want, source := dst.after(src.stream()), bytes.Clone(src.memory)
	check.Equal(tr, "copied", check.Must(ddt.Copy(dst.View, src.View))(tr), len(dst.places))
	check.Bytes(tr, "destination", dst.memory, want)
	if len(source) > 0 && len(want) > 0 && &src.memory[0] != &dst.memory[0] {
		check.Bytes(tr, "source", src.memory, source)
	}
}

// checkCopyOfSlices copies as much as both sides have, from any offsets.
func checkCopyOfSlices(tr *trial, dst, src subject) {
	n := min(dst.Size(), src.Size())
	if tr.OneIn(3) {
		n -= tr.Between(0, min(n, 20))
	}
	to, from := tr.Between(0, dst.Size()-n), tr.Between(0, src.Size()-n)
	if tr.OneIn(2) {
		to, from = min(to, from), min(to, from)
	}
	tr.Note(fmt.Sprintf("%d bytes from offset %d to offset %d", n, from, to))
	checkCopy(tr, dst.slice(tr, to, n), src.slice(tr, from, n))
}

func copiesMatchModel(tr *trial) {
	dst, src := tr.twoSides(tr.subject)
	checkCopyOfSlices(tr, dst, src)
}

func TestCopiesMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, copiesMatchModel) }

func copiesWithinOneLayout(tr *trial) {
	src := tr.subject()
	twin := typetest.Pick(tr.Source, src.typ, ddt.Dup(src.typ))
	checkCopyOfSlices(tr, tr.bind(twin, src.count, tr.encoding()), src)
}

func TestCopiesWithinOneLayout(t *testing.T) { forSeedsAtEveryLevel(t, copiesWithinOneLayout) }

// arrayOfShape lays an array out with its axes in any order, padded or reversed.
func (tr *trial) arrayOfShape(shape []int, item *ddt.Type) *ddt.Type {
	order := tr.Perm(len(shape))
	if tr.OneIn(2) {
		slices.SortFunc(order, func(a, b int) int { return b - a })
	}
	strides, stride := make([]int, len(shape)), item.Size()*typetest.Pick(tr.Source, 1, 1, 1, 2)
	for _, axis := range order {
		strides[axis] = stride * typetest.Pick(tr.Source, 1, 1, 1, 1, -1)
		stride *= max(shape[axis]+typetest.Pick(tr.Source, 0, 0, 0, 1, 2, -1), 0)
	}
	return ddt.Strided(shape, strides, item)
}

func copiesBetweenShapes(tr *trial) {
	item := ddt.Contiguous(typetest.Pick(tr.Source, 1, 1, 1, 3), typetest.Pick(tr.Source, tr.Elements...))
	rank := tr.Between(1, 4)
	shape := tr.Ints(rank, 1, []int{1: 2000, 70, 14, 6}[rank])
	other := shape
	if tr.OneIn(4) {
		other = slices.Clone(shape)
		slices.Reverse(other)
	}
	encoding := typetest.Pick(tr.Source, ddt.Native, ddt.Native, tr.encoding())
	checkCopyOfSlices(tr, tr.bind(tr.arrayOfShape(shape, item), 1, encoding), tr.bind(tr.arrayOfShape(other, item), 1, ddt.Native))
}

func TestCopiesBetweenShapes(t *testing.T) { forSeedsAtEveryLevel(t, copiesBetweenShapes) }

// The call that is kept for one copy must not serve another source, another range, or memory that overlaps.
func TestAHotCopyIsNoOther(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		check.ForFewerSeeds(t, 25, inArenas(newArenas(t), func(tr *trial) {
			n := tr.Between(3, 9)
			dst, src := tr.bind(ddt.Vector(n, 1, 3, ddt.Int32), 2, ddt.Native), tr.bind(ddt.Vector(n, 1, 2, ddt.Int32), 2, ddt.Native)
			other := tr.bind(ddt.Vector(n, 1, 4, ddt.Int32), 2, ddt.Native)
			for range 50 {
				checkCopy(tr, dst.slice(tr, 0, 4*n), src.slice(tr, 0, 4*n))
			}
			inside := tr.bindOver(dst.memory, 4, src.typ, 1, ddt.Native, typetest.MapOf(src.typ, 1))
			for _, from := range []subject{other.slice(tr, 0, 4*n), src.slice(tr, 4, 4*n), src.slice(tr, 0, 8), inside, src} {
				checkCopy(tr, dst.slice(tr, 0, from.Size()), from)
			}
			checkCopy(tr, dst.slice(tr, 4, 4*n), src.slice(tr, 0, 4*n))
		}))
	})
}

// copiesOfLongLists are past what one item of a nest can hold. The other side is the same list, or long blocks.
func copiesOfLongLists(tr *trial) {
	n, block := tr.Between(2000, 3000), tr.Between(1, 40)
	list := tr.bind(ddt.IndexedBlock(1, tr.Perm(n), ddt.Resized(0, block+1, ddt.Contiguous(block, ddt.Int8))), 1, ddt.Native)
	other := tr.bind(typetest.Pick(tr.Source, list.typ, ddt.Vector(8, 9001, 9007, ddt.Int8)), 1, ddt.Native)
	if tr.OneIn(2) {
		list, other = other, list
	}
	checkCopyOfSlices(tr, list, other)
}

func TestCopiesOfLongLists(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) { check.ForFewerSeeds(t, 8, inArenas(newArenas(t), copiesOfLongLists)) })
}

func copiesBetweenComposites(tr *trial) {
	dst, src := tr.twoSides(func() subject { return tr.smallRegion().encoded().anyView().subject })
	checkCopyOfSlices(tr, dst, src)
}

func TestCopiesBetweenComposites(t *testing.T) { forSeeds(t, copiesBetweenComposites) }

// largeSubject returns at least size bytes of a layout that threads can share,
// or now and then of one that names bytes twice.
func (tr *trial) largeSubject(size int) subject {
	element := typetest.Pick(tr.Source, tr.Elements...)
	n := size/element.Size() + 1
	var t *ddt.Type
	switch block := typetest.Pick(tr.Source, 1, 3, 50, 5000); tr.Between(0, 3) {
	case 0:
		t = ddt.Contiguous(n, element)
	case 1:
		t = ddt.Vector(n/block+1, block, typetest.Pick(tr.Source, block+1, -2*block, block/2), element)
	case 2:
		t = ddt.IndexedBlock(1, tr.Perm(n/block+1), ddt.Contiguous(block, element))
	default:
		t = tr.arrayOfShape([]int{n/300 + 1, 300}, element)
	}
	m := typetest.MapOf(t, 1)
	lb, span := m.TrueExtent()
	return tr.bindOver(tr.Bytes(span), -lb, t, 1, tr.encoding(), m)
}

func TestLargeAndParallelMoves(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	atEveryLevel(t, func(t *testing.T) {
		check.ForFewerSeeds(t, 500, inArenas(nil, func(tr *trial) {
			tr.Elements = []*ddt.Type{ddt.Bool, ddt.Int32, ddt.Float64, ddt.Float64, ddt.Complex128}
			dst, src := tr.twoSides(func() subject { return tr.largeSubject(1<<20 + 100) })
			if tr.OneIn(4) {
				dst.View, dst.places = check.Must(ddt.Concat(check.Must(dst.Slice(9, 70))(tr), dst.View))(tr), slices.Concat(dst.places[9:79], dst.places)
			}
			checkCopyOfSlices(tr, dst, src)
			tr.Fill(src.memory)
			dst.View, src.View = dst.Parallel(4), src.Parallel(tr.Between(1, 3))
			checkCopyOfSlices(tr, dst, src)

			stream := tr.Bytes(dst.Size())
			want := dst.after(stream)
			check.Must(dst.Unpack(stream))(tr)
			check.Bytes(tr, "Unpack", dst.memory, want)
			check.Bytes(tr, "Pack", pack(tr, dst.View), dst.stream())
		}))
	})
}

func TestCopyNeedsEqualSizes(t *testing.T) {
	memory := []byte{1, 2, 3, 4, 5}
	check.Error(t, check.ErrOf(ddt.Copy(check.Must(ddt.Bind(memory, ddt.Byte, 2))(t), check.Must(ddt.Bind(memory[2:], ddt.Byte, 3))(t))), ddt.ErrMismatch, "2 bytes", "3")
	check.Bytes(t, "memory", memory, []byte{1, 2, 3, 4, 5})
}

func TestCopyRefusesUnlikeElements(t *testing.T) {
	floats, ints := []float32{7, 8}, []int32{1, 2}
	dst, src := check.Must(ddt.BindSlice(floats))(t), check.Must(ddt.BindSlice(ints))(t)
	check.Error(t, check.ErrOf(ddt.Copy(dst, src)), ddt.ErrMismatch, "element 0", "float32", "int32", "Convert")
	check.Equal(t, "floats", [2]float32(floats), [2]float32{7, 8})

	// The first difference lies too far in to be looked for.
	pair := ddt.HVector(1<<24, 1, 0, ddt.Record(ddt.Int32, ddt.Float32))
	vast := func(last *ddt.Type) ddt.View {
		return check.Must(ddt.Bind(make([]byte, 8), ddt.Struct([]int{1, 1}, []int{0, 0}, []*ddt.Type{pair, last}), 1))(t)
	}
	check.Error(t, check.ErrOf(ddt.Copy(vast(ddt.Int32), vast(ddt.Float32))), ddt.ErrMismatch, "unlike elements")
}
