package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
)

const (
	messageSize = 4 << 20
	tcpPatience = time.Minute // after which a contender that has lost count fails

	staged  = "whole buffer"
	byBlock = "block by block"
)

func tcpTable(s *session) error {
	t := &race.Table{
		Title: "TCP", Sides: []string{"send", "receive"},
		Caption: "GB/s of 4 MiB messages over loopback, by block size, for `WriteTo` and `ReadFull`. " +
			"The whole buffer is packed and then written, or read and then unpacked. " +
			"Block by block is `net.Buffers`, or `io.ReadFull` from a `bufio.Reader`.",
		Columns: append(race.Speeds(subject, staged, byBlock), race.Speedup("× the better", subject, staged, byBlock)),
	}
	var rows []workload.Row
	for _, block := range []int{8, 32, 128, 256, 512, 1 << 10, 2 << 10, 4 << 10, 8 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20} {
		layout := ddt.Resized(0, 2*block, ddt.Contiguous(block, ddt.Byte))
		rows = append(rows, workload.Row{Name: fmt.Sprint("blocks-", block), Count: messageSize / block, Type: layout})
	}
	err := eachFixture(s.selected(rows), func(_ int, f *fixture) error {
		l, err := connect()
		if err != nil {
			return err
		}
		l.enter(f)
		s.race(t, s.method(defaultRounds, 10*roundTime), f.Name, f.Size(), f.entrants[:]...)
		return errors.Join(l.near.Close(), l.far.Close())
	})
	s.report(t)
	return err
}

// A link is both ends of a connection. Contenders use the near one.
type link struct{ near, far net.Conn }

func connect() (l link, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return l, err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	if l.near, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		return l, err
	}
	if l.far, err = listener.Accept(); err != nil {
		return l, errors.Join(err, l.near.Close())
	}
	return l, nil
}

func (l link) enter(f *fixture) {
	// The far end holds the stream, so the fixture's checks judge what crossed the wire.
	far := pair[runner]{
		race.Repeat(func() error { return onlyError(io.ReadFull(l.far, f.stream)) }),
		race.Repeat(func() error { return onlyError(l.far.Write(f.stream)) }),
	}
	enter := func(name string, near pair[runner]) {
		f.enter(name, pair[runner]{l.both(near[packing], far[packing]), l.both(near[unpacking], far[unpacking])})
	}
	enter(subject, withView(f.view,
		func(v ddt.View) error { return onlyError(v.WriteTo(l.near)) },
		func(v ddt.View) error { return onlyError(v.ReadFull(l.near)) }))

	buffer := workload.Alloc(f.Size(), 0)
	enter(staged, withView(f.view, func(v ddt.View) error {
		if _, err := v.Pack(buffer); err != nil {
			return err
		}
		return onlyError(l.near.Write(buffer))
	}, func(v ddt.View) error {
		if _, err := io.ReadFull(l.near, buffer); err != nil {
			return err
		}
		return onlyError(v.Unpack(buffer))
	}))

	size, list, reader := f.Type.Size(), make(net.Buffers, f.Count), bufio.NewReaderSize(l.near, 64<<10)
	enter(byBlock, pair[runner]{race.Repeat(func() error {
		for i := range list { // WriteTo uses the list up
			list[i] = f.memory[2*i*size:][:size]
		}
		unsent := list
		return onlyError(unsent.WriteTo(l.near))
	}), race.Repeat(func() error {
		for i := range f.Count {
			if _, err := io.ReadFull(reader, f.memory[2*i*size:][:size]); err != nil {
				return err
			}
		}
		return nil
	})})
}

// both returns a run that lasts until both ends have done their repeats.
func (l link) both(near, far runner) runner {
	return func(repeats int) error {
		deadline := time.Now().Add(tcpPatience)
		if err := errors.Join(l.near.SetDeadline(deadline), l.far.SetDeadline(deadline)); err != nil {
			return err
		}
		done := make(chan error)
		go func() { done <- far(repeats) }()
		return errors.Join(near(repeats), <-done)
	}
}
