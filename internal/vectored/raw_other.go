//go:build !linux && !darwin

package vectored

import "io"

// Supports reports whether end takes many slices in one call, as none does here.
func Supports[T any](T) bool { return false }

func writev(_ io.Writer, list [][]byte) (int, [][]byte, error) { return 0, list, nil }
func readv(_ io.Reader, list [][]byte) (int, [][]byte, error)  { return 0, list, nil }
