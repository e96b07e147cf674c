package trial

import (
	"slices"
	"testing"
	"time"
)

var usual = Rules{Rounds: 5, Calls: 4, Untimed: 1, Margin: 1.02}

// outcome holds a trial among three variants that take the given times, call by call.
func outcome(t *testing.T, rules Rules, took func(variant, call int) time.Duration) (winner int, calls []int) {
	tr := New(3, rules)
	calls = make([]int, 3)
	for range 3 * rules.Rounds * rules.Calls {
		variant := tr.turn
		calls[variant]++
		if tr.record(took(variant, calls[variant]), 1000) {
			return tr.Leader(), calls
		}
	}
	t.Fatal("the trial did not end")
	return 0, nil
}

func steady(times ...time.Duration) func(int, int) time.Duration {
	return func(variant, _ int) time.Duration { return times[variant] }
}

func TestTrialsFindTheFastest(t *testing.T) {
	for name, c := range map[string]struct {
		took func(variant, call int) time.Duration
		want int
	}{
		"a clear winner":          {steady(1000, 1100, 900), 2},
		"a gain within the noise": {steady(1000, 990, 995), 0},
		"a clock that stands":     {steady(0, 0, 0), 0},
		"long calls":              {steady(2*longCall, longCall, 2*longCall), 1},
		"an interrupted winner": {func(variant, call int) time.Duration {
			if variant == 1 && call%8 == 2 {
				return 50_000
			}
			return steady(1000, 900, 1000)(variant, call)
		}, 1},
		"one lucky call": {func(variant, call int) time.Duration {
			if variant == 1 && call == 3 {
				return 100
			}
			return steady(1000, 1200, 1200)(variant, call)
		}, 0},
	} {
		if got, _ := outcome(t, usual, c.took); got != c.want {
			t.Errorf("%s: variant %d won, want %d", name, got, c.want)
		}
	}
}

func TestAVariantThatIsFarBehindDropsOut(t *testing.T) {
	if _, calls := outcome(t, usual, steady(1000, 5000, 1050)); calls[1] >= calls[2] {
		t.Errorf("a variant that is far behind got %d calls, and a near one %d", calls[1], calls[2])
	}
}

func TestTurnsInLockstepIgnoreTheClock(t *testing.T) {
	rules := usual
	rules.Lockstep = true
	winner, calls := outcome(t, rules, steady(5*longCall, 1000, 50*longCall))
	if winner != 1 || !slices.Equal(calls, []int{20, 20, 20}) {
		t.Errorf("variant %d won, after the calls %v", winner, calls)
	}
}
