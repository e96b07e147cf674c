//go:build !linux

package driver

func keepingSignals(f func()) { f() }

func shielded(compile func()) { compile() }
