//go:build unix && (!arm64 || purego)

package execmem

// syncInstructions has nothing to do where instruction fetches see every store.
func syncInstructions([]byte) {}
