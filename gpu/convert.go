package gpu

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"runtime"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/elem"
)

// Convert is [Stream.ConvertWith] with the zero Conversion.
func (s *Stream) Convert(dst, src View) (int, error) {
	return s.ConvertWith(dst, src, ddt.Conversion{})
}

// ConvertWith queues the conversion of each element of src to the kind that dst has in its
// place, as [ddt.ConvertWith] does on the host and with the same bits, on the terms of
// [Stream.Copy]. It returns the size of dst. Long doubles fail with [errors.ErrUnsupported].
//
// Where a value could be out of range, it first waits for the device to look at them
// all, so that [ddt.ErrRange] leaves dst as it was. With Saturate it never waits.
func (s *Stream) ConvertWith(dst, src View, c ddt.Conversion) (int, error) {
	rules := (*elem.Rules)(&c)
	return s.run(func() (int, error) {
		to, count, toErr := dst.elements()
		from, srcCount, fromErr := src.elements()
		switch err := cmp.Or(toErr, fromErr); {
		case err != nil:
			return 0, err
		case count != srcCount:
			return 0, errorf(ddt.ErrMismatch, "the destination has %d elements, and the source %d", count, srcCount)
		}
		mayFail, err := s.device.checkConverts(to, from, count, rules)
		if err = cmp.Or(err, dst.checkWritable()); err != nil || count == 0 {
			return 0, err
		}
		if !apart(dst, src) {
			if err := s.setElementsAside(src, from); err != nil {
				return 0, err
			}
		}
		return moved(dst.size, s.convert(to, from, rules, mayFail))
	}, dst, src)
}

// setElementsAside queues a copy of src's memory to scratch, and points its ranges there.
func (s *Stream) setElementsAside(src View, ranges []elementRange) error {
	if _, err := s.setAside(src.As(ddt.Native)); err != nil {
		return err
	}
	off := 0
	for i := range ranges {
		r := &ranges[i]
		r.buffer, r.origin, r.packed = s.scratch, off-r.off, true
		off += r.size
	}
	return nil
}

func (s *Stream) convert(dst, src []elementRange, c *elem.Rules, mayFail bool) error {
	if mayFail || c.Scales() {
		if err := s.sendScales(program.Scales(c.Scale, c.Offset)); err != nil {
			return err
		}
	}
	if mayFail {
		if err := s.convertPass(dst, src, c, true); err != nil {
			return err
		}
	}
	return s.convertPass(dst, src, c, false)
}

// convertPass stores the results, or only checks that they fit.
func (s *Stream) convertPass(dst, src []elementRange, c *elem.Rules, checking bool) error {
	index := 0
	for to, from := range pairRanges(dst, src) {
		job := program.Conversion{
			To: to.operand(), From: from.operand(), ToElems: to.elems(), FromElems: from.elems(),
			SwapTo: to.isSwapped(), SwapFrom: from.isSwapped(), Index: index, Count: to.count,
			Factors: len(c.Scale), Terms: len(c.Offset), Ordered: to.needsOrder(),
		}
		// An element is taken to have four bytes when it comes to what is hot.
		if err := s.launch(job.Launch(checking), to.buffer, from.buffer, job.To, job.From, 4*min(to.count, hotBytes)); err != nil {
			return err
		}
		if checking {
			switch bad, err := s.firstFailure(); {
			case err != nil:
				return err
			case bad != program.NoFailure:
				return errorf(ddt.ErrRange, "element %d, a %v, does not fit a %v", index+int(bad), from.elemAt(int(bad)), to.elemAt(int(bad)))
			}
		}
		index += to.count
	}
	return nil
}

// scales is a Stream's copy on the device of [program.Scales].
type scales struct {
	buffer *Buffer
	held   []byte // or nil, if that is not known
}

func (s *Stream) sendScales(words []byte) error {
	if bytes.Equal(words, s.scales.held) {
		return nil
	}
	s.scales.held = nil
	if err := s.reserve(&s.scales.buffer, len(words)); err != nil {
		return err
	}
	if err := s.upload(s.scales.buffer.bytes(0, len(words)).view(), bytes.NewReader(words)); err != nil {
		return err
	}
	s.scales.held = words
	return nil
}

// firstFailure waits for a checking launch, and returns the index that it has left.
func (s *Stream) firstFailure() (uint32, error) {
	d, word := s.device.driver, make([]byte, 4)
	held := s.scales.held
	s.scales.held = nil
	err := errors.Join(d.Read(s.queue.handle, word, s.scales.buffer.memory), d.Wait(s.queue.handle))
	runtime.KeepAlive(word)
	index := binary.LittleEndian.Uint32(word)
	if err == nil && index == program.NoFailure {
		s.scales.held = held
	}
	return index, s.device.blame(err)
}
