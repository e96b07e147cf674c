package ddt

// MinParallel is the size from which a caller's buffer goes to other goroutines.
const MinParallel = minParallel

// ProvedApart reports whether a copy between a and b needs no temporary.
func ProvedApart(a, b View) bool { return apart(a.window, b.window) }

// LiesClear is liesClear, for a test at distances that no allocation here reaches.
var LiesClear = liesClear
