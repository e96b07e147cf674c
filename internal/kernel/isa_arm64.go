//go:build !purego

package kernel

// Every arm64 CPU has NEON.
func supported() []*isa { return []*isa{portable, neon} }
