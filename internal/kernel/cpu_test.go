package kernel

import "testing"

func TestCapLevel(t *testing.T) {
	levels := []cpuLevel{{name: "portable"}, {name: "avx2"}}
	for limit, want := range map[string]string{
		"": "avx2", "portable": "portable", "PureGo": "portable", "AVX2": "avx2", "avx-512": "avx2", "avx512_bw": "avx2", "neon": "avx2",
	} {
		if got, err := capLevel(levels, limit); got.name != want || err != nil {
			t.Errorf("capLevel(%q) = %s, %v; want %s", limit, got.name, err, want)
		}
	}
	if got, err := capLevel(levels, "sse9"); got.name != "avx2" || err == nil {
		t.Errorf("an unknown level gave %s, %v; want the best and a complaint", got.name, err)
	}
}

func TestParseMode(t *testing.T) {
	standard, _ := parseMode("")
	for text, want := range map[string]Mode{"on": On, " OFF\r": Off, "Eager": Eager, "0": Off, "true": On, " ": standard} {
		if got, err := parseMode(text); got != want || err != nil {
			t.Errorf("parseMode(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	if got, err := parseMode("maybe"); got != standard || err == nil {
		t.Errorf("an unknown mode gave %s, %v; want the default and a complaint", got, err)
	}
}
