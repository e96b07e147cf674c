package index

// Strided selects all of an array that has the given strides, in any unit.
func Strided(shape, strides []int) Selection {
	axes := make([]axis, len(shape))
	for i := range axes {
		axes[i] = axis{count: shape[i], stride: strides[i]}
	}
	return Selection{axes: axes}
}

// IsBasic reports whether ix has no list, so that what it selects is strided.
func (ix Index) IsBasic() bool { return ix.count(list) == 0 }

// Strides returns where a selection without a list begins, and the stride of each axis.
func (s Selection) Strides() (offset int, strides []int) {
	for _, a := range s.axes {
		strides = append(strides, a.stride)
	}
	return s.offset, strides
}
