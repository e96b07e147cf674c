// The collectives that only move data. The library gets the same collective, so a peer needs no shim.

#include "shim.h"

// A list is an array of int, or of MPI_Count or MPI_Aint. If it repeats, its first entry is every peer's.
struct list {
	const void *entries;
	size_t width;
	bool repeats;
};

#define EACH(array) ((struct list){array, sizeof *(array), false})
#define SAME(value) ((struct list){&(value), sizeof(value), true})
#define NONE ((struct list){0})

static int64_t get(struct list l, int i) {
	if (l.repeats) i = 0;
	return l.width == sizeof(int) ? ((const int *)l.entries)[i] : ((const int64_t *)l.entries)[i];
}

static void set(struct list l, int i, int64_t value) {
	if (l.width == sizeof(int)) ((int *)l.entries)[i] = value;
	else ((int64_t *)l.entries)[i] = value;
}

// A side is what a collective sends or receives. Staging changes it into what the library is given.
struct side {
	void *memory;
	struct list counts, displacements; // Without displacements, the peers' data follow each other.
	const MPI_Datatype *types;         // one for each peer, or null
	MPI_Datatype type;                 // for all peers
	struct selection *chosen;          // its instances, if it has one type and ddt is to move them
	bool is_shared;                    // whether all peers get the same data, or there is one
};

struct peers {
	MPI_Comm comm;
	int sources, destinations;
	int topology;
	const int *ranks; // of a distributed graph: the sources, then the destinations
};

// A pattern says who sends to whom.
enum pattern { ALL_TO_ALL, NEIGHBORS, BROADCAST, FROM_ROOT, TO_ROOT };

static bool find_group(MPI_Comm comm, enum pattern pattern, int root, struct peers *p) {
	int is_inter, n, rank;
	if (pmpi.Comm_test_inter(comm, &is_inter) || (is_inter ? pmpi.Comm_remote_size : pmpi.Comm_size)(comm, &n)) return false;
	*p = (struct peers){comm, n, n, MPI_UNDEFINED};
	if (pattern == ALL_TO_ALL) return true;
	if (is_inter || pmpi.Comm_rank(comm, &rank) || root < 0 || root >= n) return false;
	if (pattern == BROADCAST) p->destinations = rank == root, p->sources = rank != root;
	else if (pattern == FROM_ROOT) p->destinations = rank == root ? n : 0, p->sources = 1;
	else p->destinations = 1, p->sources = rank == root ? n : 0;
	return true;
}

static bool find_neighbors(MPI_Comm comm, struct peers *p) {
	int topology, n, rank, is_weighted;
	if (pmpi.Topo_test(comm, &topology)) return false;
	*p = (struct peers){comm, .topology = topology};
	if (topology == MPI_DIST_GRAPH) return !pmpi.Dist_graph_neighbors_count(comm, &p->sources, &p->destinations, &is_weighted);
	if (topology == MPI_CART && !pmpi.Cartdim_get(comm, &n)) n *= 2;
	else if (topology != MPI_GRAPH || pmpi.Comm_rank(comm, &rank) || pmpi.Graph_neighbors_count(comm, rank, &n)) return false;
	p->sources = p->destinations = n;
	return true;
}

// The room has two ints for each peer, since the library also lists the weights.
static bool list_neighbors(struct peers *p, int *room) {
	int in = p->sources, out = p->destinations, *weights = room + in + out;
	if (p->topology != MPI_DIST_GRAPH) return true;
	p->ranks = room;
	return !pmpi.Dist_graph_neighbors(p->comm, in, room, weights, out, room + in, weights + in);
}

// Nothing comes from MPI_PROC_NULL, such as beyond the edge of a grid, and nothing is read for it.
static bool is_absent(const struct peers *p, enum use use, int i) {
	int ranks[2];
	if (p->ranks) return p->ranks[use == COLLECTIVE_SENDS ? p->sources + i : i] == MPI_PROC_NULL;
	return p->topology == MPI_CART && !pmpi.Cart_shift(p->comm, i / 2, 1, &ranks[0], &ranks[1]) && ranks[i % 2] == MPI_PROC_NULL;
}

// The room for one side's new lists has so many words for each peer.
enum { LISTS = 3 };

static struct list copy_list(struct list l, int n, int64_t *room) {
	return (struct list){memcpy(room, l.entries, n * l.width), l.width};
}

