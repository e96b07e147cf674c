package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
)

// run runs the command in this process, and returns what it printed.
func run(args ...string) (string, error) {
	var stdout strings.Builder
	root := newRoot()
	root.SetOut(&stdout)
	root.SetArgs(arrange(root, args))
	err := root.Execute()
	return stdout.String(), err
}

func mustRun(t *testing.T, args ...string) string {
	t.Helper()
	stdout, err := run(args...)
	if err != nil {
		t.Fatalf("ddt %q: %v", args, err)
	}
	return stdout
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestPackAndUnpackMatchTheModel(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed := range uint64(150) {
		s := typetest.NewSource(seed)
		layout, count := s.Layout()
		encoding := typetest.Pick(s, ddt.Native, ddt.LittleEndian, ddt.BigEndian)
		model := typetest.MapOf(layout, count)
		places := model.Places(encoding)
		lb, extent := model.TrueExtent()
		origin := max(-lb, 0) + s.Between(0, 9)
		memory := s.Bytes(max(origin+lb+extent, 0) + s.Between(0, 9))
		flags := []string{"--count", strconv.Itoa(count), "--offset", strconv.Itoa(origin), "--encoding", encoding.String()}

		write(t, "memory", memory)
		mustRun(t, append(flags, "pack", layout.String(), "memory", "stream")...)
		if !bytes.Equal(read(t, "stream"), places.Pack(memory, origin)) {
			t.Fatalf("pack %v %v: wrong bytes", layout, flags)
		}

		stream := s.Bytes(len(places))
		write(t, "stream", stream)
		mustRun(t, append(flags, "unpack", "--exclusive="+strconv.FormatBool(s.OneIn(2)), layout.String(), "stream", "memory")...)
		if places.Unpack(memory, origin, stream); !bytes.Equal(read(t, "memory"), memory) {
			t.Fatalf("unpack %v %v: wrong bytes", layout, flags)
		}
	}
}

// FuzzExplain checks that any type is explained and drawn, or refused.
func FuzzExplain(f *testing.F) {
	for _, text := range []string{
		"resized(-9223372036854775807, 9223372036854775807, hindexed_block(1, [9223372036854775000], double))",
		"resized(9223372036854775000, 7, hindexed_block(1, [-9223372036854775808], int8))",
		"hindexed_block(1, [-4611686018427387904, 4611686018427387902], int8)",
		"subarray([2, 4000000000000000000], [1, 1], [1, 0], c, int8)",
		"strided([1000000000, 1000000000], [0, 0], int16)",
		"darray(1, 0, [], [], [], [], c, int8)",
	} {
		f.Add(text, uint8(1))
		f.Add(text, uint8(2))
	}
	for seed := range uint64(50) {
		f.Add(typetest.NewSource(seed).Tangle(3).String(), uint8(seed%4))
	}
	f.Fuzz(func(t *testing.T, text string, count uint8) {
		layout, err := ddt.Parse(text)
		if err != nil {
			return
		}
		_, want := layout.NumSegments(int(count))
		svg := filepath.Join(t.TempDir(), "picture.svg")
		if _, err := run("explain", layout.String(), "--count", strconv.Itoa(int(count)), "--svg", svg); (err == nil) != (want == nil) {
			t.Errorf("got %v, want %v", err, want)
		}
	})
}

func TestPictureInDocsIsCurrent(t *testing.T) {
	const inDocs = "../../docs/explain.svg"
	fresh := filepath.Join(t.TempDir(), "explain.svg")
	if *update {
		fresh = inDocs
	}
	mustRun(t, "explain", "resized(0, 64, struct([3, 1, 2], [0, 28, 48], [float64, int32, float32]))", "--count", "4", "--svg", fresh)
	if !bytes.Equal(read(t, fresh), read(t, inDocs)) {
		t.Error("docs/explain.svg is out of date; run this test with -update")
	}
}

func TestProgressAppearsOnlyForLongWork(t *testing.T) {
	var screen strings.Builder
	if progressOn(&lateWriter{&screen, time.Now().Add(time.Hour)}, 1000).add(500); screen.Len() > 0 {
		t.Errorf("short work drew %q", screen.String())
	}
	if progressOn(&lateWriter{w: &screen}, 1000).add(500); !strings.Contains(screen.String(), "50%") {
		t.Errorf("long work drew %q, want 50%%", screen.String())
	}
}
