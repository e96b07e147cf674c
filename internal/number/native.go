package number

import (
	"encoding/binary"
	"runtime"
)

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

// MisalignedOK says that this CPU loads and stores numbers at any address.
const MisalignedOK = runtime.GOARCH == "amd64" || runtime.GOARCH == "386" || runtime.GOARCH == "arm64" ||
	runtime.GOARCH == "s390x" || runtime.GOARCH == "ppc64" || runtime.GOARCH == "ppc64le" || runtime.GOARCH == "wasm"

// isBigEndian folds to a constant.
func isBigEndian() bool { return binary.NativeEndian.Uint16([]byte{0, 1}) == 1 }
