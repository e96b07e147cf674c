//go:build purego || !(amd64 || arm64)

package reduce

var vectorLevels []*Level
