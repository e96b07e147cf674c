package inspect

// A View is a ddt.View, or a pointer to one.
type View interface{ NumSegments() int }

// InPlace reports whether the stream of v may be read from its segments as they
// lie, and whether it may be written to them. Neither holds under an encoding
// that changes bytes, and a Bool must become 0 or 1 on its way in.
var InPlace func(v View) (read, write bool)
