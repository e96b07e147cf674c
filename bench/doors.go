package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/record"
)

// A door is a call of package nd or record, and the loop that it replaces. Each takes the
// number of the repeat, from which it may choose its window or its indices.
type door struct {
	name                   string
	output                 []byte
	call, loop, reflection func(repeat int) error
	// reference gives the output that is wanted, if the first call of loop must be left for the check.
	reference func(repeat int) error
}

const reflection = "encoding/binary"

func (d door) entrants() ([]race.Entrant, error) {
	check := race.Check{Before: slices.Clone(d.output), Got: d.output}
	if d.reference == nil {
		d.reference = d.loop
	}
	err := d.reference(0)
	check.Want = slices.Clone(d.output)
	entrants := []race.Entrant{{Name: subject, Run: numbered(d.call), Check: check}, {Name: goLoop, Run: numbered(d.loop), Check: check}}
	if d.reflection != nil {
		entrants = append(entrants, race.Entrant{Name: reflection, Run: numbered(d.reflection), Check: check})
	}
	return entrants, err
}

func (s *session) raceDoors(title, caption string, doors []door) error {
	t := &race.Table{
		Title: title, Sides: []string{"call"}, Caption: caption,
		Columns: append(race.Scores(1, subject, goLoop, reflection, allocations),
			race.Speedup("× Go", subject, goLoop), race.Speedup("× "+reflection, subject, reflection)),
	}
	for _, d := range doors {
		if !s.rows.MatchString(d.name) {
			continue
		}
		entrants, err := d.entrants()
		if err != nil {
			return err
		}
		line := s.race(t, s.method(defaultRounds, roundTime), d.name, len(d.output), entrants)
		calls := min(1+int(1e7/line.Results[0].Scores[subject]), 100)
		line.Results[0].Scores[allocations] = testing.AllocsPerRun(calls, func() { _ = d.call(0) }) // the race reports an error
	}
	s.report(t)
	return nil
}

func doorsTable(s *session) error {
	small, err := smallIODoors()
	if err != nil {
		return err
	}
	codec, err := record.NewCodec[message](ddt.BigEndian)
	if err != nil {
		return err
	}
	headers, err := headerDoors()
	if err != nil {
		return err
	}
	const caption = "Nanoseconds for a call of package `nd` or `record`, against the loop that it replaces. " +
		"Windows and indices change at every call."
	return s.raceDoors("Arrays and records", caption, slices.Concat(
		small, codecDoors(codec, 1), codecDoors(codec, 4096), headers, fillDoors(), sumDoors(), scaleDoors(), []door{indexDoor()},
		columnDoors(64), columnDoors(4096), columnDoors(1<<18),
		[]door{windowDoor(4), windowDoor(8), windowDoor(32)},
		indexDoors(64, 1), indexDoors(64, 3), indexDoors(64, 16), indexDoors(1<<15, 1), indexDoors(1<<15, 16),
	))
}

func numbered(once func(repeat int) error) runner {
	return func(repeats int) error {
		for i := range repeats {
			if err := once(i); err != nil {
				return err
			}
		}
		return nil
	}
}

// smallIODoors shows what a writer or a reader adds to a small View. Pack and Unpack stand for the loop.
func smallIODoors() ([]door, error) {
	layout := ddt.Vector(5, 1, 2, ddt.Int32)
	memory, packed, input := workload.Noise(40, 1), make([]byte, 20), workload.Noise(20, 2)
	v, err := ddt.Bind(memory, layout, 1)
	w, r := new(bytes.Buffer), new(bytes.Reader)
	return []door{{
		name: "write-to-small", output: packed,
		call: func(int) error {
			*w = *bytes.NewBuffer(packed[:0])
			_, err := v.WriteTo(w)
			return err
		},
		loop: func(int) error { return onlyError(v.Pack(packed)) },
	}, {
		name: "read-full-small", output: memory,
		call: func(int) error {
			r.Reset(input)
			_, err := v.ReadFull(r)
			return err
		},
		loop: func(int) error { return onlyError(v.Unpack(input)) },
	}}, err
}

