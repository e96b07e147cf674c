package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
)

// Bcast sends the stream of the root's v to the v of every other rank.
func (c *Comm) Bcast(v ddt.View, root int) error {
	k, err := c.beginCollective(bcast, root)
	if err != nil {
		return err
	}
	defer k.end()
	var stream []byte
	if err = cmp.Or(v.Err(), checkSize(v.Size(), 0)); err == nil {
		stream, err = k.reserve(v.Size())
	}
	if err == nil && c.rank == root {
		err = packInto(stream, v)
	}
	own := claim{err: err, sizes: c.sameOnAllRanks(hash(v.Size())), sent: v.Size(), expected: v.Size()}
	if _, err := k.agree(own); err != nil {
		return err
	}
	for at := 0; at < len(stream); at += maxCount {
		piece := stream[at:][:min(maxCount, len(stream)-at)]
		if err := k.run(call{action: bcast, root: root, memory: piece, count: len(piece)}); err != nil {
			return err
		}
	}
	if c.rank == root {
		return nil
	}
	return k.wrap(unpackFrom(stream, v))
}

// Gather sends the src of each rank r to the root's dst[r]. Sizes may differ from rank
// to rank. Only the root's dst is used.
func (c *Comm) Gather(dst []ddt.View, src ddt.View, root int) error {
	return c.moveParts(gather, root, dst, []ddt.View{src})
}

// Scatter sends the root's src[r] to the dst of each rank r. Sizes may differ from rank
// to rank. Only the root's src is used.
func (c *Comm) Scatter(dst ddt.View, src []ddt.View, root int) error {
	return c.moveParts(scatter, root, []ddt.View{dst}, src)
}

// Allgather sends the src of each rank r to dst[r] on every rank.
func (c *Comm) Allgather(dst []ddt.View, src ddt.View) error {
	return c.moveParts(allgather, 0, dst, []ddt.View{src})
}

// Alltoall sends src[r] to each rank r, and receives dst[r] from it. Each pair of ranks
// may have a size of its own, and the zero View stands for nothing.
func (c *Comm) Alltoall(dst, src []ddt.View) error {
	return c.moveParts(alltoall, 0, dst, src)
}

// maxCount is the most bytes that one call of MPI counts one by one. Tests lower it.
var maxCount = 1 << 30

// largeUnit is what the parts of a collective are counted in, and padded to, when some
// rank has more than maxCount bytes of them.
const largeUnit = 4096

// maxStaged keeps the sums of sizes from overflowing. No memory holds so much.
const maxStaged = math.MaxInt / 4

// checkSize takes the size of a View, and what the Views before it add up to.
func checkSize(size, before int) error {
	if size > maxStaged-before {
		return errorf(ddt.ErrLimit, "there is no memory for a buffer of more than %d bytes", maxStaged)
	}
	return nil
}

// moveParts runs a collective that has a View for each rank on one side or on both.
func (c *Comm) moveParts(a action, root int, dst, src []ddt.View) error {
	k, err := c.beginCollective(a, root)
	if err != nil {
		return err
	}
	defer k.end()
	switch {
	case a == gather && c.rank != root:
		dst = nil
	case a == scatter && c.rank != root:
		src = nil
	}
	own := k.claimParts(dst, src)
	var staged call
	if own.err == nil && !own.large {
		staged, own.err = k.stage(dst, src, 1)
	}
	large, err := k.agree(own)
	if err != nil {
		return err
	}
	unit := 1
	if large {
		unit = largeUnit
		if staged, err = k.stage(dst, src, unit); err == nil {
			var code code
			staged.datatype, code = commitBytes(unit)
			defer freeType(staged.datatype)
			err = check("describe the parts", code)
		}
		if _, err := k.agree(claim{err: err}); err != nil {
			return err
		}
	}
	if err := k.run(staged); err != nil {
		return err
	}
	for _, v := range dst {
		err = errors.Join(err, unpackFrom(staged.result, v))
		staged.result = staged.result[roundUp(v.Size(), unit):]
	}
	return k.wrap(err)
}

