//go:build !linux

package input

import "os"

func waiting(*os.File) bool { return false }
