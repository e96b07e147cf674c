//go:build !linux

package array

import "io"

func copyInSystem(io.WriterAt, int64, io.ReaderAt, int64, int) (done int) { return 0 }
