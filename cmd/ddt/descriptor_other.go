//go:build !unix

package main

import "os"

func isDescriptor(string) bool { return false }

// openDescriptor returns nil: no path names a descriptor on this system.
func openDescriptor(string) (*os.File, error) { return nil, nil }
