//go:build !unix

package main

import (
	"math"
	"os"
)

func peakResident(*os.ProcessState) float64 { return math.NaN() }
