package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/mem"
)

// Copy moves the stream of src to dst, and returns its size.
func Copy(dst, src Stream) (int, error) {
	if dst.size == src.size && dst.size > 0 && dst.off|src.off == 0 && dst.backing.plain && src.backing.plain {
		to, from := mem.NoEscape(dst.base), mem.NoEscape(src.base)
		if d, s := dst.backing.plan.pairing.Load(), src.backing.plan.pairing.Load(); d != nil && s != nil {
			if c := d.latest.Load(); c != nil && c.source == s.number && c.size == dst.size && c.gap.Separates(to, from) {
				c.Run(to, from)
				return dst.size, nil
			}
		}
	}
	return copyAny(dst, src)
}

func copyAny(dst, src Stream) (int, error) {
	if dst.size > tinyCopy && dst.size == src.size && plainlyCopies(dst, src) && againstSlice(dst, src, engine.Operation{}) {
		return dst.size, nil
	}
	done, empty := runPair(dst, src, pairKind(elem.Replace), nil)
	if done {
		return dst.size, nil
	}
	if err := CheckCopy(dst, src); err != nil || dst.size == 0 {
		return 0, err
	}
	if dst.size <= tinyCopy && empty == nil {
		return throughStack(dst, src)
	}
	j := job{dst: dst, src: src, pair: empty}
	if d := dst.backing; d.recodes && !d.converts && d.plan != nil && d.plan == src.backing.plan &&
		dst.off == src.off && dst.holdsWholeInstances() {
		// Each swap would only be undone.
		return Copy(dst.As(layout.Native), src.As(layout.Native))
	}
	return sizeUnless(mem.OnStack(&j).do(), dst.size)
}
