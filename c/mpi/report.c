// Counts what was taken and what was left, for DDT_MPI_REPORT.

#include "shim.h"

bool reporting;
atomic_llong num_direct_moves;

static atomic_llong counts[NUM_USES][NUM_VERDICTS], bytes[NUM_USES];

static const char *const uses[NUM_USES] = {
    [PACKS] = "packs", [UNPACKS] = "unpacks", [SENDS] = "sends", [RECEIVES] = "receives",
    [COLLECTIVE_SENDS] = "sends in collectives", [COLLECTIVE_RECEIVES] = "receives in collectives",
};

static const char *const reasons[NUM_VERDICTS] = {
    [NOT_DERIVED] = "the datatype is predefined, or not known to be committed",
    [COLD] = "its uses had not yet paid for preparing it",
    [DENSE] = "the data is dense or empty",
    [LONG_BLOCKS] = "the blocks are long",
    [NO_GAIN] = "the library is as fast, or was being timed",
    [TOO_LARGE] = "the data is too large",
    [ON_DEVICE] = "the memory may be a GPU's",
    [UNUSUAL_TYPE] = "the library may lay the datatype out in its own way",
    [UNUSUAL_ARGUMENTS] = "an argument is null, in place or out of range",
    [CUT_ELEMENTS] = "this MPICH might cut the packed message inside an element",
    [SHARED_ENVELOPE] = "other receives or probes could match the same messages",
    [HANDED_BACK] = "handed back in flight, such as when freed",
    [NO_ENGINE] = "libddt.so is not available",
    [NO_MEMORY] = "the buffers were at their limit",
};

void tally(enum use use, enum verdict verdict, int64_t size) {
	counts[use][verdict]++;
	bytes[use] += size;
}

void print_report(int rank) {
	bool any = false;
	for (enum use use = 0; use < NUM_USES; use++) {
		if (counts[use][TAKEN] > 0) {
			any = true;
			say("rank %d: taken: %lld %s, %lld bytes%s", rank, counts[use][TAKEN], uses[use], bytes[use],
			    mode == VERIFY ? ", verified" : "");
		}
		for (enum verdict why = TAKEN + 1; why < NUM_VERDICTS; why++) {
			if (counts[use][why] > 0) say("rank %d: left: %lld %s: %s", rank, counts[use][why], uses[use], reasons[why]);
		}
	}
	if (num_direct_moves > 0) say("rank %d: %lld moves called generated code directly", rank, num_direct_moves);
	if (!any) say("rank %d: every call passed through", rank);
}