// claimParts checks the Views. Each part adds a hash to the claim of the rank that sends
// it, and takes the same from the claim of the rank that expects it.
func (k *collective) claimParts(dst, src []ddt.View) (own claim) {
	c, a := k.comm, k.action
	switch {
	case (a == alltoall || a == allgather || a == gather && c.rank == k.root) && len(dst) != c.size:
		own.err = invalid("dst has %d Views for %d ranks", len(dst), c.size)
	case (a == alltoall || a == scatter && c.rank == k.root) && len(src) != c.size:
		own.err = invalid("src has %d Views for %d ranks", len(src), c.size)
	}
	for i, v := range src {
		own.err = cmp.Or(own.err, v.Err(), checkSize(v.Size(), own.sent))
		own.sent += v.Size()
		switch a {
		case gather:
			own.sizes += hash(c.rank, k.root, v.Size())
		case allgather:
			for to := range c.size {
				own.sizes += hash(c.rank, to, v.Size())
			}
		default:
			own.sizes += hash(c.rank, i, v.Size())
		}
	}
	for from, v := range dst {
		own.err = cmp.Or(own.err, v.Err(), checkSize(v.Size(), own.expected))
		own.expected += v.Size()
		if a == scatter {
			from = k.root
		}
		own.sizes -= hash(from, c.rank, v.Size())
	}
	own.large = max(own.sent, own.expected) > maxCount
	return own
}

// stage lays out the counts and both sides in the buffer, and packs src.
func (k *collective) stage(dst, src []ddt.View, unit int) (call, error) {
	padded := func(views []ddt.View) (size int) {
		for _, v := range views {
			size += roundUp(v.Size(), unit)
		}
		return size
	}
	ranks := k.comm.size
	countsSize, srcSize := roundUp(4*4*ranks, cacheLine), roundUp(padded(src)+1, cacheLine) // MPI wants the sides apart, even if empty
	buffer, err := k.reserve(countsSize + srcSize + padded(dst))
	if err != nil {
		return call{}, err
	}
	staged := call{action: k.action, root: k.root, counts: buffer[:countsSize], memory: buffer[countsSize:], result: buffer[countsSize+srcSize:]}
	counts := elementsIn[int32](staged.counts)
	clear(counts)
	for side, views := range [][]ddt.View{src, dst} {
		start := 0
		for i, v := range views {
			count := roundUp(v.Size(), unit) / unit
			counts[2*side*ranks+i], counts[(2*side+1)*ranks+i] = int32(count), int32(start)
			start += count
		}
	}
	for i, v := range src {
		if err := packInto(staged.memory[int(counts[ranks+i])*unit:], v); err != nil {
			return call{}, err
		}
	}
	return staged, nil
}

const cacheLine = 64

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// A collective is one collective call in progress. It holds the library.
type collective struct {
	comm     *Comm
	exchange *Exchange // lends its request and its buffer
	action   action
	root     int
}

func (c *Comm) beginCollective(a action, root int) (collective, error) {
	e, err := c.borrowForCollective(a.String())
	if err != nil {
		return collective{}, err
	}
	if c.inter {
		c.endCollective(e)
		return collective{}, invalid("%v: the communicator joins two groups", a)
	}
	c.barriers.Add(1) // each is an allreduce, or begins with one
	return collective{c, e, a, root}, nil
}

func (k *collective) end() { k.comm.endCollective(k.exchange) }

func (k *collective) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("mpi: %v: %w", k.action, err)
}

// claimsSize is the room at the start of the buffer for this rank's claim, and for the sum of all.
const claimsSize = 2 * cacheLine

// reserve returns size bytes of the buffer.
func (k *collective) reserve(size int) ([]byte, error) {
	buffer, err := k.exchange.transfers[0].request.reserve(claimsSize + size)
	if err != nil {
		return nil, err
	}
	return buffer[claimsSize:], nil
}

