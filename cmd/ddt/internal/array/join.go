package array

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/pyliteral"
)

// A Joined is arrays one after another along an axis.
type Joined struct {
	parts []Array
	ends  []int // of each part along the axis
	axis  int
	shape []int
}

// Join is NumPy's concatenate or, with a new axis, its stack. A pipe among the parts
// must have been kept. The result is ready once [Joined.As] has given it a dtype.
func Join(parts []Array, axis int, stack bool) (Joined, error) {
	first, j := parts[0], Joined{parts: slices.Clone(parts), axis: axis}
	axes := len(first.Shape())
	if stack {
		axes++
	}
	if axes == 0 {
		return j, fmt.Errorf("%s has no axis to join along; --stack makes one", first.name)
	}
	if axis < -axes || axis >= axes {
		return j, fmt.Errorf("there is no axis %d among the %d of the result", axis, axes)
	}
	j.axis = (axis + axes) % axes
	for i, part := range parts {
		want, got := first.Shape(), part.Shape()
		if !stack && len(got) == len(want) {
			want[j.axis] = got[j.axis]
		}
		if !slices.Equal(got, want) {
			return j, shapeMismatch(first, part, j.axis, stack)
		}
		if stack {
			j.parts[i].items = part.items.NewAxis(j.axis)
		}
		j.shape = j.parts[i].Shape()
		if j.shape[j.axis] > math.MaxInt-j.start(i) {
			return j, errors.New("the result is too large")
		}
		j.shape[j.axis] += j.start(i)
		j.ends = append(j.ends, j.shape[j.axis])
	}
	return j, nil
}

func shapeMismatch(first, other Array, axis int, stack bool) error {
	rule := fmt.Sprintf("they may differ only along axis %d", axis)
	if stack {
		rule = "arrays that are stacked have one shape"
	}
	return fmt.Errorf("%s has the shape %s, and %s has %s; %s",
		first.name, pyliteral.FormatTuple(first.Shape()), other.name, pyliteral.FormatTuple(other.Shape()), rule)
}

func (j Joined) start(part int) int {
	if part == 0 {
		return 0
	}
	return j.ends[part-1]
}

// As converts every part, as [Array.As] does.
func (j Joined) As(to *dtype.DType, c Scaling) (Joined, error) {
	if err := errors.Join(c.check(to, j.shape), checkItemSize(to)); err != nil {
		return j, err
	}
	if _, err := dtype.ArraySize(j.shape, to.Size()); err != nil {
		return j, err
	}
	j.parts = slices.Clone(j.parts)
	for i, part := range j.parts {
		own := c
		if j.axis == len(j.shape)-1 {
			own = c.channels(j.start(i), j.ends[i]-j.start(i), 0)
		}
		var err error
		if j.parts[i], err = part.as(to, own); err != nil {
			return j, err
		}
	}
	return j, nil
}

// DType implements [Source].
func (j Joined) DType() *dtype.DType { return j.parts[0].DType() }

// Shape implements [Source].
func (j Joined) Shape() []int { return j.shape }

// IsRowMajor implements [Source].
func (j Joined) IsRowMajor() bool {
	return count(j.shape[:j.axis]) == 1 && !slices.ContainsFunc(j.parts, func(a Array) bool { return !a.IsRowMajor() })
}

// Stream implements [Source].
func (j Joined) Stream(ctx context.Context, w io.Writer, opts file.Options) error {
	rowMajor := index.Whole(j.shape, ddt.RowMajor, 1).StorageOrder()
	return eachTile(ctx, j, rowMajor, true, opts, func(_ context.Context, items []byte, _ box) error {
		_, err := w.Write(items)
		return err
	})
}

// Save implements [Source].
func (j Joined) Save(ctx context.Context, w io.WriterAt, offset int64, opts file.Options) error {
	return storeTiles(ctx, w, densePlace(j, offset), j, opts)
}

// storage is that of the part that is dearest to read in row-major order: the
// largest that lies otherwise, or else the largest.
func (j Joined) storage() storage {
	var dearest storage
	dearestWeight, itemSize := []int{-1}, 0
	for _, part := range j.parts {
		s := part.storage()
		weight := []int{0, count(s.shape)}
		if !part.IsRowMajor() && weight[1] > 0 {
			weight[0] = 1
		}
		if itemSize = max(itemSize, s.itemSize); slices.Compare(weight, dearestWeight) > 0 {
			dearest, dearestWeight = s, weight
		}
	}
	dearest.itemSize = itemSize
	return dearest
}

func (j Joined) read(ctx context.Context, dst []byte, b box, scratch *scratch) error {
	// The tile is rows, and each part has a stretch of every row.
	rows, step := count(b.sizes[:j.axis]), count(b.sizes[j.axis+1:])*j.DType().Size()
	lo, hi := b.starts[j.axis], b.starts[j.axis]+b.sizes[j.axis]
	piece := box{slices.Clone(b.starts), slices.Clone(b.sizes)}
	for at := lo; at < hi; {
		i, _ := slices.BinarySearch(j.ends, at+1)
		n := min(j.ends[i], hi) - at
		piece.starts[j.axis], piece.sizes[j.axis] = at-j.start(i), n
		stretch := dst[(at-lo)*step:]
		items := stretch[:n*step]
		if rows > 1 {
			scratch.part = sized(scratch.part, rows*n*step)
			items = scratch.part
		}
		if err := j.parts[i].read(ctx, items, piece, scratch); err != nil {
			return err
		}
		if rows > 1 {
			v, err := ddt.Bind(stretch, ddt.Vector(rows, n*step, (hi-lo)*step, ddt.Byte), 1)
			if err != nil {
				return err
			}
			if _, err := v.Unpack(items); err != nil {
				return err
			}
		}
		at += n
	}
	return nil
}
