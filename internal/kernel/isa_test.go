package kernel

import "testing"

func TestCapLevel(t *testing.T) {
	levels := []*isa{portable, {name: "avx2"}}
	for limit, want := range map[string]string{
		"": "avx2", "portable": "portable", "PureGo": "portable", "AVX2": "avx2", "avx-512": "avx2", "neon": "avx2",
	} {
		if got, err := capLevel(levels, limit); got.name != want || err != nil {
			t.Errorf("capLevel(%q) = %s, %v; want %s", limit, got.name, err, want)
		}
	}
	if got, err := capLevel(levels, "sse9"); got.name != "avx2" || err == nil {
		t.Errorf("an unknown level gave %s, %v; want the best and a complaint", got.name, err)
	}
}