type message struct {
	Time   uint64
	ID     uint32
	Kind   uint16
	Flags  uint8
	Price  float64
	Volume int32
}

func codecDoors(codec *record.Codec[message], n int) []door {
	const inMemory = 32
	be, size := binary.BigEndian, codec.Size()
	memory, wire := workload.Noise(n*inMemory, 1), workload.Noise(n*size, 2)
	decoded, encoded := workload.Alloc(n*inMemory, 1024), workload.Alloc(n*size, 2048)
	in, out := workload.As[message](memory)[:n], workload.As[message](decoded)[:n]
	return []door{{
		name: fmt.Sprint("append-", n), output: encoded,
		call: func(int) error {
			_, err := codec.Append(encoded[:0], in...)
			return err
		},
		loop: func(int) error {
			b := encoded[:0]
			for i := range in {
				m := &in[i]
				b = be.AppendUint16(be.AppendUint32(be.AppendUint64(b, m.Time), m.ID), m.Kind)
				b = be.AppendUint32(be.AppendUint64(append(b, m.Flags), math.Float64bits(m.Price)), uint32(m.Volume))
			}
			return nil
		},
		reflection: func(int) error {
			_, err := binary.Append(encoded[:0], be, in)
			return err
		},
	}, {
		name: fmt.Sprint("decode-", n), output: decoded,
		call: func(int) error { return onlyError(codec.Decode(out, wire)) },
		loop: func(int) error {
			for i := range out {
				m, b := &out[i], wire[i*size:][:27]
				m.Time, m.ID, m.Kind, m.Flags = be.Uint64(b), be.Uint32(b[8:]), be.Uint16(b[12:]), b[14]
				m.Price, m.Volume = math.Float64frombits(be.Uint64(b[15:])), int32(be.Uint32(b[23:]))
			}
			return nil
		},
		reflection: func(int) error { return onlyError(binary.Decode(wire, be, out)) },
	}}
}

type body struct {
	Pos        [3]float32
	ID         int32
	Mass, Heat float64
	Spare      [2]float64
}

type bodies struct {
	Pos        [][3]float32
	ID         []int32
	Mass, Heat []float64
}

func columnDoors(n int) []door {
	const rowSize, columnsSize = 48, 32
	// The skew keeps the columns from competing for the same sets of the cache.
	const skew = 320
	columnsIn := func(p []byte) *bodies {
		return &bodies{
			workload.As[[3]float32](p)[:n], workload.As[int32](p[12*n+skew:])[:n],
			workload.As[float64](p[16*n+2*skew:])[:n], workload.As[float64](p[24*n+3*skew:])[:n],
		}
	}
	split, joined := workload.Alloc(n*columnsSize+3*skew, 0), workload.Alloc(n*rowSize, 0)
	rows, to := workload.As[body](workload.Noise(n*rowSize, 1)), columnsIn(split)
	back, from := workload.As[body](joined), columnsIn(workload.Noise(len(split), 2))
	return []door{{
		name: fmt.Sprint("split-", n), output: split,
		call: func(int) error { return record.Split(to, rows) },
		loop: func(int) error {
			pos, id, mass, heat := to.Pos[:len(rows)], to.ID[:len(rows)], to.Mass[:len(rows)], to.Heat[:len(rows)]
			for i := range rows {
				r := &rows[i]
				pos[i], id[i], mass[i], heat[i] = r.Pos, r.ID, r.Mass, r.Heat
			}
			return nil
		},
	}, {
		name: fmt.Sprint("join-", n), output: joined,
		call: func(int) error { return record.Join(back, from) },
		loop: func(int) error {
			pos, id, mass, heat := from.Pos[:len(back)], from.ID[:len(back)], from.Mass[:len(back)], from.Heat[:len(back)]
			for i := range back {
				r := &back[i]
				r.Pos, r.ID, r.Mass, r.Heat = pos[i], id[i], mass[i], heat[i]
			}
			return nil
		},
	}}
}

