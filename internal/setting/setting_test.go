package setting

import "testing"

func TestParseJIT(t *testing.T) {
	for text, want := range map[string]JIT{"on": On, " OFF\r": Off, "Eager": Eager, "0": Off, "true": On, " ": Default} {
		if got, err := parseJIT(text); got != want || err != nil {
			t.Errorf("parseJIT(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	if got, err := parseJIT("maybe"); got != Default || err == nil {
		t.Errorf("an unknown mode gave %q, %v; want the default and a complaint", got, err)
	}
}
