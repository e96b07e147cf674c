package typecodec_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
)

func TestDescriptionsFollowTheFormat(t *testing.T) {
	typ := ddt.Resized(0, 100, ddt.IndexedBlock(2, []int{10, 7}, ddt.Float64))
	check.Bytes(t, "description", check.Must(typ.MarshalBinary())(t),
		check.Sealed([]byte{'d', 'd', 't', 1, 2, 5, 4, 2, 20, 5, 13, 11, 0, 0xc8, 1, 64, 65}))

	// The difference of two entries may wrap around.
	extremes := ddt.Indexed([]int{0, 0, 0}, []int{math.MinInt, math.MaxInt, math.MinInt}, ddt.Byte)
	check.Equal(t, "extremes", check.Must(ddt.Decode(check.Must(extremes.MarshalBinary())(t)))(t).String(), extremes.String())
}

func TestDecodeErrors(t *testing.T) {
	const huge, million = "\xff\xff\xff\xff\x07", "\xc0\x84\x3d"
	rest := strings.Repeat("\x00", 1e6)
	for _, c := range []struct {
		body     string
		sentinel error
		message  string
	}{
		{"npy\x01\x00\x00", ddt.ErrSyntax, "not a binary description"},
		{"ddt\x02\x00\x00", ddt.ErrSyntax, "format version 2"},
		{"ddt\x01\x00\x00\x00", ddt.ErrSyntax, "1 bytes follow"},
		{"ddt\x01\x00\x3f", ddt.ErrSyntax, "unknown element 63"},
		{"ddt\x01\x01\x0c\x40\x40", ddt.ErrSyntax, "64 for a type"},
		{"ddt\x01\x01\x7f\x00\x40", ddt.ErrSyntax, "127 for a constructor"},
		{"ddt\x01\x01\x08\x00\x00\x00\x02\x00\x40", ddt.ErrSyntax, "2 for an order"},
		{"ddt\x01" + huge, ddt.ErrSyntax, "for a length"},
		{"ddt\x01\x01\x03" + huge, ddt.ErrSyntax, "for a length"},
		{"ddt\x01\x01\x0d" + huge, ddt.ErrSyntax, "for a length"},
		{"ddt\x01\x01\x0e" + huge, ddt.ErrSyntax, "for a length"},
		{"ddt\x01\x01\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x00\x40", ddt.ErrSyntax, "too long"},
		// The lists go on for a million entries, which are not read.
		{"ddt\x01\x01\x0e" + million + "\x00\x00\x3f" + rest, ddt.ErrSyntax, "list entry 2: the description has the unknown element 63"},
		{"ddt\x01\x01\x0a\x02\x00\x00" + million + "\x00\x07" + rest, ddt.ErrSyntax, "list entry 1: the description has 7 for a distribution"},
		{"ddt\x01\x01\x05\x02\x02\x00" + strings.Repeat("\xff", 11), ddt.ErrSyntax, "list entry 1: a number"},
		{"ddt\x01\x01\x00\x01\x00\x40", ddt.ErrInvalid, "count is negative"},
		{"ddt\x01\x01\x00\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01\x03\x40", ddt.ErrOverflow, strconv.Itoa(strconv.IntSize) + "-bit"},
	} {
		data := check.Sealed([]byte(c.body))
		check.AllocatesUnder(t, 64<<10, func() { check.Error(t, check.ErrOf(ddt.Decode(data)), c.sentinel, c.message) })
	}
}