// A call is the arguments of one of MPI's collectives. The slices are in the buffer.
type call struct {
	action                 action
	root, count            int
	datatype, op           handle // no datatype means bytes
	memory, result, counts []byte
}

// run uses the nonblocking form, so that other goroutines can go on with their messages.
func (k *collective) run(c call) error {
	r := k.exchange.transfers[0].request
	r.action, r.comm, r.peer, r.size, r.datatype, r.op = c.action, k.comm.comm, int64(c.root), int64(c.count), c.datatype, c.op
	r.memory, r.result, r.counts = spanOf(c.memory).start, spanOf(c.result).start, spanOf(c.counts).start
	if err := k.exchange.requests.complete(k.exchange.requests.startAndPoll(false)); err != nil {
		return err
	}
	return check(k.action.String(), code(r.code))
}

// A claim is what one rank brings to a collective. Its hashes are such that those of
// all ranks add up to zero if the ranks agree.
type claim struct {
	err            error
	sizes          uint64
	reduction      int // names the elements and the operation
	large          bool
	sent, expected int // in bytes, for the error's text
}

// agree makes a collective fail on all ranks or on none, before any data moves. MPI
// itself would hang, leave stale bytes, or write past a buffer. It reports whether any
// claim is large.
func (k *collective) agree(own claim) (large bool, err error) {
	const (
		calls = iota
		sizes
		failures
		failedRanks
		larges
		numWords
	)
	c := k.comm
	if k.root < 0 || k.root >= c.size {
		own.err = invalid("the root is %d, and ranks run from 0 to %d", k.root, c.size-1)
	}
	sum, err := c.reductions.find(operands{value: elem.Uint64}, ddt.Sum)
	if err != nil {
		return false, err
	}
	buffer, err := k.exchange.transfers[0].request.reserve(claimsSize)
	if err != nil {
		return false, err
	}
	mine, all := elementsIn[uint64](buffer[:cacheLine]), elementsIn[uint64](buffer[cacheLine:])
	clear(mine)
	mine[calls], mine[sizes] = c.sameOnAllRanks(hash(int(k.action), k.root, own.reduction)), own.sizes
	if own.err != nil {
		mine[failures], mine[failedRanks] = 1, uint64(c.rank)
	}
	if own.large {
		mine[larges] = 1
	}
	err = k.run(call{action: allreduce, count: numWords, datatype: sum.datatype, op: sum.op, memory: buffer, result: buffer[cacheLine:]})
	switch {
	case own.err != nil || err != nil:
		return false, errors.Join(k.wrap(own.err), err)
	case all[failures] == 1:
		return false, errorf(ddt.ErrMismatch, "%v: it failed on rank %d", k.action, all[failedRanks])
	case all[failures] > 1:
		return false, errorf(ddt.ErrMismatch, "%v: it failed on %d other ranks", k.action, all[failures])
	case all[calls] != 0:
		return false, errorf(ddt.ErrMismatch, "%v: the ranks disagree about the collective, its root, its operation or its elements", k.action)
	case all[sizes] != 0:
		return false, errorf(ddt.ErrMismatch, "%v: the ranks disagree about sizes; rank %d has %d bytes to send and room for %d", k.action, c.rank, own.sent, own.expected)
	}
	return all[larges] > 0, nil
}

// sameOnAllRanks returns a number whose sum over the ranks is zero if all have the same
// hash: each rank cancels the term of the next one.
func (c *Comm) sameOnAllRanks(h uint64) uint64 { return mix(h, c.rank) - mix(h, (c.rank+1)%c.size) }

// hash is the same in every process.
func hash(values ...int) (h uint64) {
	for _, v := range values {
		h = mix(h, v)
	}
	return h
}

func mix(h uint64, value int) uint64 { return rand.NewPCG(h, uint64(value)).Uint64() }
