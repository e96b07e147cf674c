// Decides by the clock whether the shim or the library moves a layout.
//
// The cost of a message is spread over several calls and two processes, so a trial times the program
// itself: from one use of the layout to the next. Where that cannot tell the two apart, the choice does
// not matter. Trials begin at fixed counts of uses, so ranks that work in step hold them together.

#include <time.h>

#include "shim.h"

// The first steps of a trial time the present choice. The next only pays for the change, and the last time the other.
enum { TIMED = TRIAL_STEPS / 2, FIRST_OTHER = TIMED + 1 };
// A trial takes a fiftieth of the uses before it, or less.
enum { FIRST_TRIAL = 128, LONGEST_WAIT = 1 << 20, USES_PER_SPAN = 200, LONGEST_SPAN = 240 };

static void schedule(struct trial *t, int64_t start) {
	int64_t span = start / USES_PER_SPAN;
	// A program may use a layout a few times in each of its steps.
	t->start = start, t->span = span < 6 ? (span > 1 ? 2 : 1) : span < LONGEST_SPAN ? span / 6 * 6 : LONGEST_SPAN;
}

void start_trials(struct trial *t, bool takes, uint64_t stagger) {
	*t = (struct trial){.takes = takes};
	schedule(t, FIRST_TRIAL + stagger % 4 * (TRIAL_STEPS + 1));
}

struct summary {
	double total, middle, longest; // The middle leaves out the shortest time and the longest.
};

static struct summary summarise(const int64_t *times) {
	struct summary s = {0};
	double shortest = times[0];
	for (int i = 0; i < TIMED; i++) {
		s.total += times[i];
		if (times[i] > s.longest) s.longest = times[i];
		if (times[i] < shortest) shortest = times[i];
	}
	s.middle = s.total - s.longest - shortest;
	return s;
}

static bool end_trial(struct trial *t, bool changes, int64_t wait) {
	schedule(t, t->uses + (wait < LONGEST_WAIT ? wait : LONGEST_WAIT));
	return t->takes ^= changes;
}

bool trial_step(struct trial *t) {
	int64_t step = (t->uses - t->start) / t->span;
	if ((t->uses - t->start) % t->span == 0) {
		struct timespec now;
		clock_gettime(CLOCK_MONOTONIC, &now);
		int64_t clock = now.tv_sec * 1000000000 + now.tv_nsec;
		if (step > 0) t->times[step - 1] = clock - t->clock;
		t->clock = clock;

		struct summary present = summarise(t->times), other = summarise(t->times + FIRST_OTHER);
		// A choice that is far behind is dropped at once, and left alone for longer.
		if (step == FIRST_OTHER + 1 && t->times[TIMED] > 2 * present.longest && t->times[FIRST_OTHER] > 2 * present.longest) {
			return end_trial(t, false, 15 * t->start);
		}
		// A lead may be noise, so it is soon tried again, whether it was clear enough for a change or not.
		bool leads = 1.03 * other.middle < present.middle;
		if (step == TRIAL_STEPS) return end_trial(t, leads && other.total < present.total, leads ? t->start / 8 : 3 * t->start);
	}
	return t->takes ^ (step >= TIMED);
}
