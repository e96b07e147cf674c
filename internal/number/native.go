package number

// The numbers that Go has types for.
type (
	// An Integer has a size that is the same on every architecture.
	Integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	// A Real is an Integer or a float.
	Real interface{ Integer | float32 | float64 }
	// A Numeric is a Real or a complex number.
	Numeric interface {
		Real | complex64 | complex128
	}
)
