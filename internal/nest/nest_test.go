package nest

import (
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/notation"
)

// oneLine returns the dump of p with semicolons for its line breaks.
func oneLine(p *Problem) string {
	lines := strings.Split(strings.TrimSpace(p.Dump()), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines, "; ")
}

// moving returns the Problem of blocks of 4 bytes.
func moving(axes ...Axis) *Problem {
	return &Problem{Axes: axes, Fields: []Field{Move(0, 0, 4, elem.Byte)}}
}

func TestNormalise(t *testing.T) {
	for name, c := range map[string]struct {
		p    *Problem
		want string
	}{
		"rows that continue each other": {moving(Loop(2, 24, 48), Loop(3, 8, 16)), "loop 6 strides 8 from 16; at 0 from 0: 4 bytes"},
		"a dense last axis":             {moving(Loop(2, 12, 40), Loop(3, 4, 4)), "loop 2 strides 12 from 40; at 0 from 0: 12 bytes"},
		"an axis of one turn":           {moving(Loop(1, 99, 7), Loop(3, 4, 8)), "loop 3 strides 4 from 8; at 0 from 0: 4 bytes"},
		"both sides backward":           {moving(Loop(3, -4, -8)), "loop 3 strides 4 from 8; at -8 from -16: 4 bytes"},
		"the order of the destination": {
			moving(Loop(2, 4, 100), Loop(3, 8, 4)), "loop 3 strides 8 from 4; loop 2 strides 4 from 100; at 0 from 0: 4 bytes",
		},
		"bytes that are named twice keep their order": {
			moving(Loop(2, 4, 100), Loop(3, 6, 4)), "loop 2 strides 4 from 100; loop 3 strides 6 from 4; at 0 from 0: 4 bytes",
		},
	} {
		c.p.Normalise()
		if got := oneLine(c.p); got != "replace; "+c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestSeparate(t *testing.T) {
	for name, c := range map[string]struct {
		p        *Problem
		distance int
		ok       bool
		flags    Flags
	}{
		"in place":         {moving(Loop(9, 8, 8)), 0, true, Overlaps},
		"from ahead":       {moving(Loop(9, 8, 8)), 16, true, Overlaps},
		"from behind":      {moving(Loop(9, 8, 8)), -2, true, Overlaps | Backward},
		"another channel":  {moving(Loop(9, 8, 8)), 4, true, 0},
		"unlike strides":   {moving(Loop(9, 8, 12)), 4, false, 0},
		"items that touch": {moving(Loop(9, 2, 2)), 4, false, 0},
	} {
		if ok := c.p.Separate(c.distance); ok != c.ok || c.p.Flags != c.flags {
			t.Errorf("%s: got %v and %s", name, ok, oneLine(c.p))
		}
	}
}

func TestJoin(t *testing.T) {
	for _, c := range []struct{ dst, src, want string }{
		{"vector(6, 1, 2, int32)", "contiguous(6, int32)", "loop 6 strides 8 from 4; at 0 from 0: 4 bytes"},
		{
			"vector(2, 3, 5, int32)", "vector(6, 1, 2, int32)",
			"loop 2 strides 20 from 24; loop 3 strides 4 from 8; at 0 from 0: 4 bytes",
		},
		{
			"vector(4, 3, 4, int8)", "vector(6, 2, 3, int8)",
			"loop 2 strides 8 from 9; at 0 from 0: 2 bytes; at 2 from 3: 1 byte; at 4 from 4: 1 byte; at 5 from 6: 2 bytes",
		},
		{"hvector(2, 1, 99, vector(3, 1, 2, int8))", "hvector(3, 1, 50, vector(2, 1, 3, int8))", ""},
	} {
		var sides [2]Layout
		for i, text := range []string{c.dst, c.src} {
			typ, err := notation.Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			plan, _ := typ.Lower(1, layout.Flavor(layout.Native))
			sides[i].Set(Lead(plan.Root, 0, plan.Root.Size))
		}
		got := ""
		if p := new(Problem); p.Join(&sides[0], &sides[1]) {
			got = strings.TrimPrefix(oneLine(p), "replace; ")
		}
		if got != c.want {
			t.Errorf("%s from %s: got %q, want %q", c.dst, c.src, got, c.want)
		}
	}
}

func TestSpreadSplitsAnAxisAtThePeriod(t *testing.T) {
	p := &Problem{Axes: []Axis{Loop(12, 4, 1)}, Fields: []Field{{Count: 1, To: elem.Float32, From: elem.Uint8}}}
	p.Flags = Converts | Scales
	const want = "replace, converts, scales; loop 4 strides 12 from 3 scale 0; loop 3 strides 4 from 1 scale 1; " +
		"at 0 from 0 scale 0: 1 float32 from uint8"
	if !p.Spread(3, Distance{Scale: 1}) || oneLine(p) != want {
		t.Errorf("got %s", oneLine(p))
	}
}

func TestRoll(t *testing.T) {
	for _, c := range []struct {
		sources []int
		want    string
	}{
		{[]int{0, 3, 6, 9}, "loop 4 strides 1 from 3; at 0 from 0: 1 byte"},
		{[]int{0, 2, 10, 12, 20, 22}, "loop 3 strides 2 from 10; loop 2 strides 1 from 2; at 0 from 0: 1 byte"},
		{[]int{0, 2, 10, 13}, "at 0 from 0: 1 byte; at 1 from 2: 1 byte; at 2 from 10: 1 byte; at 3 from 13: 1 byte"},
		{[]int{0, 2, 9}, "at 0 from 0: 1 byte; at 1 from 2: 1 byte; at 2 from 9: 1 byte"},
	} {
		p := &Problem{Axes: []Axis{Loop(5, 8, 50)}}
		for i, src := range c.sources {
			p.Fields = append(p.Fields, Move(i, src, 1, elem.Byte))
		}
		p.Roll()
		if got := oneLine(p); got != "replace; loop 5 strides 8 from 50; "+c.want {
			t.Errorf("%v: got %s, want %s", c.sources, got, c.want)
		}
	}
}

func TestACheckFollowsItsSource(t *testing.T) {
	p := &Problem{Axes: []Axis{Loop(5, 99, 32)}, Flags: Converts}
	for i := range 2 {
		p.Fields = append(p.Fields, Field{Distance: Distance{Dst: 40 * i, Src: 16 * i}, Count: 1, To: elem.Complex64, From: elem.Complex128})
	}
	p.OnlyCheck()
	p.Normalise()
	if got := oneLine(p); !p.IsDense() || !strings.HasSuffix(got, "at 0 from 0: 4 float32 from float64") {
		t.Errorf("got %s", got)
	}
}
