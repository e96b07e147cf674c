//go:build !linux

package atomicfile

import "os"

func copyAttributes(*os.File, string) {}