// stage_each serves a side with a datatype for each peer. The memory stays the program's, so that ddt can
// take some peers and leave others. A buffer is named by its distance from there.
static void stage_each(struct transfer *t, enum use use, struct side *s, const struct peers *peers, int n, int64_t *room) {
	s->counts = copy_list(s->counts, n, room), s->displacements = copy_list(s->displacements, n, room + n);
	MPI_Datatype *types = memcpy(room + 2 * n, s->types, n * sizeof *types);
	s->types = types;
	for (int i = 0; i < n; i++) {
		struct part *p = &t->parts[t->num_parts];
		if (get(s->counts, i) == 0 || is_absent(peers, use, i) ||
		    !choose(&p->selection, use, (char *)s->memory + get(s->displacements, i), get(s->counts, i), types[i], false) ||
		    !stage(p, use))
			continue;
		MPI_Aint distance = (uintptr_t)p->buffer - (uintptr_t)s->memory;
		// A library refuses MPI_BOTTOM with a predefined type, and an int may be too short.
		if (!s->memory || (s->displacements.width == sizeof(int) && distance != (int)distance)) {
			if (!make_bytes_type(1, &p->count, &distance, &p->type)) {
				unstage(p), leave(use, NO_MEMORY);
				continue;
			}
			p->owns_type = true, p->count = 1, distance = 0;
		}
		set(s->counts, i, p->count), set(s->displacements, i, distance), types[i] = p->type;
		t->num_parts++;
	}
}

// slice gives each peer of a side that has data a part of one buffer. It returns their number, or -1.
static int slice(struct part *parts, enum use use, const struct selection *all, const struct side *s, const struct peers *peers,
                 int n, struct list displacements) {
	const struct measures *m = measures_of(all->layout);
	int taken = 0;
	for (int64_t i = 0, done = 0; i < n; i++) {
		int64_t count = get(s->counts, i), first = s->displacements.width ? get(s->displacements, i) : i * count;
		if (displacements.width) set(displacements, i, done);
		if (count > 0 && (s->is_shared || !is_absent(peers, use, i))) {
			parts[taken] = (struct part){.use = use, .offset = done * m->size};
			if (!reselect(&parts[taken].selection, use, all, (char *)s->memory + first * m->extent, count)) {
				while (taken > 0) release(&parts[--taken].selection);
				return -1;
			}
			taken++;
		}
		done += count;
	}
	return taken;
}

// A side with one datatype is taken for all peers or for none.
static void choose_together(struct selection *all, enum use use, struct side *s, int n) {
	int64_t total = 0;
	for (int i = 0; i < (s->is_shared ? 1 : n) && total >= 0; i++) {
		int64_t count = get(s->counts, i);
		total = count < 0 || count > MAX_STAGED ? -1 : total + count;
	}
	if (choose(all, use, s->memory, total, s->type, false)) s->chosen = all;
}

// stage_together gives such a side one buffer, which its first part owns. The library gets the program's counts, of
// a dense type of the same size: it cuts long messages at whole instances, and must cut them where the ranks do that
// keep their datatypes.
static void stage_together(struct transfer *t, enum use use, struct side *s, const struct peers *peers, int n, int64_t *room) {
	struct part *parts = &t->parts[t->num_parts];
	struct list displacements = {room, s->displacements.width};
	const struct selection *all = s->chosen;
	if (!all) return;
	if (s->is_shared) n = 1;
	int taken = slice(parts, use, all, s, peers, n, displacements);
	char *buffer = taken > 0 && find_dense_type(parts, all->size / all->count) ? get_buffer(all->size) : NULL;
	if (buffer) {
		for (int i = 0; i < taken; i++) parts[i].buffer = buffer + parts[i].offset;
		parts[0].capacity = all->size, t->num_parts += taken;
		*s = (struct side){buffer, s->counts, displacements, NULL, parts[0].type};
	} else if (taken > 0) {
		while (taken > 0) unstage(&parts[--taken]);
		leave(use, NO_MEMORY);
	}
}

static bool is_well_formed(const struct side *s, int peers, bool has_types) {
	return peers == 0 || (s->counts.entries && (!s->displacements.width || s->displacements.entries) && (!has_types || s->types));
}

