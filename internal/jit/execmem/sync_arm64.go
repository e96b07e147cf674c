//go:build unix && !purego

package execmem

// syncInstructions makes new code visible to instruction fetches, which do not look
// into the data cache on this architecture.
//
//go:noescape
func syncInstructions(code []byte)
