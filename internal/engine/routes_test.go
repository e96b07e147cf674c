//go:build linux && (amd64 || arm64) && !purego

package engine_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/move"
	"github.com/ddt/ddt/internal/notation"
)

// TestGoldenRoutes pins the route of each operation on each kind of layout, for a narrow, a
// half-precision and a usual element.
func TestGoldenRoutes(t *testing.T) {
	const count = 128 * 96
	layouts := []struct {
		name           string
		shape, strides []int
	}{
		{"dense", []int{count}, []int{1}},
		{"strided", []int{count}, []int{3}},
		{"rows", []int{128, 96}, []int{200, 1}},
		{"turned", []int{128, 96}, []int{1, 128}},
		{"planar", []int{3, count / 3}, []int{1, 3}},
		{"short-axes", []int{4, 4, 4, 4, 4, 4, 3}, []int{48, 3, 3072, 192, 12, 768, 1}},
	}
	operations := []struct {
		name  string
		op    elem.Op
		rules *elem.Rules
	}{
		{"copy", elem.Replace, nil}, {"sum", elem.Sum, nil}, {"max", elem.Max, nil},
		{"to float32", elem.Replace, new(elem.Rules)}, {"scaled", elem.Replace, &elem.Rules{Scale: []float64{0.5}}},
	}
	engine.CheckGolden(t, "routes", func(got io.Writer) {
		for _, o := range operations {
			for _, l := range layouts {
				for _, e := range []elem.Elem{elem.Uint8, elem.BFloat16, elem.Int32} {
					strides, to := make([]int, len(l.strides)), e
					for i, stride := range l.strides {
						strides[i] = stride * e.Size()
					}
					if o.rules != nil {
						to = elem.Float32
					}
					list := func(numbers []int) string { return strings.ReplaceAll(fmt.Sprint(numbers), " ", ",") }
					src := check.Must(notation.Parse(fmt.Sprintf("strided(%s, %s, %v)", list(l.shape), list(strides), e)))(t)
					dst := check.Must(notation.Parse(to.String()))(t)
					text := check.Must(move.ExplainMove(move.Unbound(dst, count), move.Unbound(src, 1), o.op, o.rules))(t)
					_, route, _ := strings.Cut(text, "runs on: ")
					route, _, _ = strings.Cut(route, "\n")
					_, _ = fmt.Fprintf(got, "%-10s %-10s %-8v %s\n", o.name, l.name, e, route)
				}
			}
		}
	})
}
