//go:build purego || !(amd64 || arm64)

package convert

var vectorLevels []*Level
