// One thread keeps stream order, for a destination that may name a byte twice.
INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	if (THREAD == 0)
		for (u64 offset = 0; offset < c->units; offset++) move_byte(ARGUMENTS, c, offset);
}
