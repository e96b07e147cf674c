package convert

import "github.com/ddt/ddt/internal/elem"

// MaxRecord bounds the elements of a Record.
const MaxRecord = 128

// columnsSize is how many bytes of records are taken apart at once, within the first
// cache level.
const columnsSize = 12 << 10

// A Record is a short sequence of runs that a stream repeats. Converting many records
// column by column gives the kernels long runs.
type Record struct {
	DstSize, SrcSize, Elements int
	// First is as for a Run. The channels of each record must be the same.
	First int

	fields [MaxRecord]field
	n      int
}

type field struct {
	to, from elem.Elem
	count    uint8
}

// Add appends a run.
func (r *Record) Add(to, from elem.Elem, count int) {
	r.fields[r.n] = field{to, from, uint8(count)}
	r.n, r.Elements = r.n+1, r.Elements+count
	r.DstSize, r.SrcSize = r.DstSize+count*to.Size(), r.SrcSize+count*from.Size()
}

// columns is the part of a Converter's scratch memory that records need.
type columns struct {
	in, out       [columnsSize]byte
	scale, offset [MaxRecord]float64
}

// A column is one field of some records.
type column struct {
	Run
	rows, firstRow int
	dstAt, dstSize int
	srcAt, srcSize int
}

// ConvertRecords is Convert for whole records.
func (c *Converter) ConvertRecords(dst, src []byte, r *Record) {
	c.eachColumn(r, len(src)/r.SrcSize, func(k column) bool {
		values := c.scratch.columns.out[:k.rows*k.dstSize]
		c.Convert(values, c.gather(src, r, k), k.Run)
		copyBlocks(dst[k.firstRow*r.DstSize+k.dstAt:], r.DstSize, values, k.dstSize, k.dstSize, k.rows)
		return true
	})
}

// RecordsFit reports whether whole records have no misfit.
func (c *Converter) RecordsFit(src []byte, r *Record) bool {
	return c.eachColumn(r, len(src)/r.SrcSize, func(k column) bool {
		return !c.MayFail(k.Run) || c.FirstMisfit(c.gather(src, r, k), k.Run) < 0
	})
}

func (c *Converter) gather(src []byte, r *Record, k column) []byte {
	values := c.scratch.columns.in[:k.rows*k.srcSize]
	copyBlocks(values, k.srcSize, src[k.firstRow*r.SrcSize+k.srcAt:], r.SrcSize, k.srcSize, k.rows)
	return values
}

// eachColumn narrows the Rules to the channels of each column while it visits that.
func (c *Converter) eachColumn(r *Record, rows int, visit func(column) bool) bool {
	s, whole := c.borrow(), c.Rules
	defer c.setChannels(whole.Scale, whole.Offset)
	batch := columnsSize / max(r.DstSize, r.SrcSize)
	if batch > block {
		batch -= batch % block
	}
	for row := 0; row < rows; row += batch {
		k, first := column{rows: min(batch, rows-row), firstRow: row}, r.First
		for _, f := range r.fields[:r.n] {
			count := int(f.count)
			k.To, k.From, k.dstSize, k.srcSize = f.to, f.from, count*f.to.Size(), count*f.from.Size()
			if len(whole.Scale) > 1 || len(whole.Offset) > 1 {
				c.setChannels(channelsFrom(whole.Scale, first, s.columns.scale[:count]), channelsFrom(whole.Offset, first, s.columns.offset[:count]))
			}
			if !visit(k) {
				return false
			}
			k.dstAt, k.srcAt, first = k.dstAt+k.dstSize, k.srcAt+k.srcSize, first+count
		}
	}
	return true
}

func (c *Converter) setChannels(scale, offset []float64) {
	c.Scale, c.Offset = scale, offset
	c.scratch.useRules(&c.Rules)
}

// channelsFrom fills room with the values that a list has for the elements from first on.
func channelsFrom(list []float64, first int, room []float64) []float64 {
	if len(list) <= 1 {
		return list
	}
	for i := range room {
		room[i] = list[(first+i)%len(list)]
	}
	return room
}
