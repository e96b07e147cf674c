package gpu

import (
	"errors"
	"io"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/move"
)

// chunkSize makes the cost of a chunk's calls small beside its time on the bus.
const chunkSize = 4 << 20

// staging carries streams to and from the host in chunks: the host works in one
// pinned slot while the device works on the other. The device needs only one
// chunk, because its side of the work is in order.
type staging struct {
	chunk *Buffer
	slots [2]slot
	turn  int
}

type slot struct {
	pinned driver.Pinned
	// inUse is passed when the device is done with the slot, or 0.
	inUse driver.Event
}

// Upload moves the stream of src, in host memory, to dst, on the terms of
// [Stream.Copy]. It returns when it has read all of src, which may then change; the
// end of the work is still queued. If src fails part-way, as a traversal or
// External32 can, the bytes before that may have been written.
func (s *Stream) Upload(dst View, src ddt.View) (int, error) {
	return s.run(func() (int, error) {
		if err := move.CheckCopy(dst.unbound, move.Of(src)); err != nil {
			return 0, err
		}
		if err := dst.checkWritable(); err != nil {
			return 0, err
		}
		cursor := src.Cursor()
		return moved(dst.size, errors.Join(s.upload(dst, cursor), cursor.Close()))
	}, dst)
}

// Download moves the stream of src to dst, in host memory, after what is queued on
// s and on the terms of [Stream.Copy]. It returns when dst is filled. If dst fails
// part-way, as a traversal or External32 can, the bytes before that have been written.
func (s *Stream) Download(dst ddt.View, src View) (int, error) {
	return s.run(func() (int, error) {
		if err := move.CheckCopy(move.Of(dst), src.unbound); err != nil {
			return 0, err
		}
		cursor := dst.Cursor()
		return moved(src.size, errors.Join(s.download(cursor, src), cursor.Close()))
	}, src)
}

func (s *Stream) upload(dst View, src io.Reader) error {
	for off := 0; off < dst.size; off += chunkSize {
		piece := dst.slice(off, min(chunkSize, dst.size-off))
		slot, err := s.nextSlot()
		if err != nil {
			return err
		}
		host := slot.pinned.Bytes[:piece.size]
		if _, err := io.ReadFull(src, host); err != nil {
			return err
		}
		staged, memory := s.staging.beside(piece)
		if err := s.occupy(slot, s.device.driver.Write(s.queue.handle, memory, host)); err != nil {
			return err
		}
		if err := s.copy(piece, staged); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stream) download(dst io.Writer, src View) error {
	drain := func() error { return nil }
	for off := 0; off < src.size; off += chunkSize {
		piece := src.slice(off, min(chunkSize, src.size-off))
		slot, err := s.nextSlot()
		if err != nil {
			return err
		}
		staged, memory := s.staging.beside(piece)
		if err := s.copy(staged, piece); err != nil {
			return err
		}
		host := slot.pinned.Bytes[:piece.size]
		if err := s.occupy(slot, s.device.driver.Read(s.queue.handle, host, memory)); err != nil {
			return err
		}
		// The chunk before is unpacked while this one travels.
		if err := drain(); err != nil {
			return err
		}
		drain = func() error {
			err := s.await(slot)
			if err == nil {
				_, err = dst.Write(host)
			}
			return err
		}
	}
	return drain()
}

// beside places v's stream in the device's chunk, where the two are aligned alike.
func (st *staging) beside(v View) (View, driver.Memory) {
	phase := v.parts[0].encoded().Phase()
	return st.chunk.bytes(phase, v.size).view(), driver.Memory{Base: st.chunk.memory.Base, Offset: phase}
}

// nextSlot returns the slot whose turn it is, once the device is done with it.
func (s *Stream) nextSlot() (_ *slot, err error) {
	st := &s.staging
	if st.chunk == nil {
		if st.chunk, err = s.device.Alloc(chunkSize + program.MaxWidth); err != nil {
			return nil, err
		}
	}
	st.turn = 1 - st.turn
	next := &st.slots[st.turn]
	if next.pinned.Bytes == nil {
		next.pinned, err = s.device.driver.Pin(s.queue.handle, chunkSize)
		return next, s.device.blame(err)
	}
	return next, s.await(next)
}

// occupy marks a slot as in use by the transfer that has just been queued.
func (s *Stream) occupy(slot *slot, queued error) error {
	if queued != nil {
		return s.device.blame(queued)
	}
	e, err := s.device.driver.Mark(s.queue.handle)
	if err != nil {
		// With no event to wait for later, the slot must be free now.
		return s.device.blame(errors.Join(err, s.device.driver.Wait(s.queue.handle)))
	}
	slot.inUse = e
	return nil
}

func (s *Stream) await(slot *slot) error {
	e := slot.inUse
	if slot.inUse = 0; e == 0 {
		return nil
	}
	return s.device.blame(s.device.driver.Await(e))
}

func (s *Stream) releaseStaging() error {
	err := s.staging.chunk.Free()
	for i := range s.staging.slots {
		if slot := &s.staging.slots[i]; slot.pinned.Bytes != nil {
			err = errors.Join(err, s.await(slot), s.device.blame(s.device.driver.Unpin(s.queue.handle, slot.pinned)))
		}
	}
	return err
}
