//go:build !linux

package driver

func keepingSignals(f func()) { f() }
