package move

import (
	"encoding/binary"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/plan"
)

// checkExternal32 finds, before anything is written, what would stop the
// elements that External32 converts. p is the stream, if it is to be unpacked.
func (s Stream) checkExternal32(dir engine.Direction, p []byte) error {
	b := s.backing
	if s.size == 0 || !b.converts {
		return nil
	}
	var err error
	if b.concat != nil {
		s.borrowParts(func(part Stream, at int) bool {
			err = part.checkExternal32(dir, p[min(at, len(p)):])
			return err == nil
		})
		return err
	}
	at := 0
	plan.Walk(s.root(), 0, s.off, s.size, func(piece plan.Piece) bool {
		return piece.Blocks(func(block plan.Piece) bool {
			switch {
			case !block.Node.Elem.IsConverted():
			case dir == engine.Pack:
				err = s.checkLongs(block)
			default:
				err = checkReceived(block, p[at:at+block.Count])
			}
			at += block.Count
			return err == nil
		})
	})
	return err
}

func (s Stream) checkLongs(block plan.Piece) error {
	e := block.Node.Elem
	for at := block.First &^ 3; at < block.First+block.Count && e != elem.Quad; at += 4 {
		x := binary.NativeEndian.Uint64(s.memory(block.Disp+2*at, 8))
		if e == elem.NarrowLong && int64(x) != int64(int32(x)) {
			return errs.Errorf(errs.ErrRange, "the long %d does not fit the 4 bytes that it has in external32", int64(x))
		}
		if e == elem.NarrowUnsignedLong && x != uint64(uint32(x)) {
			return errs.Errorf(errs.ErrRange, "the unsigned long %d does not fit the 4 bytes that it has in external32", x)
		}
	}
	return nil
}

func checkReceived(block plan.Piece, stream []byte) error {
	size := block.Node.Elem.Size()
	if (block.First|block.Count)%size != 0 {
		return errs.Errorf(errs.ErrSplit, "the range holds part of a %d-byte external32 long or long double; write it whole, or through a Cursor", size)
	}
	var scratch [16]byte
	for at := 0; at < len(stream) && block.Node.Elem == elem.Quad; at += size {
		if !number.X87.Store(scratch[:], number.Quad.Load(stream[at:])) {
			return errs.Errorf(errs.ErrRange, "the binary128 %#x is too large for a long double", [16]byte(stream[at:]))
		}
	}
	return nil
}
