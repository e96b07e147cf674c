package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

const (
	// maxTabled bounds the offsets that are listed.
	maxTabled = 256
	// shortCall is the number of blocks that cost about as much as a call.
	shortCall = 64
)

// tabled runs a deep nest of short loops as an index list. It lists where the
// innermost repeated unit lies in a batch of items, so that a call moves them all.
func (k chooser) tabled(rest routine) routine {
	item := k.n.Child
	if k.n.Kind != plan.Loop || item.Kind != plan.Loop || item.Child.Kind != plan.Loop {
		return rest
	}
	axes, unit := item.Nest(nil)
	inner := item
	for inner.Child != unit {
		inner = inner.Child
	}
	// A short innermost loop is itself the unit, and runs as a record.
	if k.isa.records.grid != nil && inner.Size <= vectorSize*maxStores && inner.Segments <= maxFields {
		axes, unit = axes[:len(axes)-1], inner
	}
	if item.Size/unit.Size > maxTabled || inner.Segments*axes[len(axes)-1].Count > 4*shortCall {
		return rest
	}
	units := item.Size / unit.Size
	batch := min(maxTabled/units, k.n.Count, grain(k.n))
	list := plan.Unrolled(append([]plan.Axis{{Count: batch, Stride: k.n.Stride}}, axes...), unit)
	sub := chooser{k.compiler, list, false}
	r := sub.shuffled(sub.shortRows(sub.records(sub.blocks(k.eachItem(list)))))
	if r.name == "" {
		return rest
	}
	dstStep, srcStep := k.dir.sides(k.n.Stride, item.Size)
	if batch < k.n.Count {
		r.whole = Shortcut{}
	}
	return routine{name: "unrolled, " + r.name, whole: r.whole, run: func(dst, src unsafe.Pointer, _, count int) {
		for i := 0; i < count; i += batch {
			r.run(unsafe.Add(dst, i*dstStep), unsafe.Add(src, i*srcStep), 0, min(batch, count-i)*units)
		}
	}}
}
