//go:build !unix

package process

import (
	"math"
	"os"
)

func peakResident(*os.ProcessState) float64 { return math.NaN() }
