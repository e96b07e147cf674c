package ddt_test

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/ddt/ddt"
)

const dupCode = 12

// sealed appends the checksum to the body of a description.
func sealed(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

// The golden files are what users have stored. They are never written again.
func TestGoldenDescriptions(t *testing.T) {
	for name, text := range everyConstructor {
		golden := must(os.ReadFile(filepath.Join("testdata", "format1", name+".bin")))(t)
		equal(t, name, must(ddt.Decode(golden))(t).String(), text)
		sameBytes(t, name, must(parse(t, text).MarshalBinary())(t), golden)
	}
}

func TestDescriptionsFollowTheFormat(t *testing.T) {
	typ := ddt.Resized(0, 100, ddt.IndexedBlock(2, []int{10, 7}, ddt.Float64))
	sameBytes(t, "description", must(typ.MarshalBinary())(t),
		sealed([]byte{'d', 'd', 't', 1, 2, 5, 4, 2, 20, 5, 13, 11, 0, 0xc8, 1, 64, 65}))

	// The difference of two entries may wrap around.
	extremes := ddt.Indexed([]int{0, 0, 0}, []int{math.MinInt, math.MaxInt, math.MinInt}, ddt.Byte)
	equal(t, "extremes", must(ddt.Decode(must(extremes.MarshalBinary())(t)))(t).String(), extremes.String())
}

func TestDecodeRefusesDamage(t *testing.T) {
	for _, text := range everyConstructor {
		data := must(parse(t, text).MarshalBinary())(t)
		body := data[:len(data)-4]
		for n := range data {
			wantError(t, errOf(ddt.Decode(data[:n])), ddt.ErrSyntax)
			if n < len(body) {
				wantError(t, errOf(ddt.Decode(sealed(body[:n]))), ddt.ErrSyntax)
			}
			for bit := range 8 {
				damaged := bytes.Clone(data)
				damaged[n] ^= 1 << bit
				wantError(t, errOf(ddt.Decode(damaged)), ddt.ErrSyntax)
			}
		}
	}
}

func TestDecodeErrors(t *testing.T) {
	const huge = "\xff\xff\xff\xff\x07"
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
		{"ddt\x01\x01\x00\x01\x00\x40", ddt.ErrInvalid, "count is negative"},
		{"ddt\x01\x01\x00\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01\x03\x40", ddt.ErrOverflow, strconv.Itoa(strconv.IntSize) + "-bit"},
	} {
		data := sealed([]byte(c.body))
		allocatesUnder(t, 64<<10, func() { wantError(t, errOf(ddt.Decode(data)), c.sentinel, c.message) })
	}
}

func TestTypeAsField(t *testing.T) {
	type message struct{ Layout, Element, Absent *ddt.Type }
	sent := message{Layout: parse(t, everyConstructor["shared"]), Element: ddt.Float32}
	var fromJSON, fromGob message
	var wire bytes.Buffer
	text := must(json.Marshal(sent))(t)
	equal(t, "JSON", string(text), `{"Layout":"`+everyConstructor["shared"]+`","Element":"float32","Absent":null}`)
	check(t, json.Unmarshal(text, &fromJSON))
	check(t, gob.NewEncoder(&wire).Encode(sent))
	check(t, gob.NewDecoder(&wire).Decode(&fromGob))
	for _, got := range []message{fromJSON, fromGob} {
		equal(t, "layout", got.Layout.String(), sent.Layout.String())
		equal(t, "absent", got.Absent, nil)
		equal(t, "element", got.Element.Elements()[ddt.Float32], 1)
		askEverything(t, got.Layout)
		askEverything(t, ddt.ValueIndex(got.Element, ddt.Int32))
	}

	wantError(t, json.Unmarshal([]byte(`{"Layout":"flaot"}`), new(message)), ddt.ErrSyntax, "column 1")
	wantError(t, errOf(json.Marshal(message{Layout: ddt.Dup(nil)})), ddt.ErrInvalid)
	wantError(t, json.Unmarshal([]byte(`{"Element":"int8"}`), &sent), ddt.ErrInvalid, "immutable")
	equal(t, "the shared element", ddt.Float32.Size(), 4)
}

// FuzzDecode mutates the body and makes the checksum right, to reach the decoder.
func FuzzDecode(f *testing.F) {
	for _, text := range everyConstructor {
		data := must(parse(f, text).MarshalBinary())(f)
		f.Add(data[:len(data)-4])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		typ, err := ddt.Decode(sealed(body))
		checkRead(t, typ, err)
	})
}
