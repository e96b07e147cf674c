package array

import "github.com/ddt/ddt"

func convertWith(dst, src ddt.View, _ Scaling) (int, error) { return ddt.Convert(dst, src) }
