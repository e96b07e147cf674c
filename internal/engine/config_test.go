package engine

import "testing"

func TestCapCPU(t *testing.T) {
	levels := []CPU{{Name: "portable"}, {Name: "avx2"}}
	for limit, want := range map[string]string{
		"": "avx2", "portable": "portable", "PureGo": "portable", "AVX2": "avx2", "avx-512": "avx2", "avx512_bw": "avx2", "neon": "avx2",
	} {
		if got, err := capCPU(levels, limit); got.Name != want || err != nil {
			t.Errorf("capCPU(%q) = %s, %v; want %s", limit, got.Name, err, want)
		}
	}
	if got, err := capCPU(levels, "sse9"); got.Name != "avx2" || err == nil {
		t.Errorf("an unknown level gave %s, %v; want the best and a complaint", got.Name, err)
	}
}
