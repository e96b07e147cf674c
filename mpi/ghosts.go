package mpi

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/ddt/ddt"
)

// UpdateGhosts fills the ghost cells of every rank, on faces, edges and corners, with the
// elements that they mirror. Those past an end that is not periodic keep their values.
//
// From step to step a rank waits only for its neighbours, which cannot show it a [Array.Put] or an
// [Array.Add] of any other rank. So all ranks wait for each other in the first update after NewArray
// or another collective call of the Array, and from then on if such a write has come right before
// it. A first write at another time needs [Array.Sync] before the update, or the writer gets an error.
func (a *Array[E]) UpdateGhosts() error {
	if err := a.begin(); err != nil {
		return err
	}
	defer a.end()
	if err := a.startGhosts(true); err != nil {
		return err
	}
	return a.waitGhosts()
}

// StartGhosts starts [Array.UpdateGhosts], so that other work can overlap it. Until
// [Array.WaitGhosts] returns, this rank must neither touch its ghost cells nor write the
// cells that ghost cells mirror.
func (a *Array[E]) StartGhosts() error {
	if err := a.begin(); err != nil {
		return err
	}
	defer a.end()
	return a.startGhosts(false)
}

// TestGhosts moves a started update on, as [Exchange.Test] does, and reports whether all of
// this rank's data has moved. [Array.WaitGhosts] must still follow.
func (a *Array[E]) TestGhosts() (done bool, err error) {
	if err := a.resume(); err != nil {
		return false, err
	}
	defer a.end()
	h, arrived := &a.halo, true
	if h.isSending {
		arrived, err = h.exchange.Test()
	}
	return h.advance() && arrived, err
}

// WaitGhosts ends the update that [Array.StartGhosts] began.
func (a *Array[E]) WaitGhosts() error {
	if err := a.resume(); err != nil {
		return err
	}
	defer a.end()
	return a.waitGhosts()
}

func (a *Array[E]) resume() error {
	if err := a.checkOpen(); err != nil {
		return err
	}
	return a.claim(true)
}

// A halo updates the ghost cells of one rank.
type halo struct {
	haloPlan
	isPlanned   bool
	waitsForAll bool   // in the next update
	alwaysWaits bool   // in every update
	round       uint64 // how many updates have been started

	// The update in flight.
	inFlight, isSending bool
	endsTogether        bool // one-sided writes may follow, and must not reach this update
	arrived             int  // so many neighbours are known to have started
	copied              bool // every task is done or taken
	failure             error
}

type haloPlan struct {
	numNeighbours int
	neighbours    []*header // the near ones
	// tasks has those of this rank, and then those of its neighbours.
	tasks    []task
	numOwn   int
	wraps    copyList  // within this rank's share
	exchange *Exchange // with the far neighbours, if there are any
}

// A task is the copies between two near ranks that fall to one of them. The other takes it over
// if that one is late, so an update needs only that the neighbours have started it.
type task struct {
	state  *paddedWord // 2×round − 1 once it is taken, and 2×round once it is done
	copies copyList
}

func (a *array) startGhosts(willWait bool) error {
	h := &a.halo
	h.endsTogether, h.arrived, h.copied, h.failure = false, 0, false, nil
	barriers := a.parent.barriers.Load()
	switch {
	case h.waitsForAll || h.alwaysWaits:
		if err := a.meetForGhosts(a.wrote.Load() > barriers); err != nil {
			return err
		}
	case a.wroteAway.Load() > barriers && len(h.neighbours) < a.comm.size-1:
		// The update still runs, or the neighbours would wait for ever.
		h.failure = invalid("UpdateGhosts waited only for neighbours, and may have missed this rank's Put or Add; " +
			"call Sync before it")
	}
	a.wrote.Store(0)
	a.wroteAway.Store(0)
	h.round++
	h.inFlight, h.isSending = true, false
	a.own().updates.Store(h.round)
	switch {
	case h.exchange == nil:
	case willWait && len(h.neighbours) == 0:
		h.fail(h.exchange.Run()) // which may receive in place
	default:
		err := h.exchange.Start()
		h.isSending = err == nil
		h.fail(err)
	}
	return nil
}

// meetForGhosts waits for all ranks, and learns whether the next update must too.
func (a *array) meetForGhosts(written bool) (err error) {
	h := &a.halo
	if !h.isPlanned {
		h.haloPlan, err = a.planHalo()
		h.isPlanned = err == nil
	}
	v := a.comm.newVote("UpdateGhosts", 0, err)
	if written {
		v[voteWritten] = 1
	}
	if h.numNeighbours < a.comm.size-1 {
		v[voteApart] = 1
	}
	sum, err := a.tally("UpdateGhosts", v, err)
	h.endsTogether, h.waitsForAll = sum[voteWritten] > 0, err != nil
	// A far neighbour sends without waiting, and so could miss a write. Where all are neighbours, they meet.
	h.alwaysWaits = h.alwaysWaits || h.endsTogether || sum[voteApart] == 0 && !a.allNear()
	return err
}

func (a *array) waitGhosts() error {
	h := &a.halo
	a.await(h.advance)
	if h.isSending {
		h.fail(h.exchange.Wait())
	}
	h.inFlight = false
	if h.endsTogether {
		return a.meetFor("UpdateGhosts", 1, h.failure)
	}
	return h.failure
}

func (h *halo) fail(err error) {
	if err != nil {
		h.failure = errors.Join(h.failure, err)
	}
}

