package render

import (
	"bytes"
	"context"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/arraytext"
)

// Shown returns the part of a that NumPy would print. It reports false if even that
// would be too much, as with many axes or huge items.
func Shown(a array.Array) (array.Array, bool) {
	if a.DType().IsPacked() {
		return a, false
	}
	a = a.Select(arraytext.Shown)
	return a, arraytext.Printable(a.DType(), a.Shape())
}

// ReadSample reads what [Shown] gives, which must not be too much.
func ReadSample(ctx context.Context, a array.Array) (arraytext.Sample, error) {
	shown, _ := Shown(a)
	var items bytes.Buffer
	err := shown.Stream(ctx, &items, file.Options{})
	return arraytext.NewSample(a.DType(), a.Shape(), items.Bytes()), err
}
