package convert

var vectorLevels []*level