// stage_collective returns null if it has left both sides as they were.
static struct transfer *stage_collective(struct side *out, struct side *in, bool has_types, MPI_Comm comm, enum pattern pattern,
                                         int root) {
	struct peers peers;
	if (!has_types && !is_worth_a_look(out->type) && !is_worth_a_look(in->type) && !reporting) return NULL;
	if (!comm || comm == MPI_COMM_NULL || !(pattern == NEIGHBORS ? find_neighbors(comm, &peers) : find_group(comm, pattern, root, &peers)))
		return leave(COLLECTIVE_SENDS, UNUSUAL_ARGUMENTS), NULL;
	// Only the side of a rank's own share may be in place. MPICH refuses one buffer for both sides, which it could
	// not see once they were staged.
	bool is_legal = (pattern == FROM_ROOT ? out : in)->memory != MPI_IN_PLACE && (pattern != NEIGHBORS || out->memory != MPI_IN_PLACE);
	if (out->memory == MPI_IN_PLACE) peers.destinations = 0;
	if (in->memory == MPI_IN_PLACE) peers.sources = 0;
	bool is_aliased = !IS_OPEN_MPI && pattern != NEIGHBORS && peers.destinations > 0 && peers.sources > 0 && out->memory == in->memory;
	if (!is_legal || is_aliased || !is_well_formed(out, peers.destinations, has_types) || !is_well_formed(in, peers.sources, has_types))
		return leave(COLLECTIVE_SENDS, UNUSUAL_ARGUMENTS), NULL;

	struct selection sent, received;
	if (!has_types && peers.destinations > 0) choose_together(&sent, COLLECTIVE_SENDS, out, peers.destinations);
	if (!has_types && peers.sources > 0) choose_together(&received, COLLECTIVE_RECEIVES, in, peers.sources);
	if (!has_types && !out->chosen && !in->chosen) return NULL;

	int n = peers.destinations + peers.sources;
	struct transfer *t = new_transfer(n);
	int64_t *room = t ? t->arguments = malloc((n + 1) * (LISTS + 1) * sizeof *room) : NULL;
	struct side staged_out = *out, staged_in = *in;
	if (room && list_neighbors(&peers, (int *)(room + LISTS * n))) {
		__typeof__(stage_each) *stage_side = has_types ? stage_each : stage_together;
		if (peers.destinations > 0) stage_side(t, COLLECTIVE_SENDS, &staged_out, &peers, peers.destinations, room);
		if (peers.sources > 0) stage_side(t, COLLECTIVE_RECEIVES, &staged_in, &peers, peers.sources, room + LISTS * peers.destinations);
	}
	if (out->chosen) release(&sent);
	if (in->chosen) release(&received);
	if (!t || t->num_parts == 0) {
		if (t) free_transfer(t);
		return NULL;
	}
	// A broadcast has one buffer, which the library is given as the side that receives.
	*out = staged_out, *in = pattern == BROADCAST && peers.sources == 0 ? staged_out : staged_in;
	begin(t);
	return t;
}

static int finish(struct transfer *t, int error) {
	if (t) complete(t, error, NULL), free_transfer(t);
	return error;
}

// Collectives that are complete at once may share a handle, which would not tell them apart later.
static void follow(struct transfer *t, MPI_Request request) {
	int done = false;
	int error = request == MPI_REQUEST_NULL ? MPI_SUCCESS : pmpi.Request_get_status(request, &done, MPI_STATUS_IGNORE);
	if (done) {
		finish(t, error);
		return;
	}
	bool held = take_turn();
	track(t, request), end_turn(held, 0);
}

// Each form of a side has its parameters, its struct, and its arguments for the library.

#define W_PARAMETERS(s, Count, Displacement) void *s##_memory, const Count *s##_counts, const Displacement *s##_displacements, const MPI_Datatype *s##_types
#define W_SIDE(s) {s##_memory, EACH(s##_counts), EACH(s##_displacements), s##_types}
#define W_ARGUMENTS(s) s.memory, s.counts.entries, s.displacements.entries, s.types

#define V_PARAMETERS(s, Count, Displacement) void *s##_memory, const Count *s##_counts, const Displacement *s##_displacements, MPI_Datatype s##_type
#define V_SIDE(s) {s##_memory, EACH(s##_counts), EACH(s##_displacements), NULL, s##_type}
#define V_ARGUMENTS(s) s.memory, s.counts.entries, s.displacements.entries, s.type

#define EVEN_PARAMETERS(s, Count, Displacement) void *s##_memory, Count s##_count, MPI_Datatype s##_type
#define EVEN_SIDE(s) {s##_memory, SAME(s##_count), NONE, NULL, s##_type}
#define EVEN_ARGUMENTS(s) s.memory, get(s.counts, 0), s.type

#define SHARED_PARAMETERS EVEN_PARAMETERS
#define SHARED_SIDE(s) {s##_memory, SAME(s##_count), NONE, NULL, s##_type, .is_shared = true}
#define SHARED_ARGUMENTS EVEN_ARGUMENTS

