package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/ddt/ddt"
)

func TestSlabArrives(t *testing.T) {
	var packed []byte
	for i := range n * n * n {
		if y := i / n % n; y >= first && y < first+thickness {
			packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(float64(i)))
		}
	}
	var out strings.Builder
	if err := run(&out); err != nil {
		t.Fatal(err)
	}
	if want := fmt.Sprintf("CRC-32C %08x", crc32.Checksum(packed, castagnoli)); !strings.Contains(out.String(), want) {
		t.Errorf("%q lacks %q", &out, want)
	}
}

func TestDamageIsNoticed(t *testing.T) {
	v, err := ddt.Bind([]float64{1, 2, 3, 4}, ddt.Vector(2, 1, 2, ddt.Float64), 1)
	var wire bytes.Buffer
	if err := errors.Join(err, send(&wire, v)); err != nil {
		t.Fatal(err)
	}
	if _, err := receive(bytes.NewReader(wire.Bytes()[:9]), v); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a short message gave %v", err)
	}
	wire.Bytes()[3] ^= 1
	if _, err := receive(&wire, v); !errors.Is(err, errChecksum) {
		t.Errorf("a flipped bit gave %v", err)
	}
}
