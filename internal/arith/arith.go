// Package arith has the integer functions that Go's library lacks.
package arith

type integer interface {
	~int | ~int32 | ~int64 | ~uint32 | ~uint64
}

// Abs returns the magnitude of x.
func Abs[T ~int | ~int64](x T) T { return max(x, -x) }

// GCD returns the greatest common divisor of a and b, which is never negative.
func GCD(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return Abs(a)
}

// CeilDiv rounds a/b up, for a positive b. It cannot overflow.
func CeilDiv[T integer](a, b T) T {
	if a%b > 0 {
		return a/b + 1
	}
	return a / b
}

// FloorDiv rounds a/b down, for a positive b.
func FloorDiv(a, b int) int {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// Mod returns a modulo a positive m, in [0, m).
func Mod(a, m int) int {
	if a %= m; a < 0 {
		return a + m
	}
	return a
}
