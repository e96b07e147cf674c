package convert

import "testing"

// LevelOf names the kernels that a Converter has picked.
func LevelOf(c *Converter) string { return c.level.name }

// A route that is longer than it need be would only be slow, which no other test sees.
func TestCommonPairsTakeOneKernel(t *testing.T) {
	for _, l := range append(vectorLevels, portable()) {
		for _, k := range []kind{i8, u8, i16, u16, i32, f16, bf16, f64} {
			if to, from := len(l.route(f32, k).steps), len(l.route(k, f32).steps); to != 1 || from != 1 {
				t.Errorf("%s: kind %d takes %d steps to float32, and %d back", l.name, k, to, from)
			}
		}
	}
}