func windowDoor(n int) door {
	const side = 66
	output := workload.Alloc(4*n*n*n, 0)
	grid, box := workload.As[float32](workload.Noise(4*side*side*side, 1)), workload.As[float32](output)
	corner := func(repeat int) (x, y, z int) { return 1 + repeat&3, 2 + repeat>>2&3, 3 + repeat>>4&15 }
	return door{
		name: fmt.Sprint("window-", n), output: output,
		call: func(repeat int) error {
			x, y, z := corner(repeat)
			return nd.Copy(nd.Of(box, n, n, n), nd.Of(grid, side, side, side).Window([]int{x, y, z}, []int{n, n, n}))
		},
		loop: func(repeat int) error {
			x, y, z := corner(repeat)
			for i := range n {
				for j := range n {
					copy(box[(i*n+j)*n:][:n], grid[((x+i)*side+y+j)*side+z:])
				}
			}
			return nil
		},
	}
}

// indexDoors moves n rows of width float32 from or to a table of 16 times as many.
func indexDoors(n, width int) []door {
	const shifts = 256
	rows := 16 * n
	picks := workload.Pick(n+shifts, rows)
	indices := func(repeat int) []int { return picks[repeat%shifts:][:n] }
	numbers := func(count int) ([]byte, []float32) {
		p := workload.Alloc(4*count, count%7*512)
		values := workload.As[float32](p)
		for i := range values {
			values[i] = float32(1 + (i+count)%997)
		}
		return p, values
	}
	// Each door has its own output, and all read the same two inputs.
	_, table := numbers(rows * width)
	_, sequence := numbers(n * width)
	takenBytes, taken := numbers(n * width)
	putBytes, put := numbers(rows * width)
	sumBytes, sums := numbers(rows * width)
	suffix := fmt.Sprintf("-%d-of-%d", n, width)
	return []door{{
		name: "take" + suffix, output: takenBytes,
		call: func(repeat int) error {
			return nd.Take(nd.Of(taken, n, width), nd.Of(table, rows, width), indices(repeat))
		},
		loop: func(repeat int) error { takeLoop(taken, table, indices(repeat), width); return nil },
	}, {
		name: "put" + suffix, output: putBytes,
		call: func(repeat int) error {
			return nd.Put(nd.Of(put, rows, width), nd.Of(sequence, n, width), indices(repeat))
		},
		loop: func(repeat int) error { putLoop(put, sequence, indices(repeat), width); return nil },
	}, {
		name: "add" + suffix, output: sumBytes,
		call: func(repeat int) error {
			return nd.AddAt(nd.Of(sums, rows, width), nd.Of(sequence, n, width), indices(repeat))
		},
		loop: func(repeat int) error { addLoop(sums, sequence, indices(repeat), width); return nil },
	}}
}

func takeLoop(dst, src []float32, indices []int, width int) {
	if width == 1 {
		for k, i := range indices {
			dst[k] = src[i]
		}
		return
	}
	for k, i := range indices {
		copy(dst[k*width:][:width], src[i*width:])
	}
}

func putLoop(dst, src []float32, indices []int, width int) {
	if width == 1 {
		for k, i := range indices {
			dst[i] = src[k]
		}
		return
	}
	for k, i := range indices {
		copy(dst[i*width:][:width], src[k*width:])
	}
}

func addLoop(dst, src []float32, indices []int, width int) {
	if width == 1 {
		for k, i := range indices {
			dst[i] += src[k]
		}
		return
	}
	for k, i := range indices {
		row := dst[i*width:][:width]
		for j, v := range src[k*width:][:width] {
			row[j] += v
		}
	}
}