#define NO_PARAMETERS(s, Count, Displacement)
#define NO_SIDE(s) SHARED_SIDE(in)
#define NO_ARGUMENTS(s)

// OPTIONAL puts a comma after a side's parameters or arguments, unless it has none.
#define OPTIONAL(...) COMMA_AFTER(__VA_ARGS__)
#define COMMA_AFTER(...) __VA_ARGS__ __VA_OPT__(, )

#define ROOTED_PARAMETERS int root, MPI_Comm comm
#define ROOTED_ARGUMENTS root, comm
#define ROOTED_ROOT root
#define ROOTLESS_PARAMETERS MPI_Comm comm
#define ROOTLESS_ARGUMENTS comm
#define ROOTLESS_ROOT 0

#define COLLECTIVE(blocking, immediate, OUT, IN, END, Count, Displacement, has_types, pattern) \
	int shim_##blocking(const struct mpi *next, OPTIONAL(OUT##_PARAMETERS(out, Count, Displacement)) \
	                    IN##_PARAMETERS(in, Count, Displacement), END##_PARAMETERS) { \
		struct side out = OUT##_SIDE(out), in = IN##_SIDE(in); \
		struct transfer *t = stage_collective(&out, &in, has_types, comm, pattern, END##_ROOT); \
		return finish(t, next->blocking(OPTIONAL(OUT##_ARGUMENTS(out)) IN##_ARGUMENTS(in), END##_ARGUMENTS)); \
	} \
	int shim_##immediate(const struct mpi *next, OPTIONAL(OUT##_PARAMETERS(out, Count, Displacement)) \
	                     IN##_PARAMETERS(in, Count, Displacement), END##_PARAMETERS, MPI_Request *request) { \
		struct side out = OUT##_SIDE(out), in = IN##_SIDE(in); \
		struct transfer *t = stage_collective(&out, &in, has_types, comm, pattern, END##_ROOT); \
		MPI_Request before = mark_request(t ? request : NULL); \
		int error = next->immediate(OPTIONAL(OUT##_ARGUMENTS(out)) IN##_ARGUMENTS(in), END##_ARGUMENTS, request); \
		if (t) follow(t, made_request(request, before, error)); \
		return error; \
	}

#define NEIGHBOR(name, OUT, IN, ...) COLLECTIVE(Neighbor_##name, Ineighbor_##name, OUT, IN, ROOTLESS, __VA_ARGS__, NEIGHBORS)

#define DEFINE(form, Count, Displacement) \
	COLLECTIVE(Bcast##form, Ibcast##form, NO, SHARED, ROOTED, Count, Displacement, false, BROADCAST) \
	COLLECTIVE(Scatter##form, Iscatter##form, EVEN, SHARED, ROOTED, Count, Displacement, false, FROM_ROOT) \
	COLLECTIVE(Scatterv##form, Iscatterv##form, V, SHARED, ROOTED, Count, Displacement, false, FROM_ROOT) \
	COLLECTIVE(Gather##form, Igather##form, SHARED, EVEN, ROOTED, Count, Displacement, false, TO_ROOT) \
	COLLECTIVE(Gatherv##form, Igatherv##form, SHARED, V, ROOTED, Count, Displacement, false, TO_ROOT) \
	COLLECTIVE(Allgather##form, Iallgather##form, SHARED, EVEN, ROOTLESS, Count, Displacement, false, ALL_TO_ALL) \
	COLLECTIVE(Allgatherv##form, Iallgatherv##form, SHARED, V, ROOTLESS, Count, Displacement, false, ALL_TO_ALL) \
	COLLECTIVE(Alltoall##form, Ialltoall##form, EVEN, EVEN, ROOTLESS, Count, Displacement, false, ALL_TO_ALL) \
	COLLECTIVE(Alltoallv##form, Ialltoallv##form, V, V, ROOTLESS, Count, Displacement, false, ALL_TO_ALL) \
	COLLECTIVE(Alltoallw##form, Ialltoallw##form, W, W, ROOTLESS, Count, Displacement, true, ALL_TO_ALL) \
	NEIGHBOR(alltoallw##form, W, W, Count, MPI_Aint, true) \
	NEIGHBOR(alltoallv##form, V, V, Count, Displacement, false) \
	NEIGHBOR(alltoall##form, EVEN, EVEN, Count, Displacement, false) \
	NEIGHBOR(allgatherv##form, SHARED, V, Count, Displacement, false) \
	NEIGHBOR(allgather##form, SHARED, EVEN, Count, Displacement, false)

DEFINE(, int, int)
SINCE_MPI_4(DEFINE(_c, MPI_Count, MPI_Aint))
