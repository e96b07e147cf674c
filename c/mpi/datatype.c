// Reads a datatype back from the library. At every level the library's bounds hold, not the standard's.

#include "shim.h"

// Past these a datatype is left. A member that is shared counts each time that it is used.
enum { MAX_DEPTH = 64, MAX_MEMBERS = 1 << 17 };

struct outline {
	int combiner;
	MPI_Count ints, addresses, counts, types;
};

// Contents are a constructor's numbers in the order of its arguments, and its members.
struct contents {
	int combiner;
	int64_t *numbers, num_numbers, num_members;
	MPI_Datatype *members;
};

// From MPI 4 on, the older calls refuse a datatype that was made with large counts.
static bool get_envelope(MPI_Datatype type, struct outline *e) {
#if MPI_VERSION >= 4
	return pmpi.Type_get_envelope_c(type, &e->ints, &e->addresses, &e->counts, &e->types, &e->combiner) == MPI_SUCCESS;
#else
	int ints = 0, addresses = 0, types = 0, error = pmpi.Type_get_envelope(type, &ints, &addresses, &types, &e->combiner);
	e->ints = ints, e->addresses = addresses, e->counts = 0, e->types = types;
	return error == MPI_SUCCESS;
#endif
}

static bool is_predefined(int combiner) {
	return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
	       combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

// The caller frees the contents, also after a failure.
static bool get_contents(MPI_Datatype type, const struct outline *e, struct contents *c) {
	// One allocation holds all five lists, each in whole words.
	int64_t numbers = e->ints + e->addresses + e->counts, *room = calloc(2 * numbers + e->types + 5, sizeof *room);
	*c = (struct contents){e->combiner, room, numbers};
	if (!room) return false;
	int *ints = (int *)(room + numbers + 1);
	MPI_Aint *addresses = (MPI_Aint *)(room + numbers + e->ints + 2);
	MPI_Count *counts = (MPI_Count *)(addresses + e->addresses + 1);
	c->members = (MPI_Datatype *)(counts + e->counts + 1);
	bool ok =
#if MPI_VERSION >= 4
	          !pmpi.Type_get_contents_c(type, e->ints, e->addresses, e->counts, e->types, ints, addresses, counts, c->members);
#else
	          !pmpi.Type_get_contents(type, e->ints, e->addresses, e->types, ints, addresses, c->members);
#endif
	if (ok) {
		// Large counts take the place of other arguments, which for arrays is in the middle.
		int64_t *to = c->numbers;
		int64_t at = e->combiner == MPI_COMBINER_SUBARRAY ? 1 : e->combiner == MPI_COMBINER_DARRAY ? 3 : e->ints;
		for (int64_t i = 0; i < at; i++) *to++ = ints[i];
		for (int64_t i = 0; i < e->counts; i++) *to++ = counts[i];
		for (int64_t i = at; i < e->ints; i++) *to++ = ints[i];
		for (int64_t i = 0; i < e->addresses; i++) *to++ = addresses[i];
		c->num_members = e->types;
	}
	return ok;
}

static void free_contents(struct contents *c) {
	for (int64_t i = 0; i < c->num_members; i++) {
		struct outline e;
		if (get_envelope(c->members[i], &e) && !is_predefined(e.combiner)) pmpi.Type_free(&c->members[i]);
	}
	free(c->numbers);
}

static int64_t order_of(int64_t order) { return order == MPI_ORDER_C ? DDT_ROW_MAJOR : DDT_COLUMN_MAJOR; }

static ddt_call darray_call(int64_t *a) {
	int64_t n = a[2], *sizes = a + 3, *dists = sizes + n, *blocklens = dists + n, *grid = blocklens + n;
	for (int64_t i = 0; i < n; i++) {
		if (dists[i] == MPI_DISTRIBUTE_NONE || blocklens[i] == MPI_DISTRIBUTE_DFLT_DARG) blocklens[i] = 0;
		dists[i] = dists[i] == MPI_DISTRIBUTE_NONE ? DDT_DIST_NONE : dists[i] == MPI_DISTRIBUTE_BLOCK ? DDT_DIST_BLOCK : DDT_DIST_CYCLIC;
	}
	return (ddt_call){DDT_DARRAY, NULL, {a[0], a[1], order_of(grid[n])}, n, {sizes, dists, blocklens, grid}};
}

// translate leaves the call's members to be filled in.
static bool translate(const struct contents *c, ddt_call *call) {
	int64_t *a = c->numbers, n = a[0];
	switch (c->combiner) {
	case MPI_COMBINER_DUP: *call = (ddt_call){DDT_CONTIGUOUS, NULL, {1}}; break;
	case MPI_COMBINER_CONTIGUOUS: *call = (ddt_call){DDT_CONTIGUOUS, NULL, {n}}; break;
	case MPI_COMBINER_VECTOR: *call = (ddt_call){DDT_VECTOR, NULL, {n, a[1], a[2]}}; break;
	case MPI_COMBINER_HVECTOR: *call = (ddt_call){DDT_HVECTOR, NULL, {n, a[1], a[2]}}; break;
	case MPI_COMBINER_INDEXED: *call = (ddt_call){DDT_INDEXED, NULL, {0}, n, {a + 1, a + 1 + n}}; break;
	case MPI_COMBINER_HINDEXED: *call = (ddt_call){DDT_HINDEXED, NULL, {0}, n, {a + 1, a + 1 + n}}; break;
	case MPI_COMBINER_INDEXED_BLOCK: *call = (ddt_call){DDT_INDEXED_BLOCK, NULL, {a[1]}, n, {a + 2}}; break;
	case MPI_COMBINER_HINDEXED_BLOCK: *call = (ddt_call){DDT_HINDEXED_BLOCK, NULL, {a[1]}, n, {a + 2}}; break;
	case MPI_COMBINER_STRUCT: *call = (ddt_call){DDT_STRUCT, NULL, {0}, n, {a + 1, a + 1 + n}}; break;
	case MPI_COMBINER_RESIZED: *call = (ddt_call){DDT_RESIZED, NULL, {a[0], a[1]}}; break;
	case MPI_COMBINER_SUBARRAY:
		*call = (ddt_call){DDT_SUBARRAY, NULL, {order_of(a[1 + 3 * n])}, n, {a + 1, a + 1 + n, a + 1 + 2 * n}};
		break;
	case MPI_COMBINER_DARRAY: *call = darray_call(a); break;
	default: return false;
	}
	return c->num_members == (call->constructor == DDT_STRUCT ? n : 1);
}

// blocks_in returns the runs of memory in so many instances.
static double blocks_in(double count, const struct measures *m) {
	return count > 0 && m->blocks == 1 && m->size == m->extent ? 1 : count * m->blocks;
}

static double subarray_blocks(const ddt_call *call, const struct measures *old) {
	double row = 1, rows = 1;
	bool whole = true; // whether the axes so far are taken whole, and so merge into one row
	for (int64_t i = 0; i < call->n; i++) {
		int64_t axis = call->numbers[0] == DDT_ROW_MAJOR ? call->n - 1 - i : i, length = call->lists[1][axis];
		*(whole ? &row : &rows) *= length;
		whole = whole && length == call->lists[0][axis];
	}
	return rows * blocks_in(row, old);
}

// count_blocks may miss that neighbours touch. It spares a program with long blocks the engine.
static double count_blocks(const ddt_call *call, const struct measures *members, int64_t size) {
	const int64_t *a = call->numbers;
	double blocks = 0;
	switch (call->constructor) {
	case DDT_CONTIGUOUS: return blocks_in(a[0], members);
	case DDT_VECTOR:
	case DDT_HVECTOR:
		if (a[2] == (double)a[1] * (call->constructor == DDT_VECTOR ? 1 : members->extent)) return blocks_in((double)a[0] * a[1], members);
		return a[0] * blocks_in(a[1], members);
	case DDT_INDEXED_BLOCK:
	case DDT_HINDEXED_BLOCK: return call->n * blocks_in(a[0], members);
	case DDT_SUBARRAY: return subarray_blocks(call, members);
	case DDT_DARRAY: return (double)size / members->size * members->blocks;
	case DDT_RESIZED: return members->blocks;
	default:
		for (int64_t i = 0; i < call->n; i++) blocks += blocks_in(call->lists[0][i], members + (call->constructor == DDT_STRUCT ? i : 0));
		return blocks;
	}
}

// has_quirk knows where Open MPI does not move the bytes that a datatype names. It takes a stride
// of -1 byte for the default, may ignore the extent that an empty member gives a struct, and misplaces
// complex numbers that lie at no multiple of their size.
static bool has_quirk(const ddt_call *call, const struct measures *members, const struct measures *m) {
	enum ddt_constructor c = call->constructor;
	if (!IS_OPEN_MPI) return false;
	if (call->numbers[2] == -1 && (c == DDT_HVECTOR || (c == DDT_VECTOR && members->extent == 1))) return true;
	for (int64_t i = 0; c == DDT_STRUCT && i < call->n; i++) {
		if (members[i].size == 0 && call->lists[0][i] > 0) return true;
	}
	if (m->complex_size == 0) return false;
	const int64_t *offsets = c == DDT_HINDEXED_BLOCK ? call->lists[0] : c == DDT_HINDEXED || c == DDT_STRUCT ? call->lists[1] : NULL;
	for (int64_t i = 0; offsets && i < call->n; i++) {
		int64_t unit = members[c == DDT_STRUCT ? i : 0].complex_size;
		if (unit > 0 && offsets[i] % unit != 0) return true;
	}
	return m->extent % m->complex_size != 0 || (c == DDT_HVECTOR && call->numbers[2] % m->complex_size != 0);
}

struct reader {
	int depth, budget;
	// The engine builds the types if there is a byte. Otherwise the description gets their words.
	ddt_type byte;
	struct description *description;
	size_t capacity;
};

static bool add_words(struct reader *r, const int64_t *words, size_t n) {
	struct description *d = r->description;
	if (!d) return true;
	if (d->num_words + n > r->capacity) {
		int64_t *grown = realloc(d->words, (r->capacity = 2 * d->num_words + n + 32) * sizeof *grown);
		if (!grown) return false;
		d->words = grown;
	}
	memcpy(d->words + d->num_words, words, n * sizeof *words), d->num_words += n;
	return true;
}

// agrees reports whether a nest has the library's size, and lies within its bounds.
static bool agrees(const struct nest *n, const struct measures *m) {
	int64_t size = 0, lo = n->blocks[0].at, hi = lo;
	for (const struct block *b = n->blocks; b < n->blocks + n->num_blocks; b++) {
		size += b->size, lo = b->at < lo ? b->at : lo, hi = b->at + b->size > hi ? b->at + b->size : hi;
	}
	for (const struct loop *l = n->loops; l < n->loops + n->num_loops; l++) {
		size *= l->count, *(l->stride < 0 ? &lo : &hi) += (l->count - 1) * l->stride;
	}
	return size == m->size && lo >= m->true_lb && hi <= m->true_lb + m->true_extent;
}

// build makes a type with the library's extent, and checks it against the library's other measures.
static bool build(const ddt_call *call, const struct measures *m, ddt_type *type) {
	ddt_type made;
	ddt_bounds b;
	if (engine->construct(call, &made) != DDT_OK) return false;
	// MPICH's true bounds may be wider than the data.
	bool ok = engine->get_bounds(made, &b) == DDT_OK && b.size == m->size &&
	          (b.size == 0 || (b.true_lb >= m->true_lb && b.true_lb + b.true_extent <= m->true_lb + m->true_extent));
	if (ok && b.lb == m->lb && b.extent == m->extent) return *type = made, true;
	ok = ok && engine->construct(&(ddt_call){DDT_RESIZED, &made, {m->lb, m->extent}}, type) == DDT_OK;
	engine->free(made);
	return ok;
}

static bool read_type(struct reader *r, MPI_Datatype type, struct measures *m, struct nest *nest, ddt_type *imported);

static bool read_derived(struct reader *r, const struct contents *c, struct measures *m, struct nest *nest, ddt_type *imported) {
	int64_t n = c->num_members, extents[MAX_BLOCKS];
	struct measures *members = calloc(n + 1, sizeof *members + sizeof(ddt_type));
	ddt_type *types = members ? (ddt_type *)(members + n + 1) : NULL;
	struct nest nests[MAX_BLOCKS];
	ddt_call call;
	bool ok = members && add_words(r, (int64_t[]){c->num_numbers, n}, 2) && add_words(r, c->numbers, c->num_numbers) && translate(c, &call);
	for (int64_t i = 0; ok && i < n; i++) {
		ok = read_type(r, c->members[i], &members[i], &nests[i % MAX_BLOCKS], &types[i]);
		m->element_sizes |= members[i].element_sizes, extents[i % MAX_BLOCKS] = members[i].extent;
		if (members[i].complex_size > m->complex_size) m->complex_size = members[i].complex_size;
	}
	if (ok) {
		call.members = types, m->blocks = count_blocks(&call, members, m->size);
		if (n <= MAX_BLOCKS) nest_of(&call, nests, extents, nest);
		if (nest->num_blocks > 0 && !agrees(nest, m)) nest->num_blocks = 0;
		if (nest->num_blocks == 1 && nest->num_loops == 0) m->blocks = 1;
		ok = !has_quirk(&call, members, m) && (!r->byte || build(&call, m, imported));
	}
	for (int64_t i = 0; types && i < n; i++) {
		if (types[i]) engine->free(types[i]);
	}
	free(members);
	return ok;
}

static bool is_complex(MPI_Datatype type, int combiner) {
	char name[MPI_MAX_OBJECT_NAME];
	int length;
	return combiner == MPI_COMBINER_F90_COMPLEX || (!pmpi.Type_get_name(type, name, &length) && strstr(name, "COMPLEX"));
}

static bool read_type(struct reader *r, MPI_Datatype type, struct measures *m, struct nest *nest, ddt_type *imported) {
	struct outline e;
	*m = (struct measures){0}, nest->num_blocks = nest->num_loops = 0;
	if (r->depth == MAX_DEPTH || --r->budget < 0 || !get_envelope(type, &e) || pmpi.Type_size_x(type, &m->size) ||
	    pmpi.Type_get_extent_x(type, &m->lb, &m->extent) || pmpi.Type_get_true_extent_x(type, &m->true_lb, &m->true_extent))
		return false;
	// Each library has its own idea of instances that do not go upwards.
	if (m->size < 0 || (m->size > 0 && m->extent <= 0)) return false;
	if (!add_words(r, (int64_t[]){e.combiner, m->size, m->lb, m->extent, m->true_lb, m->true_extent}, 6)) return false;
	if (m->size == 0 || is_predefined(e.combiner)) {
		// Only bytes are moved, so an element is its size. MPI_SHORT_INT has a hole, and is left.
		m->blocks = nest->num_blocks = m->size > 0, m->element_sizes = m->size, nest->blocks[0] = (struct block){0, m->size};
		if (IS_OPEN_MPI && m->size > 0 && is_complex(type, e.combiner)) m->complex_size = m->size;
		return (m->size == 0 || m->true_extent == m->size) &&
		       (!r->byte || build(&(ddt_call){DDT_CONTIGUOUS, &r->byte, {m->size}}, m, imported));
	}
	struct contents c;
	r->depth++;
	bool ok = get_contents(type, &e, &c) && read_derived(r, &c, m, nest, imported);
	r->depth--;
	free_contents(&c);
	return ok;
}

bool describe(MPI_Datatype type, struct description *d) {
	struct reader r = {.budget = MAX_MEMBERS, .description = d};
	d->words = NULL, d->num_words = 0;
	return read_type(&r, type, &d->measures, &d->nest, NULL);
}

bool import_datatype(MPI_Datatype type, ddt_type *imported) {
	struct reader r = {.budget = MAX_MEMBERS};
	struct description d;
	if (engine->parse("byte", &r.byte) != DDT_OK) return false;
	bool ok = read_type(&r, type, &d.measures, &d.nest, imported);
	engine->free(r.byte);
	return ok;
}

int64_t count_entries(MPI_Datatype type) {
	struct outline e;
	return get_envelope(type, &e) ? e.ints + e.addresses + e.counts + 16 * e.types : 0;
}