// advance does what it can of the copies on this machine, and reports whether all are done.
func (h *halo) advance() bool {
	for ; h.arrived < len(h.neighbours); h.arrived++ {
		if h.neighbours[h.arrived].updates.Load() < h.round {
			return false
		}
	}
	if !h.copied {
		h.copied = true
		h.take(h.tasks[:h.numOwn])
		h.fail(h.wraps.run())
		h.take(h.tasks[h.numOwn:])
	}
	for _, t := range h.tasks {
		if t.state.Load() < 2*h.round {
			return false
		}
	}
	return true
}

// take runs the tasks that nobody has taken yet.
func (h *halo) take(tasks []task) {
	for _, t := range tasks {
		last := 2 * (h.round - 1)
		if t.state.Load() == last && t.state.CompareAndSwap(last, last+1) {
			h.fail(t.copies.run())
			t.state.Store(last + 2)
		}
	}
}

func (a *array) planHalo() (plan haloPlan, err error) {
	me, views := a.comm.rank, newViewer(a.order)
	boxes := map[int][]ghostBox{} // by neighbour, in both directions
	for _, g := range a.ghostBoxes(me) {
		boxes[g.owner] = append(boxes[g.owner], g)
	}
	share := a.owned(me)
	for rank := range a.comm.size {
		if rank != me && a.mirrors(rank, share) {
			theirs := slices.DeleteFunc(a.ghostBoxes(rank), func(g ghostBox) bool { return g.owner != me })
			boxes[rank] = append(boxes[rank], theirs...)
		}
	}

	var sends, receives []Message
	var others []task
	for _, rank := range slices.Sorted(maps.Keys(boxes)) {
		if rank != me {
			plan.numNeighbours++
		}
		switch {
		case rank == me:
			plan.wraps = a.copiesOf(me, a.tiles(boxes[me]), views)
		case a.isNear(rank):
			tiles, own, other := a.tiles(boxes[rank]), a.own(), a.segments[rank]
			plan.neighbours = append(plan.neighbours, other.header)
			plan.tasks = append(plan.tasks, task{&own.tasks[other.index], a.copiesOf(me, tiles, views)})
			others = append(others, task{&other.tasks[own.index], a.copiesOf(rank, tiles, views)})
		default:
			var out, in []ddt.View
			for _, g := range boxes[rank] {
				if g.reader == me {
					in = append(in, views.view(a.block(me), g.ghosts))
				} else {
					out = append(out, views.view(a.block(me), g.cells))
				}
			}
			sends, receives = appendMessage(sends, out, rank), appendMessage(receives, in, rank)
		}
	}
	plan.tasks, plan.numOwn = append(plan.tasks, others...), len(plan.tasks)
	if len(sends)+len(receives) > 0 {
		plan.exchange, err = a.comm.NewExchange(sends, receives)
	}
	return plan, err
}

// ghostTag and regroupTag keep the messages of an Array apart, on its own communicator.
const (
	ghostTag = iota
	regroupTag
)

// appendMessage joins all that goes between two ranks. Both list the parts in one order.
func appendMessage(messages []Message, parts []ddt.View, rank int) []Message {
	if len(parts) == 0 {
		return messages
	}
	v := parts[0]
	if len(parts) > 1 {
		v, _ = ddt.Concat(parts...) // a View carries its error
	}
	return append(messages, Message{v, rank, ghostTag})
}

// A tile is all or part of a ghostBox, and the rank that copies it.
type tile struct {
	ghostBox
	copier   int
	position float64 // in the ghostBox, from 0 to 1
}

const (
	// maxShortRow is the length in bytes up to which rows of ghost cells share much of their
	// cache lines with the cells beside them.
	maxShortRow = 2 * cacheLine
	// minTiledRows is the number of short rows from which tiles are worth their extra calls.
	minTiledRows = 256
	// tileFootprint is what the tiles at one position touch of a share. Two fit the second cache level.
	tileFootprint = 128 << 10
)

// tiles divides the copies between two ranks. Each fills its own ghost cells, unless their rows
// are short: then the lines that one rank reads are those that the other writes, and would bounce
// between the cores. So each rank takes half of such rows, in both directions, and finishes
// with the lines of one tile before it goes on to the next.
func (a *array) tiles(boxes []ghostBox) (tiles []tile) {
	fastest := fastestFirst(len(a.cuts), a.order)[0]
	for _, g := range boxes {
		row := g.cells.sizes[fastest]
		rows := g.cells.volume() / row
		if row*a.elementSize > maxShortRow || rows < minTiledRows {
			tiles = append(tiles, tile{g, g.reader, 0})
			continue
		}
		// A row has ghost cells and mirrored cells at both ends.
		rowsThatFit := tileFootprint / (4*row*a.elementSize + cacheLine)
		limit := row * ceilDiv(rows, 2*ceilDiv(rows, 2*rowsThatFit))
		ghosts, cells := newChunking(g.ghosts, a.order, limit), newChunking(g.cells, a.order, limit)
		for i := range cells.count {
			t := tile{g, min(g.reader, g.owner), float64(i) / float64(cells.count)}
			t.ghosts, t.cells = ghosts.at(i), cells.at(i)
			if i >= cells.count/2 {
				t.copier = max(g.reader, g.owner)
			}
			tiles = append(tiles, t)
		}
	}
	slices.SortStableFunc(tiles, func(a, b tile) int { return cmp.Compare(a.position, b.position) })
	return tiles
}

func (a *array) copiesOf(copier int, tiles []tile, views viewer) (copies copyList) {
	for _, t := range tiles {
		if t.copier == copier {
			copies.add(views.view(a.block(t.reader), t.ghosts), views.view(a.block(t.owner), t.cells))
		}
	}
	return copies
}
